"""Turns a review into the pass, scores and reason that an evaluation tool wants. The plug-ins share it."""

import functools
import threading
from dataclasses import dataclass
from numbers import Real
from pathlib import Path
from typing import Any

import biomtdnn
from biomtdnn.errors import BiomtdnnError

_one_at_a_time = threading.Lock()  # these tools grade many cases at once, and one check fills every core


@dataclass(frozen=True)
class Grade:
    """Whether one summary passes, with its scores and the findings behind them."""

    passed: bool
    faithfulness: float
    coverage: float | None
    reason: str
    review: dict[str, Any] | None = None  # as `Review.to_dict` gives it; None if it could not be checked

    @classmethod
    def not_checked(cls, why: object) -> "Grade":
        return cls(False, 0.0, None, f"Not checked. {why}")

    @property
    def scores(self) -> dict[str, float]:
        scores = {"faithfulness": self.faithfulness, "coverage": self.coverage}
        return {name: score for name, score in scores.items() if score is not None}


@dataclass(frozen=True)
class PassRule:
    """The least scores that pass. With neither, a summary passes if its review does."""

    min_faithfulness: float | None = None
    min_coverage: float | None = None

    def __post_init__(self) -> None:
        for name, least in vars(self).items():
            if least is not None and not (isinstance(least, Real) and 0 <= float(least) <= 1):
                raise BiomtdnnError(f"{name} is a share from 0 to 1, not {least!r}.")

    def grade(self, review: dict[str, Any]) -> Grade:
        checked = [verdict for verdict in review["verdicts"] if verdict["checked"]]
        failures = [review["problem"]] if review["problem"] else []
        if not (checked or failures):
            failures.append("The summary has no sentence that can be checked.")
        minimums = {"faithfulness": self.min_faithfulness, "coverage": self.min_coverage}
        asked = {name: least for name, least in minimums.items() if least is not None}
        for name, least in asked.items():
            if review[name] is None:
                failures.append(f"The checker gave no {name}, so the minimum of {least:g} is not met.")
            elif review[name] < least:
                failures.append(f"The {name} is {review[name]:.4g}, below the minimum of {least:g}.")
        flagged = [verdict for verdict in checked if verdict["flagged"]]
        lines = [*failures, f"{len(flagged)} of {len(checked)} sentences are flagged."]
        lines += [f'- "{verdict["statement"]}" {verdict["reason"]}' for verdict in flagged]
        lines += [f'- Left out ({fact["severity"]}): "{fact["text"]}"' for fact in review["omissions"]]
        passed = not failures and (bool(asked) or review["passed"])
        return Grade(passed, review["faithfulness"], review["coverage"], "\n".join(lines), review)


@functools.cache
def open_checker(name: str | Path) -> "biomtdnn.Predictor":
    """Load a model once for the whole process, however many metrics or scorers name it."""
    return biomtdnn.load(name)


def grade(checker: str | Path, source: Any, summary: Any, rule: PassRule) -> Grade:
    """Review one summary. A case that cannot be checked fails, and a model that cannot be loaded raises."""
    if isinstance(source, list):
        source = [biomtdnn.Note(one) if isinstance(one, str) else one for one in source]
    with _one_at_a_time:
        model = open_checker(checker)
        try:
            review = model.review(source, summary)
        except BiomtdnnError as error:
            return Grade.not_checked(error)
    return rule.grade(review.to_dict())
