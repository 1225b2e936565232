"""Builds what the model reads for each claim. Training and checking both get their input here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from biomtdnn.checking.analysis import AnalysedText, AssertedTerm, TextAnalyser
from biomtdnn.checking.checks.check import Mismatch
from biomtdnn.checking.checks.table import CHECKS, first_mismatch
from biomtdnn.checking.claims import ClaimSplitter, ClaimText
from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.evidence.conversions import with_conversions
from biomtdnn.checking.evidence.meanings import Likeness, NoteMeanings, RememberingEncoder
from biomtdnn.checking.evidence.ranking import NoteIndex
from biomtdnn.checking.findings import SUPPORTED, Location
from biomtdnn.checking.memo import Memo
from biomtdnn.checking.mentions import NoteMentions
from biomtdnn.data.examples import Example
from biomtdnn.errors import BiomtdnnError
from biomtdnn.models.sentence_encoder import TextVectors, open_sentence_encoder
from biomtdnn.text.excerpts import Excerpt, ExcerptPart
from biomtdnn.text.parts import Passage

_SPEAKERS = {"clinician": "Doctor", "patient": "Patient", "companion": "Companion"}
_DISCHARGE = re.compile(r"\bdischarge[d]?\b|\b(?:sent|went|going) home\b", re.IGNORECASE)
_ADMISSION = re.compile(r"admission|\bhome med|\bat home|\bprevious|\boutpatient med", re.IGNORECASE)
_SPACED_MARK = re.compile(r" (?=[,.?!](?: |$)|n't\b)")  # as in transcripts: "i do n't know , sorry ."
_SPEAKER_TAG = re.compile(r"\[([^\W\d]{1,20})\]")
_HEADING = re.compile(r"(?:[^:.]{1,60}: )+")


@dataclass(frozen=True)
class Window:
    """One claim with the passages of a note that bear on it, and the pair that a model reads for them."""

    note: "NoteEvidence"
    claim: ClaimText
    read: AnalysedText
    passages: tuple[Passage, ...]  # the best first
    cited: tuple[Passage, ...]  # those that match the claim well enough to be shown as its evidence
    example: Example
    mismatch: Mismatch | None  # what code found against the claim
    is_settled: bool = False  # code has decided by all of `passages`, and `mismatch` holds its verdict
    elsewhere: Callable[[], "Window"] | None = None  # other times, to be read if this one does not say
    if_supported: Mismatch | None = None  # what the reader's support amounts to, if the time is wrong

    @property
    def needs_reader(self) -> bool:
        """What code has borne out needs none. Of an error, the reader gives the words and the severity."""
        return not (self.is_settled and self.mismatch and self.mismatch.verdict == SUPPORTED)

    @property
    def is_spoken(self) -> bool:
        return self.note.rests_on_speech(self.cited)

    def evidence_for(self, is_supported: bool) -> list[Passage]:
        """Order the cited passages by how well their own wording bears out a verdict."""
        stance = {one: self.note.mentions.stance(self.read, one) for one in self.passages}
        cited = self.cited or self.passages
        if not is_supported:  # those that say the opposite of a term, and then any that name one
            return sorted(cited, key=lambda one: (stance[one] is None, (stance[one] or 0) >= 0))
        agreeing = [one for one in cited if (stance[one] or 0) >= 0]
        return agreeing or [one for one in self.passages if (stance[one] or 0) > 0] or list(cited)

    def narrowed(self, passages: Sequence[Passage]) -> "Window":
        example = self.note.example(passages, self.read.document.text)
        return replace(self, passages=tuple(passages), example=example)

    def opposed(self) -> list["Window"]:
        """Give a window on a passage that affirms one of the claim's terms, and on one that denies it."""
        for pair in self.note.mentions.opposed(self.read):
            affirming, denying = map(self.note.index.passage_of, pair)
            if (
                affirming
                and denying
                and affirming.start != denying.start
                and self.note.may_conflict(affirming, denying)
            ):
                claimed, *sides = (
                    self.note.qualifiers(text, pair)
                    for text in (self.claim.text, affirming.text, denying.text)
                )
                # "Pain on flexion" and "no pain on supination" agree, for a claim that says which it means.
                if not all(sides) or not any(claimed & (one - other) for one, other in (sides, sides[::-1])):
                    return [self.narrowed([affirming]), self.narrowed([denying])]
        return []


