"""Write docs/train/results.md from the records in results/. `make results` runs this."""

import argparse
import json
import statistics
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from benchmarks.accuracy import comparison_records
from biomtdnn.cli.main import guarded
from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.storage import write_text
from biomtdnn.knowledge.slices import RELATED
from biomtdnn.reports.ablation.summary import Difference, StudySummary, TargetResult, read_summary
from biomtdnn.reports.ablation.words import figures
from biomtdnn.reports.leaderboard import notation
from biomtdnn.reports.leaderboard.bootstrap import Bootstrap
from biomtdnn.reports.leaderboard.leaderboard import collect
from biomtdnn.reports.leaderboard.rows import BoardRow, Comparison
from biomtdnn.reports.leaderboard.uncertainty import Estimate, paired_tests

ROOT = Path(__file__).resolve().parents[2]
RESULTS, PAGE = ROOT / "results", ROOT / "docs/train/results.md"
TEMPLATE = Path(__file__).with_name("results.md.jinja")
# The leaderboard's name for each system, by its folder in the comparison, in the order of the page's rows.
SYSTEMS = {
    "single-task": "Single-task",
    "mt-dnn": "MT-DNN",
    "paper": "MT-DNN + knowledge",
    "facts": "MT-DNN + facts",
    "shuffled": "MT-DNN + facts (shuffled graph)",
    "hypothesis-only": "MT-DNN (hypothesis only)",
}
_RENEW = "Restore the records with git, or renew them with `python -m benchmarks.accuracy.compare_systems`."


def leaderboard_rows(folder: str) -> list[BoardRow]:
    return collect(RESULTS / folder)


def system_rows(folder: str, against: str = "mt-dnn") -> dict[str, BoardRow]:
    """Return the leaderboard's rows for a folder of results/, by the keys of SYSTEMS and in their order."""
    rows = {row.name: row for row in collect(RESULTS / folder, SYSTEMS[against])}
    return {system: rows[name] for system, name in SYSTEMS.items() if name in rows}


def gain(task: str, system: str, against: str, split: str = "test") -> Comparison | None:
    """Return the paired test of one system of the comparison against another."""
    return system_rows(f"comparison/{task}", against)[system].scores[split].comparison


def accuracy_estimate(right: str) -> Estimate:
    """Estimate one model's accuracy from a string with a 1 for each right answer and a 0 for each wrong."""
    flags = np.array(list(right), dtype=float)
    bootstrap = Bootstrap(range(len(flags)))
    resampled = bootstrap.scores("accuracy", {"right": flags})
    return Estimate.from_seeds([flags.mean()], resampled[None], bootstrap.groups)


def accuracy_difference(right: str, others_right: str) -> Comparison:
    """Test one model's accuracy minus another's, from their 1s and 0s on the same examples."""
    return paired_tests([accuracy_estimate(right) - accuracy_estimate(others_right)], "", widest=1)[0]


def read_record(name: str | Path) -> Any:
    try:
        return json.loads((RESULTS / name).read_bytes())
    except (OSError, ValueError) as error:
        raise BiomtdnnError(f"Cannot read {RESULTS / name}: {error}.") from None


def read_study(name: str) -> StudySummary:
    return read_summary(RESULTS / "studies" / f"{name}.json")


def held_out_gain(target: TargetResult, arm: str, against: str = "alone") -> Difference | None:
    """Return what one arm of a study gains over another on test, if the study compares them."""
    found = (one for one in target.contrasts if (one.arm, one.against) == (arm, against))
    return next((one.differences["test"] for one in found), None)


def dev_scores(run: dict[str, Any]) -> Iterator[tuple[str, str, float, int]]:
    """Yield (task, metric, dev score, dev examples) for each task of a run."""
    for task, measured in run["tasks"].items():
        dev = measured["splits"]["dev"]
        yield task, measured["metric"], dev["metrics"][measured["metric"]], dev["examples"]


def check_comparison() -> None:
    """Refuse records that are incomplete or mixed, as the page would drop rows or compare unlike runs."""
    folder = RESULTS / "comparison"
    comparison_records.restore(folder)
    runs = comparison_records.finished_runs(folder)
    records = [read_record(Path("comparison", run, comparison_records.RECORD)) for run in runs]
    if len({record["settings"]["init_from"] for record in records} - {None}) > 1:
        raise BiomtdnnError(f"The runs in {folder} started from different multi-task models. {_RENEW}")
    for task in sorted({run.parts[0] for run in runs if len(run.parts) > 1}):
        rows = collect(folder / task)
        if sorted(row.name for row in rows) != sorted(SYSTEMS.values()):
            names = "; ".join(row.name for row in rows)
            raise BiomtdnnError(f"{folder / task} must give one row a system, but gives: {names}. {_RENEW}")
        if len({(row.data, *row.seeds) for row in rows}) > 1:
            raise BiomtdnnError(f"The systems in {folder / task} differ in their data or seeds. {_RENEW}")


def render_page() -> str:
    check_comparison()
    environment = jinja2.Environment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    environment.filters |= {"median": statistics.median, "figures": figures}
    environment.globals["RELATED"] = RELATED
    for name in ("percent", "mean_and_spread", "interval", "difference", "p_value"):
        environment.filters[name] = getattr(notation, name)
    helpers = (
        leaderboard_rows,
        system_rows,
        gain,
        accuracy_estimate,
        accuracy_difference,
        read_record,
        read_study,
        held_out_gain,
        dev_scores,
    )
    template = environment.from_string(TEMPLATE.read_text(encoding="utf-8"))
    return template.render({function.__name__: function for function in helpers})


def main() -> int:
    argparse.ArgumentParser(description=__doc__).parse_args()
    return guarded(lambda: write_text(PAGE, render_page()))


if __name__ == "__main__":
    sys.exit(main())
