"""The bodies of the server's requests and replies. /predict has those of Text Embeddings Inference."""

import contextlib
import json
import re
from collections import Counter
from dataclasses import fields
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field, create_model

from biomtdnn.checking.findings import Review, Verdict
from biomtdnn.data.notes.note import Note
from biomtdnn.data.notes.plain_notes import notes_from_json
from biomtdnn.errors import BiomtdnnError

MAX_INPUTS, MAX_STATEMENTS, MAX_NOTES = 32, 256, 1_000  # in one request

Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], Field(min_length=1, max_length=2)]

_FIELD_NAME = re.compile(r"[a-z][a-zA-Z_-]{0,30}\d?")


class NoteBody(BaseModel, strict=True, extra="forbid"):
    """One note of a patient's record."""

    text: str
    id: str | None = Field(None, description="Evidence names its note by this, or else by its place, from 1.")
    date: str | None = Field(None, description="In ISO 8601, such as 2024-03-04 or 2024-03-04T09:30.")
    title: str | None = None
    patient: str | None = Field(None, description="Notes of several patients are refused.")


class SourceRequest(BaseModel, strict=True, extra="forbid"):
    """A request with one source: either a `note`, or the `notes` of one patient."""

    note: Text | None = None
    notes: Annotated[list[NoteBody], Field(min_length=1, max_length=MAX_NOTES)] | None = None

    def source(self) -> str | tuple[Note, ...]:
        if (self.note is None) == (self.notes is None):
            raise BiomtdnnError("Send either note or notes.")
        return self.note or notes_from_json(note.model_dump() for note in self.notes or ())


class VerifyRequest(SourceRequest):
    """A source, and the statements to check against it."""

    statements: Annotated[list[Text], Field(min_length=1, max_length=MAX_STATEMENTS)] | Text = Field(
        description="A list, taken as it is, or one text, which is split into its sentences."
    )


class ReviewRequest(SourceRequest):
    """A source, and a summary of it to check."""

    summary: str | dict[str, Any] = Field(description="A text, or an object whose values are checked.")
    omissions: bool = Field(True, description="If false, nothing looks for what the summary leaves out.")


def _reply(record: Any, **changed: Any) -> Any:
    """Describe what a dataclass's `to_dict` gives: its fields, with the types of some `changed` or added."""
    types: dict[str, Any] = {field.name: field.type for field in fields(record)} | changed
    return create_model(record.__name__, __doc__=record.__doc__, **types)


VerdictReply = _reply(Verdict, support=float | None)
VerdictsReply: Any = list[VerdictReply]  # type: ignore[valid-type]
ReviewReply = _reply(Review, verdicts=VerdictsReply)


class PredictRequest(BaseModel, strict=True, extra="forbid"):
    """The texts for a model to score."""

    inputs: Text | Texts | Annotated[list[Texts], Field(min_length=1, max_length=MAX_INPUTS)] = Field(
        description="One text, one [premise, hypothesis] pair, or a list of either in lists of their own."
    )
    truncate: bool | None = Field(None, description="Unless true, an input that is too long is refused.")
    truncation_direction: Literal["right", "Right", "left", "Left"] = "right"
    raw_scores: bool = Field(False, description="Give logits, before any softmax or sigmoid.")


class ScoredLabel(BaseModel):
    """One label's score for an input. If the model abstains, the label "abstained" comes before its own."""

    score: float
    label: str
    truncated: bool = Field(False, description="Present if the input was cut.")


class ErrorReply(BaseModel):
    """The reason why a request was not answered."""

    error: str
    error_type: str


def named(kind: str, name: str) -> str:
    """Quote a name that a client chose only if it looks like one, since it may be a misplaced note."""
    return f"{kind} '{name}'" if _FIELD_NAME.fullmatch(name) else kind


def refuse_unread(method: str, query: bytes, body: bytes) -> None:
    """Refuse the parts of a request that would be dropped before its shape is checked."""
    if query:
        name = next(iter(dict(parse_qsl(query.decode("latin-1")))), "")
        raise BiomtdnnError(f"{named('Unknown query parameter', name)}. No route takes any.")
    if body and method != "POST":
        raise BiomtdnnError("Only POST takes a body.")
    with contextlib.suppress(ValueError, RecursionError):  # FastAPI reports broken JSON
        json.loads(body, object_pairs_hook=_refuse_repeats)


def _refuse_repeats(pairs: list[tuple[str, Any]]) -> None:
    if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        raise BiomtdnnError(f"{named('Repeated field', repeated[0])}. Send each field once.")
