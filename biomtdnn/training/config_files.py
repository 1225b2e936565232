"""Reads config files, the files that they build on, and KEY=VALUE overrides."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from biomtdnn.errors import BiomtdnnError
from biomtdnn.files.locations import builtin_folder
from biomtdnn.settings import read_yaml, suggestion
from biomtdnn.settings.dotted_keys import DottedKeys
from biomtdnn.training.config import TrainConfig

_STAGES = ("pretrain", "finetune")
_DOTTED = DottedKeys(TrainConfig, named_groups=("arms", "by_target", "by_size"))  # those of a study


def builtin_configs() -> list[str]:
    return sorted(path.stem for path in builtin_folder("configs").glob("*.yaml"))


def read_config(name: str | Path, beside: Path = Path(), seen: tuple[Path, ...] = ()) -> dict[str, Any]:
    """Read a built-in config or a YAML file, and lay it over the config that its `base` key names."""
    path = beside / Path(name).expanduser()
    if str(name) in builtin_configs():
        path = builtin_folder("configs") / f"{name}.yaml"
    elif path.suffix.lower() not in (".yaml", ".yml"):
        raise BiomtdnnError(
            f"Unknown config '{name}'. {suggestion(str(name), builtin_configs())} "
            "`biomtdnn list` shows the built-in configs; your own is the path of a .yaml file."
        )
    if path.resolve() in seen:
        raise BiomtdnnError(f"{path} is its own base.")
    values = resolve_stages(nest(read_yaml(path), path), path.parent, (*seen, path.resolve()))
    base = values.pop("base", None)
    return merge(read_config(str(base), path.parent, (*seen, path.resolve())), values) if base else values


def nest(values: Mapping[str, Any], origin: str | Path) -> dict[str, Any]:
    """Turn a config's dotted keys, at any depth, into groups."""
    values = dict(values)
    for stage in _STAGES:  # as in `finetune: finetune-open` beside `finetune.epochs: 3`
        if isinstance(values.get(stage), str) and any(str(key).startswith(f"{stage}.") for key in values):
            values[stage] = {"base": values[stage]}
    return _DOTTED.nest(values, origin)


def resolve_stages(
    values: dict[str, Any], beside: Path = Path(), seen: tuple[Path, ...] = ()
) -> dict[str, Any]:
    """Read the config that each stage of a recipe names into its `base`, apart from the stage's own keys."""
    resolved = dict(values)
    for name in _STAGES:
        stage = {"base": values[name]} if isinstance(values.get(name), str) else values.get(name)
        if isinstance(stage, dict) and isinstance(stage.get("base"), str):
            resolved[name] = stage | {"base": read_config(stage["base"], beside, seen)}
    return resolved


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_nested = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merge(merged[key], value) if both_nested else value
    return merged


def parse_overrides(arguments: Iterable[str]) -> dict[str, Any]:
    """Turn `a.b=1` into {"a": {"b": "1"}}. The schema converts values later, so a folder 007 stays 007."""
    overrides: dict[str, Any] = {}
    for argument in arguments:
        key, equals, text = argument.partition("=")
        if not key or not equals:
            raise BiomtdnnError(f"'{argument}' is not KEY=VALUE, as in epochs=3.")
        overrides = with_dotted_keys(overrides, {key: parse_value(key, text)})
    return overrides


def with_dotted_keys(values: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Merge changes such as {"a.b": 1} into nested values."""
    for key, value in changes.items():
        change = nest({key: value}, key)
        for stage in _STAGES:  # a stage's config and its own keys go together, whichever comes first
            old, new = values.get(stage), change.get(stage)
            if isinstance(old, str) and isinstance(new, dict):
                values = {**values, stage: {"base": old}}
            elif isinstance(old, dict) and isinstance(new, str) and "base" not in old:
                change[stage] = {"base": new}
        values = merge(values, change)
    return dict(values)


def parse_value(key: str, text: str) -> Any:
    if not text:  # usually an unset shell variable, which must not switch a setting off unnoticed
        raise BiomtdnnError(f"{key}= has no value. To unset it, write {key}=null.")
    if text[0] + text[-1] not in ("[]", "{}"):
        return None if text.lower() in ("null", "none") else text
    try:
        return yaml.safe_load(text)
    except (yaml.YAMLError, ValueError):
        raise BiomtdnnError(f"{key}: '{text}' is not a valid list or mapping.") from None


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Turn {"a": {"b": 1}} into {"a.b": 1}."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flatten(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat
