"""The part of a task type that reads labels."""

import collections
import difflib
import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from biomtdnn.data.examples import Examples
from biomtdnn.data.tables.rows import Row, normalise_label
from biomtdnn.errors import BiomtdnnError


@dataclass(frozen=True)
class LabelReader:
    """Reads rows' labels and turns them into training targets. By default a row has one named label."""

    labels: tuple[str, ...]
    aliases: Mapping[str, str]
    reads_pairs: bool
    options: Any = field(default=None, kw_only=True)  # of a researcher's own type

    column_names: ClassVar[dict[str, tuple[str, ...]]] = {}  # by role, before the usual ones
    optional_columns: ClassVar[dict[str, tuple[str, ...]]] = {}  # by role; `parse_label` may use them

    @property
    def label_columns(self) -> dict[str, tuple[str, ...]]:
        """Name, by role, any columns that may together stand in for the label's."""
        return {}

    def suits(self, rows: Sequence[Row]) -> bool:
        """Say whether a file with these labelled rows, and no YAML file, can be taken for this type."""
        return False

    def label_names(self, row: Row) -> list[str]:
        """List the labels that a row names, as it spells them."""
        return [row.text("label")]

    def parse_label(self, row: Row) -> Any:
        """Read a row's label, or raise BiomtdnnError with the row's place."""
        text = row.text("label") if row.is_text("label") else ""
        if text not in self.labels and normalise_label(text) not in self._spellings:
            _require_one_label(row)
        return self.known_label(text, row.where)

    def known_label(self, text: str, where: str) -> str:
        """Give the task's own name for a label as a file spells it."""
        is_exact = text in self.labels and not self.aliases
        name = text if is_exact else self._spellings.get(normalise_label(text))
        if name is None:
            # A shifted column can put anything here, so only a number or a near miss is shown.
            near_miss = difflib.get_close_matches(text.casefold(), self._spellings, 1, 0.8)
            shown = f" '{text}'" if near_miss or re.fullmatch(r"-?\d?", text) else ""
            known = ", ".join([*self.labels, *self.aliases])
            remedy = "Correct it, or add it to `aliases` or `skip_labels` in a YAML file for the task."
            if re.fullmatch(r"-?\d*\.\d+", text):
                remedy += " For numbers on a scale, set `type: regression`."
            raise BiomtdnnError(f"{where}: unknown label{shown}. The task takes {known}.", remedy)
        return name

    @functools.cached_property
    def _spellings(self) -> dict[str, str]:
        named = [*zip(self.labels, self.labels, strict=True), *self.aliases.items()]
        return {normalise_label(spelling): name for spelling, name in named}

    def summarise_labels(self, examples: Examples) -> dict[str, Any]:
        """Describe a split's labels for `check`."""
        counts = self.label_counts(examples)
        return {"labels": {label: counts[label] for label in self.labels}}

    def label_counts(self, examples: Examples) -> collections.Counter[str]:
        return collections.Counter(example.label for example in examples)

    def balanced_weights(self, examples: Examples) -> dict[str, float]:
        """Weigh the labels so that each counts as much in all, and an example counts 1 on average."""
        counts = self.label_counts(examples)
        return {label: counts.total() / (len(counts) * count) for label, count in counts.items()}

    def training_doubts(self, examples: Examples) -> list[str]:
        """Say what will keep a head from learning these examples. Each clause follows "The X head"."""
        return []

    def suspect_rows(self, examples: Examples) -> dict[str, list[str]]:
        """List the ids of labelled rows that this type cannot learn from, by the reason."""
        return {}

    def targets(self, examples: Examples) -> np.ndarray:
        """Turn each example's label into what the head's loss takes: here, the label's number."""
        numbers = {label: number for number, label in enumerate(self.labels)}
        return np.array([numbers[str(example.label)] for example in examples], dtype=np.int64)

    def training_units(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        """Say which rows must share a batch, as the rows of all such units in order and each unit's size."""
        return np.arange(len(examples)), np.ones(len(examples), dtype=np.int64)


def _require_one_label(row: Row) -> None:
    """Refuse a label cell that is of another type of task, and name that type."""
    items = row.items("label") or ()
    if any(isinstance(item, dict | list) for item in items) or isinstance(row.cells.get("label"), dict):
        raise BiomtdnnError(f"{row.where}: the label must be text. For spans, set `type: tagging` or `span`.")
    if row.holds_several("label"):
        raise BiomtdnnError(f"{row.where}: the row has several labels. For that, set `type: multilabel`.")
