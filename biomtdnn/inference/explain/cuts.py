"""Finds the places at which a model cuts a pair that is too long for it."""

from bisect import bisect_left
from dataclasses import replace

from biomtdnn.data.examples import Example
from biomtdnn.features.pieces.batches import PieceFeaturizer
from biomtdnn.features.pieces.wordpieces import WordPieces
from biomtdnn.features.protocols import Featurizer
from biomtdnn.inference.engines import Engine, Ensemble, SingleModelEngine


def find_cuts(engine: Engine, example: Example) -> list[int | None]:
    """Give the offset of the cut in each text, or None if it has none. An ensemble gives its earliest."""
    if isinstance(engine, Ensemble):
        sides = zip(*(find_cuts(member, example) for member in engine.members), strict=True)
        return [min((cut for cut in side if cut is not None), default=None) for side in sides]
    assert isinstance(engine, SingleModelEngine)
    if engine.reader.hypothesis_only:
        example = replace(example, first="")
    texts, plain = (example.first, example.second or ""), engine.reader.plain
    if isinstance(plain, PieceFeaturizer):  # facts are never written into a pair that must be cut
        pieces = WordPieces(plain.pieces.tokenizer, plain.pieces.max_length, keeps_offsets=True)
        offsets = pieces.encode([example]).offsets
        assert offsets is not None
        ends = [int(offsets[offsets[:, 0] == side, 2].max(initial=0)) for side in (0, 1)]
    else:
        ends = [_longest_uncut_start(plain, text) for text in texts]
    return [
        len(text[:end].rstrip()) if text[end:].strip() else None
        for text, end in zip(texts, ends, strict=True)
    ]


def _longest_uncut_start(featurizer: Featurizer, text: str) -> int:
    """A model of words cuts each text by itself, so a search over the lengths of one finds the place."""

    def is_cut(length: int) -> bool:
        return bool(featurizer([Example("1", text[:length], "")]).stats.truncated[0])

    return bisect_left(range(1, len(text) + 1), True, key=is_cut)
