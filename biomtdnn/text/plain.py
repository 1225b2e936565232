"""Rewrites a form's answers, a table's rows and the items of a list as the sentences that they stand for."""

import re
from collections.abc import Iterator

from biomtdnn.text.context import Context
from biomtdnn.text.parts import Answer, LabRow, Passage, Sentence, Span
from biomtdnn.text.rule_set import TextRules
from biomtdnn.text.scope import Denial
from biomtdnn.text.sentences import trimmed
from biomtdnn.text.speakers import offers_choice
from biomtdnn.text.tokens import cue_words, word_set

_LONG_DENIAL = 4  # items
_LONGEST_OPENING = 60  # characters before a denial's trigger that each of its items repeats
_LONGEST_QUESTION = 100  # characters
_READABLE = re.compile(r"[^\W_]")
_INVERTED = re.compile(
    r"(?P<verb>do|does|did|have|has|are|is|were|was) (?:you|he|she|the patient|patient) (?P<rest>.+)",
    re.IGNORECASE,
)
_ASKS_FOR = re.compile(
    r"(?:(?:is|are|was|were) there |(?:how|what) about |and |no )?(?:any )?", re.IGNORECASE
)
_SUBJECTS = word_set("the patient pt he she i also specifically currently further otherwise and but , ; is")
_THIRD_PERSON = {"do": "does", "have": "has", "are": "is", "were": "was"}
# How an item with no verb of its own reads under each mark. The first that applies is used.
_FRAMES = {
    "hypothetical": "The patient was warned about a possible future {}.",
    "relative": "A family member, not the patient, has {}.",
    "negated": "The patient has no {}.",
    "uncertain": "It is not known whether the patient has {}.",
    "allergy": "The patient is allergic to {}.",
    "stopped": "The patient no longer takes {}.",
    "current": "The patient takes {}.",
}


