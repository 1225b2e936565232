"""This module gives the lines of the differences command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.ablation.record import read_study
from biomtdnn.reports.ablation.disagreements import StudyAnswers, find_arm
from biomtdnn.reports.ablation.finished import read_record
from biomtdnn.reports.ablation.layout import find_layout, read_examples


def difference_lines(folder: Path, names: list[str], split: str, with_text: bool) -> Iterator[dict[str, Any]]:
    study = read_study(folder)
    arms = [find_arm(study, name) for name in names]
    if arms[0].target != arms[1].target:
        raise BiomtdnnError(
            f"'{names[0]}' and '{names[1]}' have different targets, so they share no example."
        )
    target = next(target for target in study.targets if target.name == arms[0].target)
    if split not in target.splits:
        raise BiomtdnnError(
            f"The study shows {target.name} on {' and '.join(target.splits)}, not on {split}."
        )
    found = StudyAnswers(folder).disagreements(arms[0], arms[1], split)
    run = next(run for run in arms[0].runs if run.status == "finished")
    fingerprint = read_record(folder / run.folder, target)["splits"][split]["fingerprint"]
    slices = find_layout(folder, target, split, fingerprint).slices
    examples = read_examples(target, split, fingerprint)[1].examples if with_text else None
    for one in found:
        line: dict[str, Any] = {
            "id": one.id,
            "gold": one.gold,
            "answers": dict(zip(names, one.answers, strict=True)),
        }
        line["seeds"] = one.seeds and dict(zip(names, one.seeds, strict=True))
        line["better"] = None if one.better is None else names[one.better]
        line["slices"] = [name for name, mask in slices.items() if mask[one.row]]
        if examples:
            line |= {"first": examples[one.row].first, "second": examples[one.row].second}
        yield line
