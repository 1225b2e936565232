"""Applies to a sentence what it stands under: its section, the lead of its list, and its answer."""

import re
from collections.abc import Sequence

from biomtdnn.text.assertion.marks import Cue
from biomtdnn.text.assertion.scope import Scopes
from biomtdnn.text.assertion.wording import Wording
from biomtdnn.text.layout.speakers import leaves_open
from biomtdnn.text.parts import Answer, Extent, Section, Sentence
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.rules.triggers import Direction
from biomtdnn.text.tokens import cue_words

_MARKS_OF_SECTIONS = {
    "family": ("relative", "historical"),
    "history": ("historical",),
    "allergies": ("allergy", "historical"),
    "medications": ("current",),
    "stopped": ("stopped",),
    "hypothetical": ("hypothetical",),
    "uncertain": ("uncertain",),
    "negated": ("negated",),
}
_OWN = ("relative", "negated", "uncertain")  # the marks that a sentence about the patient does not inherit
_PRONOUN = re.compile(r"s?he\b", re.IGNORECASE)
_TOLERATES = re.compile(r"(?:(?:s?he|patient|pt) )?(?:has )?(?:tolerat|can take|current med)", re.IGNORECASE)
_OPENING = 60  # characters in which a sentence's subject is sought


class Context:
    """Works out what a note's sentences assert, given their headings, leads and answers, when asked."""

    def __init__(self, flat: str, sentences: Sequence[Sentence], rules: TextRules) -> None:
        self._flat, self._sentences, self._rules = flat, sentences, rules
        self._scopes: dict[int, list[Scopes]] = {}
        self._leads: dict[Extent, list[Cue]] = {}

    def cues(self, place: int, spans: Sequence[tuple[int, int]], are_terms: bool = False) -> list[list[Cue]]:
        """Return the cues of each span in the sentence at `place`."""
        scopes = self._read(place, spans) if are_terms else self.scopes(place)
        scopes = [scope for scope in scopes if scope.marks_anything]
        if len(scopes) < 2:
            return [scopes[0].cues(*span) if scopes else [] for span in spans]
        return [[cue for scope in scopes for cue in scope.cues(*span)] for span in spans]

    def scopes(self, place: int) -> list[Scopes]:
        if place not in self._scopes:
            self._scopes[place] = self._read(place, ())
        return self._scopes[place]

    def inherited(self, place: int) -> list[Cue]:
        """Return the cues that reach a sentence from outside it."""
        sentence = self._sentences[place]
        cues = _cues_of(sentence.section) if sentence.section else []
        if sentence.section and sentence.start < sentence.section.heading.end and sentence.answer:
            cues = []  # "Allergies: none" says something of the heading itself
        if cues and _TOLERATES.match(self._flat, sentence.body):
            cues = [cue for cue in cues if cue.mark != "allergy"]
        for lead in sentence.leads:
            if lead not in self._leads:
                self._leads[lead] = Scopes(Wording(self._flat, lead, self._rules)).open_cues()
            cues += self._leads[lead]
        may_carry_over = place and _PRONOUN.match(self._flat, sentence.body)
        if not may_carry_over and all(cue.mark not in _OWN for cue in cues):
            return cues
        opening = self._opening(sentence)
        if self._turns_to_patient(place, opening):
            cues = [cue for cue in cues if cue.mark not in _OWN]
        return cues + self._carried_over(place, opening)

    def _read(self, place: int, terms: Sequence[tuple[int, int]]) -> list[Scopes]:
        sentence, inherited = self._sentences[place], self.inherited(place)
        body = self._flat[sentence.body : sentence.end]
        if not (inherited or sentence.answer or self._rules.triggers.may_mark(body)):
            return []
        parts = [(Extent(sentence.body, sentence.end), inherited)]
        if answer := sentence.answer:
            given = answer.given if answer.given.start < answer.given.end else answer.label
            is_open = leaves_open(self._flat, answer)
            own = [Cue("uncertain", *given)] if is_open else [Cue("negated", *given)] * (answer.value == "no")
            outer = [cue for cue in inherited if cue.mark not in ("negated", "uncertain")]
            if answer.value == "no" and self.denies_a_denial(answer):
                own, terms = [], [answer.label]  # so that no word of the label acts as a trigger
            parts = [
                (Extent(sentence.body, min(answer.label.start, max(given.start, sentence.body))), outer),
                (answer.label, outer + own),
                (Extent(max(answer.label.end, given.end), sentence.end), outer),
            ]
        kin = sentence.role != "companion"
        filled = [(span, cues) for span, cues in parts if span.start < span.end]
        return [Scopes(Wording(self._flat, span, self._rules, terms), cues, kin) for span, cues in filled]

    def denies_a_denial(self, answer: Answer) -> bool:
        """Say whether "no" affirms the finding, as after "Has the pain gone away?" or "Pain free:"."""
        wording = Wording(self._flat, answer.label, self._rules)
        last = wording.trigger(len(wording.words) - 1 - (wording.words[-1:] in (["away"], ["yet"], ["now"])))
        return len(wording.words) > 1 and last.get("negated") in (Direction.BACK, Direction.EITHER)

    def _opening(self, sentence: Sentence) -> list[str]:
        words = cue_words(self._flat[sentence.body : min(sentence.body + _OPENING, sentence.end)])
        return [*words[words[:1] == ("the",) :], "", "", ""]

    def _turns_to_patient(self, place: int, opening: list[str]) -> bool:
        """Say whether a sentence in a family history is about the patient: "She presents with fever"."""
        classes, triggers, headings = self._rules.words, self._rules.triggers, self._rules.headings
        if opening[0] in classes.present or headings.listed_kind(" ".join(opening[:2])) == "other":
            return bool(opening[2])  # "On examination there is edema"
        if opening[0] not in ("he", "she", "they") and not classes.verbs.isdisjoint(opening[1:5]):
            return "family" not in opening and not triggers.names_relative(opening)
        if opening[0] not in ("patient", "pt", "he", "she") or "family" in opening:
            return False
        if opening[1] in self._rules.words.informing or opening[1] in ("died", "passed"):
            return False
        if opening[0] in ("patient", "pt") or "himself" in opening or "herself" in opening:
            return True
        return not place or self._kin_in(self._sentences[place - 1]) is None

    def _kin_in(self, sentence: Sentence) -> int | None:
        """Return the place of the relative who is a sentence's subject, among its first words."""
        opening = self._opening(sentence)
        for place, word in enumerate(opening[:4]):
            if self._rules.triggers.get([word]).get("relative") == "kin":
                return None if opening[place + 1] in self._rules.words.informing else place
        return None

    def _carried_over(self, place: int, opening: list[str]) -> list[Cue]:
        """In "His mother is alive. She has diabetes", the pronoun can only be the relative."""
        if not place or opening[0] not in ("he", "she") or self._sentences[place].role == "companion":
            return []
        previous, sentence = self._sentences[place - 1], self._sentences[place]
        owner = self._opening(previous)[0]
        is_other = (owner, opening[0]) in (("his", "she"), ("her", "he")) or owner == "my"
        if (is_other or opening[1] in ("died", "passed")) and self._kin_in(previous) is not None:
            return [Cue("relative", sentence.body, sentence.body + len(opening[0]))]
        return []


def _cues_of(section: Section) -> list[Cue]:
    return [Cue(mark, *section.heading) for mark in _MARKS_OF_SECTIONS.get(section.kind, ())]
