"""A terminology together with the linker that finds its concepts in text."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.text.rules.rule_set import TextRules


@dataclass(frozen=True)
class Linking:
    """A terminology, the linker that finds its concepts in text, and the rules for reading that text."""

    terminology: Terminology
    linker: Linker
    shuffled: bool = False  # whether the linker leads each term to a random concept, as a control
    rules: TextRules = field(default_factory=TextRules.built_in)
    for_checker_only: bool = False  # then only an excerpt of a note gets facts, and no plain pair

    def without_knowledge(self) -> "Linking":
        """Return a copy whose linker finds nothing, to measure what knowledge adds."""
        return Linking(self.terminology, _NoLinks(), rules=self.rules)


class _NoLinks:
    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        return [[] for _ in texts]
