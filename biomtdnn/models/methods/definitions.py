"""Definitions: ESIM adds a summary of a concept's definitions to the vector of each word that names it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from biomtdnn.errors import BiomtdnnError
from biomtdnn.features.input_stats import Coverage
from biomtdnn.features.protocols import Featurizer
from biomtdnn.features.words.word_pairs import SentenceKnowledge
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking


class NothingDefined(BiomtdnnError):
    """The terminology has no definition for any linked concept."""


class Definitions(KnowledgeMethod):
    """The knowledge method that gives ESIM the definitions of linked concepts."""

    def featurizer(self, plain: Any, linking: Linking) -> Featurizer:
        return replace(plain, knowledge=SentenceKnowledge(linking.terminology, linking.linker))

    def check_coverage(self, terminology: str, tasks: Sequence[Coverage]) -> None:
        if not any(counts.words_with_definition for counts in tasks):
            problem = f"The terminology {terminology} defines none of the linked concepts."
            raise NothingDefined(problem, "Choose one with definitions, such as the UMLS or 'open'.")

    def describe_coverage(self, counts: Coverage) -> str:
        share = (counts.words_with_definition or 0) / max(counts.linked_words, 1)
        return f"a definition for {share:.1%} of linked words; {counts.missing_vectors()}"
