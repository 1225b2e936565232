"""These classes hold what a study found. Their fields are ablation.json's keys, so the names must stay.

A summary has no text, id or prediction of any example, so it can be shared where the data cannot.
"""

import json
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from biomtdnn.experiments.ablation.record import ContrastKind
from biomtdnn.files.storage import read_versioned
from biomtdnn.settings import Settings

SUMMARY_FORMAT = 1

_Figure = Annotated[float, AfterValidator(lambda value: round(value, 5) + 0.0)]  # which is never -0.0
_Chance = Annotated[float, AfterValidator(lambda value: float(f"{value:.4g}"))]
# "clear" holds after Holm's correction, on enough seeds. "suggested" has only an interval that excludes zero.
Strength = Literal["clear", "suggested", "none", "untested"]


class Difference(Settings):
    """One arm's score less another's, on the seeds that both have and on the same examples."""

    mean: _Figure
    interval: tuple[_Figure, _Figure] | None = None
    p: _Chance | None = None
    holm_p: _Chance | None = None
    strength: Strength = "untested"
    slices: dict[str, "Difference"] = Field(default_factory=dict)


class ArmScore(Settings):
    """An arm's score on one split, over its finished seeds."""

    mean: _Figure
    values: tuple[_Figure, ...]  # in the order of the seeds
    interval: tuple[_Figure, _Figure] | None = None
    slices: dict[str, _Figure] = Field(default_factory=dict)


class ArmResult(Settings):
    """One way to train at one size of the training set, with its scores."""

    name: str
    rows: int
    tasks: tuple[str, ...]
    knowledge: str | None
    shuffled: bool
    settings: dict[str, Any]
    encoder: str
    folder: str
    seeds: tuple[int, ...]  # those that finished
    chosen: bool  # by dev, among the arms of its size
    scores: dict[str, ArmScore]  # by split


class ContrastResult(Settings):
    """A question, and the difference between two arms of one size that answers it."""

    kind: ContrastKind
    question: str
    rows: int
    arm: str
    against: str
    task: str | None
    seeds: tuple[int, ...]  # those that both arms finished
    differences: dict[str, Difference]  # by split


class ScoredSplit(Settings):
    """The examples on which every arm of a target is scored."""

    source: str
    fingerprint: str
    examples: int
    groups: int  # which are resampled
    slices: dict[str, int]  # the number of examples in each


class TargetResult(Settings):
    """All that a study measured on one task."""

    name: str
    metric: str
    slice_metric: str
    slice_terminology: str | None
    rows: int  # in the whole training split
    splits: dict[str, ScoredSplit]
    arms: tuple[ArmResult, ...]
    contrasts: tuple[ContrastResult, ...]

    @property
    def sizes(self) -> list[int]:
        return sorted({arm.rows for arm in self.arms})

    @property
    def deciding_split(self) -> str:
        """The first split that chose nothing, or dev if the study shows no other."""
        return next((split for split in self.splits if split != "dev"), "dev")


class StudySummary(Settings):
    """The content of ablation.json."""

    format: int = SUMMARY_FORMAT
    biomtdnn: str
    config: str
    seeds: tuple[int, ...]
    one_first_stage: bool
    runs: dict[str, int]  # how many are finished, diverged and pending
    notes: tuple[str, ...]
    targets: tuple[TargetResult, ...]

    def as_json(self) -> str:
        """Give each arm and each contrast one line, which keeps the file small and its changes readable."""
        return _lines({"format": self.format} | self.model_dump(mode="json", exclude_defaults=True), 4) + "\n"


def read_summary(path: Path) -> StudySummary:
    return StudySummary.parse(read_versioned(path, SUMMARY_FORMAT), path)


def _lines(value: Any, depth: int, indent: str = "") -> str:
    """Write JSON in which what lies `depth` levels down, and each list of plain values, has one line."""
    is_table = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    if not (depth and value and (is_table or isinstance(value, dict))):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    named = (
        (("", item) for item in value) if is_table else ((f"{json.dumps(k)}: ", v) for k, v in value.items())
    )
    body = ",\n".join(f"{indent} {name}{_lines(item, depth - 1, indent + ' ')}" for name, item in named)
    return f"[\n{body}\n{indent}]" if is_table else f"{{\n{body}\n{indent}}}"
