"""Makes claims to train on from the notes that language models wrote, with the errors that they made."""

import itertools
import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from biomtdnn.checking.evidence.windows import NoteEvidence
from biomtdnn.checking.findings import MAJOR
from biomtdnn.checking.statements import Statement, read_summary
from biomtdnn.checking.training_data.labelling import Judgement, labelled_claim
from biomtdnn.checking.word_places import word_places
from biomtdnn.data.examples import Example
from biomtdnn.data.real_errors import LabelledNote, read_labelled_notes, read_unlabelled_notes
from biomtdnn.text.tokens import word_extents

_Read = Callable[[str], NoteEvidence]


def real_claims(split: str, data: str | Path | None, read: _Read) -> Iterator[Example]:
    for source, note, statement in _statements(read_labelled_notes(split, data), read):
        if judged := _judgement(note, statement):
            for window in source.windows(statement.text, statement.previous):
                if example := labelled_claim(judged, window, is_training=split == "train"):
                    yield example


def unlabelled_claims(count: int, data: str | Path | None, read: _Read) -> list[Example]:
    """Draw the first claims of so many sentences, from the training visits' other notes."""
    every = [(source, one) for source, _, one in _statements(read_unlabelled_notes(data), read)]
    drawn = random.Random(0).sample(every, min(count, len(every)))
    return [source.windows(one.text, one.previous)[0].example for source, one in drawn]


def _statements(
    notes: Iterable[LabelledNote], read: _Read
) -> Iterator[tuple[NoteEvidence, LabelledNote, Statement]]:
    for transcript, group in itertools.groupby(notes, lambda note: note.transcript):
        source = read(transcript)
        yield from (
            (source, note, one) for note in group for one in read_summary(note.text) if not one.no_claim
        )


def _judgement(note: LabelledNote, statement: Statement) -> Judgement | None:
    """Give a statement the labels of the sentences that it overlaps, with their wrong words moved into it."""
    start, end = statement.start or 0, statement.end or 0
    own = [one for one in note.sentences if one.label and one.start < end and start < one.end]
    if not own:
        return None
    sentence = max(own, key=lambda one: (bool(one.wrong), one.severity == MAJOR))
    marked = [extent for one in own for extent in one.wrong or ()]
    words = zip(word_extents(statement.text), word_places(statement.text, note.text, start, end), strict=True)
    wrong = [
        own
        for own, place in words
        if place and any(first < place[1] and place[0] < stop for first, stop in marked)
    ]
    if sentence.wrong and not wrong:
        return None
    evidence = [turn for one in own for turn in one.evidence]
    return Judgement(statement.text, str(sentence.label), evidence, wrong, sentence.kind, sentence.severity)
