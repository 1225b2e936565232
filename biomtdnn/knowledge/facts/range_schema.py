"""The schema of ranges.yaml. The comment at the top of that file explains each key."""

import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from biomtdnn.settings import Settings
from biomtdnn.text.values.ranges import Level


def _numbers_and_phrases(items: Any) -> dict[str, list[Any]]:
    if not isinstance(items, list):
        raise ValueError("must be a list of limits and then meanings, such as [38, fever].")
    phrases = [item for item in items if isinstance(item, str)]
    return {"limits": items[: len(items) - len(phrases)], "meanings": phrases}


def _as_one_pattern(alternatives: list[str]) -> list[str]:
    try:
        if re.compile(any_of(alternatives)).groupindex:
            raise ValueError("a pattern may not name its groups.")
    except re.error as error:
        raise ValueError(f"not a regular expression: {error.msg}.") from None
    return alternatives


def any_of(alternatives: list[str]) -> str:
    """Join regular expressions into one that matches any of them."""
    return f"(?:{'|'.join(alternatives)})"


_Phrases = Annotated[list[Annotated[str, Field(pattern=r"\S")]], Field(min_length=1)]
_Patterns = Annotated[_Phrases, AfterValidator(_as_one_pattern)]


class _Cutoff(Settings):
    limits: tuple[float]
    meanings: tuple[str, ...]


class _Interval(Settings):
    limits: tuple[float, float]
    meanings: tuple[str, ...]


class Limits(Settings):
    """The limits that divide one number's plausible values into levels."""

    span: tuple[float, float]
    low: Annotated[_Cutoff, BeforeValidator(_numbers_and_phrases)] | None = None
    normal: Annotated[_Interval, BeforeValidator(_numbers_and_phrases)]
    high: Annotated[_Cutoff, BeforeValidator(_numbers_and_phrases)] | None = None

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        limits = [limit for level in (self.low, self.normal, self.high) if level for limit in level.limits]
        if (limits := [self.span[0], *limits, self.span[1]]) != sorted(limits):
            raise ValueError("the limits must rise from low through normal to high, within the span.")
        return self

    def level_of(self, number: float) -> Level | None:
        """Return the number's level, or None if it is implausible or lies between two levels."""
        if not self.span[0] <= number <= self.span[1]:
            return None
        if self.low and number < self.low.limits[0]:
            return "low"
        if self.high and number >= self.high.limits[0]:
            return "high"
        return "normal" if self.normal.limits[0] <= number <= self.normal.limits[1] else None


class Measure(Limits):
    """A vital sign or laboratory test, with its names, units and limits for adults."""

    names: _Phrases
    units: dict[str, tuple[float] | tuple[float, float, float]] = Field(min_length=1)
    rare_units: dict[str, tuple[float, float, float]] = Field(default_factory=dict)
    zero: dict[str, float] = Field(default_factory=dict)
    whole: tuple[str, ...] = ()
    vital: bool = False
    second: Limits | None = None

    @property
    def all_units(self) -> dict[str, tuple[float, ...]]:
        return {**self.units, **self.rare_units}


class CueWords(Settings):
    """The words around a value that decide whether it is the patient's own result."""

    link: _Patterns
    move: _Patterns
    follow: _Patterns
    before: _Patterns
    after: _Patterns
    goal: _Patterns
    specimen: _Patterns
    blood: _Patterns
    child: _Patterns


class RangesFile(Settings):
    """The checked contents of a ranges.yaml."""

    measures: dict[str, Measure] = Field(min_length=1)
    spellings: dict[str, _Phrases]
    words: CueWords
