"""The examples and splits that every reader of data produces."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from biomtdnn.text.excerpts import Excerpt


@dataclass(frozen=True, slots=True)
class Example:
    """One row of a task: one text or two, and a `label` such as a name, a number or spans."""

    id: str
    first: str
    second: str | None = None
    label: Any = None
    group: str | None = None  # ranking only: candidates for one question share it
    carried: tuple[tuple[str, Any], ...] = ()  # other columns, to copy to the output or to slice by
    excerpt: Excerpt | None = field(default=None, compare=False, repr=False)  # if `first` is one, of a note
    targets: Mapping[str, Any] | None = field(default=None, hash=False)  # labels of the task's other targets
    # What is known of each word of the last text from outside the row: a number a word, by the cue's name.
    cues: Mapping[str, Any] | None = field(default=None, compare=False, repr=False)


Examples = Sequence[Example]


@dataclass(frozen=True)
class Split:
    """The examples of one split, and where they came from."""

    examples: list[Example]
    source: str  # for people: a hub name, an address or a file's name, never a local path
    fingerprint: str  # of the examples' content, whatever their source
    skipped: int = 0  # rows left out by a documented rule, such as SNLI's "-" label
