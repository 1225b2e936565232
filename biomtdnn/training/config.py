"""The keys of a training config, beyond those that describe its model. See docs/reference/configs.md."""

import os
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)

from biomtdnn.checking.config import CheckerConfig, for_other_weights
from biomtdnn.files.archives import SourceFile
from biomtdnn.files.locations import model_path
from biomtdnn.models.manifest import MANIFEST, read_manifest
from biomtdnn.models.settings import ModelSettings
from biomtdnn.settings import Settings
from biomtdnn.settings.entry_points import LOSS, SAMPLER, Options


def _as_list(value: Any) -> Any:
    if not isinstance(value, str):
        return value or []
    file = SourceFile.at(value)
    if "," in file.path.as_posix() and os.path.exists(file.path):  # a file's name may hold a comma
        return [value]
    return [name.strip() for name in value.split(",")]


_Names = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
_StockOrSaved = Annotated[str, AfterValidator(os.path.expanduser)]
_NULL_IS_EMPTY = BeforeValidator(lambda value: value or {})
_ClassWeights = Literal["balanced"] | dict[str, PositiveFloat]


class Mixing(Settings):
    """The settings that decide how many of each task's examples an epoch draws."""

    rule: Literal["proportional", "temperature", "uniform"] = "proportional"
    temperature: float = Field(default=2.0, ge=0.1)
    cap: PositiveInt | None = None  # examples of any one task in an epoch
    caps: Annotated[dict[str, PositiveInt], _NULL_IS_EMPTY] = Field(default_factory=dict)


class Lora(Settings):
    """The settings of the low-rank adapters that train in place of the encoder's weights."""

    rank: PositiveInt | None = None
    alpha: PositiveInt | None = None  # twice the rank, unless given
    dropout: float = Field(default=0, ge=0, lt=1)


class TrainConfig(ModelSettings):
    """The checked settings of one run: its model, its tasks, and how it trains."""

    name: str | None = None
    output: str
    tasks: _Names = Field(min_length=1)
    target: str | None = "auto"  # the first task; None if all count alike
    overlap: Literal["avoid", "keep"] = "avoid"  # of other tasks' training rows with the target's dev or test
    locations: dict[str, str] = Field(default_factory=dict)
    train_rows: PositiveInt | None = None  # of the target task

    mixing: Mixing = Mixing()
    task_weights: Annotated[dict[str, PositiveFloat], _NULL_IS_EMPTY] = Field(default_factory=dict)
    task_balance: Literal["uncertainty", "surgery", "agreement"] | None = None
    target_weights: Annotated[dict[str, NonNegativeFloat], _NULL_IS_EMPTY] = Field(default_factory=dict)
    teacher: _StockOrSaved | None = None
    teacher_weight: PositiveFloat = 1.0  # of a row that the teacher labelled
    # For every task, or by label, or by task and then either of those.
    class_weights: Literal["balanced"] | dict[str, PositiveFloat | _ClassWeights] | None = None
    loss: Annotated[str, AfterValidator(lambda name: LOSS.load(name) and name)] | None = None
    loss_options: Options = Field(default_factory=dict, validate_default=True)
    sampler: Annotated[str, AfterValidator(lambda name: SAMPLER.load(name) and name)] | None = None
    sampler_options: Options = Field(default_factory=dict, validate_default=True)
    epochs: int = Field(default=5, ge=0)
    max_steps: PositiveInt | None = None
    eval_steps: PositiveInt | None = None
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
    lora: Annotated[Lora, _NULL_IS_EMPTY] = Lora()
    weights: Literal["fp32", "bf16"] = "fp32"  # of the frozen part
    gradient_checkpointing: bool = False
    keep_states: str | None = None  # a file for what a frozen encoder or a teacher has worked out

    calibrate: bool = True
    abstain_below: float = Field(default=0, ge=0, le=1)
    second_reader: _StockOrSaved | None = None
    omissions: str | None = None  # a saved model that finds them, or a checker that has one
    checker: CheckerConfig | None = None
    evaluate_test: bool = True
    slice_by: _Names = ()  # columns
    slice_terminology: str | None = None  # `terminology`, unless given; "none" for no slices by concept
    checkpoint_steps: PositiveInt = 1000
    trackers: _Names = ()

    @field_validator("loss_options", "sampler_options")
    @classmethod
    def _check_options(cls, options: dict[str, Any], about: ValidationInfo) -> dict[str, Any]:
        kind = LOSS if about.field_name == "loss_options" else SAMPLER
        return kind.checked_options(about.data.get(kind.noun), options) if kind.noun in about.data else {}

    @model_validator(mode="after")
    def _require_updates_for_own_parts(self) -> Self:
        if (self.loss or self.sampler) and not self.kind.trains_by_gradient:
            raise ValueError(f"the {self.model} model is fitted in one step, so it takes no loss or sampler.")
        return self

    @model_validator(mode="after")
    def _require_fitting_savings(self) -> Self:
        savings = {
            "freeze": self.freeze is not None,
            "lora": self.lora != Lora(),
            "weights": self.weights != "fp32",
            "gradient_checkpointing": self.gradient_checkpointing,
        }
        for key in savings if not self.kind.has_token_vectors else ():
            if savings[key]:
                raise ValueError(f"{key} is for a transformer encoder, which the {self.model} model lacks.")
        if savings["lora"] and not self.lora.rank:
            raise ValueError("lora needs lora.rank, such as 16.")
        if savings["weights"] and not (savings["freeze"] or savings["lora"]):
            raise ValueError("weights=bf16 is for frozen weights, so it needs lora.rank or freeze.")
        if savings["weights"] and self.precision not in ("auto", "bf16"):
            raise ValueError(
                f"weights=bf16 computes in bf16, so it cannot go with precision={self.precision}."
            )
        return self

    @model_validator(mode="after")
    def _require_target_for_balance(self) -> Self:
        if self.task_balance in ("surgery", "agreement") and self.target is None and len(self.tasks) > 1:
            raise ValueError(f"task_balance={self.task_balance} protects one task, so it needs a target.")
        return self

    @property
    def checker_settings(self) -> CheckerConfig:
        """Those of the model that the run starts from, if any, under those that the config gives."""
        parent = model_path(self.init_from) if self.init_from else None
        inherited = read_manifest(parent).checker if parent and (parent / MANIFEST).exists() else {}
        given = self.checker.model_dump(exclude_unset=True) if self.checker else {}
        return CheckerConfig.parse(for_other_weights(inherited) | given, "checker")

    @property
    def updates_weights(self) -> bool:
        return bool(self.max_steps or self.epochs)
