"""Facts: what terms and values mean is written into the premise, so the model needs no more weights."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from biomtdnn.data.examples import Example
from biomtdnn.features.input_stats import Coverage
from biomtdnn.features.knowledge.facts import FactFeaturizer
from biomtdnn.features.protocols import Featurizer
from biomtdnn.knowledge.facts.sources import IN_A_MODEL, FactLists
from biomtdnn.knowledge.facts.writer import Fact, FactWriter
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking
from biomtdnn.models.settings import KnowledgeSettings

log = logging.getLogger(__name__)


class Facts(KnowledgeMethod):
    """The knowledge method that writes what terms and values mean into the premise."""

    description = "write facts into the premise"

    def __init__(self, settings: KnowledgeSettings, saved: Path | None = None) -> None:
        super().__init__(settings, saved)
        self.lists = FactLists.read(saved / IN_A_MODEL, self.rules) if saved else FactLists.read()

    def identity(self) -> dict[str, Any]:
        return super().identity() | {"glossary and ranges": self.lists.fingerprint}

    def featurizer(self, plain: Any, linking: Linking) -> Featurizer:
        writer = FactWriter(linking.terminology, linking.linker, self.lists, linking.shuffled, self.rules)
        return FactFeaturizer(plain.pieces, writer, linking.for_checker_only)

    def featurizer_without_knowledge(self, plain: Any, linking: Linking) -> Featurizer:
        return plain  # the glossary and the ranges would give facts even with no links

    def check_coverage(self, terminology: str, tasks: Sequence[Coverage]) -> None:
        if not any(counts.pairs_with_fact for counts in tasks):
            log.warning("No training pair gets a fact, so knowledge cannot help.")

    def describe_coverage(self, counts: Coverage) -> str:
        return f"a fact in {(counts.pairs_with_fact or 0) / counts.pairs:.1%}"

    def facts(self, featurizer: Any, example: Example) -> list[Fact]:
        return featurizer.add_facts([example])[0].facts
