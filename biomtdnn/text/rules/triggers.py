"""Parses and looks up triggers: the phrases, such as "no" or "mother", that change what a text asserts."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import pairwise

from biomtdnn.text.rules.list_files import ListFile
from biomtdnn.text.tokens import CONTRACTED_VERBS, cue_words

DRUG_MARKS = ("stopped", "allergy", "current")
MARKS = ("negated", "relative", "hypothetical", "uncertain", "stopped", "allergy", "historical", "current")
STOPS = ("claim", "contrast", "subject")
SENTENCE_START = "^"
_LETTERS_ONLY = bytes(ord(letter.lower() if letter.isalnum() else " ") for letter in map(chr, range(128))) * 2
_CONTRACTIONS = {b"cannot", *(f"{verb}nt".encode() for verb in CONTRACTED_VERBS.split("|"))}


class Direction(StrEnum):
    """Which of the words around a trigger it applies to. The values are those written in `triggers.txt`."""

    FORWARD = "forward"  # the list that follows: "denies fever or chills"
    BRIEFLY = "briefly"  # only the phrase that follows: "not on warfarin"
    CLAUSE = "clause"  # the rest of the sentence: "if you have a fever"
    VERB = "verb"  # the next verb, and its object if the verb carries a denial: "did not have a fever"
    BACK = "back"  # the list before it: "fever subsided"
    EITHER = "either"  # forward if a noun phrase follows, else back: "ruled out"
    ATTACHED = "attached"  # back if a noun phrase comes before, else briefly: "HIV negative"
    ADJACENT = "adjacent"  # the noun phrase that it is part of: "DVT prophylaxis", "non-diabetic"
    BOTH = "both"  # the phrases on both sides: "pneumonia vs atelectasis"
    ADVICE = "advice"  # the reason given, if the verb is an instruction: "call the clinic for any fever"
    TEACHING = "teaching"  # the rest of the sentence, if it names signs or risks: "taught signs of stroke"
    KIN = "kin"  # another person, who may have the finding or only report it
    STOP = "stop"  # none, and it ends the reach of earlier triggers: "but"
    NONE = "none"  # none; it only looks like a trigger: "no doubt"


Trigger = dict[str, Direction]  # the way that a phrase reaches for each mark that it sets


class TriggerTable:
    """The triggers of one list, by their words. A phrase under [nothing none] loses its earlier marks."""

    def __init__(self, file: ListFile) -> None:
        self._triggers: dict[tuple[str, ...], Trigger] = {}
        for number, mark, direction, phrases in file.groups("[negated forward]"):
            if not _is_group(mark, direction):
                raise file.fault(number, "expected a heading such as [negated forward]")
            for words in filter(None, map(cue_words, phrases)):
                earlier = self._triggers.get(words, {})
                self._triggers[words] = {} if mark == "nothing" else earlier | {mark: Direction(direction)}
        self._beginnings = {words[:length] for words in self._triggers for length in range(1, len(words) + 1)}
        self.first_words = frozenset(words[words[0] == SENTENCE_START :][0] for words in self._triggers)
        self._singles = {words[-1] for words in self._triggers if words[:-1] in ((), (SENTENCE_START,))}
        self._seconds: dict[str, set[str]] = {word: set() for word in self.first_words}
        for words in self._triggers:
            first, *rest = words[words[0] == SENTENCE_START :]
            self._seconds[first].update(rest[:1])
        marking = [words for words, marks in self._triggers.items() if marks.keys() - STOPS]
        openings = [words[1] for words in marking if words[0] == SENTENCE_START]
        self._openings = {word for opening in openings for word in _outline(opening)}
        marking = [words for words in marking if words[0] != SENTENCE_START]
        outlines = {_outline(" ".join(words))[:2] for words in marking}
        self._outline_words = {outline[0] for outline in outlines if len(outline) == 1}
        self._outline_pairs = {outline for outline in outlines if len(outline) == 2}
        self._signs = {words[0] for words in marking if not _outline(" ".join(words))}

    def may_mark(self, text: str) -> bool:
        """Say quickly whether a text may hold a trigger that sets a mark. True is no promise."""
        if any(map(text.lower().__contains__, self._signs)):
            return True
        words = _outline(text.replace("0.", "1."))  # the 0 of a decimal denies nothing
        if not self._openings.isdisjoint(words[:1]):
            return True
        if not self._outline_words.isdisjoint(words) or not self._outline_pairs.isdisjoint(pairwise(words)):
            return True
        return "'t" in text or "\u2019" in text or "'T" in text or not _CONTRACTIONS.isdisjoint(words)

    def __contains__(self, words: tuple[str, ...]) -> bool:
        """Say whether a phrase only denies, doubts or names a person, and so is never a finding itself."""
        trigger = self._triggers.get(words, {})
        return not trigger.keys().isdisjoint(("negated", "uncertain", "relative", *STOPS))

    def get(self, words: Sequence[str]) -> Trigger:
        return self._triggers.get(tuple(words), {})

    def names_relative(self, words: Sequence[str]) -> bool:
        """Say whether one of the words, by itself, names someone other than the patient."""
        return any("relative" in self.get([word]) for word in words)

    def possible_starts(self, words: Sequence[str]) -> list[int]:
        """Return the places at which a trigger may start, by its first two words."""
        singles, seconds, last = self._singles, self._seconds, len(words) - 1
        return [
            place
            for place, word in enumerate(words)
            if word in seconds and (word in singles or (place < last and words[place + 1] in seconds[word]))
        ]

    def longest_at(self, words: Sequence[str], first: int) -> tuple[Trigger, int] | None:
        """Return the longest trigger that starts at `first`, and the place after its last word."""
        found = None
        anchors: list[tuple[str, ...]] = [(), (SENTENCE_START,)] if first == 0 else [()]
        for phrase in anchors:
            for position in range(first, len(words)):
                phrase += (words[position],)
                if phrase not in self._beginnings:
                    break
                if phrase in self._triggers and (found is None or position + 1 >= found[1]):
                    found = self._triggers[phrase], position + 1
        return found


def _outline(text: str) -> tuple[bytes, ...]:
    """Return only the runs of ASCII letters and digits, which is far quicker than `cue_words`."""
    return tuple(text.encode("ascii", "replace").translate(_LETTERS_ONLY).split())


def _is_group(mark: str, direction: str) -> bool:
    if mark == "nothing" or mark in STOPS:
        return direction == (Direction.NONE if mark == "nothing" else Direction.STOP)
    return mark in MARKS and direction in set(Direction) - {Direction.STOP, Direction.NONE}
