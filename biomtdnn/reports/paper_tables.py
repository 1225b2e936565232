"""Both papers' tables, with what was measured beside what was published."""

import statistics
from collections.abc import Sequence

from biomtdnn.experiments.paper_grid import WORD_SYSTEMS, Cell, Grid
from biomtdnn.experiments.paper_mediqa import mediqa_accuracy
from biomtdnn.reports import published
from biomtdnn.reports.leaderboard.tables import markdown_table

_NOT_RUN = "not run"
_PAIR = ("Measured", "Published")


def paper_tables(grid: Grid) -> str:
    parts = [
        "# Both papers' tables\n\nAccuracy in percent. Measured figures are the mean ± standard deviation "
        "over seeds, after training on the data given as MedNLI.\n",
        _systems(grid),
        _vectors(grid),
        _ablations(grid),
    ]
    reasons = dict.fromkeys(cell.missing for cell in grid.cells.values() if cell.missing)
    if not grid.inputs.mediqa:
        reasons["The first paper's test set is MEDIQA's. Give MEDIQA=."] = None
    if reasons:
        parts.append("## Not run\n\n" + "".join(f"- {reason}\n" for reason in reasons))
    return "\n".join(parts)


def _systems(grid: Grid) -> str:
    header = ["System", *(f"{split} {kind.lower()}" for split in ("Dev", "MEDIQA") for kind in _PAIR)]
    rows, mediqa = [], grid.inputs.mediqa
    for place, (name, dev, test) in published.SYSTEMS.items():
        cell = grid.cells[place]
        scores = [mediqa_accuracy(mediqa, run) for run in cell.runs] if mediqa and cell.results else []
        figures = (_measured(cell, "dev"), dev, _mean(scores), test, _measured(cell, "test"))
        rows.append([name, *figures, *_about(cell)])
    header += ["MedNLI test measured", "Seeds", "Encoder or vectors", "Terminology"]
    return f"## {published.CHOPRA}\n\n{markdown_table(header, rows)}\n{published.SYSTEMS_NOTE}\n"


def _vectors(grid: Grid) -> str:
    rows = [
        [title, name, _measured(cell, "test"), figure, *_about(cell)]
        for vectors, (title, *figures) in published.VECTORS.items()
        for system, name, figure in zip(WORD_SYSTEMS, published.WORD_SYSTEMS, figures, strict=True)
        for cell in [grid.cells[f"{vectors}/{system}"]]
    ]
    header = ["The paper's vectors", "System", *_PAIR, "Seeds", "Vectors here", "Terminology"]
    return f"## {published.LU}: MedNLI test, by word vectors\n\n{markdown_table(header, rows)}"


def _ablations(grid: Grid) -> str:
    rows = [
        [name, _measured(cell, "dev"), dev, _measured(cell, "test"), test, *_about(cell)]
        for place, (name, dev, test) in published.ABLATIONS.items()
        for cell in [grid.cells[f"{grid.ablated}/{place}"]]
    ]
    header = ["Reader", *(f"{split} {kind.lower()}" for split in ("Dev", "Test") for kind in _PAIR)]
    table = markdown_table([*header, "Seeds", "Vectors here", "Terminology"], rows)
    return f"## {published.LU}: the definition reader\n\nThe paper used MIMIC-III vectors.\n\n{table}"


def _measured(cell: Cell, split: str) -> str:
    records = [run["tasks"]["mednli"]["splits"].get(split) for run in cell.results]
    return _mean([record["metrics"]["accuracy"] for record in records if record])


def _mean(values: Sequence[float]) -> str:
    if not values:
        return _NOT_RUN
    spread = f" ± {100 * statistics.stdev(values):.1f}" if len(values) > 1 else ""
    return f"{100 * statistics.fmean(values):.1f}{spread}"


def _about(cell: Cell) -> list[object]:
    if not cell.results:
        return [None] * 3
    run = cell.results[0]
    reads = [run["encoder"]]
    if run["settings"].get("word_vectors") and not cell.runs[0].reads_words:
        reads.append(run["settings"]["word_vectors"].rpartition(" (")[0])
    elif run["terminology"] and run["settings"]["model"] == "mtdnn":
        reads.append("its word-piece vectors")
    if run["settings"]["model"] == "mtdnn" and len(run["stages"]) == 1:
        reads.append("no multi-task stage")
    return [len(cell.results), ", ".join(reads), run["terminology"]["name"] if run["terminology"] else "none"]
