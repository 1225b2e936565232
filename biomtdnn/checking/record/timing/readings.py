"""Reads the measured values in a text, each with the name of what it measures."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from biomtdnn.checking.analysis import TextAnalyser
from biomtdnn.knowledge.facts.range_schema import Measure
from biomtdnn.text.tokens import word_set
from biomtdnn.text.values.substances import substance_in
from biomtdnn.text.values.units import Unit, convert, unit_at

_OTHER_NAMES = {
    "weight": ("weight", "wt", "weighed", "weighs"),
    "temperature": ("spiked", "spike", "spiking", "pyrexial", "pyrexia"),
    "pain": ("pain", "pain score"),
}
_IMPLIED = {"celsius": "temperature", "fahrenheit": "temperature"}  # by a unit alone
_ON_AIR = re.compile(r" ?% (?:on )?(?:RA|OA|room air|air|\d+ ?L)\b")
# The words that may stand between a name and its value, or between two of its values.
LINKS = word_set(
    "is was were are be been has had have of at to from with a an the his her their your and then later "
    "now up down back again still today this morning overnight level levels count score value reading "
    "result serum plasma blood high low normal elevated raised measured recorded checked repeat only just "
    "as subsequently before after which peak peaked peaking highest maximum max maximal nadir nadired "
    "lowest minimum min reached reaching last latest final most recent initial initially first rose risen "
    "rising increased increasing climbed fell fallen falling dropped dropping decreased decreasing "
    "declined reduced trended trending downtrended uptrended downtrending improved improving recovered "
    "recovering normalized normalised worsened worsening deteriorated came went returned settled stable "
    "remains remained gradually steadily currently current but its patient s"
)
# A value after one of these is not the patient's result, or not a result for blood.
_NOT_A_RESULT = re.compile(
    r"\b(?:goal|target|aim\w*|baseline|usual|dry|birth|if|unless|keep|maintain|hold for|call|urin\w+|csf"
    r"|fluid|pleural"
    r"|ascitic|direct|conjugated|ioni[sz]ed|corrected|fetal|family|mother|father|ago"
    r"|last (?:year|month|week))\b[^,;]*$",
    re.IGNORECASE,
)
# Just before a name, these make its value one that is denied, only planned, or someone else's.
_NOT_A_FACT = re.compile(
    r"(?:\b(?:no|declined|refused|expect)|(?:\b(?:not|never|consider|will|plan to)|n't) \w+"
    r"|\b(?:husband|wife|partner|son|daughter|brother|sister)(?:['\u2019]s| has| had))(?: an?)? $",
    re.IGNORECASE,
)
# After a name, a result that no link leads to: "troponin >10000", "creatinine jumped to 4.0".
_UNREAD = re.compile(r"(?: [a-z]+){0,3}(?::? ?[<>]=? ?| (?:to|at) )(\d+(?:\.\d+)?)(?![:\d])", re.IGNORECASE)
_LATER_NOT = re.compile(
    r" ?\(?(?:at baseline|last (?:year|month|week)|in (?:19|20)\d\d|\S+ \w+s? ago)\b", re.I
)
_RANGE = re.compile(
    r"\((?:reference range|ref|normal)?[ :]*[\d.]+ ?- ?[\d.]+[^()]*\)|\(reference range[^()]*\)"
)
_VALUE = r"(?<![\w.:/+-])(?P<number>\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?)(?:/(?P<second>\d+))?(?!\d|[.:/]\d)"
_LEADS_ON = re.compile(r"\b(?:to|now|then)\b|->|\u2192")
_LOOKS_BACK = re.compile(r"\b(?:from|peak\w*|nadir\w*|previously|prior)\b", re.IGNORECASE)
_ARROW = re.compile(r"-+>")


class MeasuredValue(NamedTuple):
    """One value of a vital sign, a test, a score or a dose."""

    name: str  # a measure's own, or else the word before the value
    number: float
    second: float | None  # after a slash, as in a blood pressure
    unit: Unit
    start: int
    end: int
    named_at: tuple[int, int]
    is_current: bool = True  # False for the 2.1 of "1.8, down from 2.1"

    def in_unit_of(self, other: "MeasuredValue") -> float | None:
        return convert(self.number, self.unit, other.unit, substance_in(self.name))

    def agrees_with(self, claimed: "MeasuredValue") -> bool:
        if (own := self.in_unit_of(claimed)) is None or claimed.second not in (None, self.second):
            return False
        if own == self.number:
            return own == claimed.number
        is_heat = self.name == "temperature"
        return math.isclose(own, claimed.number, rel_tol=0 if is_heat else 0.01, abs_tol=0.1 * is_heat)


class ValueReader:
    """Finds readings by the names in the reference ranges, and by any other word that a number follows."""

    def __init__(self, analyser: TextAnalyser) -> None:
        self._analyser = analyser
        self.measures: Mapping[str, Measure] = analyser.lists.ranges.measures
        listed = [*((name, one.names) for name, one in self.measures.items()), *_OTHER_NAMES.items()]
        self._names = {alias.lower(): name for name, aliases in listed for alias in aliases}
        written = sorted((alias for _, aliases in listed for alias in aliases), key=len, reverse=True)
        # Case is all that tells "Mg" from "mg".
        names = "|".join(
            f"(?-i:{re.escape(n)})" if len(n) < 3 and n != "wt" else re.escape(n) for n in written
        )
        self._token = re.compile(
            rf"(?<!\w)(?P<name>(?a:{names}))(?!\w)|(?P<word>\d?[^\W\d]{{2}}\w*|[^\W\d]\w*)"
            rf"|{_VALUE}|[<>~;.]",
            re.I,
        )

    def read(self, text: str) -> list[MeasuredValue]:
        found = list(self._readings(_ARROW.sub(lambda arrow: "\u2192".center(len(arrow[0])), _blank(text))))
        return [one._replace(is_current=_is_current(text, one, found)) for one in found]

    def named(self, words: str) -> str | None:
        return self._names.get(words.lower())

    def names_in(self, text: str) -> Iterator[tuple[str, tuple[int, int]]]:
        return (
            (self._names[one[0].lower()], one.span()) for one in self._token.finditer(text) if one["name"]
        )

    def unread(self, text: str, readings: Sequence[MeasuredValue]) -> Iterator[tuple[str, float]]:
        """Yield the measures that seem to have a result which is not among a text's readings."""
        for name, (start, end) in self.names_in(text):
            found = all(one.named_at != (start, end) for one in readings) and _UNREAD.match(text, end)
            if found and not _NOT_A_RESULT.search(text, max(start - 30, 0), found.end()):
                yield name, float(found[1])

    def meant(self, words: str) -> tuple[str, str] | None:
        """Give the measure and the level, low or high, for which the words stand, as "anemia" does."""
        stems = self._analyser.stems(words)
        for name, measure in self.measures.items():
            for level, limit in (("low", measure.low), ("high", measure.high)):
                if limit and any(self._analyser.stems(one) == stems for one in limit.meanings):
                    return name, level
        return None

    def _readings(self, text: str) -> Iterator[MeasuredValue]:
        name, named_at, done = "", (0, 0), 0
        for token in self._token.finditer(text):
            if token.start() < done:
                continue
            if token["name"]:
                name, named_at = self._names[token["name"].lower()], token.span()
            elif token["word"] and token["word"].lower() not in LINKS:
                name, named_at = (
                    token["word"].lower() * bool(self._analyser.stems(token["word"])),
                    token.span(),
                )
            elif token["number"]:
                unit, done = unit_at(text, token.end())
                if one := self._reading(text, token, name, named_at, unit, done):
                    yield one
                else:
                    name = ""
            elif not token["word"]:
                name = ""

    def _reading(
        self, text: str, token: re.Match[str], name: str, named_at: tuple[int, int], unit: Unit, end: int
    ) -> MeasuredValue | None:
        number, second = float(token["number"].replace(",", "")), token["second"] and float(token["second"])
        if name != "oxygen saturation" and _ON_AIR.match(text, token.end()):
            name, named_at = "oxygen saturation", (token.start(), token.start())
        name = _IMPLIED.get(unit.dimension or "", name)
        if (
            not name
            or unit.dimension == "time"
            or re.match(r" ?(?:-|\u2013) ?\d|[a-z+]", text[end : end + 3])
        ):
            return None
        if _NOT_A_RESULT.search(text, max(named_at[0] - 30, 0), token.start()) or _LATER_NOT.match(text, end):
            return None
        if _NOT_A_FACT.search(text, max(named_at[0] - 30, 0), named_at[0]):
            return None
        if name == "temperature":
            if not (30 < number < 45 or 86 < number < 113):
                return None
            unit = Unit("celsius" if number < 45 else "fahrenheit")
        elif name in self.measures and unit.dimension in ("mass", "volume", "units"):
            return None  # "magnesium 2 g" is a dose
        return MeasuredValue(name, number, second or None, unit, token.start(), end, named_at)


def _blank(text: str) -> str:
    return _RANGE.sub(lambda found: " " * len(found[0]), text)


def _is_current(text: str, one: MeasuredValue, found: list[MeasuredValue]) -> bool:
    """Of several values after one name, the current one is the last that "to" leads to, or else the first."""
    own = [other for other in found if other.named_at == one.named_at]
    leads = [
        text[start : other.start]
        for start, other in zip([one.named_at[0], *(o.end for o in own)], own, strict=False)
    ]
    if later := [other for other, lead in zip(own[1:], leads[1:], strict=True) if _LEADS_ON.search(lead)]:
        return one is later[-1]
    is_bare_row = len(own) > 1 and not re.search(r"[a-z(]", leads[1])
    return one is own[0] and not is_bare_row and not _LOOKS_BACK.search(leads[0])
