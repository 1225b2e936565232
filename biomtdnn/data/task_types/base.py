"""The base class of task types, which hold all that differs between one type of task and another."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from biomtdnn.data.task_types.reading import LabelReader
from biomtdnn.data.task_types.scoring import Scorer
from biomtdnn.data.task_types.writing import AnswerWriter
from biomtdnn.settings.entry_points import TASK_TYPE, Part


@dataclass(frozen=True)
class TaskType(Part):
    """A type of task: the shape of its rows and its head, with a `reader`, a `scorer` and a `writer`.

    A subclass must name its `scorer_class`, and overrides whatever else differs.
    """

    labels: tuple[str, ...] = ()
    aliases: Mapping[str, str] = field(default_factory=dict)  # each label's name, by its spelling in files
    texts: int | None = None  # how many a row has, in a type that takes either one or two
    thresholds: Mapping[str, float] = field(default_factory=dict)  # fitted on dev, by label
    options: Any = None  # of a researcher's own type, as its `Options`; its reader and writer get them too

    part_kind = TASK_TYPE
    head_class: ClassVar[Any]  # of a researcher's own type; the built-in heads are in `models.heads`
    reader_class: ClassVar[type[LabelReader]] = LabelReader
    scorer_class: ClassVar[type[Scorer]]
    writer_class: ClassVar[type[AnswerWriter]] = AnswerWriter
    reads_pairs: ClassVar[bool] = True
    scores_tokens: ClassVar[bool] = False  # see `tokens.py`
    scores_labels: ClassVar[bool] = False  # whether each label has an output of its own
    picks_one_label: ClassVar[bool] = False
    names_labels: ClassVar[bool] = True  # whether a task lists its labels
    groups_rows: ClassVar[bool] = False  # whether rows that share a group belong together
    has_glue_format: ClassVar[bool] = False

    @functools.cached_property
    def reader(self) -> LabelReader:
        return self.reader_class(self.labels, self.aliases, self.reads_pairs, options=self.options)

    @property
    def scorer(self) -> Scorer:
        return self.scorer_class(self.reader, self.writer)

    @property
    def writer(self) -> AnswerWriter:
        return self.writer_class(self.labels, self.thresholds, options=self.options)

    @property
    def outputs(self) -> tuple[str, ...]:
        """The name of each column of the scores."""
        return self.labels if self.scores_labels else ("score",)

    @property
    def takes_knowledge(self) -> bool:
        """Paths and facts join two texts, and facts would move the offsets that token scores point to."""
        return self.reads_pairs and not self.scores_tokens

    def check(self, metrics: Sequence[str]) -> None:
        """Raise ValueError if the task's labels or metrics do not go with this type."""
        if self.scores_labels and len(self.labels) < 2:
            raise ValueError("labels must list at least two names.")

    def output_weights(self, weights: dict[str, float]) -> list[float] | None:
        """Turn weights by label into one for each output, or give None if the loss takes none."""
        return [weights.get(label, 1) for label in self.labels] if self.outputs == self.labels else None


class OneOrTwoTexts(TaskType):
    """A type whose rows have one text, or two if the task's `texts` says so."""

    @property
    def reads_pairs(self) -> bool:  # type: ignore[override]
        return self.texts == 2
