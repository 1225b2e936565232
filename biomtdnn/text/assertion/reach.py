"""Finds how far a trigger reaches: over the items of a list, and not into a new claim.

Every scan stops at the next trigger of its own mark, so the work is linear in a sentence's length.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from biomtdnn.text.assertion.directions import teaches_signs, way_of_kin
from biomtdnn.text.assertion.wording import OR, PAUSES, SEPARATORS, Wording
from biomtdnn.text.parts import Extent
from biomtdnn.text.rules.triggers import DRUG_MARKS, STOPS, Direction

_OF_PLACE = ("in", "on", "at", "from")
_POSSESSIVES = ("his", "her", "my", "your")
_ITEM = 9  # words in one item of a list; past that, a sentence has run on without punctuation
_ASIDE = 16  # words in an item with the phrases that qualify it
_ITEM_BACK = 5
_COMPOUND = 3  # words before the head of a noun phrase
_MOST_STEPS = 400  # words, however long the list


@dataclass(slots=True)
class ForwardScan:
    """One pass over the list after a trigger. It fills `places`, the words to mark, and `items`."""

    wording: Wording
    mark: str
    briefly: bool = False  # a comma ends it, unless the list goes on to an "or"
    firm: bool = False  # an item's qualifiers do not end it
    places: list[int] = field(default_factory=list)
    items: list[Extent] = field(default_factory=list)
    _item_first: int = 0
    _depth: int = 0  # of brackets
    _length: int = 0  # of the item, in words that say something
    _started: bool = False  # past the first such word
    _aside: bool = False  # in a phrase that only qualifies the item

    def run(self, first: int) -> "ForwardScan":
        wording = self.wording
        self._item_first = place = first
        while place < len(wording.words):
            word, before = wording.words[place], wording.word(place - 1) if place > first else ""
            if word in SEPARATORS:
                if not self._pass_separator(place, word, before):
                    break
            elif self._is_stopped(place, before) or not self._pass_word(place, word, before):
                break
            elif not self._is_spared(place):
                self.places.append(place)
            place += 1
        self._end_item(place)
        return self

    def _end_item(self, place: int) -> None:
        if self._item_first < place:
            self.items.append(self.wording.span(self._item_first, place))
        self._item_first = place + 1

    def _is_spared(self, place: int) -> bool:
        if self._aside:
            return self.mark != "historical"
        return self.mark == "negated" and self.wording.word(place + 1) in self.wording.classes.remedies

    def _pass_separator(self, place: int, word: str, before: str) -> bool:
        wording = self.wording
        if word == ";" and not (wording.lists_after_colon or (self.firm and wording.reaches_or[place])):
            return False
        if word == "," and self.briefly and not wording.reaches_or[place]:
            return False
        if word in (",", ";", "and") and self._opens_claim(place + 1):
            return False
        is_closed = word in (",", "and") and before in wording.classes.closers and self.mark == "negated"
        if is_closed and not (self.firm or wording.reaches_or[place]):
            return False
        if word != "/" and not self._depth:
            self._end_item(place)
        self._length = 0
        joins_phrases = word == "/" or (word != "," and before in wording.classes.prepositions)
        self._aside = self._aside and joins_phrases
        return True

    def _is_stopped(self, place: int, before: str) -> bool:
        trigger, mark = self.wording.trigger(place), self.mark
        if not trigger:
            return False
        if "contrast" in trigger or (mark in DRUG_MARKS and trigger.keys() & {"negated", *DRUG_MARKS}):
            return True
        if mark in trigger and trigger[mark] != Direction.ADJACENT:
            is_new_list = mark != "historical" or trigger[mark] == Direction.FORWARD
            return is_new_list or len(self.places) > _MOST_STEPS
        return self._started and before not in OR and ("claim" in trigger or "subject" in trigger)

    def _pass_word(self, place: int, word: str, before: str) -> bool:
        """Follow one word's effect on the item, and say whether the list goes on."""
        wording, classes = self.wording, self.wording.classes
        if word in ("(", ")"):
            self._depth += 1 if word == "(" else -1
            self._aside |= word == "(" and self._started and before not in classes.placeholders
            return self._depth >= 0
        if word in PAUSES:
            self._item_first = self._item_first if self._started else place + 1
            self._aside = self._aside and self._started
            return not self._started or before in classes.placeholders or self.mark in DRUG_MARKS
        if word in classes.examples or (word == "as" and before == "such"):
            self._length, self._aside = 0, False
        elif self._started and word in classes.all_verbs and before not in ("or", "nor", "to", "of", "that"):
            return False
        elif word == "for" and before.endswith(("ed", "en")):
            self._aside = self.mark == "negated"  # "never treated for gout"
        elif word in classes.prepositions and before not in classes.carriers:
            self._aside |= self._length > 0 and wording.word(place + 1) not in ("suggest", "indicate")
        elif word in classes.definite and word != "that" and before not in classes.before_objects:
            after = wording.word(place + 1)
            self._aside |= bool(before) and after not in classes.placeholders and after != "patient"
        elif word == "of":
            is_owned = wording.word(place + 1) in _POSSESSIVES and before not in classes.carriers
            self._aside |= before in classes.shields or (is_owned and self._length > 0)
        elif word not in classes.empty and word not in classes.doses and place not in wording.triggers:
            self._started, self._length = True, self._length + 1
        return self._length <= (_ASIDE if self._aside else _ITEM)

    def _opens_claim(self, first: int) -> bool:
        """Say whether what follows a comma or "and" is a claim of its own, and not the list's next item."""
        wording, classes, mark = self.wording, self.wording.classes, self.mark
        word, trigger, reaches_or = wording.word(first), wording.trigger(first), wording.reaches_or[first]
        if not word or word in SEPARATORS:
            return False
        if trigger.keys() - {"historical", "allergy", "relative", mark} and not reaches_or:
            return mark != "historical" or bool(trigger.keys() & {*STOPS, "current"})
        if reaches_or and word not in classes.openers:
            return False
        item = self._item_at(first)
        after = first + len(item)
        has_verb = "claim" in wording.trigger(after) and wording.word(after).endswith("ed")
        if has_verb or ":" in item or not classes.all_verbs.isdisjoint(item):
            return mark != "hypothetical" or word in classes.all_verbs
        if mark not in ("negated", "uncertain"):
            return False
        if word in classes.prepositions or word in classes.definite:
            return True
        if word in classes.openers:
            return not (self.firm and reaches_or) and wording.word(first + 1) not in ("bowel", "cell")
        if not classes.affirming.isdisjoint(item[1:]):
            return True
        is_scored = item[-1].isdigit() and wording.word(after) == "/"  # "headache 8/10"
        if not self.firm and (is_scored or not classes.sides.isdisjoint(item)):
            return True
        ends_in_time = wording.trigger(first + len(item) - 1).get("historical") == Direction.BACK
        is_dated = ends_in_time or item[-1] == "yesterday" or "since" in item
        lasts = not classes.time_units.isdisjoint(item[2:]) or "x" in item[1:]
        is_qualified = word in classes.qualifiers or word in ("a", "an") or word[0].isdigit()
        return not self.firm and (is_qualified or is_dated or lasts)

    def _item_at(self, first: int) -> list[str]:
        wording, stop = self.wording, first + 1
        while stop < first + _ITEM and wording.word(stop) not in SEPARATORS:
            is_turn = wording.trigger(stop).keys() & {"claim", "contrast"}
            if is_turn and wording.word(stop) not in wording.classes.affirming:
                break
            stop += 1
        return wording.words[first:stop]


