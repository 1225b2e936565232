"""Reads vital signs and laboratory values against adult reference ranges.

A wrong reading is worse than none, so a value gives nothing where its unit or meaning is unclear.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import yaml

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.facts.range_schema import Level, Measure, RangesFile, any_of

_NUMBER = r"(?>\d{1,3}(?:,\d{3}){1,2}(?!\d)|\d{1,7}(?:\.\d{1,4})?|\.\d{1,4})(?:['\u2019]?s\b)?+"
_GAP = r"[ \t\xa0]{0,3}+"
_WINDOW = 40  # How far back a qualifier is sought; bounded, like every repeat, to keep the time linear.


@dataclass(frozen=True, slots=True)
class Measurement:
    """A measure's name and its value, which stand in the text from `start` to `end`."""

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
        self._measures = file.measures
        written = {alias: name for name, measure in self._measures.items() for alias in measure.names}
        self._names = {_key(alias): name for alias, name in written.items()}
        units = {unit: unit for measure in self._measures.values() for unit in measure.units}
        units |= {other: unit for unit, others in file.spellings.items() for other in others}
        self._units = {_key(other): unit for other, unit in units.items()}
        words = {kind: any_of(alternatives) for kind, alternatives in file.words}

        # Case is all that tells "Mg" from "mg" and "Ca" from "CA".
        name = "|".join(f"(?-i:{n})" if len(n.removesuffix(r"\+")) < 3 else n for n in _escaped(written))
        # In "Na 140 K 4.1" the K is potassium, not thousands.
        unit = rf"(?! ?(?-i:K)\+?[ :=-]{{0,2}}\d)(?:{'|'.join(_escaped(units))})(?![\w/^])"
        link = rf"{_GAP}(?:{words['link']}(?![a-z])|{words['link']}(?<=-)|[:=~(]|-(?!>))"
        earlier = rf"{_GAP}{_NUMBER}(?:/{_NUMBER})?{_GAP}(?:{unit})?{_GAP}"
        move, to = f"(?: ?{words['move']})", r" ?to\b(?: the)?"
        # A bare "to" between two numbers is a range; after "from" or a verb it leads to a newer value.
        step = rf"(?:(?:, )?(?:and |but )?(?:{move}{{1,2}}{to}|(?:is )?now\b)|-{{1,2}}>|\u2192)"
        self._name = _compile(rf"(?<![\w/])(?:{name})(?![a-z+])")
        self._value = _compile(
            rf"(?>(?:{link}){{0,5}}(?:{move}{{0,2}}(?: from{earlier})?{to})?"
            rf"(?:{earlier}{step}(?={_GAP}\.?\d)){{0,5}}){_GAP}(?P<first>{_NUMBER})"
            rf"(?:{_GAP}(?:[-\u2013]|to){_GAP}(?P<last>{_NUMBER}))?+(?:{_GAP}(?P<unit>{unit})|/(?P<second>{_NUMBER})"
            rf"(?:{_GAP}(?P<pair_unit>{unit}))?)?+(?![\w/^%]|[-.,:]\d|-[a-z])"
        )
        self._follow = _compile(
            rf"{_GAP}(?:$|[\n\r.,;:!?()\[\]\"*|\u2014]|- |(?:{words['follow']}|{name})\b)"
        )
        self._before = _compile(rf"\b{words['before']}[- ]$")
        self._after = _compile(rf"{_GAP}{words['after']}\b")
        self._blood = _compile(rf"\b{words['blood']} $")
        self._child = _compile(rf"\b{words['child']}\b")
        self._cue = _compile(rf"\b(?:(?P<goal>{words['goal']})|(?P<specimen>{words['specimen']}))\b|[.;!?]\s")

    def read(self, text: str) -> list[Measurement]:
        """Return the values whose level is clear, in order and not overlapping."""
        if self._child.search(text):
            return []
        found: list[Measurement] = []
        cues = list(self._cue.finditer(text))[::-1]
        scope: set[str | None] = set()
        for named in self._name.finditer(text):
            start = named.start()
            while cues and cues[-1].start() < start:
                kind = cues.pop().lastgroup
                scope = scope | {kind} if kind else set()
            name = self._names.get(_key(named[0]))
            value = self._value.match(text, named.end())
            if not name or not value or "goal" in scope or (found and start < found[-1].end):
                continue
            measure, back = self._measures[name], max(0, start - _WINDOW)
            if "specimen" in scope and not (measure.vital or self._blood.search(text, back, start)):
                continue
            if self._before.search(text, back, start) or self._after.match(text, value.end()):
                continue
            # "T39" or "K4" could as well be a label, "K4.1" hardly.
            if value.start("first") == named.end() and named[0][-1] != "+" and "." not in value["first"]:
                continue
            spelled = value["unit"] or value["pair_unit"]
            unit = self._units.get(_key(spelled or ""), "")
            if (spelled or self._follow.match(text, value.end())) and (level := _level(measure, value, unit)):
                meanings = getattr(measure, level).meanings or (f"{level} {name}",)
                found.append(Measurement(start, value.end(), name, level, meanings))
        return found


def _level(measure: Measure, value: re.Match[str], written: str) -> Level | None:
    """Return the level on which both ends of a range, in every unit that could be meant, agree."""
    least, most = _bounds(value["first"])[0], _bounds(value["last"] or value["first"])[1]
    if least > most:
        return None
    levels: set[Level | None] = set()
    for unit, (factor, *if_unwritten) in measure.units.items():
        meant = unit == written if written else if_unwritten and if_unwritten[0] <= least <= if_unwritten[1]
        if meant and not (unit in measure.whole and "." in value["first"]):
            zero = measure.zero.get(unit, 0)
            levels |= {measure.level_of(round((number - zero) * factor, 4)) for number in (least, most)}
    level = levels.pop() if len(levels) == 1 else None
    if not value["second"]:
        return level
    limits, second = measure.second, _bounds(value["second"])
    if not limits or not limits.span[0] <= second[0] < least <= measure.span[1]:
        return None
    # Either number makes a blood pressure high, the systolic makes it low, and normal takes both.
    diastolic = {limits.level_of(number) for number in second}
    if diastolic == {"high"}:
        return "high"
    return None if level == "normal" and diastolic != {"normal"} else level


def _bounds(written: str) -> tuple[float, float]:
    """Return a number twice, or the ends of a decade: "130s" is 130 to 139."""
    number = float(re.sub(r"[^\d.]", "", written))
    return number, number + 9 if written[-1].isalpha() and number % 10 == 0 else number


def _escaped(options: Iterable[str]) -> list[str]:
    """Turn phrases into patterns, the longest first, so that "alk phos" is not read as "phos"."""
    return [re.escape(option).replace(r"\ ", " ?") for option in sorted(options, key=len, reverse=True)]


def _key(written: str) -> str:
    return written.replace(" ", "").lower()


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)
