"""Knowledge-directed attention: a word model also aligns the two sentences by their path lengths."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from biomtdnn.features.input_stats import Coverage
from biomtdnn.features.protocols import Featurizer
from biomtdnn.features.words.word_pairs import SentenceKnowledge
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking

log = logging.getLogger(__name__)


class PathMethod(KnowledgeMethod):
    """A method that helps only where a path joins a pair's two sides."""

    def check_coverage(self, terminology: str, tasks: Sequence[Coverage]) -> None:
        if not any(counts.pairs_with_path for counts in tasks):
            log.warning("No training pair has a path between its two sides, so knowledge cannot help.")

    def describe_coverage(self, counts: Coverage) -> str:
        return f"a path in {(counts.pairs_with_path or 0) / counts.pairs:.1%}; {counts.missing_vectors()}"


class WordPaths(PathMethod):
    """The knowledge method that lets a word model attend along paths between concepts."""

    adds_path_attention = True

    def before_training(self, model: Any, train: Sequence[Any]) -> None:
        longest = [int(features.distances.values.max()) for features in train if features.distances]
        model.path_attention.largest.fill_(max(1, *longest))

    def featurizer(self, plain: Any, linking: Linking) -> Featurizer:
        return replace(plain, knowledge=SentenceKnowledge(linking.terminology, linking.linker))
