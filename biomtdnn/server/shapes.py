"""The bodies of the server's requests and replies. /predict has those of Text Embeddings Inference."""

import contextlib
import json
import re
from collections import Counter
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl

from pydantic import BaseModel, Field

from biomtdnn.errors import BiomtdnnError

MAX_INPUTS, MAX_STATEMENTS = 32, 256  # in one request

Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], Field(min_length=1, max_length=2)]

_FIELD_NAME = re.compile(r"[a-z][a-zA-Z_-]{0,30}\d?")


class VerifyRequest(BaseModel, strict=True, extra="forbid"):
    """A note, and the statements to check against it."""

    note: Text
    statements: Annotated[list[Text], Field(min_length=1, max_length=MAX_STATEMENTS)] | Text = Field(
        description="A list, taken as it is, or one text, which is split into its sentences."
    )


class ReviewRequest(BaseModel, strict=True, extra="forbid"):
    """A note, and a summary of it to check."""

    note: Text
    summary: Text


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


def _refuse_repeats(fields: list[tuple[str, Any]]) -> None:
    if repeated := [name for name, count in Counter(name for name, _ in fields).items() if count > 1]:
        raise BiomtdnnError(f"{named('Repeated field', repeated[0])}. Send each field once.")
