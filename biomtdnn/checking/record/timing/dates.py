"""Finds the dates and the numbered days in a text, and says which day of the record each means."""

import datetime
import re
from collections.abc import Iterator
from contextlib import suppress

from biomtdnn.checking.record.sources import YEARS
from biomtdnn.checking.record.timing.stay import DAY, Stay

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?a:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|(?-i:May|MAY)|june?|july?|aug(?:ust)?"
    r"|sep(?:t(?:ember)?)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_ORDINALS = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
    "eleventh",
    "twelfth",
]
_CARDINALS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
# Outside ASCII, ignoring case lets through letters such as the Turkish dotless i.
_COUNT = rf"(?a:\d\d?|{'|'.join(_CARDINALS)})"
_NTH = rf"(?a:\d\d?(?:st|nd|rd|th)|{'|'.join(_ORDINALS)})"
_YEAR = r"(?:,? (?P<year>(?:19|20)\d\d)\b)?"
_NO_AMOUNT = r"(?![\w%/]|[.,]\d| ?(?:mg|mcg|ml|tabs?|tablets?|pills?|dose|NS|strength|of|bottles|sets)\b)"
_POSTOP = r"post-? ?op(?:erative(?:ly)?)?"
_STAY = r"(?:the |his |her |their |this )?(?:hospital )?(?:admission|stay|hospitali[sz]ation)"
_AFTER_OPERATION = rf"(?:{_POSTOP}|(?:after|following) (?:the |his |her )?(?:surgery|operation))"


def _any(*patterns: str) -> list[re.Pattern[str]]:
    return [re.compile(rf"(?<![\w/.])(?:{pattern})", re.IGNORECASE) for pattern in patterns]


_WRITTEN = _any(
    r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)\b",
    rf"(?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)?(?: of)?[ -](?P<month>{_MONTH}){_YEAR}",
    rf"(?P<month>{_MONTH})\.? (?:the )?(?P<day>\d\d?)(?:st|nd|rd|th)?{_NO_AMOUNT}{_YEAR}",
)
[_IN_FIGURES] = _any(
    rf"(?P<one>\d\d?)(?:/|[.-](?=\d\d?[.-]\d\d))(?P<other>\d\d?)(?:[/.-](?P<year>\d{{4}}|\d\d))?{_NO_AMOUNT}"
)
# Without a year, "3/7" and "8/10" are as often a duration and a score.
_BEFORE_DATE = re.compile(r"\b(?:on|by|since|until|through|dated|collected|drawn|from(?= $)) $", re.I)
_OF_OPERATION = _any(
    rf"(?:{_POSTOP} day|POD) ?(?:#|number )? ?(?P<number>{_COUNT})\b",
    rf"(?:the |his |her )?(?P<number>{_NTH}) (?:{_POSTOP} day|day {_AFTER_OPERATION})\b",
    rf"(?P<number>{_COUNT}) days? {_AFTER_OPERATION}\b",
    rf"day (?P<number>{_COUNT}) {_AFTER_OPERATION}\b",
    r"the day (?:(?P<number>after)|of) (?:the |his |her )?(?:surgery|operation)\b",
)
_OF_STAY = _any(
    rf"(?:hospital day|(?-i:HD)) ?(?:#|number )? ?(?P<number>{_COUNT})\b(?![./]\d)",
    rf"(?:the |his |her )?(?P<number>{_NTH}) (?:hospital day"
    rf"|day(?: of {_STAY}| in hospital|(?! (?:of|after))))\b",
    rf"(?:(?<=on )|(?<=by ))day (?P<number>{_COUNT})\b(?: of {_STAY}|(?! of| after|/))",
)
_NEAR = (3 * DAY, 31 * DAY)

FoundDay = tuple[int, int, datetime.date | None]  # its start and end, and None if it cannot be read


def find_days(text: str, stay: Stay) -> list[FoundDay]:
    """Return the days that a text names, in order."""
    kept: list[FoundDay] = []
    for found in _candidates(text, stay):
        if all(found[1] <= start or end <= found[0] for start, end, _ in kept):
            kept.append(found)
    return sorted(kept, key=lambda found: found[0])


def _candidates(text: str, stay: Stay) -> Iterator[FoundDay]:
    for found in (found for pattern in _WRITTEN for found in pattern.finditer(text)):
        month = int(name) if (name := found["month"].lower()).isdigit() else _MONTHS.index(name[:3]) + 1
        if day := _date(int(found["day"]), month, found["year"], stay):
            yield *found.span(), day
    for found in _IN_FIGURES.finditer(text):
        cue = _BEFORE_DATE.search(text, max(found.start() - 12, 0), found.start())
        is_score = cue and cue[0].lower() == "from " and found["other"] in ("5", "10", "15")
        is_heading = found.start() == 0 and text.startswith(":", found.end())
        if (found["year"] or is_heading or (cue and not is_score)) and (days := _readings(found, stay)):
            yield *found.span(), days[0] if len(days) == 1 else None
    for patterns, zero in ((_OF_OPERATION, stay.operation_day), (_OF_STAY, stay.day_zero)):
        for found in (found for pattern in patterns for found in pattern.finditer(text)):
            yield *found.span(), zero + _number(found["number"] or "0") * DAY if zero else None


def _readings(found: re.Match[str], stay: Stay) -> list[datetime.date]:
    """Give the days that "3/4" may mean. The notes' own dates settle it, or else the days that they cover."""
    one, other = int(found["one"]), int(found["other"])
    both = {True: _date(one, other, found["year"], stay), False: _date(other, one, found["year"], stay)}
    if stay.is_day_first is not None and (day := both[stay.is_day_first]):
        return [day]
    days = sorted({day for day in both.values() if day})
    within = ([day for day in days if stay.first_day - near <= day <= stay.last_day + near] for near in _NEAR)
    return next(filter(None, within), days)


def _date(day: int, month: int, year: str | None, stay: Stay) -> datetime.date | None:
    """A date with no year, or with two figures of one, is the nearest to the stay."""
    around = stay.last_day.year
    years = [around - 1, around, around + 1] if not year else [int(year)]
    dates = []
    for own in [1900 + years[0], 2000 + years[0]] if year and len(year) == 2 else years:
        with suppress(ValueError):
            dates.append(datetime.date(own, month, day))
    real = (date for date in dates if date.year in YEARS)
    return min(real, key=lambda date: abs(date - stay.last_day), default=None)


def _number(written: str) -> int:
    if figures := re.match(r"\d+", written := written.lower()):
        return int(figures[0])
    if written in _ORDINALS:
        return _ORDINALS.index(written) + 1
    return 1 if written == "after" else _CARDINALS.index(written)
