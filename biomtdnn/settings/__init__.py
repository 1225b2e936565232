"""Strict YAML settings, shared by task files and training configs."""

import difflib
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, Self

import pydantic
import yaml

from biomtdnn.errors import BiomtdnnError
from biomtdnn.settings.faults import describe_fault


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """Write a sentence that names the choice nearest to a misspelt one."""
    nearest = difflib.get_close_matches(wrong.lower(), list(choices), n=1, cutoff=0)
    return f"Did you mean '{nearest[0]}'?" if nearest else ""


def require_choice(value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise ValueError(f"'{value}' is not one of: {', '.join(choices)}. {suggestion(value, choices)}")
    return value


def one_of(choices: Collection[str]) -> pydantic.AfterValidator:
    """Make a validator that takes only what `choices`, such as a table of classes, holds when it runs."""
    return pydantic.AfterValidator(lambda value: require_choice(value, choices))


class Settings(pydantic.BaseModel):
    """A frozen group of settings that refuses unknown keys."""

    model_config = pydantic.ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _name_nearest_key(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'. {suggestion(str(key), cls.model_fields)}")
        return values

    @classmethod
    def parse(cls, values: Any, origin: str | Path) -> Self:
        """Validate `values`; an error names `origin` and the key."""
        try:
            return cls.model_validate(values)
        except pydantic.ValidationError as error:
            key, cause = describe_fault(error)
            raise BiomtdnnError(": ".join(part for part in (str(origin), key, cause) if part)) from None


class _Loader(yaml.SafeLoader):
    """Refuses a key that a group has twice, where PyYAML would keep the last and say nothing."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        lines: dict[tuple[str, str], int] = {}
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode) and key.value != "<<"):
            line = key.start_mark.line + 1
            if (key.tag, key.value) in lines:
                places = f"on lines {lines[key.tag, key.value]} and {line}"
                raise BiomtdnnError(f"{self.name}: {key.value} is given twice, {places}.", "Keep one.")
            lines[key.tag, key.value] = line
        return node


def read_yaml(path: Path) -> dict[str, Any]:
    """Read a YAML file that holds one mapping."""
    try:
        with path.open("rb") as stream:
            values = yaml.load(stream, _Loader)
    except OSError as error:
        raise BiomtdnnError(f"Cannot read {path}: {error.strerror}.") from None
    except (yaml.YAMLError, ValueError) as error:  # the second is for a date such as 2020-13-01
        raise BiomtdnnError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(values, dict):
        raise BiomtdnnError(f"{path} must hold 'key: value' lines.")
    return values
