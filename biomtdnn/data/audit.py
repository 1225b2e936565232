"""Summarises a split, and finds what two splits share. The records hold counts and row ids, and no text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from biomtdnn.data.examples import Split
from biomtdnn.data.task_spec import TaskSpec


class Audit:
    """The counts and suspect rows of one split. Texts that differ only in case and spacing are the same."""

    def __init__(self, spec: TaskSpec, split: Split) -> None:
        self._type, self._split, self._examples = spec.task_type, split, split.examples
        self._labelled = split.examples[0].label is not None
        self._texts: dict[str, Sequence[Any]] = {"first": [folded(e.first) for e in split.examples]}
        if self._type.reads_pairs:
            self._texts["second"] = [folded(e.second or "") for e in split.examples]
        self._rows = list(zip(*self._texts.values(), strict=True))

    def summary(self) -> dict[str, Any]:
        split = self._split
        return {
            "source": split.source,
            "fingerprint": split.fingerprint,
            "examples": len(split.examples),
            "skipped": split.skipped,
            **(self._type.reader.summarise_labels(split.examples) if self._labelled else {}),
            "words": {side: self._word_counts(texts) for side, texts in self._texts.items()},
            "rows": self._suspect_rows(),
        }

    def shared_with(self, earlier: "Audit") -> dict[str, list[str]]:
        """List the rows that `earlier` has too, and those of which it has the first or the second text."""
        shared = {"row": self._ids_among(self._rows, set(earlier._rows))}
        for side, texts in self._texts.items() if len(self._texts) > 1 else ():
            shared[side] = self._ids_among(texts, set(earlier._texts[side]) - {""})
        return shared

    def _ids_among(self, keys: Sequence[Any], among: set[Any]) -> list[str]:
        return [example.id for example, key in zip(self._examples, keys, strict=True) if key in among]

    def _word_counts(self, texts: Sequence[str]) -> dict[str, Any]:
        words = np.array([text.count(" ") + bool(text) for text in texts])
        median, p95 = np.quantile(words, [0.5, 0.95], method="inverted_cdf").tolist()
        longest = self._examples[words.argmax()].id
        return {"median": int(median), "p95": int(p95), "max": int(words.max()), "longest": longest}

    def _suspect_rows(self) -> dict[str, list[str]]:
        labels: dict[Any, set[Any]] = {}
        repeats = []
        for example, row in zip(self._examples, self._rows, strict=True):
            if row in labels:
                repeats.append(example.id)
            labels.setdefault(row, set()).add(example.label)
        suspects = {
            "duplicate": repeats,
            "conflicting": self._ids_among(self._rows, {row for row in labels if len(labels[row]) > 1}),
            "empty": self._ids_among(self._rows, {row for row in labels if "" in row}),
        }
        if self._type.reads_pairs:
            suspects["identical"] = self._ids_among(self._rows, {row for row in labels if row[0] == row[1]})
        return suspects | (self._type.reader.suspect_rows(self._examples) if self._labelled else {})


def folded(text: str) -> str:
    return " ".join(text.casefold().split())
