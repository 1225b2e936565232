"""Makes claims to train on from statements with planted errors, and plants more."""

import itertools
import random
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from biomtdnn.checking.evidence.windows import NoteEvidence, Window
from biomtdnn.checking.readers.reader import EVIDENCE, KIND, WRONG_WORDS
from biomtdnn.checking.training_data.changes import changed_claims
from biomtdnn.checking.training_data.labelling import Judgement, labelled_claim
from biomtdnn.checking.word_places import word_places
from biomtdnn.data.examples import Example
from biomtdnn.data.note_statements import NoteStatement, read_statements
from biomtdnn.text.tokens import word_extents

# For each faithful claim, the chance of a copy with one fact changed, and of one without its evidence.
_CHANGED, _EMPTIED = 0.5, 0.25
_MOST_WORDS_LEFT = 0.4  # of a claim's, in a window that counts as having lost its evidence
# The kinds of the real errors, where the planted ones have other names.
_KINDS = dict.fromkeys(("dose", "duration", "unit"), "value") | dict.fromkeys(("plan", "stopped"), "status")
_KINDS |= {"relative": "person", "swapped": "term"}


def planted_claims(
    split: str, data: str | Path | None, read: Callable[[str], NoteEvidence]
) -> Iterator[Example]:
    """Turn a split's statements into labelled claims. Only the train split gets generated ones too."""
    rng = random.Random(0)
    for text, rows in itertools.groupby(read_statements(split, data), lambda row: row.note):
        note = read(text)
        for row in rows:
            wrong, kind = [row.wrong] if row.wrong else [], _KINDS.get(row.kind, row.kind)
            judged = Judgement(row.statement, row.label, row.evidence, wrong, kind)
            for window in note.windows(row.statement):
                if example := labelled_claim(judged, window, is_training=split == "train"):
                    yield example
                    if split == "train" and not wrong:
                        yield from _generated(row, window, rng)


def _generated(row: NoteStatement, window: Window, rng: random.Random) -> Iterator[Example]:
    note, claim, analyser = window.note, window.claim.text, window.note.analyser
    if rng.random() < _CHANGED and (changes := list(changed_claims(window, row.note, analyser, rng))):
        text, label, kind = rng.choice(changes)
        words = zip(word_extents(text), word_places(text, claim, 0, len(claim)), strict=True)
        targets = {WRONG_WORDS: [own for own, place in words if not place], KIND: kind}
        changed = note.window(window.claim._replace(text=text), text)
        yield replace(changed.example, label=label, targets=targets)
    if rng.random() < _EMPTIED:
        emptied = note.window(window.claim, row.statement, hidden=row.evidence).example
        stems, left = set(analyser.stems(claim)), set(analyser.stems(emptied.first))
        found = [stem for stem in stems if stem in left or left & analyser.related.get(stem, set())]
        if emptied.first and len(found) <= _MOST_WORDS_LEFT * len(stems):  # notes often say a thing twice
            yield replace(emptied, label="neutral", targets={EVIDENCE: []})
