"""The bodies of the server's requests and replies. /predict has those of Text Embeddings Inference."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MAX_INPUTS, MAX_STATEMENTS = 32, 256  # in one request

Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[list[Text], Field(min_length=1, max_length=2)]


class VerifyRequest(BaseModel):
    model_config = ConfigDict(strict=True)

    note: Text
    statements: Annotated[list[Text], Field(min_length=1, max_length=MAX_STATEMENTS)] | Text = Field(
        description="A list, taken as it is, or one text, which is split into its sentences."
    )


class PredictRequest(BaseModel):
    model_config = ConfigDict(strict=True)

    inputs: Text | Texts | Annotated[list[Texts], Field(min_length=1, max_length=MAX_INPUTS)] = Field(
        description="One text, one [premise, hypothesis] pair, or a list of either in lists of their own."
    )
    truncate: bool | None = Field(None, description="With false, an input that is too long is refused.")
    truncation_direction: Literal["right", "Right", "left", "Left"] = "right"
    raw_scores: bool = Field(False, description="Give log-probabilities, which are logits less a constant.")


class LabelScore(BaseModel):
    score: float
    label: str


class Error(BaseModel):
    error: str
    error_type: str
