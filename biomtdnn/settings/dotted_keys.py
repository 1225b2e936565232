"""Reads a key such as `knowledge.method` as the key `method` in the group `knowledge`."""

import types
import typing
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pydantic

from biomtdnn.errors import BiomtdnnError


class DottedKeys:
    """Splits the dotted keys of one schema, but not a user's own names, such as the label E11.9."""

    def __init__(self, schema: type[pydantic.BaseModel], named_groups: tuple[str, ...] = ()) -> None:
        """`named_groups` are keys outside the schema that hold a group under each of the user's names."""
        # The keys that hold the user's names, and whether more keys may follow such a name.
        self._holders = dict(_holders(schema)) | dict.fromkeys(named_groups, True)

    def path(self, key: str) -> list[str]:
        """List the keys that lead to a dotted key's value."""
        group, _, rest = key.partition(".")
        if not (group and rest):
            return [key]
        if group not in self._holders:
            return [group, *self.path(rest)]
        return [group, *rest.split(".", 1)] if self._holders[group] else [group, rest]

    def nest(
        self, values: Mapping[Any, Any], origin: str | Path, above: tuple[str, ...] = ()
    ) -> dict[str, Any]:
        """Turn dotted keys at any depth into groups. Refuse a key that this gives two values."""
        nested: dict[str, Any] = {}
        for key, value in values.items():
            path = self.path(key) if isinstance(key, str) else [key]
            if isinstance(value, dict) and self._holders.keys().isdisjoint(path):
                value = self.nest(value, origin, (*above, *path))
            for part in reversed(path):
                value = {part: value}
            nested = _joined(nested, value, origin, above)
        return nested


def _joined(first: dict, second: dict, origin: str | Path, above: tuple[str, ...]) -> dict[str, Any]:
    joined = first | second
    for key in [key for key in second if key in first]:
        name, groups = (
            ".".join(map(str, (*above, key))),
            [isinstance(one[key], dict) for one in (first, second)],
        )
        if not any(groups):
            raise BiomtdnnError(f"{origin}: {name} is given twice, with dots and in its group.", "Keep one.")
        if not all(groups):
            raise BiomtdnnError(f"{origin}: {name} is given both a value and keys of its own.", "Keep one.")
        joined[key] = _joined(first[key], second[key], origin, (*above, key))
    return joined


def _holders(schema: type[pydantic.BaseModel]) -> Iterator[tuple[str, bool]]:
    for key, field in schema.model_fields.items():
        for kind in _alternatives(field.annotation):
            if typing.get_origin(kind) is dict:
                yield key, any(map(_is_group, _alternatives(typing.get_args(kind)[1])))
            elif kind is not Any and _is_group(kind):
                yield from _holders(kind)


def _alternatives(kind: Any) -> list[Any]:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is typing.Annotated:
        return _alternatives(arguments[0])
    if origin in (typing.Union, types.UnionType):
        return [one for argument in arguments for one in _alternatives(argument)]
    return [kind]


def _is_group(kind: Any) -> bool:
    origin = typing.get_origin(kind)
    return (
        kind is Any
        or origin is dict
        or (not origin and isinstance(kind, type) and issubclass(kind, pydantic.BaseModel))
    )
