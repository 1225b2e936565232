"""Reads a note's date. One that is partial or in doubt is left unread, and never guessed."""

import datetime
import re
from collections.abc import Callable
from contextlib import suppress

from dateutil import parser

UNREAD_DATE = "Its date is left unread, since it is not a whole, valid date."
AMBIGUOUS_DATE = "Its date is left unread, since the day or the month could be first. Write it as 2024-03-04."

_HL7_TIME = re.compile(r"(\d{8})(\d\d(?:\d\d(?:\d\d(?:\.\d+)?)?)?)?([+-]\d{4})?")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(?:\d{4}|(?<!-)\d\d)(?!\d)")
_CLEAR_ORDER = re.compile(
    r"^\d{4}[/.-]|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)|\d[a-z]{3}\d", re.I
)
_LONGEST_DATE = 60  # characters
_YEARS = range(1900, 2200)  # record systems write 0001 and 9999 for "no date"
# What differs between two readings with these defaults was not in the text.
_DEFAULTS = datetime.datetime(2000, 1, 1, 0), datetime.datetime(2004, 3, 3, 1)

Dated = tuple[datetime.date | None, tuple[str, ...]]  # a date, or a remark on why there is none


def standard_date(written: str) -> datetime.date | None:
    """Read a date or a time as ISO 8601, FHIR, HL7 v2 and CDA write it."""
    if found := _HL7_TIME.fullmatch(written):
        written = f"{found[1]}T{found[2]}{found[3] or ''}" if found[2] else found[1]
    elif not _ISO_DAY.match(written):
        return None
    with suppress(ValueError):
        moment = datetime.datetime.fromisoformat(written)
        if moment.year in _YEARS:
            return moment if len(written) > len("2024-03-04") else moment.date()
    return None


def first_date(*fields: str) -> Dated:
    """Read the first field that is filled. If it cannot be read, another does not stand in for it."""
    written = next(filter(None, fields), "")
    date = standard_date(written)
    return date, (UNREAD_DATE,) if written and not date else ()


def timestamp(written: str) -> float | None:
    """Return a number by which the versions of one document can be put in order."""
    if (date := standard_date(written)) is None:
        return None
    moment = (
        date if isinstance(date, datetime.datetime) else datetime.datetime(date.year, date.month, date.day)
    )
    return moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()


def is_day_first(written: str) -> bool | None:
    """Say which order a date proves, as 25/03/2024 does. Return None if it proves neither."""
    found = _YEAR_LAST.search(written)
    first, second = (int(found[1]), int(found[3])) if found else (0, 0)
    return first > 12 if 0 < min(first, second) <= 12 < max(first, second) <= 31 else None


def typed_date(written: str, usual_order: Callable[[], bool | None]) -> Dated:
    """Read a date from a table. `usual_order` says whether the table's other dates put the day first."""
    if date := standard_date(written):
        return date, ()
    found = _YEAR_LAST.search(written)
    if len(written) > _LONGEST_DATE or not (found or _CLEAR_ORDER.search(written)):
        return None, (UNREAD_DATE,)
    day_first = is_day_first(written)
    is_ambiguous = found and int(found[1]) != int(found[3]) and max(int(found[1]), int(found[3])) <= 12
    if is_ambiguous and (day_first := usual_order()) is None:
        return None, (AMBIGUOUS_DATE,)
    with suppress(ValueError, OverflowError):
        # A zone's name, such as "CST", stands for several offsets, so only a written offset counts.
        one, other = (
            parser.parse(written, default=default, dayfirst=day_first, tzinfos=lambda _, offset: offset)
            for default in _DEFAULTS
        )
        if one.date() == other.date() and one.year in _YEARS:
            return one if one == other else one.date(), ()
    return None, (UNREAD_DATE,)
