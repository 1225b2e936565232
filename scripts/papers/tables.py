"""Writes both papers' tables in Markdown, with measured figures beside published ones."""

import statistics
from collections.abc import Sequence

from biomtdnn.reports import published
from biomtdnn.reports.leaderboard.tables import markdown_table
from papers.grid import WORD_SYSTEMS, Cell, Grid
from papers.mediqa import mediqa_accuracy

_NOT_RUN = "not run"
_DETAILS = ("Seeds", "Vectors here", "Terminology")  # the headings of `_run_details`


def paper_tables(grid: Grid) -> str:
    parts = [
        "# Both papers' tables\n\nAccuracy in percent. Measured figures are the mean ± standard deviation "
        "over seeds, after training on the data given as MedNLI.\n",
        _systems_section(grid),
        _vectors_section(grid),
        _ablations_section(grid),
    ]
    reasons = dict.fromkeys(cell.missing for cell in grid.cells.values() if cell.missing)
    if not grid.inputs.mediqa:
        reasons["The first paper's test set is MEDIQA's. Give MEDIQA=."] = None
    if reasons:
        parts.append("## Not run\n\n" + "".join(f"- {reason}\n" for reason in reasons))
    return "\n".join(parts)


def _systems_section(grid: Grid) -> str:
    header = ["System", "Dev measured", "Dev published", "MEDIQA measured", "MEDIQA published"]
    rows, mediqa = [], grid.inputs.mediqa
    for key, (name, dev, test) in published.SYSTEMS.items():
        cell = grid.cells[key]
        scores = [mediqa_accuracy(mediqa, run) for run in cell.runs] if mediqa and cell.results else []
        figures = _mednli_accuracy(cell, "dev"), dev, _mean_and_spread(scores), test
        rows.append([name, *figures, _mednli_accuracy(cell, "test"), *_run_details(cell)])
    header += ["MedNLI test measured", "Seeds", "Encoder or vectors", "Terminology"]
    return f"## {published.CHOPRA}\n\n{markdown_table(header, rows)}\n{published.SYSTEMS_NOTE}\n"


def _vectors_section(grid: Grid) -> str:
    rows = [
        [title, name, _mednli_accuracy(cell, "test"), figure, *_run_details(cell)]
        for vectors, (title, *figures) in published.VECTORS.items()
        for system, name, figure in zip(WORD_SYSTEMS, published.WORD_SYSTEMS, figures, strict=True)
        for cell in [grid.cells[f"{vectors}/{system}"]]
    ]
    header = ["The paper's vectors", "System", "Measured", "Published", *_DETAILS]
    return f"## {published.LU}: MedNLI test, by word vectors\n\n{markdown_table(header, rows)}"


def _ablations_section(grid: Grid) -> str:
    rows = [
        [name, _mednli_accuracy(cell, "dev"), dev, _mednli_accuracy(cell, "test"), test, *_run_details(cell)]
        for key, (name, dev, test) in published.ABLATIONS.items()
        for cell in [grid.cells[f"{grid.ablated}/{key}"]]
    ]
    header = ["Reader", "Dev measured", "Dev published", "Test measured", "Test published"]
    table = markdown_table([*header, *_DETAILS], rows)
    return f"## {published.LU}: the definition reader\n\nThe paper used MIMIC-III vectors.\n\n{table}"


def _mednli_accuracy(cell: Cell, split: str) -> str:
    records = [run["tasks"]["mednli"]["splits"].get(split) for run in cell.results]
    return _mean_and_spread([record["metrics"]["accuracy"] for record in records if record])


def _mean_and_spread(values: Sequence[float]) -> str:
    if not values:
        return _NOT_RUN
    spread = f" ± {100 * statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{100 * statistics.fmean(values):.1f}{spread}"


def _run_details(cell: Cell) -> list[object]:
    """Return a row's last three columns: its number of seeds, encoder or vectors, and terminology."""
    if not cell.results:
        return [None] * 3
    run = cell.results[0]
    inputs = [run["encoder"]]
    if run["settings"].get("word_vectors") and not cell.runs[0].kind.reads_word_vectors:
        inputs.append(run["settings"]["word_vectors"].rpartition(" (")[0])
    elif run["terminology"] and run["settings"]["model"] == "mtdnn":
        inputs.append("its word-piece vectors")
    if run["settings"]["model"] == "mtdnn" and len(run["stages"]) == 1:
        inputs.append("no multi-task stage")
    terminology = run["terminology"]["name"] if run["terminology"] else "none"
    return [len(cell.results), ", ".join(inputs), terminology]