class NoteEvidence:
    """A note that has been read once, from which each claim's window is gathered."""

    def __init__(
        self,
        note: str | AnalysedText,
        analyser: TextAnalyser,
        config: CheckerConfig | None = None,
        passages: Sequence[Passage] = (),
    ) -> None:
        self.analyser, self._config = analyser, config or CheckerConfig()
        read = analyser.read(note) if isinstance(note, str) else note
        self.document, self.mentions = read.document, NoteMentions(read)
        self.index = NoteIndex(read, analyser, self._config.least_gain, passages)
        if not self.index.passages:
            raise BiomtdnnError("The note has no text.")
        name = self._config.sentence_encoder
        self.vectors = Memo[tuple[str, Any], TextVectors](lambda key: len(key[0]))  # of its summaries' texts
        self._encoder = RememberingEncoder(open_sentence_encoder(name), self.vectors) if name else None
        self._meanings = NoteMeanings(self.index.passages, self._encoder.encoder) if self._encoder else None
        self.is_spoken = any(sentence.speaker for sentence in read.document.sentences)
        self._among: np.ndarray | None = None  # the passages that may be evidence, if not all
        self._splitter = ClaimSplitter(analyser)
        self._checks = [check(self.mentions, self.index.passages, analyser) for check in CHECKS]

    def claims(self, statement: str, before: str = "") -> list[ClaimText]:
        return self._splitter.claims(statement, before)

    def expect(self, claims: Sequence[ClaimText]) -> None:
        """Encode the next claims together, which takes a fraction of the time of one after another."""
        if self._encoder:
            self._encoder.read([claim.text for claim in claims])

    def windows(self, statement: str, before: str = "") -> list[Window]:
        """Gather each claim's evidence. `before` is the summary's previous sentence, which "it" refers to."""
        context = self._splitter.without_plain_heading(statement)
        return [self.window(claim, context) for claim in self.claims(statement, before)]

    def rests_on_speech(self, cited: Sequence[Passage]) -> bool:
        return self.is_spoken

    def may_conflict(self, one: Passage, other: Passage) -> bool:
        return True

    def locate(self, start: int, end: int) -> Location:
        return Location(start, end, self.document.text[start:end], None)

    def qualifiers(self, text: str, terms: Sequence[AssertedTerm]) -> set[str]:
        """Return the stems by which a text narrows the terms, without its heading and its words for time."""
        words, stems = self.analyser.rules.words, self.analyser.stems
        idle = words.empty | words.all_verbs | words.deniers | words.times | words.time_units | words.present
        return set(stems(text.rpartition(": ")[2])).difference(
            stems(" ".join(idle)), *(term.stems for term in terms)
        )

    def _lists_of_another_time(self, claim: str) -> list[tuple[int, int]]:
        """Find the list of drugs on admission if a claim is about discharge, and the other way round."""
        lists = [one for one in self.document.sections if one.kind == "medications"]
        if not any(_DISCHARGE.search(one.title) for one in lists):
            return []
        is_discharge, is_admission = _DISCHARGE.search(claim), _ADMISSION.search(claim)
        other = _ADMISSION if is_discharge else _DISCHARGE
        if bool(is_discharge) == bool(is_admission):
            return []
        return [(one.start, one.end) for one in lists if other.search(one.title)]

    def window(self, claim: ClaimText, statement: str, hidden: Sequence[tuple[int, int]] = ()) -> Window:
        """Gather one claim's evidence, from outside the `hidden` parts of the note."""
        read, config = self.analyser.read_sentence(claim.text), self._config
        chosen = self.gather(read, statement, hidden, self._among)
        passages = tuple(self.index.passages[number] for number in chosen)
        cited = tuple(self.index.passages[one] for one, gain in chosen.items() if gain >= config.cited_gain)
        example = self.example(passages, read.document.text)
        mismatch = first_mismatch(self._checks, read, passages)
        return Window(self, claim, read, passages, cited, example, mismatch)

    def gather(
        self, claim: AnalysedText, statement: str, hidden: Sequence[tuple[int, int]], among: np.ndarray | None
    ) -> dict[int, float]:
        text, config = claim.document.text, self._config
        budget = min(config.evidence + config.evidence_per_character * len(text), config.most_evidence)
        budget += self.is_spoken * config.evidence_for_speech
        hidden = [*hidden, *self._lists_of_another_time(text)]
        return self.index.gather(claim, statement, budget, hidden, self._likeness(text), among)

    def _likeness(self, claim: str) -> Likeness | None:
        if not (self._meanings and self._encoder):
            return None
        return self._meanings.likeness(self._encoder.read([claim])[0])

    def example(self, passages: Sequence[Passage], claim: str) -> Example:
        """Join passages in the note's order. A heading or a speaker is given once, where it changes."""
        parts, last, passages = [], "", sorted(passages, key=lambda passage: passage.start)
        for passage in passages:
            sentence = self.document.sentence_at(passage.start)
            text = _SPACED_MARK.sub("", passage.text)
            is_spoken = sentence is not None and sentence.speaker is not None
            if sentence and sentence.role:
                text = f"{_SPEAKERS[sentence.role]}: " + _SPEAKER_TAG.sub(
                    lambda tag: f"{tag[1].title()}:", text
                )
            heading = found[0] if (found := _HEADING.match(text)) else ""
            shown = heading if heading == last else _shared_headings(heading, last)
            last = "" if is_spoken and ": " in text.removeprefix(heading) else heading  # a reply ends a turn
            text = text.removeprefix(shown)
            parts.append(text if text.endswith((".", "?", "!", ":")) else f"{text}.")
        parts = with_conversions("\n".join(parts), claim).split("\n")  # no passage holds a line break
        placed = (ExcerptPart(text, one.start, one.end) for text, one in zip(parts, passages, strict=False))
        return Example("1", " ".join(parts), claim, excerpt=Excerpt(self.document, tuple(placed)))


def _shared_headings(own: str, last: str) -> str:
    """Return the outer headings that need no repeating. The innermost stays, to show that it has changed."""
    pairs = zip(own.split(": ")[:-2], last.split(": "), strict=False)
    return "".join(f"{title}: " for title, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))
