"""Reads vital signs and laboratory values against the note's own reference ranges, or those for adults.

A wrong reading is worse than none, so a value gives nothing where its unit or meaning is unclear.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import yaml

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.facts.levels import Reading, Value, built_in_level, settle
from biomtdnn.knowledge.facts.range_schema import Measure, RangesFile, any_of
from biomtdnn.text.document import Document
from biomtdnn.text.layout.labs import flagged_level
from biomtdnn.text.parts import LabRow
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.values.ages import patient_age
from biomtdnn.text.values.numbers import DECADE, FIGURES, TO
from biomtdnn.text.values.ranges import Level, PrintedRange, ranges_after
from biomtdnn.text.values.substances import substance_in
from biomtdnn.text.values.units import unit_at

_NUMBER = rf"(?>{FIGURES})(?:{DECADE})?+"
_GAP = r"[ \t\xa0]{0,3}+"
_ADULT = 18  # years
_WINDOW = 40  # How far back a qualifier is sought; bounded, like every repeat, to keep the time linear.
_SPELLED_OUT = r"[a-z]{1,20}(?: per |/)[a-z]{0,5}lit(?:er|re)"  # "millimoles per litre"
_THEN_A_NUMBER = re.compile(r"[ \t|:)\]]{1,40}+[<>]?\.?\d")
_OTHER_END = re.compile(rf" ?{TO} ?\.?\d")  # as in "3.5 mmol/L - 5.0 mmol/L"
# "In the low 100s" is about the decade, and "was low, now 4.0" about an earlier value.
_INDIRECT = re.compile(r"\d|\b(?:the|now|to)\b")
_FLAG = re.compile(r" ?[(\[](\w{1,8})[)\]]")


@dataclass(frozen=True, slots=True)
class Measurement:
    """A vital sign or laboratory result found in a text, judged as low, normal or high."""

    start: int
    end: int
    name: str
    level: Level
    meanings: tuple[str, ...]  # The plainest first.


@lru_cache(maxsize=4)
def parse_ranges(text: str) -> "Ranges":
    """Parse and check the text of a ranges.yaml. An error names the line or the key, but not the file."""
    try:
        values = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (yaml.YAMLError, ValueError) as error:  # the second is for a date such as 2020-13-01
        mark = getattr(error, "problem_mark", None)
        raise BiomtdnnError(f"{f'line {mark.line + 1}: ' if mark else ''}this is not valid YAML.") from None
    if not isinstance(values, dict):
        raise BiomtdnnError(f"it must have the keys {', '.join(RangesFile.model_fields)}.")
    return Ranges(RangesFile.parse(values, origin=""))


class Ranges:
    """Finds the measurements in a text, with patterns built from a ranges.yaml."""

    def __init__(self, file: RangesFile) -> None:
        self.measures = file.measures
        written = {alias: name for name, measure in self.measures.items() for alias in measure.names}
        self._names = {_key(alias): name for alias, name in written.items()}
        units = {unit: unit for measure in self.measures.values() for unit in measure.all_units}
        units |= {other: unit for unit, others in file.spellings.items() for other in others}
        self._units = {_key(other): unit for other, unit in units.items()}
        words = {kind: any_of(alternatives) for kind, alternatives in file.words}

        # Case is all that tells "Mg" from "mg" and "Ca" from "CA".
        name = "|".join(f"(?-i:{n})" if len(n.removesuffix(r"\+")) < 3 else n for n in _escaped(written))
        # In "Na 140 K 4.1" the K is potassium, not thousands.
        unit = rf"(?! ?(?-i:K)\+?[ :=-]{{0,2}}\d)(?:{'|'.join(_escaped(units))}|{_SPELLED_OUT})(?![\w/^])"
        link = rf"{_GAP}(?:{words['link']}(?![a-z])|{words['link']}(?<=-)|[:=~(]|-(?!>))"
        earlier = rf"{_GAP}{_NUMBER}(?:/{_NUMBER})?{_GAP}(?:{unit})?{_GAP}"
        move, to = f"(?: ?{words['move']})", r" ?to\b(?: the)?"
        # A bare "to" between two numbers is a range; after "from" or a verb it leads to a newer value.
        step = rf"(?:(?:, )?(?:and |but )?(?:{move}{{1,2}}{to}|(?:is )?now\b)|-{{1,2}}>|\u2192)"
        self._name = _compile(rf"(?<![\w/])(?:{name})(?![a-z+])")
        self._value = _compile(
            rf"(?>(?:{link}){{0,5}}(?:{move}{{0,2}}(?: from{earlier})?{to})?"
            rf"(?:{earlier}{step}(?={_GAP}\.?\d)){{0,5}}){_GAP}(?P<first>{_NUMBER})"
            rf"(?:{_GAP}{TO}{_GAP}(?P<last>{_NUMBER}))?+(?:{_GAP}(?P<unit>{unit})|/(?P<second>{_NUMBER})"
            rf"(?:{_GAP}(?P<pair_unit>{unit}))?)?+(?![\w/^%]|[-.,:]\d|-[a-z])"
        )
        self._follow = _compile(
            rf"{_GAP}(?:$|[\n\r.,;:!?()\[\]\"*|\u2014]|- |(?:{words['follow']}|{name})\b)"
        )
        self._before = _compile(rf"\b{words['before']}[- ]$")
        self._after = _compile(rf"{_GAP}{words['after']}\b")
        self._blood = _compile(rf"\b{words['blood']} $")
        self._child = _compile(rf"\b{words['child']}\b")
        self._cue = _compile(rf"\b(?:(?P<goal>{words['goal']})|(?P<specimen>{words['specimen']}))\b|;\s")
        self._padding = _compile(
            rf"(?:[ ,:]|{words['blood']}|level|total|count|\((?:{name}|serum|plasma)\))*+"
        )

    def read(self, document: Document, rules: TextRules, as_adult: bool = False) -> list[Measurement]:
        """Return the values whose level is clear, in order and not overlapping."""
        text, found = document.unwrapped, list[Measurement]()
        is_adult = as_adult or not self.is_about_child(text, rules)
        for named, scope in self._names_in_scope(document):
            start, name = named.start(), self._names.get(_key(named[0]))
            if not name or (found and start < found[-1].end):
                continue
            measure, back = self.measures[name], max(0, start - _WINDOW)
            if "specimen" in scope and not (measure.vital or self._blood.search(text, back, start)):
                continue
            if self._before.search(text, back, start):
                continue
            sentence = document.sentence_at(start)
            row = sentence.lab_row if sentence else None
            is_table = row and (row.printed_range or row.flag)
            reading = None if is_table else self._read_prose(text, named, measure, rules)
            if row and (is_table or (not reading and row.unit and row.unit.start < row.value.start)):
                reading = self._read_row(text, named, measure, row)
            # A value with its own range is a result, even below a column that is headed "reference range".
            if not reading or ("goal" in scope and not reading.printed):
                continue
            if settled := settle(name, measure, reading, is_adult):
                found.append(Measurement(start, reading.end, name, *settled))
        return found

    def is_about_child(self, text: str, rules: TextRules) -> bool:
        """Go by the patient's age. Only without one does a word such as "boy" or "NICU" decide."""
        age = patient_age(text, rules)
        return bool(self._child.search(text)) if age is None else age < _ADULT

    def _names_in_scope(self, document: Document) -> Iterator[tuple[re.Match[str], set[str]]]:
        """Yield each measure's name, and whether a goal or another specimen was named earlier in its clause.

        A line with no closing mark ends no clause, since "Urine" may head the lines below it.
        """
        text, scope = document.unwrapped, set[str]()
        cues = [(cue.start(), cue.lastgroup or "") for cue in self._cue.finditer(text)]
        cues += [(sentence.end, "") for sentence in document.sentences if text[sentence.end - 1] in ".!?"]
        cues.sort(reverse=True)
        for named in self._name.finditer(text):
            while cues and cues[-1][0] < named.start():
                kind = cues.pop()[1]
                scope = scope | {kind} if kind else set()
            yield named, scope

    def _read_row(self, text: str, named: re.Match[str], measure: Measure, row: LabRow) -> Reading | None:
        """Read a table's row, unless it names something else, such as "creatinine clearance"."""
        around = ((row.name.start, named.start()), (named.end(), row.name.end))
        if not all(start <= end and self._padding.fullmatch(text, start, end) for start, end in around):
            return None
        written = text[row.value.start : row.value.end]
        if not re.fullmatch(FIGURES, written):
            return None
        printed = [] if row.low is None and row.high is None else [PrintedRange(row.low, row.high, False)]
        end, unit = row.value.end, text[row.unit.start : row.unit.end] if row.unit else ""
        if row.unit and row.unit.start >= end and not text[end : row.unit.start].strip():
            end = row.unit.end
        value = Value(written, written, self._listed(measure, unit))
        return Reading(end, value, printed if row.printed_range else None, row.level if row.flag else None)

    def _read_prose(
        self, text: str, named: re.Match[str], measure: Measure, rules: TextRules
    ) -> Reading | None:
        found = self._value.match(text, named.end())
        if not found or self._after.match(text, found.end()):
            return None
        # "T39" or "K4" could as well be a label, "K4.1" hardly.
        if found.start("first") == named.end() and named[0][-1] != "+" and "." not in found["first"]:
            return None
        spelled = found["unit"] or found["pair_unit"] or ""
        unit = self._listed(measure, spelled)
        printed = ranges_after(text, found.end(), unit_at(unit, 0)[0], substance_in(named[0]))
        if not (spelled or printed or self._follow.match(text, found.end())):
            return None
        value = Value(found["first"], found["last"] or found["first"], unit, found["second"])
        # Two numbers that span what is normal, or that another number follows, are likely a reference range.
        if (_THEN_A_NUMBER if found["last"] else _OTHER_END).match(text, found.end()):
            return None
        if found["last"] and not measure.vital and built_in_level(measure, value) == "normal":
            return None
        return Reading(found.end(), value, printed, _stated_level(text, named, found, rules))

    def _listed(self, measure: Measure, written: str) -> str:
        """Spell a unit as the measure's list does, if it is there under any name."""
        unit, end = unit_at(written, 0)
        is_whole = unit.is_concentration and end == len(written)
        same = (one for one in measure.all_units if is_whole and unit_at(one, 0) == (unit, len(one)))
        return next(same, self._units.get(_key(written), written))


def _stated_level(text: str, named: re.Match[str], value: re.Match[str], rules: TextRules) -> str | None:
    """Return what the note itself calls a value: "elevated potassium of 5.0", "K low at 3.6", "K 5.0 (H)"."""
    flag = _FLAG.match(text, value.end())
    said, between = [flag[1]] if flag else [], text[named.end() : value.start("first")]
    if not _INDIRECT.search(between):
        before = text[max(0, named.start() - _WINDOW) : named.start()].split(" ")[-2:-1]
        said += [word for word in before + between.split() if len(word) > 2]  # "L" may be a unit or a side
    return flagged_level(said, rules.words)


def _escaped(options: Iterable[str]) -> list[str]:
    """Turn phrases into patterns, the longest first, so that "alk phos" is not read as "phos"."""
    return [re.escape(option).replace(r"\ ", " ?") for option in sorted(options, key=len, reverse=True)]


def _key(written: str) -> str:
    return written.replace(" ", "").lower()


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)
