"""Cuts one sentence into the words that triggers act on. A trigger of several words counts as one."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property
from itertools import compress

from biomtdnn.text.parts import Extent
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.rules.triggers import STOPS, Trigger
from biomtdnn.text.tokens import CUE_WORD, spell_cues, word_set

OR = word_set("or nor")
SEPARATORS = word_set(", ; / and") | OR
PAUSES = word_set(": - = |")
_ENDING_LISTS = {"negated", *STOPS}
_NO_TRIGGER: Trigger = {}


class Wording:
    """A stretch of a note as lower-case words and triggers. Nothing within `terms` is a trigger."""

    def __init__(
        self, text: str, span: Extent, rules: TextRules, terms: Sequence[tuple[int, int]] = ()
    ) -> None:
        self.text, self.classes = text, rules.words
        found = list(CUE_WORD.finditer(text, *span))
        self.words = spell_cues(found)
        self.starts, self.ends = list(map(re.Match.start, found)), list(map(re.Match.end, found))
        self.triggers: dict[int, Trigger] = {}
        if firsts := rules.triggers.possible_starts(self.words):
            self._join_triggers(firsts, rules, terms)

    def _join_triggers(self, firsts: list[int], rules: TextRules, terms: Sequence[tuple[int, int]]) -> None:
        table, words = rules.triggers, self.words
        term_starts = [start for start, _ in terms]
        kept = bytearray(b"\1") * len(words)
        free = removed = 0
        for first in firsts:
            if first < free or not (found := table.longest_at(words, first)):
                continue
            trigger, stop = found
            span = Extent(self.starts[first], self.ends[stop - 1])
            term = bisect_right(term_starts, span.start) - 1
            # A whole term may be a trigger, as "allergy" is in "penicillin allergy".
            if term >= 0 and span.end <= terms[term][1] and span != terms[term]:
                continue
            free = stop
            if trigger:
                self.triggers[first - removed] = trigger
                words[first], self.ends[first] = " ".join(words[first:stop]), span.end
                kept[first + 1 : stop] = bytes(stop - first - 1)
                removed += stop - first - 1
        if removed:
            self.words = list(compress(words, kept))
            self.starts, self.ends = list(compress(self.starts, kept)), list(compress(self.ends, kept))

    def word(self, place: int) -> str:
        return self.words[place] if 0 <= place < len(self.words) else ""

    def trigger(self, place: int) -> Trigger:
        return self.triggers.get(place, _NO_TRIGGER)

    def span(self, first: int, stop: int) -> Extent:
        return Extent(self.starts[first], self.ends[stop - 1])

    def is_hyphenated(self, place: int) -> bool:
        """Say whether a hyphen binds a word to the one before it."""
        return place > 0 and self.text[self.ends[place - 1] : self.starts[place]] == "-"

    def is_content(self, place: int) -> bool:
        word = self.word(place)
        is_function = word in self.classes.dangling and word not in self.classes.modifiers
        return word[:1].isalnum() and word not in SEPARATORS and not is_function

    @cached_property
    def lists_after_colon(self) -> bool:
        """Whether semicolons part the items of one list here, as in "Denies: fever; chills"."""
        return any(self.word(place + 1) == ":" for place in self.triggers) and self.words.count(":") == 1

    @cached_property
    def reaches_or(self) -> list[bool]:
        """For each word and for the end, whether the list that it is in goes on to an "or"."""
        reaches, ahead = [False] * (len(self.words) + 1), False
        for place in range(len(self.words) - 1, -1, -1):
            word, is_stop = self.words[place], self.trigger(place).keys() & _ENDING_LISTS
            if word in OR:
                ahead = True
            elif is_stop or word == ":" or word in self.classes.all_verbs:
                ahead = False
            reaches[place] = ahead
        return reaches
