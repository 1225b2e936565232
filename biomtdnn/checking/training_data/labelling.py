"""Turns what is known of a whole statement into the labels of one of its claims, for each of the heads."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from biomtdnn.checking.evidence.windows import Window
from biomtdnn.checking.findings import NLI_LABELS, SUPPORTED
from biomtdnn.checking.readers.reader import EVIDENCE, KIND, SEVERITY, WRONG_WORDS
from biomtdnn.checking.word_places import word_places
from biomtdnn.data.examples import Example
from biomtdnn.text.tokens import word_extents

_Extents = Sequence[tuple[int, int]]


class Judgement(NamedTuple):
    """The labels of one statement."""

    statement: str
    label: str  # supported, contradicted or not stated
    evidence: _Extents  # in the source
    wrong: _Extents = ()  # in the statement
    kind: str | None = None
    severity: str | None = None


def labelled_claim(judged: Judgement, window: Window, is_training: bool) -> Example | None:
    """Give a claim's row, or None if its label is in doubt."""
    claim, excerpt = window.claim, window.example.excerpt
    places = word_places(claim.text, judged.statement, 0, claim.end)
    words = zip(word_extents(claim.text), places, strict=True)
    wrong = [(own, place) for own, place in words if place and _meets(place, judged.wrong)]
    found = [_meets(turn, [(one.start, one.end) for one in window.passages]) for turn in judged.evidence]
    if wrong and not _meets((claim.start, claim.end), [place for _, place in wrong]):
        return None  # the wrong words are among those that it shares, which may or may not make it false
    if is_training and found and not wrong:
        # To call a claim supported when the search missed its evidence would teach the model to guess.
        is_whole = (claim.start, claim.end) == (0, len(judged.statement))
        if not any(found) or (is_whole and 2 * sum(found) < len(found)):
            return None
    assert excerpt is not None
    passages = zip(excerpt.extents(), excerpt.parts, strict=True)
    targets: dict[str, Any] = {
        WRONG_WORDS: [own for own, _ in wrong],
        EVIDENCE: [own for own, part in passages if _meets((part.start, part.end), judged.evidence)],
    }
    if not wrong:
        return replace(window.example, label=NLI_LABELS[SUPPORTED], targets=targets)
    targets |= {name: label for name, label in ((KIND, judged.kind), (SEVERITY, judged.severity)) if label}
    label = NLI_LABELS[judged.label] if any(found) or not is_training else "neutral"
    return replace(window.example, label=label, targets=targets)


def _meets(extent: tuple[int, int], others: _Extents) -> bool:
    return any(extent[0] < end and start < extent[1] for start, end in others)
