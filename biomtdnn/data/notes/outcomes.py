"""Defines what reading an export yields. Nothing is passed over without one of these."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from biomtdnn.data.notes.note import Note
from biomtdnn.errors import BiomtdnnError


@dataclass(frozen=True)
class FoundNote:
    """A note that was read, with what its format says of other versions of it."""

    note: Note
    where: str = ""  # the file and line, for messages
    remarks: tuple[str, ...] = ()  # a sentence on each part of it that was not read
    key: str | None = None  # the same for every version of this patient's document
    sent: float | None = None  # the time of this version, as a timestamp
    results: frozenset[str] = frozenset()  # a later version stands in for this only if it has all of these
    replaces: tuple[str, ...] = ()  # the keys of documents that it makes obsolete


@dataclass(frozen=True)
class WithdrawnNote:
    """A note that the record has taken back. It also takes back the copies of it, wherever they stand."""

    where: str
    cause: str
    key: str | None = None
    patient: str | None = None
    sent: float | None = None  # if given, a version that was sent later stands


@dataclass(frozen=True)
class UnreadNote:
    """A note or a file that cannot be read."""

    message: str  # names it and the cause
    patient: str | None = None  # if that much of it could be read


@dataclass(frozen=True)
class OtherRecord:
    """A resource or message of a kind that holds no note, such as a FHIR Patient."""

    kind: str


Outcome = FoundNote | WithdrawnNote | UnreadNote | OtherRecord


def attempt(
    where: str, read: Callable[[], Outcome], patient: Callable[[], str | None] = lambda: None
) -> Outcome:
    """Read one note, so that a fault in it does not stop the rest of its file."""
    try:
        return read()
    except BiomtdnnError as error:
        message = str(error) if error.problem.startswith(where) else f"{where}: {error}"
    except RecursionError:
        message = f"{where}: its markup is nested too deeply."
    with suppress(BiomtdnnError, RecursionError):  # the fault may be in the patient's id
        return UnreadNote(message, patient())
    return UnreadNote(message)
