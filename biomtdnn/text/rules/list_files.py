"""Reads the plain text files that hold rules, and reports a fault in one by its file and line."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from biomtdnn.errors import BiomtdnnError

_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")


@dataclass(frozen=True)
class ListFile:
    """The text of one file of rules. Blank lines, and those that start with "#", are no part of it."""

    text: str = field(repr=False)
    source: str = field(compare=False)

    @classmethod
    def read(cls, path: Path) -> "ListFile":
        try:
            return cls(path.read_text(encoding="utf-8-sig"), str(path))
        except OSError as error:
            raise BiomtdnnError(f"{path}: cannot read the file ({error.strerror}).") from error
        except UnicodeDecodeError as error:
            number = error.object.count(b"\n", 0, error.start) + 1
            problem = f"{path}, line {number}: this is not UTF-8 text."
            raise BiomtdnnError(problem, "Save it as UTF-8.") from error

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line of content with its number in the file."""
        for number, line in enumerate(self.text.splitlines(), 1):
            if _CONTROL.search(line):
                raise self.fault(number, "this is not plain text, so the file may be damaged")
            if line.strip() and not line.lstrip().startswith("#"):
                yield number, line

    def words(self) -> frozenset[str]:
        """Return the content of a list that is only words with spaces between them."""
        for number, line in self.lines():
            if line != line.lower():
                raise self.fault(number, "expected words in lower case")
        return frozenset(word for _, line in self.lines() for word in line.split())

    def groups(self, example: str) -> Iterator[tuple[int, str, str, list[str]]]:
        """Yield each `[first rest]` heading's line number and two parts, and the phrases listed under it."""
        group: tuple[int, str, str, list[str]] | None = None
        for number, line in self.lines():
            if line.lstrip().startswith("["):
                yield from [group] if group else []
                first, _, rest = " ".join(line.lower().strip("[], \t").split()).partition(" ")
                group = number, first, rest, []
            elif group is None:
                raise self.fault(number, f"expected a heading such as {example}")
            else:
                group[3].extend(filter(None, map(str.strip, line.split(","))))
        yield from [group] if group else []

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256("\n".join(line for _, line in self.lines()).encode()).hexdigest()[:16]

    def fault(self, number: int, problem: str) -> BiomtdnnError:
        return BiomtdnnError(f"{self.source}, line {number}: {problem}.")
