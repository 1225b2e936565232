"""Finds the triggers in one sentence, and the words that each of them marks.

A scan stops at the next trigger of its own mark, so the work is linear in the sentence's length.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from biomtdnn.text.assertion import Cue
from biomtdnn.text.rule_set import TextRules
from biomtdnn.text.tokens import CUE_WORD, cue_word, word_set
from biomtdnn.text.triggers import DRUG_MARKS, STOPS, Direction, Trigger

Span = tuple[int, int]

_ITEM = 9  # words in one item of a list; past that, a sentence has run on without punctuation
_ASIDE = 16  # words in an item with the phrases that qualify it
_ITEM_BACK = 5
_COMPOUND = 3  # words before the head of a noun phrase
_OR = word_set("or nor")
_SEPARATORS = word_set(", ; / and") | _OR
_PAUSES = word_set(": - = |")
_NO_TRIGGER: Trigger = {}


class Denial(NamedTuple):
    """A trigger of negation and the items of the list that it denies."""

    cue: Cue
    items: list[Span]


class Scopes:
    """The marks on the words of `text[start:end]`. A trigger of several words counts as one word.

    `terms` are spans, in order, within which nothing is a trigger. Without `kin`, no relative takes a mark.
    """

    def __init__(
        self, text: str, span: Span, rules: TextRules, terms: Sequence[Span] = (), kin: bool = True
    ) -> None:
        self._text, self._classes, self._kin = text, rules.words, kin
        found = list(CUE_WORD.finditer(text, *span))
        self.words = list(map(cue_word, found))
        self.starts = [match.start() for match in found]
        self.ends = [match.end() for match in found]
        self.triggers: dict[int, Trigger] = {}
        self.denials: list[Denial] = []
        self._marks: dict[str, dict[int, Cue]] = {}
        if not rules.triggers.first_words.isdisjoint(self.words):
            self._join_triggers(rules, terms)

    def _join_triggers(self, rules: TextRules, terms: Sequence[Span]) -> None:
        table, words = rules.triggers, self.words
        term_starts = [start for start, _ in terms]
        joined: list[tuple[int, int]] = []
        free = removed = 0
        for first in [place for place, word in enumerate(words) if word in table.first_words]:
            if first < free or not (found := table.longest_at(words, first)):
                continue
            trigger, stop = found
            if (term := bisect_right(term_starts, self.starts[first]) - 1) >= 0:
                # A term may itself be a trigger, as "allergy" is in "allergy to penicillin".
                is_part = terms[term][0] < self.starts[first] or self.ends[stop - 1] < terms[term][1]
                if is_part and self.ends[stop - 1] <= terms[term][1]:
                    continue
            free = stop
            if trigger:
                self.triggers[first - removed] = trigger
                joined.append((first, stop))
                removed += stop - first - 1
        if removed:
            kept = bytearray(b"\1") * len(words)
            for first, stop in joined:
                words[first], self.ends[first] = " ".join(words[first:stop]), self.ends[stop - 1]
                kept[first + 1 : stop] = bytes(stop - first - 1)
            self.words = [word for word, keep in zip(words, kept, strict=True) if keep]
            self.starts = [start for start, keep in zip(self.starts, kept, strict=True) if keep]
            self.ends = [end for end, keep in zip(self.ends, kept, strict=True) if keep]

    def cues(self, start: int, end: int) -> list[Cue]:
        """Return what marks the first or last word of a span. A trigger inside the span marks nothing."""
        first, last = bisect_right(self.ends, start), bisect_left(self.starts, end) - 1
        cues = []
        for marked in self._marks.values() if first <= last else ():
            for cue in (marked.get(first), marked.get(last)):
                if cue and not (start <= cue.start and cue.end <= end):
                    cues.append(cue)
                    break
        return cues

    def open_cues(self) -> list[Cue]:
        """Return the cues that still wait for their list at the end, as in "denies the following:"."""
        cues = []
        tail = len(self.words)
        while tail and (self.words[tail - 1] in self._classes.empty or not self.words[tail - 1].isalnum()):
            if self.triggers.get(tail - 1, _NO_TRIGGER).keys() - STOPS:
                break
            tail -= 1
        announces = not {"following", "these"}.isdisjoint(self.words[-6:])
        for position, trigger in self.triggers.items():
            for mark, direction in trigger.items():
                cue = Cue(mark, self.starts[position], self.ends[position])
                reaches_end = self._marks.get(_slot(mark), {}).get(len(self.words) - 1) == cue
                waits = position == tail - 1 or (reaches_end and self._only_triggers(position + 1, tail))
                goes_on = reaches_end and (announces or direction in (Direction.CLAUSE, Direction.KIN))
                if mark not in STOPS and direction != Direction.BACK and (waits or goes_on):
                    cues.append(cue)
        return cues

    def _only_triggers(self, first: int, stop: int) -> bool:
        return stop - first < _ITEM and all(
            place in self.triggers or self.words[place] in self._classes.empty for place in range(first, stop)
        )

    def inherit(self, cue: Cue) -> None:
        """Apply a cue from outside the sentence: a heading, the lead of a list, or an answer."""
        if cue.mark == "negated":
            self._forward(0, cue, firm=True)
            return
        marked = self._marks.setdefault(_slot(cue.mark), {})
        for place, word in enumerate(self.words):
            if cue.mark == "historical" and word in self._classes.present:
                return
            marked[place] = cue

    def apply_triggers(self) -> None:
        for position, trigger in self.triggers.items():
            for mark, direction in trigger.items():
                if direction != Direction.STOP and self._counts(position, mark):
                    self._apply(position, Cue(mark, self.starts[position], self.ends[position]), direction)

    def _word(self, place: int) -> str:
        return self.words[place] if 0 <= place < len(self.words) else ""

    def _counts(self, position: int, mark: str) -> bool:
        """Say whether the words next to a trigger leave it its usual meaning."""
        word, before, after = self.words[position], self._word(position - 1), self._word(position + 1)
        if mark == "historical":  # "a two-day history of fever" and "3/7 hx of cough" are the present illness
            is_duration = before in self._classes.time_units or (before.isdigit() and word.startswith("h"))
            return not is_duration and after not in self._classes.time_units and not after.isdigit()
        if word in ("may", "no") and after.isdigit() and self._text[self.starts[position]].isupper():
            return word == "no" and self._text[self.ends[position]] != "."
        if word == "?":
            return bool(after)
        denied = position in self._marks.get("negated", ())
        return not (denied and (mark == "uncertain" or mark in DRUG_MARKS))

    def _apply(self, position: int, cue: Cue, direction: Direction) -> None:
        if direction == Direction.EITHER:
            ahead = Direction.BRIEFLY if cue.mark == "uncertain" else Direction.FORWARD
            direction = ahead if self._noun_phrase_follows(position) else Direction.BACK
        elif direction == Direction.ATTACHED:
            direction = self._way_of_adjective(position)
        elif direction == Direction.KIN:
            direction = self._way_of_kin(position)
        if direction in (Direction.BACK, Direction.BOTH):
            self._back(position, cue)
        if direction in (Direction.FORWARD, Direction.BRIEFLY, Direction.BOTH):
            # In a list of past illnesses, "without" qualifies one of them.
            qualifies = self.words[position] in ("without", "w / o") and self._is_in_history(position)
            briefly = direction != Direction.FORWARD or qualifies
            self._forward(position + 1, cue, briefly, self.words[position] in self._classes.deniers)
        elif direction == Direction.CLAUSE:
            self._clause(position, cue)
        elif direction == Direction.VERB:
            self._verb(position, cue)
        elif direction == Direction.ADJACENT:
            self._adjacent(position, cue)

    def _is_in_history(self, position: int) -> bool:
        return position - 1 in self._marks.get("historical", ())

    def _is_hyphenated(self, position: int) -> bool:
        return position > 0 and self._text[self.ends[position - 1] : self.starts[position]] == "-"

    def _is_content(self, place: int) -> bool:
        word = self._word(place)
        return word[:1].isalnum() and word not in _SEPARATORS and word not in self._classes.dangling

    def _noun_phrase_follows(self, position: int) -> bool:
        word, classes = self._word(position + 1), self._classes
        trigger = self.triggers.get(position + 1, _NO_TRIGGER)
        if word in _PAUSES:  # "Denied: fever", but "fever denied - see above"
            return not self._is_content(position - 1) or self._word(position - 1) in ("patient", "pt")
        if self.words[position] in ("no", "nil"):
            return word[:1].isalnum() and not {"subject", "contrast"} & trigger.keys() and word != "it"
        if self._word(position - 1) in ("is", "are", "was", "were", "been") and word not in ("that", "to"):
            return self._word(position - 2) in ("there", "it", "he", "she", "patient", "pt", "")
        if (
            Direction.EITHER in trigger.values()
            or Direction.BACK in trigger.values()
            or "contrast" in trigger
        ):
            return False  # "stroke considered unlikely"
        closes = word in classes.prepositions or word in _SEPARATORS or word in classes.times
        return word[:1].isalpha() and not closes

    def _way_of_adjective(self, position: int) -> Direction:
        before, after = self._word(position - 1), self._word(position + 1)
        if after == ":" and (not self._is_content(position - 1) or before in ("ros", "systems")):
            return Direction.FORWARD
        follows_noun = self._is_content(position - 1) or before in self._classes.auxiliaries
        stands_last = not self._is_content(position + 1)
        return Direction.BACK if (follows_noun and before not in ("a", "has", "had")) or stands_last else (
            Direction.BRIEFLY
        )  # fmt: skip

    def _way_of_kin(self, position: int) -> Direction:
        """A relative may have the disease, or only bring the patient in and tell the story."""
        classes = self._classes
        place = position - 1
        while place > position - 5 and (
            self._word(place) in classes.kin_modifiers or self._word(place) in classes.definite
        ):
            place -= 1
        before, after = self._word(place), self._word(position + 1)
        if not self._kin:
            return Direction.NONE
        stands_last = after in ("", ")", ",", ";", "(") or after in classes.prepositions or after == "and"
        if before == "in" or (before in ("(", "-", ":") and stands_last and after != "with"):
            return Direction.BACK
        ahead = [
            word
            for word in self.words[position + 1 : position + 5]
            if word not in classes.empty - classes.informing
        ]
        if (
            ahead
            and ahead[0] in classes.informing
            and not {"to", "own"} & set(self.words[position + 2 : position + 4])
        ):
            self._kin = False  # in "Mother says her son has a fever", the son is the patient
            return Direction.NONE
        has_it = after in ("who", "with", "has", "had") and before != "old"
        is_patient = before in ("is", "as") and self._word(position - 1) == "a"
        if is_patient or (before in classes.before_informants and not has_it):
            return Direction.NONE
        return Direction.CLAUSE

    def _clause(self, position: int, cue: Cue) -> None:
        marked = self._marks.setdefault(cue.mark, {})
        is_relative, depth = cue.mark == "relative", 0
        for place in range(position + 1, len(self.words)):
            word, trigger = self.words[place], self.triggers.get(place, _NO_TRIGGER)
            depth += (word == "(") - (word == ")")
            if depth < 0 or (word == ";" and not self._lists_after_colon):
                return
            if (
                is_relative
                and "subject" in trigger
                and self._word(place - 1) not in ("when", "that", "after")
            ):
                return
            if not is_relative and "contrast" in trigger and self._word(place + 1) != "not":
                return
            marked[place] = cue
            direction = trigger.get(cue.mark)
            if direction == Direction.KIN and self._word(place - 1) != "(":
                kin, direction = self._kin, self._way_of_kin(place)
                self._kin = kin
            if direction == Direction.CLAUSE:
                return

    def _verb(self, position: int, cue: Cue) -> None:
        classes, place = self._classes, position + 1
        while place < position + 5 and (
            self._word(place) in classes.adverbs or self._word(place) in ("yet", "to")
        ):
            place += 1
        head = self._word(place).partition(" ")[0]
        if head in ("been", "be", "being"):
            place += 1
            head = self._word(place).partition(" ")[0]
        is_verb = self._word(position - 1) in classes.modals or head.endswith(("ed", "ing"))
        if head in classes.carriers or head in classes.prepositions or not is_verb:
            # "Not" before an adjective or noun denies one phrase: "not diabetic, asthma".
            self._forward(place, cue, briefly=head not in classes.carriers)
            return
        marked = self._marks.setdefault(cue.mark, {})
        marked[place] = cue
        if self._word(place + 1) in ("up", "out", "blood"):  # "not coughing up blood"
            self._forward(place, cue, briefly=True)
        elif self._word(place + 1) in _OR or (self._word(place + 1) == "," and self._reaches_or[place + 1]):
            self._forward(place, cue)

    def _adjacent(self, position: int, cue: Cue) -> None:
        marked = self._marks.setdefault(_slot(cue.mark), {})
        if cue.mark == "negated":  # a prefix
            if self._is_content(position + 1) and self.words[position + 1] not in self._classes.empty:
                marked[position + 1] = cue
            return
        for place in range(position - 1, max(position - 1 - _COMPOUND, -1), -1):
            if self.words[place] not in ("/", "deep") and (
                place in self.triggers or not self._is_content(place)
            ):
                return
            marked[place] = cue

    @cached_property
    def _lists_after_colon(self) -> bool:
        """Say whether semicolons part the items of one list here, as in "Denies: fever; chills"."""
        return any(self._word(place + 1) == ":" for place in self.triggers) and self.words.count(":") == 1

    @cached_property
    def _reaches_or(self) -> list[bool]:
        """For each word, whether the list that it is in goes on to an "or"."""
        reaches, ahead = [False] * len(self.words), False
        for place in range(len(self.words) - 1, -1, -1):
            word, trigger = self.words[place], self.triggers.get(place, _NO_TRIGGER)
            if word in _OR:
                ahead = True
            elif word in self._classes.all_verbs or word == ":" or trigger.keys() & {"negated", *STOPS}:
                ahead = False
            reaches[place] = ahead
        return reaches

    def _opens_claim(self, separator: int, mark: str, firm: bool) -> bool:
        """Say whether what follows a comma or "and" is a claim of its own, and not the list's next item."""
        classes, first = self._classes, separator + 1
        word, trigger = self._word(first), self.triggers.get(first, _NO_TRIGGER)
        if word in _SEPARATORS:
            return False
        if trigger.keys() - {"historical", "allergy", "relative", mark} and not self._reaches_or[first]:
            return mark != "historical" or bool(trigger.keys() & {*STOPS, "current"})
        stop = first
        while stop < min(first + _ITEM, len(self.words)) and self.words[stop] not in _SEPARATORS:
            stop += 1
            if "claim" in self.triggers.get(stop, _NO_TRIGGER) and self.words[stop] != "positive":
                break
        item = self.words[first:stop]
        if self._reaches_or[first] and word not in classes.openers:
            return False
        if ":" in item or not classes.all_verbs.isdisjoint(item):
            return mark != "hypothetical" or word in classes.all_verbs
        if mark not in ("negated", "uncertain"):
            return False
        if word in classes.prepositions or word in classes.definite:
            return True
        if word in classes.openers:
            return not (firm and self._reaches_or[first]) and self._word(first + 1) not in ("bowel", "cell")
        if (word in ("a", "an") and not firm) or not classes.affirming.isdisjoint(item[1:]):
            return True
        lasts = "since" in item or not classes.time_units.isdisjoint(item[2:]) or "x" in item[1:]
        return not firm and (word in classes.qualifiers or word[:1].isdigit() or lasts)

    def _forward(self, first: int, cue: Cue, briefly: bool = False, firm: bool = False) -> None:
        """Mark the list that starts at `first`, up to where a new claim starts."""
        classes, words, mark = self._classes, self.words, cue.mark
        marked = self._marks.setdefault(_slot(mark), {})
        items: list[Span] = []
        depth = length = 0  # of brackets; of the item, in words that say something
        started = aside = False  # past the first such word; in a phrase that only qualifies the item
        item_first = place = first = min(first, len(words))
        for place in range(first, len(words) + 1):
            if place == len(words):
                break
            word, before = words[place], self._word(place - 1) if place > first else ""
            trigger = self.triggers.get(place, _NO_TRIGGER)
            if word in _SEPARATORS and (started or word != "/"):
                if self._ends_list(place, mark, briefly, firm) and (started or word != "and"):
                    break
                if word != "/" and not depth:
                    items += [(self.starts[item_first], self.ends[place - 1])] if item_first < place else []
                    item_first = place + 1
                length, aside = 0, aside and (word == "/" or (word != "," and before in classes.prepositions))
                continue
            if trigger and self._is_stopped_by(trigger, mark, started and before not in _OR):
                break
            if word in "()":
                depth += 1 if word == "(" else -1
                if depth < 0:
                    break
                aside = aside or (word == "(" and started and before not in classes.placeholders)
            elif word in _PAUSES:
                if started and before not in classes.placeholders and mark not in DRUG_MARKS:
                    break
                item_first = place + 1 if not started else item_first
            elif word in classes.examples or (word == "as" and before == "such"):
                length, aside = 0, False
            elif started and word in classes.all_verbs and before not in _OR and before not in ("to", "of"):
                if before != "that":
                    break
            elif word in classes.prepositions and before not in classes.carriers:
                aside = aside or (length > 0 and self._word(place + 1) not in ("suggest", "indicate"))
            elif word in classes.definite and word != "that" and not self._takes_object(before):
                aside = aside or self._word(place + 1) not in classes.placeholders
            elif word == "of":
                aside = aside or before in classes.shields
            elif word not in classes.empty and word not in classes.doses and not trigger.keys() & set(STOPS):
                started = started or not trigger
                length += not trigger
                if length > (_ASIDE if aside else _ITEM):
                    break
            if (not aside or mark == "historical") and not self._names_remedy(place, mark):
                marked[place] = cue
        if item_first < place:
            items.append((self.starts[item_first], self.ends[place - 1]))
        if mark == "negated":
            self.denials.append(Denial(cue, items))

    def _takes_object(self, word: str) -> bool:
        return word in ("", "of") or word in self._classes.carriers - self._classes.auxiliaries or (
            word in ("have", "has", "had", "or", ",", "and")
        )  # fmt: skip

    def _names_remedy(self, place: int, mark: str) -> bool:
        return mark == "negated" and self._word(place + 1) in self._classes.remedies

    def _ends_list(self, place: int, mark: str, briefly: bool, firm: bool) -> bool:
        word = self.words[place]
        if word == ";" and not (self._lists_after_colon or (firm and self._reaches_or[place])):
            return True
        if word == "," and briefly and not self._reaches_or[place]:
            return True
        return word in (",", ";", "and") and self._opens_claim(place, mark, firm)

    def _is_stopped_by(self, trigger: Trigger, mark: str, started: bool) -> bool:
        if "contrast" in trigger:
            return True
        if mark in trigger:
            return mark != "historical" or trigger[mark] == Direction.FORWARD
        if mark in DRUG_MARKS and trigger.keys() & {"negated", *DRUG_MARKS}:
            return True
        return started and bool(trigger.keys() & {"claim", "subject"})

    def _back(self, position: int, cue: Cue) -> None:
        """Mark the phrase before a trigger, and the list that it ends: "A, B and C were ruled out"."""
        classes, mark = self._classes, cue.mark
        marked = self._marks.setdefault(_slot(mark), {})
        length = depth = 0
        found = single = in_list = has_verb = False
        for place in range(position - 1, -1, -1):
            word, trigger = self.words[place], self.triggers.get(place, _NO_TRIGGER)
            if mark in trigger and (found or trigger[mark] != Direction.FORWARD or mark not in DRUG_MARKS):
                return
            if trigger.keys() & {"negated", *STOPS} and (
                found or word not in ("now", "which", "then", "but")
            ):
                return
            depth += (word == ")") - (word == "(")
            if word in _SEPARATORS and not depth > 0:
                in_list = in_list or word != ","
                is_aside = not found and word == "," and self._word(place + 1) in ("now", "which", "since")
                if not is_aside and (word == ";" or (single and word != "/") or not in_list or not found):
                    return
                length = 0
            elif not found and (trigger or word in classes.links):
                single = single or word in ("is", "was", "has")
                has_verb = has_verb or word in classes.auxiliaries
                marked[place] = cue
            elif word in _PAUSES or word in "()":
                if found and (depth < 0 or word in _PAUSES) and mark not in DRUG_MARKS:
                    return
                depth = max(depth, 0)
            elif found and (word in classes.all_verbs or word in classes.affirming):
                return  # "HIV positive and syphilis negative"
            elif word in classes.prepositions and not (
                word in ("in", "on", "at") and (has_verb or not found)
            ):
                if found or word == "with":
                    return
            else:
                is_dose = word in classes.doses or word[:1].isdigit()
                found = found or not is_dose
                length += not is_dose and word not in classes.empty
                if length > _ITEM_BACK or (self._is_hyphenated(position) and length > _COMPOUND - 1):
                    return
                marked[place] = cue


def _slot(mark: str) -> str:
    """A word has one status as a drug, so the three marks for that share a slot."""
    return "drug" if mark in DRUG_MARKS else mark
