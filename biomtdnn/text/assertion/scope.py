"""Marks the words of one sentence, by its triggers and by the cues that reach it from outside."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from biomtdnn.text.assertion import directions
from biomtdnn.text.assertion.marks import Cue
from biomtdnn.text.assertion.reach import ForwardScan, clause_after, compound_before, list_before
from biomtdnn.text.assertion.wording import OR, PAUSES, Wording
from biomtdnn.text.parts import Extent
from biomtdnn.text.rules.triggers import DRUG_MARKS, Direction

_NEAR_THE_END = 8  # words
_CONJUNCTIONS = ("because", "since", "when", "while", "if", "although", "but", "after", "before", "as")


class Denial(NamedTuple):
    """A cue of negation and the items of the list that it denies."""

    cue: Cue
    items: list[Extent]


class Scopes:
    """The words of one sentence that each cue, such as "denies", applies to.

    `inherited` cues come from a heading, a list's lead or an answer. Without `kin`, no relative counts.
    """

    def __init__(self, wording: Wording, inherited: Iterable[Cue] = (), kin: bool = True) -> None:
        self.wording, self._kin = wording, kin
        self.denials: list[Denial] = []
        self._marks: dict[str, dict[int, Cue]] = {}
        self._waiting: list[Cue] = []  # cues whose reach is still open at the end
        for cue in inherited:
            self._inherit(cue)
        for place, trigger in wording.triggers.items():
            for mark, direction in trigger.items():
                if direction != Direction.STOP and self._counts(place, mark):
                    self._apply(place, Cue(mark, *wording.span(place, place + 1)), direction)

    @property
    def marks_anything(self) -> bool:
        return any(self._marks.values())

    def cues(self, start: int, end: int) -> list[Cue]:
        """Return what marks the first or last word of a span. A trigger inside the span marks nothing."""
        first, last = bisect_right(self.wording.ends, start), bisect_left(self.wording.starts, end) - 1
        cues = []
        for marked in self._marks.values() if first <= last else ():
            for cue in (marked.get(first), marked.get(last)):
                if cue and not (start <= cue.start and cue.end <= end):
                    cues.append(cue)
                    break
        return cues

    def open_cues(self) -> list[Cue]:
        """Return the cues that still wait for their list at the end, as in "denies the following:"."""
        wording, cues = self.wording, []
        announces = not {"following", "these"}.isdisjoint(wording.words[-_NEAR_THE_END:])
        for cue in self._waiting:
            place = bisect_left(wording.starts, cue.start)
            is_clause = wording.trigger(place).get(cue.mark) not in (Direction.FORWARD, Direction.BRIEFLY)
            says_nothing = all(
                later in wording.triggers or word in wording.classes.empty or not word.isalnum()
                for later, word in enumerate(wording.words[place + 1 :], place + 1)
            )
            if says_nothing or announces or (is_clause and cue.mark in ("hypothetical", "relative")):
                cues.append(cue)
        return cues

    def _mark(self, places: Iterable[int], cue: Cue) -> None:
        # A word has one status as a drug, so the three marks for that share a table.
        marked = self._marks.setdefault("drug" if cue.mark in DRUG_MARKS else cue.mark, {})
        marked.update(dict.fromkeys(places, cue))

    def _inherit(self, cue: Cue) -> None:
        words = self.wording.words
        if cue.mark in ("negated", "uncertain"):
            self._forward(0, cue, firm=True)
            if place := self._after_asked_have():
                self._mark(ForwardScan(self.wording, cue.mark, firm=True).run(place).places, cue)
            return
        ends = (place for place, word in enumerate(words) if word in self.wording.classes.present)
        self._mark(range(next(ends, len(words)) if cue.mark == "historical" else len(words)), cue)

    def _after_asked_have(self) -> int:
        """Find what a question asks about, whoever its subject is: "Were you told that you have asthma"."""
        words = self.wording.words
        for place in range(1, len(words)) if self.wording.word(0) in self.wording.classes.auxiliaries else ():
            if words[place] in _CONJUNCTIONS:
                break
            if words[place] in ("have", "has", "had"):
                return place + 1
        return 0

    def _counts(self, place: int, mark: str) -> bool:
        """A denial cancels a doubt or an order: "no mass suspicious for cancer", "do not stop aspirin"."""
        if (mark == "uncertain" or mark in DRUG_MARKS) and place in self._marks.get("negated", ()):
            return False
        return directions.has_usual_meaning(self.wording, place, mark)

    def _apply(self, place: int, cue: Cue, direction: Direction) -> None:
        wording = self.wording
        if place + 1 == len(wording.words) and direction in (Direction.EITHER, Direction.ATTACHED):
            has_subject = direction == Direction.EITHER and wording.word(place - 1) in ("patient", "pt")
            if has_subject or not wording.is_content(place - 1):
                self._waiting.append(cue)  # a lead such as "Negative:"
        direction = self._resolved(place, cue.mark, direction)
        if direction in (Direction.BACK, Direction.BOTH):
            self._mark(list_before(wording, place, cue.mark), cue)
        if direction in (Direction.FORWARD, Direction.BRIEFLY, Direction.BOTH):
            firm = wording.words[place] in wording.classes.deniers
            self._forward(place + 1, cue, direction != Direction.FORWARD, firm)
        elif direction == Direction.CLAUSE:
            places = list(clause_after(wording, place, cue.mark))
            self._mark(places, cue)
            self._waiting += [cue] * (place + len(places) + 1 == len(wording.words))
        elif direction == Direction.ADVICE and (reason := directions.reason_for_advice(wording, place)):
            self._forward(reason, cue)
        elif direction == Direction.VERB:
            self._verb(place, cue)
        elif direction == Direction.ADJACENT and cue.mark != "negated":
            self._mark(compound_before(wording, place), cue)
        elif direction == Direction.ADJACENT and wording.is_content(place + 1):  # a prefix
            self._mark([place + 1], cue)

    def _resolved(self, place: int, mark: str, direction: Direction) -> Direction:
        wording = self.wording
        if direction == Direction.BACK and place == 0 and wording.word(1) in (*PAUSES, ""):
            return Direction.FORWARD  # a lead such as "Not present:"
        if direction == Direction.EITHER:
            return directions.way_of_either(wording, place, mark)
        if direction == Direction.ATTACHED:
            return directions.way_of_attached(wording, place)
        if direction == Direction.TEACHING:
            return Direction.CLAUSE if directions.teaches_signs(wording, place) else Direction.NONE
        if direction == Direction.KIN:
            # In "Mother says her son has a fever", the son is the patient.
            self._kin = self._kin and not directions.tells_the_story(wording, place)
            return directions.way_of_kin(wording, place) if self._kin else Direction.NONE
        if wording.words[place] in ("without", "w / o") and place - 1 in self._marks.get("historical", ()):
            return Direction.BRIEFLY  # it qualifies one in a list of past illnesses
        return direction

    def _forward(self, first: int, cue: Cue, briefly: bool = False, firm: bool = False) -> None:
        scan = ForwardScan(self.wording, cue.mark, briefly, firm).run(first)
        self._mark(scan.places, cue)
        if cue.mark == "negated":
            self.denials.append(Denial(cue, scan.items))
        count = len(self.wording.words)
        if first >= count or (scan.items and scan.items[-1].end == self.wording.ends[-1]):
            self._waiting.append(cue)

    def _verb(self, position: int, cue: Cue) -> None:
        wording, classes, place = self.wording, self.wording.classes, position + 1
        while place < position + 5 and wording.word(place) in classes.before_participles:
            place += 1
        head, after = wording.word(place).partition(" ")[0], wording.word(place + 1)
        is_verb = wording.word(position - 1) in classes.modals or head.endswith(("ed", "ing"))
        is_passive = wording.word(position - 1) in classes.auxiliaries and head in classes.observed
        if is_passive and after not in ("to", "with") and not wording.is_content(place + 1):
            self._mark(list_before(wording, position, cue.mark), cue)
        elif head in classes.carriers or head in classes.prepositions or not is_verb:
            # Before an adjective or a noun, "not" denies one phrase: "not diabetic, asthma".
            self._forward(place, cue, briefly=head not in classes.carriers)
        elif after in ("up", "out", "blood") or after in OR or (after == "," and wording.reaches_or[place]):
            self._forward(place, cue, briefly=True)  # "not coughing up blood", "does not smoke or drink"
        else:
            self._mark([place], cue)
