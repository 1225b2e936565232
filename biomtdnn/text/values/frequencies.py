"""Reads how often something is done, in English or in a prescriber's Latin, as times a day."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from biomtdnn.text.values.numbers import NUMBER, TO, read_number

WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_DAY_NAME = rf"(?:{WEEKDAY}s?|(?-i:Mon|Tues?|Wed|Thu(?:rs?)?|Fri|Sat|Sun))\b"
_MORE_DAYS = rf"(?:(?:,? and | & |, ?|/|-| )(?:on |every )?{_DAY_NAME})"
_PERIODS = {"min": 1 / 1440, "mo": 30, "h": 1 / 24, "w": 7, "f": 14, "y": 365, "ann": 365}  # in days
_UNIT = r"(?:min(?:ute)?s?|h|hrs?|hours?|d|days?|nights?|w|wks?|weeks?|mos?|months?|years?)\b"
_PERIOD = r"(?:da(?:y|ily)|d|night(?:ly)?|w(?:ee)?k(?:ly)?|fortnight(?:ly)?|month(?:ly)?|year(?:ly)?)\b"
_PART_OF_DAY = r"(?:morning|afternoon|evening|night)"
_TIMES = rf"(?:(?P<least>once|twice|{NUMBER}) ?(?:{TO}|or) ?)?"
_TIMES += rf"(?P<count>once|twice|thrice|{NUMBER}(?= ?(?:times?|x|\u00d7|(?:divided )?doses?)))"
_TIMES += r"(?: ?(?:times?|x|\u00d7|(?:divided )?doses?))?"
_FREQUENCY = re.compile(
    rf"\b(?:{_TIMES}[ -]?(?:(?:an?|per|each|every|in a) |/ ?)?(?P<period>{_PERIOD})"
    rf"|(?P<days>{NUMBER}) (?:days|nights) (?:a|per|each|every) week"
    rf"|(?:once )?(?:every |q\.? ?)(?P<step>{NUMBER})(?: ?(?:{TO}|or) ?(?P<longest>{NUMBER}))?"
    rf"[ -]?(?P<unit>{_UNIT}|\u00b0)"
    rf"|(?P<lead>{NUMBER})(?: ?{TO} ?(?P<last>{NUMBER}))?[ -]?(?P<adverb>h(?:ou)?rly"
    r"|(?<=\d-)(?:week|month)ly)\b"
    r"|(?:once )?(?:every (?:other|second)|(?:on )?alternate|(?P<third>every third)) "
    rf"(?P<other>day|week|month|{_PART_OF_DAY}|{WEEKDAY})s?\b"
    rf"|(?P<weekdays>(?:every|each|q) {_DAY_NAME}{_MORE_DAYS}*|(?:on )?{WEEKDAY}s\b{_MORE_DAYS}*"
    rf"|{_DAY_NAME}(?:/{_DAY_NAME})+|{_DAY_NAME}{_MORE_DAYS}{{2}}|(?-i:M[/-]?W[/-]?F)\b)"
    rf"|(?:once )?(?:(?:every|each) (?:single )?|q\.? ?)(?P<each>hour|day|week|wk|month|year"
    rf"|{_PART_OF_DAY})(?:ly)?\b"
    r"|(?P<plain>hourly|daily|everyday|nightly|weekly|fortnightly|monthly|yearly|annually)\b"
    r"|(?P<latin>b\.?i?\.?d|t\.?i\.?d|t\.?d\.?s|q\.?i\.?d|q\.?d\.?s|q\.?o\.?d|q\.?d|q\.?h\.?s|q\.? ?[ap]\.?m"
    # "OD" is also an overdose and the right eye, so it counts only after a dose.
    r"|mane|nocte|(?:(?<=[\dmc ]g )|(?<=po )|(?<=units )|(?<=tab )|(?<=tablet ))o\.?d)\b)",
    re.I,
)
_EXCEPT = re.compile(rf",? (?:except|but|apart from)(?: for| on)* {_DAY_NAME}{_MORE_DAYS}*", re.I)
_COUNTS = {"once": 1, "twice": 2, "thrice": 3}
_LATIN = {"bid": 2, "bd": 2, "tid": 3, "tds": 3, "qid": 4, "qds": 4, "qod": 0.5, "qd": 1, "od": 1}
_NAMES_DAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)(?:s|rs?|(?:s|nes|rs|ur)?days?)?\b", re.I)


class Frequency(NamedTuple):
    """How often something is done, as the least and the most times a day."""

    start: int
    end: int
    low: float
    high: float
    is_loose: bool  # "daily" and "every morning" say on which days, and leave room for more on each


def find_frequencies(text: str) -> Iterator[Frequency]:
    for match in _FREQUENCY.finditer(text):
        low, high = sorted(_times_a_day(match))
        is_bare = match["each"] or match["plain"] or (match["latin"] and _letters(match[0]) not in _LATIN)
        is_loose = bool(is_bare) and low == 1 and not match[0].lower().startswith("once")
        if is_loose and (skipped := _EXCEPT.match(text, match.end())):
            yield Frequency(match.start(), skipped.end(), 1 - len(named_days(skipped[0])) / 7, 1, True)
        else:
            yield Frequency(*match.span(), low, high, is_loose)


def named_days(text: str) -> frozenset[str]:
    """Return the days of the week that a text names, each by its first three letters."""
    spelled = re.sub(r"\bM[/-]?W[/-]?F\b", "mon wed fri", text)
    return frozenset(day.lower() for day in _NAMES_DAY.findall(spelled))


def _times_a_day(match: re.Match[str]) -> list[float]:
    if match["count"]:
        counts = (match["least"] or match["count"], match["count"])
        return [(_COUNTS.get(one.lower()) or read_number(one)) / _days_in(match["period"]) for one in counts]
    if step := match["step"] or match["lead"]:
        steps, unit = (step, match["longest"] or match["last"] or step), match["unit"] or match["adverb"]
        return [round(1 / (max(read_number(one), 0.1) * _days_in(unit)), 12) for one in steps]
    if match["days"] or match["weekdays"]:
        return [(read_number(match["days"]) if match["days"] else len(named_days(match[0]))) / 7] * 2
    if match["other"]:
        return [1 / (3 if match["third"] else 2) / _days_in(match["other"])] * 2
    if match["latin"]:
        return [_LATIN.get(_letters(match["latin"]), 1)] * 2
    return [1 / _days_in(match["each"] or match["plain"])] * 2


def _days_in(period: str) -> float:
    period = period.lower().replace("\u00b0", "h")
    if named_days(period):
        return 7
    is_a_day = re.match(_PART_OF_DAY, period)
    return 1 if is_a_day else next((days for start, days in _PERIODS.items() if period.startswith(start)), 1)


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text.lower())
