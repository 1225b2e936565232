"""Builds what the model reads for each claim. Training and checking both get their input here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.verify.claims import ClaimText, split_claims
from biomtdnn.inference.verify.comparisons import Mismatch, NoteComparer, with_conversions
from biomtdnn.inference.verify.reading import ReadText, TextReader
from biomtdnn.inference.verify.retrieval import NoteIndex
from biomtdnn.text.parts import Passage

BUDGET, _PER_CHARACTER, _MOST = 260, 3, 700  # characters of evidence: a longer claim has more facts to find
_WORDINESS = 150  # more characters for a transcript
_CITED = 0.4  # of the best passage's gain
_SPEAKERS = {"clinician": "Doctor", "patient": "Patient", "companion": "Companion"}
_SPACED_MARK = re.compile(r" (?=[,.?!](?: |$)|n't\b)")  # as in transcripts: "i do n't know , sorry ."
_SPEAKER_TAG = re.compile(r"\[([^\W\d]{1,20})\]")
_HEADING = re.compile(r"(?:[^:.]{1,60}: )+")


@dataclass(frozen=True)
class Window:
    claim: ClaimText
    read: ReadText
    passages: tuple[Passage, ...]  # the best first
    cited: tuple[Passage, ...]  # those that match the claim well enough to be shown as its evidence
    premise: str
    mismatch: Mismatch | None  # what code found against the claim


class NoteReader:
    def __init__(self, note: str, reader: TextReader, budget: int = BUDGET) -> None:
        self._budget = budget
        self._reader, read = reader, reader.read(note)
        self._document, self._index = read.document, NoteIndex(read, reader)
        if not self._index.passages:
            raise BiomtdnnError("The note has no text.")
        self._is_spoken = any(sentence.speaker for sentence in read.document.sentences)
        self._comparer = NoteComparer(read, self._index.passages, reader)

    def windows(self, statement: str) -> list[Window]:
        return [self.window(claim, statement) for claim in split_claims(statement)]

    def window(self, claim: ClaimText, statement: str, hidden: Sequence[tuple[int, int]] = ()) -> Window:
        """Gather one claim's evidence, from outside the `hidden` parts of the note."""
        read = self._reader.read(claim.text)
        budget = min(self._budget + _PER_CHARACTER * len(claim.text), _MOST) + self._is_spoken * _WORDINESS
        chosen = self._index.gather(read, statement, budget, hidden)
        passages = tuple(self._index.passages[number] for number in chosen)
        cited = tuple(self._index.passages[number] for number, gain in chosen.items() if gain >= _CITED)
        premise = self.premise(passages, claim.text)
        return Window(claim, read, passages, cited, premise, self._comparer.mismatch(read, passages))

    def opposed_passages(self, window: Window) -> list[Passage]:
        """Return a passage that affirms one of the claim's terms and one that denies it, or neither."""
        for pair in self._comparer.opposed_mentions(window.read):
            found = [self._index.passage_of(one) for one in pair]
            if found[0] and found[1] and found[0].start != found[1].start:
                return [found[0], found[1]]
        return []

    def premise(self, passages: Sequence[Passage], claim: str) -> str:
        """Join passages in the note's order. A heading or a speaker is given once, where it changes."""
        parts, last = [], ""
        for passage in sorted(passages, key=lambda passage: passage.start):
            sentence = self._document.sentence_at(passage.start)
            text = _SPACED_MARK.sub("", passage.text)
            is_spoken = sentence is not None and sentence.role is not None
            if sentence and sentence.role:
                text = f"{_SPEAKERS[sentence.role]}: " + _SPEAKER_TAG.sub(
                    lambda tag: f"{tag[1].title()}:", text
                )
            heading = found[0] if (found := _HEADING.match(text)) else ""
            shown = heading if heading == last else _shared_headings(heading, last)
            last = "" if is_spoken and ": " in text.removeprefix(heading) else heading  # a reply ends a turn
            text = text.removeprefix(shown)
            parts.append(text if text.endswith((".", "?", "!", ":")) else f"{text}.")
        return with_conversions(" ".join(parts), claim)


def _shared_headings(own: str, last: str) -> str:
    """Return the outer headings that need no repeating. The innermost stays, to show that it has changed."""
    pairs = zip(own.split(": ")[:-2], last.split(": "), strict=False)
    return "".join(f"{title}: " for title, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
