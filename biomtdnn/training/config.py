"""The keys of a training config, beyond those that describe its model. docs/configs.md explains each."""

import os
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from biomtdnn.files.archives import SourceFile
from biomtdnn.models.settings import ModelSettings
from biomtdnn.settings import Settings


def _as_list(value: Any) -> Any:
    if not isinstance(value, str):
        return value or []
    file = SourceFile.at(value)
    if "," in file.path.as_posix() and os.path.exists(file.path):  # a file's name may hold a comma
        return [value]
    return [name.strip() for name in value.split(",")]


_Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]


class Mixing(Settings):
    rule: Literal["proportional", "temperature", "uniform"] = "proportional"
    temperature: float = Field(default=2.0, ge=0.1)
    cap: PositiveInt | None = None  # examples of any one task in an epoch
    caps: Annotated[dict[str, PositiveInt], BeforeValidator(lambda caps: caps or {})] = Field(
        default_factory=dict
    )


class TrainConfig(ModelSettings):
    name: str | None = None
    output: str
    tasks: _Names = Field(min_length=1)
    locations: dict[str, str] = Field(default_factory=dict)

    mixing: Mixing = Mixing()
    epochs: int = Field(default=5, ge=0)
    patience: PositiveInt | None = None
    select_by: Literal["score", "loss"] = "score"
    batch_size: PositiveInt = 32
    accumulation: PositiveInt = 1
    optimizer: Literal["adamw", "adamax", "adam", "adagrad"] = "adamw"
    learning_rate: float = Field(default=5e-5, gt=0)
    weight_decay: float = Field(default=0.01, ge=0)
    warmup: float = Field(default=0.1, ge=0, le=1)
    decay: bool = True
    clip: float | None = Field(default=1.0, gt=0)
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    compile: bool = False
    freeze: int | None = Field(default=None, ge=0)  # the encoder's lowest layers, with its embeddings

    calibrate: bool = True
    abstain_below: float = Field(default=0, ge=0, le=1)
    second_reader: str | None = None
    evaluate_test: bool = True
    checkpoint_steps: PositiveInt = 1000
    trackers: _Names = ()
