"""Turns a task's rows into checked examples."""

import hashlib
import json
import logging
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from biomtdnn.data.examples import Example, Split
from biomtdnn.data.sources import MissingData, open_rows
from biomtdnn.data.tables.rows import CARRIED, Row, normalise_label, require_split_fits
from biomtdnn.data.task_spec import TaskSpec
from biomtdnn.errors import BiomtdnnError

__all__ = ["MissingData", "fingerprint", "load_split"]

log = logging.getLogger(__name__)


def load_split(
    spec: TaskSpec, split: str, data: str | Path | None = None, location: str | Path | None = None
) -> Split:
    """Read and check one split.

    `location` is a zip, folder or file that holds this task; if it is given, no other place is tried.
    Without it, the data folder (`data`, else $BIOMTDNN_DATA) comes before the task's address or the hub.
    """
    if split not in spec.splits:
        raise BiomtdnnError(f"{spec.name} has no '{split}' split. It has: {', '.join(spec.splits)}.")
    if spec.generator:
        raise BiomtdnnError(f"{spec.name} has no files: use biomtdnn.knowledge.generated.generate_split.")
    rows, source = open_rows(spec, split, data, location)
    examples, skipped = _parse_examples(spec, split, rows)
    if not examples:
        raise BiomtdnnError(f"The {split} split of {spec.name} ({source}) has no rows.")
    if skipped:
        labels = " or ".join(f"'{label}'" for label in spec.skip_labels)
        log.info("%s %s: left out %d rows labelled %s.", spec.name, split, skipped, labels)
    if part := spec.splits[split].part:
        source += f" (part {part[0]:g} to {part[1]:g})"
    return Split(examples, source, fingerprint(examples), skipped)


def fingerprint(examples: Iterable[Example]) -> str:
    """Hash the texts, labels, groups and order. Ids are left out: they differ between copies of a set."""
    digest = hashlib.sha256()
    for example in examples:
        digest.update(json.dumps([example.first, example.second, example.label, example.group]).encode())
        if example.targets:
            digest.update(json.dumps(example.targets).encode())
    return digest.hexdigest()[:16]


def _parse_examples(spec: TaskSpec, split: str, rows: Iterable[Row]) -> tuple[list[Example], int]:
    labelled, part = spec.labelled(split), spec.splits[split].part
    task_type, targets, marks = spec.task_type, spec.other_targets if labelled else [], spec.marks_parts
    to_skip = {normalise_label(label) for label in spec.skip_labels}
    examples: list[Example] = []
    ids: set[str] = set()
    groups: dict[str, str] = {}
    skipped = characters = 0
    for number, row in enumerate(rows, 1):
        first = row.text("first", spec.allow_empty_text, keep_space=task_type.scores_tokens or marks)
        group = row.text("group") if spec.columns.group else first
        if part and not part[0] <= _group_position(group) < part[1]:
            continue
        may_skip = to_skip and labelled and row.is_text("label")
        if may_skip and normalise_label(row.text("label", allow_empty=True)) in to_skip:
            skipped += 1
            continue
        example = Example(
            id=row.text("id") if "id" in row.cells else str(number),
            first=first,
            second=row.text("second", spec.allow_empty_text, marks) if task_type.reads_pairs else None,
            label=task_type.reader.parse_label(row) if labelled else None,
            # Numbered, because a group is often named by its question, and results must hold no text.
            group=groups.setdefault(group, str(len(groups))) if task_type.groups_rows else None,
        )
        if found := {one.name: label for one in targets if (label := one.parse(row, example)) is not None}:
            example = replace(example, targets=found)
        if to_slice_by := [name for name in spec.columns.slices if labelled and CARRIED + name in row.cells]:
            cells = tuple((name, row.text(CARRIED + name, allow_empty=True)) for name in to_slice_by)
            example = replace(example, carried=cells)
        if example.id in ids:
            raise BiomtdnnError(
                f"{row.where}: an earlier row has the same {spec.columns.id}. "
                "Make the ids unique, or drop `id` from the task's columns to number the rows."
            )
        ids.add(example.id)
        examples.append(example)
        characters += len(first) + len(example.second or "")
        require_split_fits(row, len(examples), characters)
    return examples, skipped


def _group_position(group: str) -> float:
    """Hash a group to a number from 0 to 1. No other row counts, so new rows move none between splits."""
    digest = hashlib.sha256(" ".join(group.casefold().split()).encode()).digest()
    return int.from_bytes(digest[:6]) / 2**48
