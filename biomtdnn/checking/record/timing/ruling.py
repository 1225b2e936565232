"""What code makes of a claim by a record's times."""

from typing import NamedTuple

BORNE_OUT = "The source supports this."


class Ruling(NamedTuple):
    """A verdict, with a reason for a clinician and the numbers of the passages that it rests on."""

    verdict: str
    reason: str
    passages: list[int]  # the deciding one first
    is_whole: bool = True  # False if it settles only part of the claim, and leaves the rest to the reader
