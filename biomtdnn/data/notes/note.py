"""Defines a note of a patient's record, whatever format it came in."""

import datetime
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """One document of a patient's record, such as a progress note, a report or a visit's transcript.

    Offsets into a note count the characters of `text`. `date` is a `datetime.date` or a
    `datetime.datetime`, and `patient` is a bare id, such as "123" for FHIR's "Patient/123".
    """

    text: str
    id: str | None = None
    date: datetime.date | None = None
    title: str | None = None
    patient: str | None = None
