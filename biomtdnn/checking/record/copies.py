"""Finds the text that was copied forward from one note into a later one."""

import re
from collections.abc import Sequence
from itertools import groupby

from biomtdnn.checking.record.notes import RecordNote
from biomtdnn.text.parts import Extent
from biomtdnn.text.tokens import word_set

_SHORTEST_COPY = 60  # characters. "Afebrile." on two days is two findings.
# A short repeat with one of these is a plan that was left standing, and no new finding.
_STANDING = word_set("continue continues cont keep remains still running held hold")
_WORD_OR_SIGN = re.compile(r"\w+|[<>+\u2610-\u2612-]")


def mark_copies(notes: Sequence[RecordNote]) -> None:
    """Fill in each note's `copies`, the long runs of sentences that earlier notes have too, and `echoes`."""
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
            length = run[-1][0].end - run[0][0].start if is_repeated else 0
            for extent, key in run if is_repeated else ():
                if length >= _SHORTEST_COPY:
                    note.copies[extent] = origins[key]
                elif not _STANDING.isdisjoint(key):
                    note.echoes[extent] = origins[key]
        stale = note.copies.keys() | note.echoes.keys()
        origins.update((key, note) for extent, key in keyed if extent not in stale)
