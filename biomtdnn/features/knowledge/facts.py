"""Turns pairs into word pieces, with facts written into each premise."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.features.chunks import in_chunks
from biomtdnn.features.input_stats import Coverage, InputStats
from biomtdnn.features.pieces.batches import PieceFeatures
from biomtdnn.features.pieces.wordpieces import Pieces, WordPieces
from biomtdnn.knowledge.concepts import Mention
from biomtdnn.knowledge.facts.writer import Fact, FactWriter, as_written, written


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
        read, facts, linked, words = [], [], [], 0
        for chunk in in_chunks(examples):
            for pair in self.add_facts(chunk):
                read.append(pair.example)
                linked.append(bool(pair.mentions))
                facts.append(pair.facts)
                words += sum(len(mention.text.split()) for mention in pair.mentions)
        pieces = self.pieces.encode(read)
        for row, own in enumerate(facts if pieces.offsets is not None else ()):
            _point_into_the_premise(pieces, row, own)
        coverage = Coverage(len(examples), sum(linked), None, words, pairs_with_fact=sum(map(bool, facts)))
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


def _point_into_the_premise(pieces: Pieces, row: int, facts: Sequence[Fact]) -> None:
    """Move a row's offsets back to the premise as it was given. A meaning's tokens take its term's place."""
    assert pieces.offsets is not None
    offsets = pieces.offsets[pieces.ids.bounds[row] : pieces.ids.bounds[row + 1]]
    for fact in facts:
        added, later = len(as_written(fact)), (offsets[:, 0] == 0) & (offsets[:, 2] > fact.end)
        is_meaning = later & (offsets[:, 1] < fact.end + added)
        offsets[later, 1:] -= added
        offsets[is_meaning, 1:] = fact.start, fact.end
