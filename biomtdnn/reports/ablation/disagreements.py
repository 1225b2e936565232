"""This module lists the examples that two arms of a study answer differently."""

import functools
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.ablation.record import Arm, ArmRun, Study, read_predictions
from biomtdnn.settings import suggestion


@dataclass(frozen=True)
class Disagreement:
    """An example that two arms answer differently. Each pair of values is in the order of the arms."""

    row: int  # its place in the split, from 0
    id: str
    gold: Any
    answers: tuple[Any, Any]  # the commonest over the seeds, or the mean of numbers
    seeds: tuple[int, int] | None  # how many gave that answer, unless it is a mean
    better: int | None  # the place of the arm that is right, or nearer


class StudyAnswers:
    """The stored answers of a study's runs."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._usual = functools.lru_cache(maxsize=32)(self._usual_answers)

    def disagreements(self, arm: Arm, other: Arm, split: str) -> list[Disagreement]:
        """Compare the seeds that both arms finished. The firmest or widest disagreements come first."""
        finished = [{run.seed: run for run in one.runs if run.status == "finished"} for one in (arm, other)]
        if not (seeds := sorted(finished[0].keys() & finished[1].keys())):
            raise BiomtdnnError(f"'{arm.id}' and '{other.id}' have finished no seed in common.")
        first, second = (self._usual(tuple(runs[seed] for seed in seeds), split) for runs in finished)
        found = []
        for row, ((id, gold, own, votes), (*_, theirs, their_votes)) in enumerate(
            zip(first, second, strict=True)
        ):
            if own != theirs:
                counts = (votes, their_votes) if votes else None
                found.append(Disagreement(row, id, gold, (own, theirs), counts, _better(gold, own, theirs)))
        return sorted(
            found, key=lambda one: -(sum(one.seeds) if one.seeds else abs(one.answers[0] - one.answers[1]))
        )

    def _usual_answers(self, runs: tuple[ArmRun, ...], split: str) -> list[tuple[str, Any, Any, int]]:
        """Give each example's id, gold, usual answer and that answer's votes, which are 0 for a mean."""
        usual = []
        for lines in zip(*(read_predictions(self._folder, run, split) for run in runs), strict=True):
            answers = [line["answer"] for line in lines]
            if isinstance(answers[0], float):
                answer, votes = round(fmean(answers), 4), 0
            else:
                keys = [answer if isinstance(answer, str) else json.dumps(answer) for answer in answers]
                [(key, votes)] = Counter(keys).most_common(1)  # the earliest seed breaks a tie
                answer = answers[keys.index(key)]
            usual.append((lines[0]["id"], lines[0].get("gold"), answer, votes))
        return usual


def _better(gold: Any, first: Any, second: Any) -> int | None:
    if not isinstance(first, float):
        return (first, second).index(gold) if gold is not None and gold in (first, second) else None
    if not isinstance(gold, int | float) or abs(first - gold) == abs(second - gold):
        return None
    return int(abs(second - gold) < abs(first - gold))


def find_arm(study: Study, name: str) -> Arm:
    """Find an arm by its id, such as rqe/200/alone, or by its name alone where only one has it."""
    arms = [arm for arm in study.arms if arm.id == name] or [arm for arm in study.arms if arm.name == name]
    if len(arms) == 1:
        return arms[0]
    if arms:
        raise BiomtdnnError(
            f"Several arms are called '{name}'.", f"Give one of: {'; '.join(a.id for a in arms)}."
        )
    raise BiomtdnnError(f"The study has no arm '{name}'.", suggestion(name, [arm.id for arm in study.arms]))
