"""Turns pairs into word pieces, with facts written into each premise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.features.chunks import in_chunks
from biomtdnn.features.input_stats import Coverage, InputStats
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.knowledge.concepts import Mention
from biomtdnn.knowledge.facts.writer import Fact, FactWriter, written


@dataclass(frozen=True)
class ExampleWithFacts:
    """An example with facts written into its premise, and the facts and concepts behind them."""

    example: Example  # as the encoder reads it
    facts: list[Fact]
    mentions: list[Mention]  # of both texts


@dataclass(frozen=True)
class FactFeaturizer:
    """Turns pairs into word pieces, after writing facts from the terminology into each premise."""

    pieces: WordPieces
    writer: FactWriter
    only_excerpts: bool = False  # the server may put plain pairs in one batch with the checker's

    def __call__(self, examples: Sequence[Example]) -> PieceFeatures:
        read, linked, with_fact, words = [], [], 0, 0
        for chunk in in_chunks(examples):
            for pair in self.add_facts(chunk):
                read.append(pair.example)
                linked.append(bool(pair.mentions))
                with_fact += bool(pair.facts)
                words += sum(len(mention.text.split()) for mention in pair.mentions)
        pieces = self.pieces.encode(read)
        coverage = Coverage(len(examples), sum(linked), None, words, pairs_with_fact=with_fact)
        return PieceFeatures(pieces, InputStats(pieces.truncated, np.array(linked, bool), coverage))

    def add_facts(self, examples: Sequence[Example]) -> list[ExampleWithFacts]:
        """Write facts into each premise, unless the pair would then exceed `max_length`."""
        # Asking first spares the work on long texts, which grows with both of their lengths.
        wanted = [
            fits and bool(one.second) and (one.excerpt is not None or not self.only_excerpts)
            for one, fits in zip(examples, self.pieces.fit(examples), strict=True)
        ]
        pairs = [(example.first, example.second or "") for example in examples]
        found, mentions = self.writer.facts(pairs, wanted, [example.excerpt for example in examples])
        longer = [replace(one, first=written(one.first, found[row])) for row, one in enumerate(examples)]
        results = []
        for row, fits in enumerate(self.pieces.fit(longer)):
            example, facts = (longer[row], found[row]) if fits else (examples[row], [])
            linked = [mention for text in pairs[row] for mention in mentions[text]]
            results.append(ExampleWithFacts(example, facts, linked))
        return results
