"""Puts what pydantic finds wrong with some settings into the words of a person who writes YAML."""

import re
from collections.abc import Mapping
from typing import Any

import pydantic

_GROUP = "a group of 'key: value' lines"
# What a value must be, by the start of pydantic's name for the fault. These say that its kind is wrong.
_KINDS = {
    "bool_": "true or false",
    "int_": "a whole number",
    "float_": "a number",
    "finite_number": "a finite number",
    "string_type": "text",
    "list_type": "a list",
    "tuple_type": "a list",
    "dict_type": _GROUP,
    "model_type": _GROUP,
    "literal_error": "{expected}",
}
_LIMITS = {
    "greater_than": "above {gt:.12g}",
    "greater_than_equal": "{ge:.12g} or more",
    "less_than": "below {lt:.12g}",
    "less_than_equal": "{le:.12g} or less",
    "multiple_of": "a multiple of {multiple_of}",
    "string_pattern_mismatch": "text of the form {pattern}",
}
# Pydantic puts the name of each alternative of a union among the keys that lead to a value.
_ALTERNATIVE = re.compile(r"[\w-]*\[.*\]|constrained-\w+")
_LONGEST_QUOTED = 40  # characters; a longer value may be somebody's text


def describe_fault(error: pydantic.ValidationError) -> tuple[str, str]:
    """Give the dotted key of the first value that is wrong, and a sentence's end that says why."""
    faults = error.errors()
    # Each alternative of a union complains. Those that got furthest into the value know best.
    first = _keys(faults[0])
    related = [fault for fault in faults if _keys(fault)[: len(first)] == first]
    keys = max(map(_keys, related), key=len)
    related = [fault for fault in related if _keys(fault) == keys]
    of_right_kind = [fault for fault in related if not _wanted_kind(fault)]
    kinds = " or ".join(dict.fromkeys(map(_wanted_kind, related)))
    cause = _cause(of_right_kind[0]) if of_right_kind else _must_be(kinds, related[0]["input"])
    key = "".join(f", entry {part + 1}" if isinstance(part, int) else f".{part}" for part in keys)
    return key.lstrip("., "), cause


def _keys(fault: Mapping[str, Any]) -> tuple[str | int, ...]:
    return tuple(part for part in fault["loc"] if not _ALTERNATIVE.fullmatch(str(part)))


def _wanted_kind(fault: Mapping[str, Any]) -> str:
    kind = next((kind for start, kind in _KINDS.items() if fault["type"].startswith(start)), "")
    return kind.format(**fault.get("ctx", {}))


def _cause(fault: Mapping[str, Any]) -> str:
    name, context = fault["type"], fault.get("ctx", {})
    if name in ("value_error", "assertion_error"):  # a validator's own sentence
        return str(context["error"])
    if name == "missing":
        return "needs a value."
    if name == "too_short":
        least = context["min_length"]
        return "must not be empty." if least == 1 else f"needs at least {least} entries."
    if name == "too_long":
        return f"has {context['actual_length']} entries, and may have {context['max_length']} at most."
    if name in _LIMITS:
        return _must_be(_LIMITS[name].format(**context), fault["input"])
    # Only a researcher's own settings have other kinds of value, such as a date.
    return f"cannot be {_shown(fault['input'])}."


def _must_be(wanted: str, value: Any) -> str:
    return f"must be {wanted}, not {_shown(value)}."


def _shown(value: Any) -> str:
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, Mapping):
        return "a group of keys"
    if isinstance(value, list | tuple | set):
        return "a list"
    if len(text := str(value)) > _LONGEST_QUOTED:
        return "a long text"
    return f"'{text}'" if isinstance(value, str) else text
