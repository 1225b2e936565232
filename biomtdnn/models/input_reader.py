"""Turns examples into a model's input, with its knowledge. A model and its ONNX export share this."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from biomtdnn.data.examples import Example
from biomtdnn.data.task_types import TaskType
from biomtdnn.features.pieces.batches import PieceFeatures, PieceFeaturizer
from biomtdnn.features.pieces.parts import find_parts
from biomtdnn.features.pieces.windows import in_windows
from biomtdnn.features.protocols import Features, Featurizer
from biomtdnn.knowledge.facts.writer import Fact
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking


@dataclass(frozen=True)
class InputReader:
    """The step that turns examples into one model's input, with any knowledge added."""

    plain: Featurizer
    method: KnowledgeMethod
    linking: Linking | None
    hypothesis_only: bool
    with_knowledge: bool = True  # False asks the same weights about the text alone
    finds_parts: bool = False
    cues: tuple[str, ...] = ()  # those that the model reads

    @cached_property
    def _featurizer(self) -> Featurizer:
        if self.linking is None:
            return self.plain
        make = self.method.featurizer if self.with_knowledge else self.method.featurizer_without_knowledge
        return make(self.plain, self.linking)

    def __call__(self, examples: Sequence[Example], task_type: TaskType | None = None) -> Features:
        if task_type and task_type.scores_tokens:
            assert isinstance(self.plain, PieceFeaturizer)
            return in_windows(self.plain.pieces, examples)
        if self.hypothesis_only:
            examples = [one if one.second is None else replace(one, first="", cues=None) for one in examples]
        only_excerpts = self.linking and self.linking.for_checker_only
        is_unasked = only_excerpts and not any(one.excerpt for one in examples)
        features = self.plain(examples) if is_unasked else self._featurizer(examples)
        if not self.finds_parts:
            return features
        assert isinstance(features, PieceFeatures)
        return replace(features, parts=find_parts(examples, features.pieces, self.method.rules, self.cues))

    def facts(self, example: Example) -> list[Fact]:
        """List what is written into the example's premise."""
        gets_facts = self.linking and self.with_knowledge and not self.hypothesis_only
        return self.method.facts(self._featurizer, example) if gets_facts else []
