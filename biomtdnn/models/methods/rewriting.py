"""The base class of a researcher's knowledge method that only changes a pair's text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from biomtdnn.data.examples import Example, Examples
from biomtdnn.features.input_stats import Coverage
from biomtdnn.features.protocols import Featurizer
from biomtdnn.knowledge.concepts import Mention
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.models.methods.base import KnowledgeMethod
from biomtdnn.models.methods.linking import Linking


class RewritingMethod(KnowledgeMethod):
    """A knowledge method that rewrites each pair before the encoder reads it. A subclass gives `rewrite`."""

    description = "rewrite each pair with what the terminology knows"

    def rewrite(
        self, example: Example, first: Sequence[Mention], second: Sequence[Mention], terminology: Terminology
    ) -> tuple[str, str]:
        """Give the pair's two new texts. `first` and `second` are the concepts that each text mentions."""
        raise NotImplementedError

    def featurizer(self, plain: Any, linking: Linking) -> Featurizer:
        def featurize(examples: Examples) -> Any:
            firsts = linking.linker.link([example.first for example in examples])
            seconds = linking.linker.link([example.second or "" for example in examples])
            rewritten = []
            for example, *sides in zip(examples, firsts, seconds, strict=True):
                first, second = self.rewrite(example, sides[0], sides[1], linking.terminology)
                rewritten.append(replace(example, first=first, second=second))
            counts = np.array([len(one) + len(other) for one, other in zip(firsts, seconds, strict=True)])
            coverage = Coverage(len(examples), int(np.count_nonzero(counts)), None, int(counts.sum()))
            features = plain(rewritten)
            return replace(features, stats=replace(features.stats, coverage=coverage, linked=counts > 0))

        return featurize

    def describe_coverage(self, counts: Coverage) -> str:
        return f"{counts.linked_words:,} mentions in all"
