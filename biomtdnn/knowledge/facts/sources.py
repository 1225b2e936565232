"""The glossary and the reference ranges. A saved model has its own copy, so later edits cannot change it."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.facts.glossary import Glossary, parse_glossary
from biomtdnn.knowledge.facts.measurements import Ranges, parse_ranges
from biomtdnn.text.rules.list_files import ListFile
from biomtdnn.text.rules.rule_set import TextRules

BUILT_IN = Path(__file__).parent / "lists"
IN_A_MODEL = "facts"
_GLOSSARY, _RANGES = "glossary.txt", "ranges.yaml"


@dataclass(frozen=True)
class FactLists:
    """The glossary and the reference ranges that facts are written from, kept as their files' texts."""

    glossary_text: str
    ranges_text: str

    @classmethod
    def read(cls, folder: Path = BUILT_IN, rules: TextRules | None = None) -> "FactLists":
        """Read and check the two files in `folder`. With `rules`, the glossary is then ready for them."""
        glossary = _read_checked(
            folder / _GLOSSARY, lambda text: parse_glossary(text, rules or TextRules.built_in())
        )
        return cls(glossary, _read_checked(folder / _RANGES, parse_ranges))

    def write(self, folder: Path) -> None:
        folder.mkdir()
        (folder / _GLOSSARY).write_text(self.glossary_text, encoding="utf-8")
        (folder / _RANGES).write_text(self.ranges_text, encoding="utf-8")

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256((self.glossary_text + self.ranges_text).encode()).hexdigest()[:16]

    def glossary(self, rules: TextRules) -> Glossary:
        return parse_glossary(self.glossary_text, rules)

    @property
    def ranges(self) -> Ranges:
        return parse_ranges(self.ranges_text)


def _read_checked(path: Path, parse: Callable[[str], object]) -> str:
    text = ListFile.read(path).text
    try:
        parse(text)
    except BiomtdnnError as error:
        raise BiomtdnnError(f"{path}: {error}") from None
    return text