def clause_after(wording: Wording, position: int, mark: str) -> Iterator[int]:
    """Yield the rest of a sentence, up to a contrast or, after a relative, a turn to the patient."""
    classes, depth, has_verb = wording.classes, 0, False
    for place in range(position + 1, len(wording.words)):
        word, trigger, before = wording.words[place], wording.trigger(place), wording.words[place - 1]
        depth += (word == "(") - (word == ")")
        if depth < 0 or (word == ";" and not wording.lists_after_colon):
            return
        is_subordinate = has_verb and before in ("when", "that", "after")
        if mark == "relative" and "subject" in trigger and not is_subordinate:
            return
        may_end = mark == "relative" and word in (",", "and") and not depth
        if may_end and (
            before in classes.nothing_to_report
            or (wording.word(place + 1) in classes.present and not has_verb)
            or (has_verb and _has_own_subject(wording, place + 1))
        ):
            return
        turns_to_present = not classes.present.isdisjoint(wording.words[place + 1 : place + 4])
        if mark == "hypothetical" and word == "and" and turns_to_present and _was_told(wording, position):
            return  # "was told to come back if worse, and returns today with fever"
        has_verb = has_verb or word in classes.all_verbs or word == "left"
        if mark != "relative" and "contrast" in trigger and wording.word(place + 1) != "not":
            return
        yield place
        direction = way_of_kin(wording, place) if trigger.get(mark) == Direction.KIN else trigger.get(mark)
        teaches = direction == Direction.TEACHING and teaches_signs(wording, place)
        if direction == Direction.CLAUSE or teaches:
            return


