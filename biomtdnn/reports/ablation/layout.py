"""This module finds the slices and groups of a study's examples, which are the same for every arm.

They are worked out afresh while the data is at hand, and stored without text for when it is not.
"""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from biomtdnn.data.audit import folded
from biomtdnn.data.examples import Split
from biomtdnn.data.slice_columns import Slices
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.data.tasks import load_task
from biomtdnn.errors import BiomtdnnError
from biomtdnn.experiments.ablation.record import StudyTarget
from biomtdnn.files.storage import read_versioned, write_text
from biomtdnn.inference.slices import as_digits, slice_split, slicing_terminology
from biomtdnn.splits import read_split

log = logging.getLogger(__name__)

LAYOUT_FORMAT = 1


@dataclass(frozen=True)
class SplitLayout:
    """How a split's examples fall into slices, and into groups that are resampled together."""

    groups: np.ndarray | None  # a number for each example; those with the same first text share it
    slices: Slices
    terminology: str | None
    note: str | None = None  # for the reader, if the data could not be read


def read_examples(target: StudyTarget, split: str, fingerprint: str) -> tuple[TaskSpec, Split]:
    """Read a split again, and make sure that it is the one that was scored."""
    spec = load_task(target.task, slice_by=target.slice_by)
    rows = read_split(spec, split, target.data, target.location)
    if rows.fingerprint != fingerprint:
        raise BiomtdnnError(f"The {split} split of {target.name} has changed since it was scored.")
    return spec, rows


def find_layout(folder: Path, target: StudyTarget, split: str, fingerprint: str) -> SplitLayout:
    path = folder / "slices" / f"{fingerprint}.json"
    try:
        spec, rows = read_examples(target, split, fingerprint)
        sliced = slice_split(spec, rows, slicing_terminology(target.terminology, target.data))
    except BiomtdnnError as error:
        if path.is_file():
            log.warning("%s The slices in %s are used.", error.problem, path)
            return _stored_layout(path)
        loss = f"{target.name} has no slices on {split}, and its examples count as independent."
        return SplitLayout(None, {}, None, f"{loss} {error.problem}")
    numbers: dict[str, int] = {}
    groups = [numbers.setdefault(folded(example.first), len(numbers)) for example in rows.examples]
    masks = {name: as_digits(mask) for name, mask in sliced.masks.items()}
    record = {"format": LAYOUT_FORMAT, "terminology": sliced.terminology, "groups": groups, "slices": masks}
    text = json.dumps(record) + "\n"
    if not (path.is_file() and path.read_bytes() == text.encode()):  # the folder may be read-only
        write_text(path, text)
    return SplitLayout(np.array(groups), sliced.masks, sliced.terminology)


def _stored_layout(path: Path) -> SplitLayout:
    record = read_versioned(path, LAYOUT_FORMAT)
    slices = {name: np.array(list(digits)) == "1" for name, digits in record["slices"].items()}
    return SplitLayout(np.array(record["groups"]), slices, record["terminology"])
