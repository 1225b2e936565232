"""Turns a model's doubt about a claim's words into spans of the statement, and a reason for a clinician."""

from collections.abc import Sequence

import numpy as np

from biomtdnn.checking.claims import ClaimText
from biomtdnn.checking.findings import CONTRADICTED
from biomtdnn.checking.readers.reader import ClaimAnswer
from biomtdnn.checking.word_places import word_places
from biomtdnn.data.targets import PartScores, joined_spans
from biomtdnn.data.task_types.prediction import Span
from biomtdnn.text.tokens import word_extents

UNNAMED_KIND = "unsupported"  # if a model marks words, but has no head for the kind
_SHARE_OF_MOST = 0.6  # a word is marked if it has this share of the most doubted word's probability
_LEAST_DOUBT = 0.1  # below this no word is marked, since the choice would be arbitrary
_SURE_OF_KIND = 0.6
_HINTS = {
    "stock": "It reads like a routine phrase that nobody said.",
    "negation": "Check whether it was affirmed or denied.",
    "value": "Check the number, the unit and how often.",
    "side": "Check the side and the part of the body.",
    "person": "Check whose it is.",
    "status": "Check whether it is planned, done or stopped.",
    "identity": "Check the name, age, sex or date.",
}


def doubted_spans(statement: str, claim: ClaimText, answer: ClaimAnswer) -> tuple[Span, ...]:
    """Give the words of the statement that most make a claim fail."""
    if answer.words is None:
        return ()
    places = dict(
        zip(word_extents(claim.text), word_places(claim.text, statement, 0, claim.end), strict=True)
    )
    doubts = dict.fromkeys(word_extents(statement), 0.0)  # so that no span crosses another claim's words
    for extent, share in zip(answer.words.extents.tolist(), answer.words.probabilities.tolist(), strict=True):
        if (place := places[tuple(extent)]) in doubts:
            doubts[place] = share
    scores = PartScores(np.array(list(doubts)), np.array(list(doubts.values())))
    kind = max(answer.kinds, key=answer.kinds.__getitem__, default=UNNAMED_KIND)
    above = max(_SHARE_OF_MOST * max(doubts.values(), default=0), _LEAST_DOUBT)
    return tuple(joined_spans(statement, scores, kind, above))


def reason_for(label: str, spans: Sequence[Span], answer: ClaimAnswer) -> str:
    words = " and ".join(f"\u201c{' '.join(span.text.split())}\u201d" for span in spans)
    opening = "The source says otherwise about" if label == CONTRADICTED else "The source does not support"
    hints = [_HINTS[kind] for kind, share in answer.kinds.items() if share > _SURE_OF_KIND and kind in _HINTS]
    return " ".join([f"{opening} {words}.", *hints])