class Rewriter:
    def __init__(self, flat: str, context: Context, rules: TextRules) -> None:
        self._flat, self._context, self._rules = flat, context, rules

    def with_heading(self, sentence: Sentence) -> str:
        return ": ".join([*self._headings(sentence), self._words((sentence.start, sentence.end))])

    def passages(self, place: int, sentence: Sentence) -> Iterator[Passage]:
        start, end = sentence.start, sentence.end
        marks = {cue.mark for cue in self._context.inherited(place)}
        if sentence.lab_row:
            yield Passage(start, end, self._lab_row(sentence.lab_row))
        elif sentence.answer and sentence.speaker and not self._is_simple_question(sentence.answer):
            end = max(end, sentence.answer.given.end)
            yield Passage(start, end, self._words((start, end)))
        elif sentence.answer:
            yield from self._answered(place, sentence, sentence.answer, marks)
        elif marks & _FRAMES.keys() and self._is_fragment(place, sentence):
            yield Passage(start, end, _framed(self._phrase((sentence.body, end)), marks))
        else:
            denials = [one for scope in self._context.scopes(place) for one in scope.denials]
            long = [one for one in denials if len(one.items) >= _LONG_DENIAL and one.cue.start >= start]
            yield Passage(start, end, self.with_heading(sentence), summary=bool(long))
            yield from self._itemised(sentence, long, marks) if long else ()

    def _headings(self, sentence: Sentence) -> list[str]:
        section = sentence.section
        titles = [section.title] if section and section.heading.end <= sentence.start else []
        return titles + [self._words(lead) for lead in sentence.leads]

    def _words(self, span: tuple[int, int]) -> str:
        return " ".join(self._flat[span[0] : span[1]].split())

    def _phrase(self, span: tuple[int, int]) -> str:
        """Return words as they would stand inside a sentence."""
        words = self._words(span).strip(" .,;:*_|")
        is_capitalised = words.split(" ")[0].istitle() and words[1:2].isalpha()
        return words[0].lower() + words[1:] if is_capitalised else words

    def _is_fragment(self, place: int, sentence: Sentence) -> bool:
        """Say whether a sentence only names something, and has no verb, label or trigger of its own."""
        classes = self._rules.words
        scopes = self._context.scopes(place)
        words = [word for scope in scopes for word in scope.wording.words]
        marks = {mark for scope in scopes for trigger in scope.wording.triggers.values() for mark in trigger}
        if not words or marks - {"historical"} or ":" in words or not classes.all_verbs.isdisjoint(words):
            return False
        is_empty = " ".join(words) in classes.no | classes.unknown | classes.nothing_to_report
        return not is_empty and words[0] not in classes.affirming

    def _is_simple_question(self, answer: Answer) -> bool:
        """Say whether a spoken question can be reworded safely. A frame would garble a rambling one."""
        label = self._words(answer.label)
        words = cue_words(label)
        if answer.value == "unknown" or len(label) > _LONGEST_QUESTION:
            return False
        is_asked = _INVERTED.fullmatch(label) or words[:1] in (("any",), ("no",)) or "there" in words[:2]
        return bool(is_asked) or (len(words) <= 3 and self._rules.words.all_verbs.isdisjoint(words))

    def _lab_row(self, row: LabRow) -> str:
        value = " ".join(self._words(part) for part in (row.value, row.unit) if part)
        level = f"{row.level} at " if row.level else ""
        printed = ""
        if row.printed_range:
            is_closed = row.low is not None and row.high is not None
            bounds = f"{row.low:g}-{row.high:g}" if is_closed else self._words(row.printed_range)
            printed = f" (reference range {bounds})"
        return f"{self._words(row.name)} is {level}{value}{printed}."

    def _answered(self, place: int, sentence: Sentence, answer: Answer, marks: set[str]) -> Iterator[Passage]:
        start, end = sentence.start, max(sentence.end, answer.given.end)
        label, given = self._phrase(answer.label), self._words(answer.given).lower()
        is_open = answer.value == "unknown" or (answer.value == "yes" and offers_choice(self._flat, answer))
        if is_open and given in ("", "?"):
            yield Passage(start, end, self.with_heading(sentence))
            return
        marks = marks - {"negated", "uncertain"}
        if is_open:
            yield Passage(start, end, _framed(label, {"uncertain"}))
        elif given in ("-ve", "+ve", "negative", "positive", "neg", "pos") and not marks & {"relative"}:
            result = "negative" if answer.value == "no" else "positive"
            yield Passage(start, end, f"The patient is {result} for {label}.")
        else:
            items = self._denied_items(place, answer) if answer.value == "no" else []
            yield Passage(start, end, self._reply(label, answer, marks), summary=bool(items))
            yield from (Passage(start, end, self._reply(item, answer, marks)) for item in items)
        rest = (max(answer.label.end, answer.given.end), sentence.end)
        if rest[0] < rest[1] and len(cue_words(self._words(rest))) > 2:
            yield Passage(
                start, end, self.with_heading(sentence) if answer.value == "yes" else self._phrase(rest)
            )

    def _denied_items(self, place: int, answer: Answer) -> list[str]:
        for scope in self._context.scopes(place):
            for denial in scope.denials:
                if denial.cue.start == answer.given.start and len(denial.items) >= _LONG_DENIAL:
                    return [self._phrase(item) for item in denial.items]
        return []

    def _reply(self, label: str, answer: Answer, marks: set[str]) -> str:
        """Turn "Do you have asthma?" or "Asthma", and its answer, into a sentence."""
        is_no = answer.value == "no"
        if inverted := _INVERTED.fullmatch(label):
            verb = _THIRD_PERSON.get(inverted["verb"].lower(), inverted["verb"].lower())
            rest = re.sub(r"\byour\b", "their", inverted["rest"])
            if is_no:
                return f"The patient {verb} not {rest}."
            rest = re.sub(r"\b(?:any|ever) ", "", rest)
            has = verb == "does" and rest.startswith("have ")
            return f"The patient has {rest[5:]}." if has else f"The patient {verb} {rest}."
        words = cue_words(label)
        if not self._rules.words.all_verbs.isdisjoint(words) and "there" not in words[:2]:
            return f"{'It is not true that' if is_no else 'It is true that'} {label}."
        opener = _ASKS_FOR.match(label)
        thing = label[opener.end() :] if opener else label
        if not is_no:
            is_denial = words[:1] == ("no",)
            return (
                f"The patient has {'no ' * is_denial}{thing}."
                if not marks & _FRAMES.keys()
                else _framed(thing, marks)
            )
        if "relative" in marks:
            return f"No relative of the patient has {thing}."
        if marks & {"allergy", "current"}:
            return f"The patient {'is not allergic to' if 'allergy' in marks else 'does not take'} {thing}."
        return _framed(thing, {"negated"})

    def _itemised(self, sentence: Sentence, denials: list[Denial], marks: set[str]) -> Iterator[Passage]:
        """Yield a sentence for each denied item, and one for each stretch of words outside the denials."""
        headings, place = self._headings(sentence), sentence.body
        for denial in denials:
            if denial.cue.start < place:
                continue
            before = Span(place, denial.cue.start)
            is_opening = before.end - place <= _LONGEST_OPENING and "," not in self._flat[place : before.end]
            is_patients = is_opening and _SUBJECTS.issuperset(cue_words(self._words(before)))
            yield from () if is_patients else self._stretch(headings, before)
            trigger = self._words((place if is_opening else before.end, denial.cue.end)).lstrip(",; ")
            is_denier = self._words(denial.cue[1:]).lower() in self._rules.words.deniers
            for item in map(self._phrase, denial.items):
                thing = item.removeprefix("any ")
                # Models read "has no" more surely than "denies".
                if is_patients and is_denier and thing.partition(" ")[0] not in self._rules.words.empty:
                    text = _framed(thing, marks & {"relative"} | {"negated"})
                else:
                    text = ": ".join([*headings, f"{trigger} {item}."])
                yield Passage(sentence.start, sentence.end, text)
            place = denial.items[-1][1]
        yield from self._stretch(headings, Span(place, sentence.end))

    def _stretch(self, headings: list[str], span: Span) -> Iterator[Passage]:
        if _READABLE.search(self._flat, *span):
            words = self._words(span).strip(",; ")
            yield Passage(*trimmed(self._flat, *span), ": ".join([*headings, words]))


def _framed(thing: str, marks: set[str]) -> str:
    if {"relative", "negated"} <= marks:
        return f"No relative of the patient has {thing}."
    return next(frame for mark, frame in _FRAMES.items() if mark in marks).format(thing)