def _was_told(wording: Wording, position: int) -> bool:
    return not {"was", "were", "been"}.isdisjoint(wording.words[max(position - _ITEM, 0) : position])


def _has_own_subject(wording: Wording, first: int) -> bool:
    """Say whether a noun and then a verb follow, as in "Her sister had flu, and fever began yesterday"."""
    for place in range(first, first + _ITEM_BACK):
        word = wording.word(place)
        if word in wording.classes.all_verbs:
            return place > first and wording.words[place - 1] not in wording.classes.adverbs
        if word in SEPARATORS or "claim" in wording.trigger(place):
            break
    return False


def compound_before(wording: Wording, position: int) -> Iterator[int]:
    """Yield the words that qualify a noun, as "deep vein thrombosis" does "prophylaxis"."""
    joiners = ("/", "and") if wording.words[position].endswith("s") else ("/",)
    for place in range(position - 1, max(position - 1 - _COMPOUND - len(joiners) // 2, -1), -1):
        is_name = place not in wording.triggers and wording.is_content(place)
        if not is_name and wording.words[place] not in joiners:
            return
        yield place


def list_before(wording: Wording, position: int, mark: str) -> Iterator[int]:
    """Yield the phrase before a trigger, and the list that it ends: "A, B and C were ruled out"."""
    classes, is_drug = wording.classes, mark in DRUG_MARKS
    longest = _COMPOUND - 1 if wording.is_hyphenated(position) else _ITEM_BACK
    length = depth = 0
    found = single = in_list = has_verb = False  # `found`: past the links, at the phrase itself
    for place in range(position - 1, max(position - _MOST_STEPS, -1), -1):
        word, trigger = wording.words[place], wording.trigger(place)
        is_link = not found and (word in ("now", "which", "then", "but") or word in classes.kin_modifiers)
        if trigger.keys() & {mark, "negated", *STOPS} and not is_link:
            return
        depth += (word == ")") - (word == "(")
        if word in SEPARATORS and depth <= 0:
            in_list = in_list or word != ","
            is_aside = not found and word == "," and wording.word(place + 1) in ("now", "which", "since")
            if not is_aside and (word == ";" or (single and word != "/") or not in_list or not found):
                return
            length = 0
        elif not found and (trigger or word in classes.links):
            single = single or word in ("is", "was", "has")
            in_list = in_list or word in ("all", "both")
            has_verb = has_verb or word in classes.auxiliaries
            yield place
        elif word in PAUSES or word in ("(", ")"):
            if found and (depth < 0 or word in PAUSES) and not is_drug:
                return
            depth = max(depth, 0)
        elif found and (word in classes.all_verbs or word in classes.affirming):
            return  # "HIV positive and syphilis negative"
        elif word in classes.prepositions and (word not in _OF_PLACE or (found and not has_verb)):
            if found or word == "with":
                return
        else:
            is_dose = word in classes.doses or word[:1].isdigit()
            found = found or not is_dose
            length += not is_dose and word not in classes.empty
            if length > longest:
                return
            yield place
