"""What a training config may say. docs/configs.md explains each key."""

import logging
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from biomtdnn.files.archives import SourceFile
from biomtdnn.models.specs import WORD_MODELS, DefinitionSettings, Kind, Method
from biomtdnn.settings import Settings
from biomtdnn.vectors.sources import GLOVE, locate_vectors

log = logging.getLogger(__name__)

DEFAULT_ENCODER = "google-bert/bert-base-uncased"
DEFAULT_SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_WITHOUT_KNOWLEDGE = ("features", "bicnn-mi")


def _as_list(value: Any) -> Any:
    if not isinstance(value, str):
        return value or []
    file = SourceFile.at(value)
    if "," in file.path.as_posix() and os.path.exists(file.path):  # a file's name may hold a comma
        return [value]
    return [name.strip() for name in value.split(",")]


_Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
_Positive = Annotated[int, Field(gt=0)]


class Mixing(Settings):
    rule: Literal["proportional", "temperature", "uniform"] = "proportional"
    temperature: float = Field(default=2.0, ge=0.1)
    cap: _Positive | None = None  # examples of any one task in an epoch
    caps: Annotated[dict[str, _Positive], BeforeValidator(lambda caps: caps or {})] = Field(
        default_factory=dict
    )


class KnowledgeSettings(Settings):
    method: Method = "paper"
    shuffled: bool = False
    width: _Positive = 128
    temperature: float = Field(default=1.0, gt=0)
    learning_rate: float | None = Field(default=None, gt=0)
    linker: str | None = None
    shorthand: str | None = None


class TrainConfig(Settings):
    name: str | None = None
    output: str
    tasks: _Names = Field(min_length=1)
    data: str | None = None
    locations: dict[str, str] = Field(default_factory=dict)

    model: Kind = "mtdnn"
    encoder: Annotated[str, AfterValidator(os.path.expanduser)] | None = None
    init_from: str | None = None
    inherit_head: str | None = "auto"
    pair_head: Literal["linear", "san"] | None = None
    max_length: int = Field(default=512, ge=16)
    dropout: float | None = Field(default=None, ge=0, lt=1)
    hypothesis_only: bool = False
    hidden_size: _Positive = 300
    word_vectors: str | None = None
    max_words: _Positive | None = 500_000

    terminology: str | None = None
    accept_terminology: bool = False
    knowledge: KnowledgeSettings = KnowledgeSettings()
    definitions: DefinitionSettings | None = None

    mixing: Mixing = Mixing()
    epochs: int = Field(default=5, ge=0)
    patience: _Positive | None = None
    select_by: Literal["score", "loss"] = "score"
    batch_size: _Positive = 32
    accumulation: _Positive = 1
    optimizer: Literal["adamw", "adamax", "adam", "adagrad"] = "adamw"
    learning_rate: float = Field(default=5e-5, gt=0)
    weight_decay: float = Field(default=0.01, ge=0)
    warmup: float = Field(default=0.1, ge=0, le=1)
    decay: bool = True
    clip: float | None = Field(default=1.0, gt=0)
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    compile: bool = False
    seed: int = Field(default=1, ge=0, lt=2**32)

    calibrate: bool = True
    abstain_below: float = Field(default=0, ge=0, le=1)
    evaluate_test: bool = True
    checkpoint_steps: _Positive = 1000
    trackers: _Names = ()

    @model_validator(mode="before")
    @classmethod
    def _drop_unusable_terminology(cls, values: Any) -> Any:
        """Every config takes the key, so that one command line serves all systems."""
        if (
            isinstance(values, dict)
            and values.get("terminology")
            and values.get("model") in _WITHOUT_KNOWLEDGE
        ):
            log.warning("The %s model uses no terminology, so this run has none.", values["model"])
            return values | {"terminology": None}
        return values

    @model_validator(mode="after")
    def _check_combinations(self) -> Self:
        if self.knowledge.linker and self.knowledge.shorthand:
            raise ValueError(
                "knowledge.shorthand is for the built-in linker, so it cannot go with knowledge.linker."
            )
        if self.definitions and self.model != "esim":
            raise ValueError(f"definitions needs model=esim, not {self.model}.")
        if self.terminology and self.knowledge.method == "facts" and self.model != "mtdnn":
            raise ValueError(f"knowledge.method=facts needs model=mtdnn, not {self.model}.")
        if self.pair_head == "san" and self.model != "mtdnn":
            raise ValueError(f"pair_head=san needs model=mtdnn, not {self.model}.")
        return self

    @property
    def reads_words(self) -> bool:
        return self.model in WORD_MODELS

    @property
    def has_branch(self) -> bool:
        """Whether paths reach the model as attended word vectors."""
        return bool(self.terminology) and self.knowledge.method == "paper"

    @property
    def stock_encoder(self) -> str:
        return self.encoder or (DEFAULT_SENTENCE_ENCODER if self.model == "features" else DEFAULT_ENCODER)

    def vector_file(self) -> Path | None:
        """None if the run needs no word vectors, or takes them from its encoder or from init_from."""
        source = self.word_vectors if self.reads_words or self.has_branch else None
        if self.reads_words and not (source or self.encoder or self.init_from):
            source = GLOVE
        return locate_vectors(source, self.data) if source else None
