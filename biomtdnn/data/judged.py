"""Reads what the review page's download has beyond labels: judged omissions, and passages pointed at."""

from typing import Any, NamedTuple

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from biomtdnn.data.summaries import SummaryRow
from biomtdnn.data.tables.omission_lines import IS_CONFIRMED
from biomtdnn.data.tables.rows import UNPARSED, Row, normalise_label, parse_written
from biomtdnn.errors import BiomtdnnError

JUDGED_NAMES = {"evidence": ("evidence",), "omission": ("omission",)}


class PointedPassage(NamedTuple):
    """A passage of the source by which a user judged a statement."""

    start: int
    end: int
    note: str | None = None  # the id of the note that the offsets count in


class JudgedOmission(NamedTuple):
    """A user's verdict on an omission that the checker reported."""

    probability: float  # as the checker gave it
    is_confirmed: bool
    group: str


class _Omission(BaseModel):
    probability: float = Field(ge=0, le=1)


_PASSAGES = TypeAdapter(list[PointedPassage])


def is_omission(row: Row) -> bool:
    return normalise_label(row.text("label", allow_empty=True)) in IS_CONFIRMED


def judged_omission(row: Row, group: str) -> JudgedOmission:
    cell: Any = row.cells.get("omission")
    try:
        omission = _Omission.model_validate(parse_written(cell) if isinstance(cell, str) else cell)
    except UNPARSED:
        problem = f"{row.where}: a judged omission needs an 'omission' with a 'probability' from 0 to 1."
        raise BiomtdnnError(problem, "Download the verdicts again, or remove the row.") from None
    return JudgedOmission(omission.probability, IS_CONFIRMED[normalise_label(row.text("label"))], group)


def pointed_passages(row: Row, summary: SummaryRow) -> list[PointedPassage]:
    """Read the row's `evidence`. If that holds words, it is a column of the user's own, and is not read."""
    lengths = {note.id: len(note.text) for note in summary.notes} or {None: len(summary.note)}
    problem = f"{row.where}: its 'evidence' must be a list of places in its source, as start, end and note."
    items = [one for one in row.items("evidence") or () if not isinstance(one, str)]
    try:
        passages = _PASSAGES.validate_python(items)
    except ValidationError:
        raise BiomtdnnError(problem, "Correct it, or rename the column.") from None
    if not all(0 <= one.start < one.end <= lengths.get(one.note, 0) for one in passages):
        raise BiomtdnnError(problem, "If the source was edited, judge the statement again.")
    return passages
