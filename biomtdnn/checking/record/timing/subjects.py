"""Finds what a claim is about, and the passages that speak of the same thing, whatever they say of it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

import numpy as np
from rapidfuzz import fuzz

from biomtdnn.checking.analysis import AnalysedText, TextAnalyser
from biomtdnn.checking.evidence.ranking import NoteIndex
from biomtdnn.checking.mentions import NoteMentions
from biomtdnn.checking.record.timing.courses import Courses
from biomtdnn.checking.record.timing.readings import LINKS
from biomtdnn.checking.record.timing.timeline import Timeline
from biomtdnn.checking.record.titles import heading_of
from biomtdnn.text.parts import Extent
from biomtdnn.text.tokens import SEARCH_WORD

_SAME = 0.7  # a synonym's match, and no mere related word's
_ALIKE = 70  # per cent
_IDLE = """
take remain continue receive need require use keep stay start stop hold held resume restart give free place
situ mg mcg ml units unit mmol kg daily twice once times every hours hour day days week weeks month months
nightly bid bd tid tds qid qds od prn po iv oral orally intravenous intravenously subcutaneous mouth dose
tablet tablets longer ongoing mild moderate severe acute chronic new persistent further repeat left right
bilateral positive negative well good medication medications meds labs vitals exam condition status episode
course hospital home admission discharge off
"""


@dataclass(eq=False)
class Subject:
    """A thing that a claim names, such as a drug, a finding or a test."""

    claimed: Extent
    is_main: bool  # a term or a measure, or any subject of a claim that has neither
    named: np.ndarray  # by which passages
    titles: np.ndarray  # the passages of the notes whose titles name it
    places: dict[int, Extent] = field(default_factory=dict)  # its last name in each, where it has a place
    is_denied: bool = False  # by the claim's word itself, as fever is by "afebrile"
    denials: set[Extent] = field(default_factory=set)  # the record's words of that kind


class Subjects:
    """Looks up the subjects of claims in one record."""

    def __init__(
        self,
        timeline: Timeline,
        index: NoteIndex,
        mentions: NoteMentions,
        analyser: TextAnalyser,
        courses: Courses,
    ) -> None:
        self._index, self._mentions, self._analyser, self._courses = index, mentions, analyser, courses
        self._timeline, self._text, words = timeline, mentions.document.unwrapped, analyser.rules.words
        idle = [_IDLE, *LINKS, *words.verbs, *words.time_units, *analyser.rules.claim_words.finite_verbs]
        self._idle = set(analyser.stems(" ".join(idle))) - {"blood", "count", "level"}
        self._starts, self._ends = np.array([(one.start, one.end) for one in index.passages]).T
        self._titles = {
            note: set(analyser.stems(heading_of(note))) - self._idle for note in set(timeline.notes)
        }

    def of(self, claim: AnalysedText) -> list[Subject]:
        """Give a subject for each measure, each term, and the last word of each other phrase."""
        text, needs, subjects = claim.document.text, self._index.word_needs(claim), []
        known = {key for need in needs.values() for key in need}
        measures = {Extent(*place): name for name, place in self._courses.values.names_in(text)}
        terms = {Extent(one.term.start, one.term.end): one for one in claim.terms}
        terms = {place: one for place, one in terms.items() if not self._idle.issuperset(one.stems)}
        places = [*terms, *(one for one in measures if not _overlaps(one, terms))]
        for place in [
            *places,
            *(one for one in self._phrases(text) if not _overlaps(Extent(one.end - 1, one.end), places)),
        ]:
            stems = self._analyser.stems(text[slice(*place)])
            head = next((stem for stem in reversed(stems) if stem not in self._idle), "")
            subject = self._by_word(text[slice(*place)], place, head, needs.get(head, {head: 1.0}), known)
            subject.is_main = _overlaps(place, places) or not places
            subject.is_denied = place in terms and terms[place].term.denies_itself
            for mention in self._mentions.of(terms[place]) if place in terms else ():
                own = Extent(mention.term.start, mention.term.end)
                if _is_lookalike(self._text[slice(*own)], text[slice(*place)]):
                    continue
                subject.denials.update([own] * mention.term.denies_itself)
                holding = (self._starts <= mention.term.start) & (mention.term.start < self._ends)
                subject.named |= holding
                subject.places.update(dict.fromkeys(np.flatnonzero(holding).tolist(), own))
            for name in (name for own, name in measures.items() if _overlaps(own, [place])):
                subject.named[[point.passage for point in self._courses.series.of(name)]] = True
            subjects.append(subject)
        return subjects

    def words(self, claim: AnalysedText) -> list[np.ndarray]:
        """Mark, for each word of a claim that names something, the passages that bear on it at all."""
        needs = self._index.word_needs(claim).items()
        return [self._index.matches(need) > 0.5 for stem, need in needs if stem not in self._idle]

    def in_named_notes(self, claim: str) -> np.ndarray:
        """Mark the passages of each note whose title the claim names, as in "The MRI showed"."""
        stems = self._analyser.stems(claim)
        words = {other for stem in stems for other in (stem, *self._analyser.related.get(stem, ()))}
        return np.array([not words.isdisjoint(self._titles[note]) for note in self._timeline.notes])

    def _phrases(self, text: str) -> Iterator[Extent]:
        for is_name, run in groupby(
            re.finditer(r"\w+|[^\w\s-]", text), lambda w: bool(self._naming_stem(w[0]))
        ):
            words = list(run)
            if is_name:
                yield Extent(words[0].start(), words[-1].end())

    def _naming_stem(self, word: str) -> str:
        stem = "".join(self._analyser.stems(word)[:1])
        return "" if stem in self._idle or (word.endswith("ed") and len(word) > 5) else stem

    def _by_word(
        self, name: str, claimed: Extent, head: str, need: dict[str, float], known: set[str]
    ) -> Subject:
        titles = np.array([head in self._titles[note] for note in self._timeline.notes])
        subject = Subject(claimed, True, self._index.matches(need) >= _SAME - 1e-6, titles)
        for number in np.flatnonzero(subject.named).tolist():
            words = list(SEARCH_WORD.finditer(self._text, self._starts[number], self._ends[number]))
            own = [place for place, word in enumerate(words) if self._analyser.stem(word[0]) == head]
            # "Abdominal pain" is no word on "chest pain".
            plain = [words[at] for at in own if not (at and self._narrows(words[at - 1], words[at], known))]
            plain = [word for word in plain if not _is_lookalike(word[0], name)]
            subject.named[number] = bool(plain or not own)
            if plain:
                subject.places[number] = Extent(*plain[-1].span())
        return subject

    def _narrows(self, before: re.Match[str], word: re.Match[str], known: set[str]) -> bool:
        stem = self._naming_stem(before[0])
        is_joined = self._text[before.end() : word.start()] in (" ", "-")
        return bool(stem) and is_joined and stem not in known and not self._has_mark(word)

    def _has_mark(self, word: re.Match[str]) -> bool:
        """Say whether the word before is one such as "denies" or "discontinue", which narrows nothing."""
        cues = self._mentions.document.assertion(*word.span()).cues
        return any(cue.end + 1 == word.start() for cue in cues)


def are_alike(one: str, other: str) -> bool:
    """Say whether two names are forms of one word, as "wheeze" and "wheezing" are."""
    return fuzz.ratio(one.lower(), other.lower()) >= _ALIKE


def _is_lookalike(one: str, other: str) -> bool:
    """Names such as "hydrocortisone" and "hydrochlorothiazide" share a stem, and nothing else."""
    one, other = one.lower().rpartition(" ")[2], other.lower().rpartition(" ")[2]
    return len(one) > 6 and one[:6] == other[:6] and not are_alike(one, other)


def _overlaps(place: Extent, others: Iterable[Extent]) -> bool:
    return any(place.start < other.end and other.start < place.end for other in others)
