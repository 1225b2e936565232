"""The config keys that decide what model a run starts from. docs/reference/configs.md explains each."""

import logging
import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from biomtdnn.files.locations import model_path
from biomtdnn.models import specs
from biomtdnn.models.specs import (
    KIND_SPECS,
    METHOD_SPECS,
    AdapterSpec,
    DefinitionSettings,
    KindName,
    KindSpec,
)
from biomtdnn.settings import Settings
from biomtdnn.settings.entry_points import KNOWLEDGE_METHOD, Options
from biomtdnn.vectors.sources import GLOVE, locate_vectors

log = logging.getLogger(__name__)


def is_packing_on(value: Any) -> bool:
    if value is False or value in ("auto", "false"):
        return value == "auto"
    raise ValueError(f"packing must be auto or false, not {value!r}.")


class KnowledgeSettings(Settings):
    """The config keys under `knowledge`, which say how a terminology reaches the model."""

    method: str = "paper"
    options: Options = Field(default_factory=dict, validate_default=True)  # of a researcher's own method
    shuffled: bool = False
    width: PositiveInt = 128
    temperature: float = Field(default=1.0, gt=0)
    learning_rate: float | None = Field(default=None, gt=0)
    linker: str | None = None
    shorthand: str | None = None
    rules: str | None = None

    @field_validator("method")
    @classmethod
    def _require_known_method(cls, value: str) -> str:
        return specs.require_method(value)

    @field_validator("options")
    @classmethod
    def _check_options(cls, options: dict[str, Any], about: ValidationInfo) -> dict[str, Any]:
        return (
            KNOWLEDGE_METHOD.checked_options(about.data["method"], options) if "method" in about.data else {}
        )

    @model_validator(mode="after")
    def _require_one_linker(self) -> Self:
        if self.linker and self.shorthand:
            raise ValueError(
                "knowledge.shorthand is for the built-in linker, so it cannot go with knowledge.linker."
            )
        return self


class ModelSettings(Settings):
    """The config keys that decide what model a run starts from."""

    model: KindName = "mtdnn"
    encoder: Annotated[str, AfterValidator(os.path.expanduser)] | None = None
    init_from: Annotated[str, AfterValidator(lambda name: name and str(model_path(name)))] | None = None
    inherit_head: str | None = "auto"
    keep_heads: bool = False
    pair_head: Literal["linear", "san"] | None = None
    adapter: AdapterSpec | None = None  # a model from init_from keeps its own
    max_length: int = Field(default=512, ge=16)
    packing: Annotated[str, BeforeValidator(lambda on: "auto" if is_packing_on(on) else "false")] = "auto"
    dropout: float | None = Field(default=None, ge=0, lt=1)
    hypothesis_only: bool = False
    hidden_size: PositiveInt = 300
    word_vectors: str | None = None
    max_words: PositiveInt | None = 500_000
    data: str | None = None
    seed: int = Field(default=1, ge=0, lt=2**32)

    terminology: str | None = None
    accept_terminology: bool = False
    knowledge: KnowledgeSettings = KnowledgeSettings()
    definitions: DefinitionSettings | None = None

    @model_validator(mode="before")
    @classmethod
    def _drop_unusable_terminology(cls, values: Any) -> Any:
        """Let every kind take the terminology key, so that one command line serves all systems."""
        if isinstance(values, dict) and values.get("terminology"):
            kind = str(values.get("model", "mtdnn"))
            if kind in KIND_SPECS and not any(kind in row.kinds for row in METHOD_SPECS.values()):
                log.warning("The %s model uses no terminology, so this run has none.", kind)
                return values | {"terminology": None}
        return values

    @model_validator(mode="after")
    def _require_fitting_parts(self) -> Self:
        if self.definitions:
            specs.method_name(self.model, "paper", has_definitions=True)
        if self.terminology:
            specs.method_name(self.model, self.knowledge.method, bool(self.definitions))
        if self.pair_head == "san" and not self.kind.has_token_vectors:
            raise ValueError(f"pair_head=san needs model=mtdnn, not {self.model}.")
        if self.adapter and not self.kind.has_token_vectors:
            raise ValueError(f"adapter needs model=mtdnn, not {self.model}.")
        return self

    @property
    def kind(self) -> KindSpec:
        return KIND_SPECS[self.model]

    @property
    def method_name(self) -> str:
        if not self.terminology:
            return specs.NO_KNOWLEDGE
        return specs.method_name(self.model, self.knowledge.method, bool(self.definitions))

    @property
    def reads_word_vectors(self) -> bool:
        return self.kind.reads_word_vectors or METHOD_SPECS[self.method_name].reads_word_vectors

    @property
    def stock_encoder(self) -> str:
        return self.encoder or self.kind.default_encoder

    @property
    def needs_stock_encoder(self) -> bool:
        return not (self.init_from or (self.kind.reads_word_vectors and self.vector_file()))

    def vector_file(self) -> Path | None:
        """Find the run's word vectors; None if it needs none, or takes them from its encoder or init_from."""
        source = self.word_vectors if self.reads_word_vectors else None
        if self.kind.reads_word_vectors and not (source or self.encoder or self.init_from):
            source = GLOVE
        return locate_vectors(source, self.data) if source else None
