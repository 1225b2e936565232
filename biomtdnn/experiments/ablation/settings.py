"""The keys under `ablate` in a study's config. docs/train/ablate.md explains each."""

import functools
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from biomtdnn.settings import Settings
from biomtdnn.training.config_files import merge

ALL = "all"


def _as_list(value: Any) -> Any:
    """Take a list, one value, or A,B,C from the command line."""
    if isinstance(value, str):
        return [word.strip() for word in value.split(",")]
    return [] if value is None else value if isinstance(value, list | tuple) else [value]


def _as_size(value: Any) -> int | None:
    if value in (ALL, None):
        return None
    if not (str(value).isascii() and str(value).isdigit() and int(value)):
        raise ValueError(f"'{value}' is neither a number of rows nor '{ALL}'.")
    return int(value)


def _by_size(groups: Any) -> Any:
    """Join the settings of a size that a file gives as 200 and the command line as "200"."""
    if not isinstance(groups, dict):
        return groups
    named = ({str(_as_size(size) or ALL): keys} for size, keys in groups.items())
    return functools.reduce(merge, named, dict[str, Any]())


def _as_names(value: Any) -> Any:
    return [value] if isinstance(value, str) else value or []  # an arm's name may hold a comma


Size = Annotated[int | None, BeforeValidator(_as_size)]  # None is the whole training split
_Words = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
_Sizes = Annotated[tuple[Size, ...], BeforeValidator(_as_list)]
_TaskSets = Annotated[tuple[str | tuple[str, ...], ...], BeforeValidator(_as_list)]


class NamedArm(Settings):
    """An arm of the researcher's own: another arm with some settings changed."""

    like: str = ALL
    set: dict[str, Any] = Field(default_factory=dict)
    against: Annotated[tuple[str, ...], BeforeValidator(_as_names)] = ()  # `like`, unless given
    question: str | None = None
    targets: _Words = ()  # all of the study's, unless given
    train_rows: _Sizes = ()  # likewise
    shuffled: bool | None = None  # as the study says, unless given


def _with_set_keys(arm: Any) -> Any:
    """Read `set.epochs` as `epochs` under `set`."""
    if not isinstance(arm, dict):
        return arm
    dotted = {key: key.removeprefix("set.") for key in map(str, arm) if key.startswith("set.")}
    rest = {key: value for key, value in arm.items() if key not in dotted}
    return merge(rest, {"set": {short: arm[key] for key, short in dotted.items()}}) if dotted else arm


class Ablation(Settings):
    """The settings that say which arms a study trains, and what it keeps."""

    targets: _Words = ()
    tasks: _TaskSets = ("alone", "each", ALL)
    knowledge: _Words = ()  # every method, unless given
    knowledge_with: _TaskSets = (ALL,)
    shuffled: bool = True
    train_rows: _Sizes = ()
    min_updates: PositiveInt | None = None
    by_target: dict[str, dict[str, Any]] = Field(default_factory=dict)
    by_size: Annotated[dict[Size, dict[str, Any]], BeforeValidator(_by_size)] = Field(default_factory=dict)
    arms: dict[str, Annotated[NamedArm, BeforeValidator(_with_set_keys)]] = Field(default_factory=dict)

    one_first_stage: bool = False
    keep: Annotated[Literal["none", "stages", "all"], BeforeValidator(lambda word: word or "none")] = "none"
    stages: str | None = None
    hold_test: bool = True
