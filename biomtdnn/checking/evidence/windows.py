"""Builds what the model reads for each claim. Training and checking both get their input here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.checking.checks.check import Mismatch
from biomtdnn.checking.checks.table import CHECKS, first_mismatch
from biomtdnn.checking.claims import ClaimText, refers_back, split_claims
from biomtdnn.checking.evidence.conversions import with_conversions
from biomtdnn.checking.evidence.ranking import NoteIndex
from biomtdnn.checking.mentions import NoteMentions
from biomtdnn.errors import BiomtdnnError
from biomtdnn.text.parts import Passage

# Characters of evidence: for any claim, for each character of the claim, and at most.
BUDGET, _PER_CHARACTER, _MOST = 260, 3, 700
_WORDINESS = 150  # more characters for a transcript
_CITED = 0.4  # of the best passage's gain
_SPEAKERS = {"clinician": "Doctor", "patient": "Patient", "companion": "Companion"}
_DISCHARGE = re.compile(r"\bdischarge[d]?\b|\b(?:sent|went|going) home\b", re.IGNORECASE)
_ADMISSION = re.compile(r"admission|\bhome med|\bat home|\bprevious|\boutpatient med", re.IGNORECASE)
_SPACED_MARK = re.compile(r" (?=[,.?!](?: |$)|n't\b)")  # as in transcripts: "i do n't know , sorry ."
_SPEAKER_TAG = re.compile(r"\[([^\W\d]{1,20})\]")
_HEADING = re.compile(r"(?:[^:.]{1,60}: )+")


@dataclass(frozen=True)
class Window:
    claim: ClaimText
    read: AnalysedText
    passages: tuple[Passage, ...]  # the best first
    cited: tuple[Passage, ...]  # those that match the claim well enough to be shown as its evidence
    stances: tuple[int | None, ...]  # of the passages, as NoteMentions.stance gives them
    premise: str
    mismatch: Mismatch | None  # what code found against the claim

    def evidence_for(self, is_supported: bool) -> list[Passage]:
        """Order the cited passages by how well their own wording bears out a verdict."""
        stance = dict(zip(self.passages, self.stances, strict=True))
        cited = self.cited or self.passages
        if not is_supported:  # those that say the opposite of a term, and then any that name one
            return sorted(cited, key=lambda one: (stance[one] is None, (stance[one] or 0) >= 0))
        agreeing = [one for one in cited if (stance[one] or 0) >= 0]
        return agreeing or [one for one in self.passages if (stance[one] or 0) > 0] or list(cited)


class NoteEvidence:
    def __init__(self, note: str, analyser: TextAnalyser, budget: int = BUDGET) -> None:
        self._budget = budget
        self._analyser, read = analyser, analyser.read(note)
        self._document, self._index = read.document, NoteIndex(read, analyser)
        if not self._index.passages:
            raise BiomtdnnError("The note has no text.")
        self._is_spoken = any(sentence.speaker for sentence in read.document.sentences)
        self._mentions = NoteMentions(read)
        self._checks = [check(self._mentions, self._index.passages, analyser) for check in CHECKS]

    def windows(self, statement: str, before: str = "") -> list[Window]:
        """Gather each claim's evidence. `before` is the summary's previous sentence, which "it" refers to."""
        if before and refers_back(statement):
            return [self.window(ClaimText(f"{before} {statement}", 0, len(statement)), statement)]
        return [
            self.window(claim, statement) for claim in split_claims(statement, self._analyser.names_something)
        ]

    def _lists_of_another_time(self, claim: str) -> list[tuple[int, int]]:
        """Find the list of drugs on admission if a claim is about discharge, and the other way round."""
        lists = [one for one in self._document.sections if one.kind == "medications"]
        if not any(_DISCHARGE.search(one.title) for one in lists):
            return []
        is_discharge, is_admission = _DISCHARGE.search(claim), _ADMISSION.search(claim)
        other = _ADMISSION if is_discharge else _DISCHARGE
        if bool(is_discharge) == bool(is_admission):
            return []
        return [(one.start, one.end) for one in lists if other.search(one.title)]

    def window(self, claim: ClaimText, statement: str, hidden: Sequence[tuple[int, int]] = ()) -> Window:
        """Gather one claim's evidence, from outside the `hidden` parts of the note."""
        read = self._analyser.read(claim.text)
        budget = min(self._budget + _PER_CHARACTER * len(claim.text), _MOST) + self._is_spoken * _WORDINESS
        chosen = self._index.gather(
            read, statement, budget, [*hidden, *self._lists_of_another_time(claim.text)]
        )
        passages = tuple(self._index.passages[number] for number in chosen)
        cited = tuple(self._index.passages[number] for number, gain in chosen.items() if gain >= _CITED)
        premise = self.premise(passages, claim.text)
        stances = tuple(self._mentions.stance(read, passage) for passage in passages)
        return Window(
            claim, read, passages, cited, stances, premise, first_mismatch(self._checks, read, passages)
        )

    def opposed_passages(self, window: Window) -> list[Passage]:
        """Return a passage that affirms one of the claim's terms and one that denies it, or neither."""
        for pair in self._mentions.opposed(window.read):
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
