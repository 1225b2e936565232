"""Finds the text that was copied forward from one note into a later one."""

import re
from collections.abc import Sequence
from itertools import groupby

from biomtdnn.checking.record.notes import RecordNote
from biomtdnn.text.parts import Extent

_SHORTEST_COPY = 60  # characters. "Afebrile." on two days is two findings.
_WORD_OR_SIGN = re.compile(r"\w+|[<>+\u2610-\u2612-]")


def mark_copies(notes: Sequence[RecordNote]) -> None:
    """Fill in each note's `copies`: every long run of sentences that earlier notes have word for word."""
    origins: dict[tuple[str, ...], RecordNote] = {}
    for note in notes:
        document = note.document
        # The same drug under "Home medications" and "Discharge medications" is no copy.
        keyed = [
            (Extent(one.start, one.end), tuple(_WORD_OR_SIGN.findall(words.lower())))
            for one, words in zip(document.sentences, document.statements(), strict=True)
        ]
        for is_repeated, group in groupby(keyed, lambda pair: pair[1] in origins):
            run = list(group)
            if is_repeated and run[-1][0].end - run[0][0].start >= _SHORTEST_COPY:
                note.copies.update((extent, origins[key]) for extent, key in run)
        origins.update((key, note) for extent, key in keyed if extent not in note.copies)
