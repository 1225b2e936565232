"""This module writes a study's three files from the runs that have finished."""

import logging
from pathlib import Path
from typing import Any

from biomtdnn.experiments.ablation.record import read_study
from biomtdnn.files.storage import write_text
from biomtdnn.reports.ablation import words
from biomtdnn.reports.ablation.analysis import summarise
from biomtdnn.reports.ablation.finished import read_target
from biomtdnn.reports.ablation.page import as_page
from biomtdnn.reports.ablation.summary import StudySummary
from biomtdnn.reports.ablation.tables import as_markdown

log = logging.getLogger(__name__)


def write_report(folder: Path) -> dict[str, Any]:
    """Write ablation.html, .md and .json, log the findings, and return what the command prints."""
    study = read_study(folder)
    targets = [read_target(folder, study, target) for target in study.targets]
    summary = summarise(study, targets)
    write_text(folder / "ablation.json", summary.as_json())
    write_text(folder / "ablation.md", as_markdown(summary))
    write_text(page := folder / "ablation.html", as_page(folder, study, summary, targets))
    lines = [" ".join([words.headline(summary), *words.cautions(summary)])]
    lines += [f"{target.name}: {one}" for target in summary.targets for one in words.findings(target)]
    log.info("\n%s\n\nWrote %s, and its .md and .json.", "\n".join(lines), page)
    choices = [one.model_dump() | {"config": str(folder / one.config)} for one in study.choices]
    return {
        "findings": lines,
        "contrasts": _contrasts(summary),
        "choices": choices,
        "runs": summary.runs,
        "page": str(page),
    }


def _contrasts(summary: StudySummary) -> list[dict[str, Any]]:
    return [
        {"target": target.name, **contrast.model_dump(include={"rows", "arm", "against"}), "split": split}
        | difference.model_dump(mode="json", include={"mean", "interval", "holm_p"})
        | {"answer": words.verdict(difference, split)}
        for target in summary.targets
        for contrast in target.contrasts
        for split, difference in contrast.differences.items()
    ]
