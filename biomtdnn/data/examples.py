"""The examples and splits that every reader of data produces."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Example:
    """One row. `label` is a label's name, a similarity score, or None where the file gives none."""

    id: str
    first: str
    second: str | None = None
    label: str | float | None = None
    group: str | None = None  # ranking only: candidates for one question share it


@dataclass(frozen=True)
class Split:
    """The examples of one split, and where they came from."""

    examples: list[Example]
    source: str  # for people: a hub name, an address or a file's name, never a local path
    fingerprint: str  # of the examples' content, whatever their source
    skipped: int = 0  # rows left out by a documented rule, such as SNLI's "-" label
