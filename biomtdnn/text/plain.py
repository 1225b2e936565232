"""Rewrites a form's answers, a table's rows and the items of a list as the sentences that they stand for."""

import re
from collections.abc import Iterator
from itertools import pairwise

from biomtdnn.text.assertion.context import Context
from biomtdnn.text.assertion.scope import Denial
from biomtdnn.text.layout.sentences import trimmed
from biomtdnn.text.layout.speakers import leaves_open
from biomtdnn.text.parts import Answer, Extent, LabRow, Passage, Sentence
from biomtdnn.text.rules.rule_set import TextRules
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
_PREVENTION = re.compile(r"immuni[sz]|vaccin|prophyla|prevent", re.IGNORECASE)
_WHEN = re.compile(r"home|admission|discharge|patient|new|start|prn", re.IGNORECASE)  # which list of drugs
_ECHOES = word_set("i he she not t n nt don doesn didn haven really at all")  # as in "No, I don't"
_SUBJECTS = word_set("the patient pt he she i also specifically currently further otherwise and but , ; is")
_IN_DOSES = word_set("on as for per by")  # "as needed for pain"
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
    "historical": "The patient has a history of {}.",
}


class Rewriter:
    """Puts a note's forms, tables and lists into ordinary sentences."""

    def __init__(self, flat: str, context: Context, rules: TextRules) -> None:
        self._flat, self._context, self._rules = flat, context, rules

    def with_heading(self, sentence: Sentence) -> str:
        cells = (": ".join(filter(None, map(self._words, pair))) for pair in sentence.cells)
        words = ", ".join(cells) or self._words((sentence.start, sentence.end))
        return ": ".join([*self._headings(sentence), words])

    def passages(self, place: int, sentence: Sentence) -> Iterator[Passage]:
        start, end = sentence.start, sentence.end
        marks = {cue.mark for cue in self._context.inherited(place)}
        if sentence.lab_row:
            yield Passage(start, end, ": ".join([*self._headings(sentence), self._lab_row(sentence.lab_row)]))
        elif sentence.answer and not self._can_reword(sentence, sentence.answer):
            end = max(end, sentence.answer.given.end)
            yield Passage(start, end, self.with_heading(sentence._replace(end=end)))
        elif sentence.answer:
            yield from self._answered(place, sentence, sentence.answer, marks)
        elif marks & _FRAMES.keys() and self._is_fragment(place, sentence):
            title = sentence.section.title if sentence.section else ""
            when = [title] if "current" in marks and _WHEN.search(title) else []
            yield Passage(start, end, ": ".join([*when, _framed(self._phrase((sentence.body, end)), marks)]))
        else:
            denials = [one for scope in self._context.scopes(place) for one in scope.denials]
            long = [self._joined(one) for one in denials if one.cue.start >= start and self._can_split(one)]
            yield Passage(start, end, self.with_heading(sentence), summary=bool(long))
            yield from self._itemised(sentence, long, marks) if long else ()

    def _headings(self, sentence: Sentence) -> list[str]:
        section = sentence.section
        titles = [section.title] if section and section.heading.end <= sentence.start else []
        return list(dict.fromkeys([*titles, *map(self._words, sentence.leads)]))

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
        # A frame fits only a name, with its dose or its reaction in brackets.
        named = words[: words.index("(")] if "(" in words else words
        is_phrase = "-" in named or not (classes.prepositions - _IN_DOSES).isdisjoint(named)
        is_lead = not {"taken", "include", "includes"}.isdisjoint(named)
        if is_phrase or is_lead or self._is_preventive(sentence):
            return False
        is_empty = " ".join(words) in classes.no | classes.unknown | classes.nothing_to_report
        return not is_empty and words[0] not in classes.affirming

    def _is_preventive(self, sentence: Sentence) -> bool:
        title = sentence.section.title if sentence.section else ""
        return any(map(_PREVENTION.search, [title, *self._headings(sentence)]))

    def _can_reword(self, sentence: Sentence, answer: Answer) -> bool:
        """Say whether a frame would keep all of an answer's meaning. If not, the note's words are kept."""
        classes, label = self._rules.words, self._words(answer.label)
        words = cue_words(label)
        rest = cue_words(self._words((max(answer.label.end, answer.given.end), sentence.end)))
        said = {word for word in rest if word.isalnum()} - classes.fillers - classes.no - classes.auxiliaries
        if said - _ECHOES or len(label) > _LONGEST_QUESTION or classes.empty.issuperset(words):
            return False
        marks = {mark for word in words for mark in self._rules.triggers.get([word])}
        if "relative" in marks or "otherwise" in words or self._is_preventive(sentence):
            return False
        if "negated" in marks or self._context.denies_a_denial(answer):
            return False
        if not sentence.speaker:
            return True
        is_asked = _INVERTED.fullmatch(label) or words[:1] == ("any",) or "there" in words[:2]
        is_named = len(words) <= 3 and classes.all_verbs.isdisjoint(words)
        return answer.value != "unknown" and bool(is_asked or is_named)

    def _can_split(self, denial: Denial) -> bool:
        """In a short list, "in the left knee" or "until today" at the end may belong to every item."""
        if len(denial.items) < _LONG_DENIAL:
            return False
        last = denial.items[-1]
        words = {*cue_words(self._words(last))[1:], *cue_words(self._words((last.end, last.end + 8)))[:1]}
        is_qualified = "until" in words or not self._rules.words.prepositions.isdisjoint(words)
        return len(denial.items) >= 2 * _LONG_DENIAL or not is_qualified

    def _joined(self, denial: Denial) -> Denial:
        """Keep together items that may share a word, as in "loss of bowel or bladder control"."""
        items = denial.items[:1]
        for before, item in pairwise(denial.items):
            has_comma = re.search("[,;]", self._flat[before.end : item.start])
            if has_comma or " " not in self._words(before) + self._words(item):
                items.append(item)
            else:
                items[-1] = Extent(items[-1].start, item.end)
        return denial._replace(items=items)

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
        is_open = leaves_open(self._flat, answer)
        if is_open and given in ("", "?"):
            yield Passage(start, end, self.with_heading(sentence))
            return
        marks = marks - {"negated", "uncertain"}
        is_heading = sentence.section is not None and sentence.start < sentence.section.heading.end
        # A frame says what the heading does. Without one, the heading may say which eye, or what was ordered.
        headings = [] if marks & _FRAMES.keys() or is_heading else self._headings(sentence)
        items = self._denied_items(place, answer) if answer.value == "no" else []
        if is_open:
            texts = [_framed(label, {"uncertain"})]
        elif given in ("-ve", "+ve", "negative", "positive", "neg", "pos") and not marks & {"relative"}:
            texts = [f"The patient is {'negative' if answer.value == 'no' else 'positive'} for {label}."]
        else:
            texts = [self._reply(one, answer, marks, bool(headings)) for one in (label, *items)]
        for number, text in enumerate(texts):
            yield Passage(start, end, ": ".join([*headings, text]), summary=len(texts) > 1 and not number)

    def _denied_items(self, place: int, answer: Answer) -> list[str]:
        for scope in self._context.scopes(place):
            for denial in scope.denials:
                if denial.cue.start == answer.given.start and self._can_split(denial):
                    return [self._phrase(item) for item in self._joined(denial).items]
        return []

    def _reply(self, label: str, answer: Answer, marks: set[str], has_heading: bool) -> str:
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
        if words[0] in self._rules.words.states and not marks & _FRAMES.keys():
            return f"The patient is {'not ' * is_no}{'a ' * words[0].endswith('er')}{thing}."
        if has_heading:
            return f"No {thing}." if is_no else f"{thing[:1].upper()}{thing[1:]}."
        if not is_no:
            return _framed(thing, marks) if marks & _FRAMES.keys() else f"The patient has {thing}."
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
            before = Extent(place, denial.cue.start)
            lead = self._words(before)
            is_when = lead.partition(" ")[0].lower() in self._rules.words.prepositions
            is_opening = before.end - place <= _LONGEST_OPENING and (is_when or "," not in lead)
            is_patients = is_opening and _SUBJECTS.issuperset(cue_words(lead))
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
        yield from self._stretch(headings, Extent(place, sentence.end))

    def _stretch(self, headings: list[str], span: Extent) -> Iterator[Passage]:
        if _READABLE.search(self._flat, *span):
            words = self._words(span).strip(",; ")
            yield Passage(*trimmed(self._flat, *span), ": ".join([*headings, words]))


def _framed(thing: str, marks: set[str]) -> str:
    if {"relative", "negated"} <= marks:
        return f"No relative of the patient has {thing}."
    return next(frame for mark, frame in _FRAMES.items() if mark in marks).format(thing)
