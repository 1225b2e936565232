"""Holds the lists by which text is read, so that a saved model can keep its own copy of them."""

import hashlib
import re
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property
from pathlib import Path

from biomtdnn.errors import BiomtdnnError
from biomtdnn.text.rules.headings import HeadingTable
from biomtdnn.text.rules.list_files import ListFile
from biomtdnn.text.rules.senses import parse_senses
from biomtdnn.text.rules.shorthand import parse_shorthand
from biomtdnn.text.rules.triggers import TriggerTable
from biomtdnn.text.rules.word_classes import ClaimWords, WordClasses
from biomtdnn.text.tokens import plain_form

RULES_VERSION = 3  # raise it when the code reads the same text with the same lists differently
_BUILT_IN = Path(__file__).parent
_VERSION_FILE = "version.txt"


@dataclass(frozen=True)
class TextRules:
    """The lists of `text/rules/`. A field `NAME_list` is the file `NAME.txt`, and `NAME` is what it says."""

    claim_words_list: ListFile
    equivalents_list: ListFile
    function_words_list: ListFile
    general_words_list: ListFile
    headings_list: ListFile
    related_words_list: ListFile
    senses_list: ListFile
    shorthand_list: ListFile
    triggers_list: ListFile
    words_list: ListFile
    version: int = RULES_VERSION  # of the code that the lists were written for

    @staticmethod
    @cache
    def built_in() -> "TextRules":
        return TextRules.read(_BUILT_IN)

    @classmethod
    def read(cls, folder: Path) -> "TextRules":
        """Read and check the lists in `folder`. The built-in list stands in for each that it lacks."""
        version = _read_version(folder / _VERSION_FILE)
        lists = {}
        for name in _list_names():
            path = folder / f"{name}.txt"
            lists[f"{name}_list"] = ListFile.read(path if path.exists() else _BUILT_IN / path.name)
        rules = cls(**lists, version=version)
        for name in _list_names():
            getattr(rules, name)  # a malformed list is refused now, not at its first use
        return rules

    def extended(self, path: str | Path) -> "TextRules":
        """Return these rules with a user's file of triggers, headings and words added to their lists."""
        own = ListFile.read(Path(path).expanduser())
        # Each list gets its own groups at their own line numbers, so that a fault names the user's line.
        parts = {name: [""] * len(own.text.splitlines()) for name in ("triggers", "headings", "words")}
        name = "triggers"
        for number, line in own.lines():
            if group := re.match(r"\s*\[\s*(\w*)", line):
                name = {"heading": "headings", "words": "words"}.get(group[1].lower(), "triggers")
            parts[name][number - 1] = line
        longer = {}
        for name, lines in parts.items():
            added = ListFile("\n".join(lines), own.source)
            type(getattr(self, name))(added)
            old = getattr(self, f"{name}_list")
            longer[f"{name}_list"] = ListFile("\n".join([old.text, *filter(None, lines), ""]), old.source)
        return replace(self, **longer)  # type: ignore[arg-type]

    def write(self, folder: Path) -> None:
        """Save the lists in `folder`, which is made if need be."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _VERSION_FILE).write_text(f"{self.version}\n", encoding="utf-8")
        for name in _list_names():
            (folder / f"{name}.txt").write_text(getattr(self, f"{name}_list").text, encoding="utf-8")

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the version and of every list. Comments and blank lines do not count."""
        lists = [getattr(self, f"{name}_list").fingerprint for name in _list_names()]
        return hashlib.sha256(repr((self.version, lists)).encode()).hexdigest()[:16]

    @cached_property
    def equivalents(self) -> dict[str, str]:
        """For the plain form of each listed word, that of the first word in its group."""
        firsts: dict[str, str] = {}
        for number, line in self.equivalents_list.lines():
            if len(group := line.split()) < 2:
                raise self.equivalents_list.fault(number, "expected two or more words that mean the same")
            firsts |= {plain_form(word): plain_form(group[0]) for word in group}
        return firsts

    function_words = cached_property(lambda self: ListFile.words(self.function_words_list))
    general_words = cached_property(lambda self: ListFile.words(self.general_words_list))
    headings = cached_property(lambda self: HeadingTable(self.headings_list))
    words = cached_property(lambda self: WordClasses(self.words_list))
    claim_words = cached_property(lambda self: ClaimWords(self.claim_words_list))
    senses = cached_property(lambda self: parse_senses(self.senses_list))
    shorthand = cached_property(lambda self: parse_shorthand(self.shorthand_list))
    triggers = cached_property(lambda self: TriggerTable(self.triggers_list))

    @cached_property
    def related_words(self) -> list[list[str]]:
        return [line.split() for _, line in self.related_words_list.lines()]


def _list_names() -> list[str]:
    return [field.name.removesuffix("_list") for field in fields(TextRules) if field.name.endswith("_list")]


def _read_version(path: Path) -> int:
    if not path.exists():
        return RULES_VERSION
    written = ListFile.read(path)
    if not re.fullmatch(r"\s*[0-9]{1,6}\s*", written.text):
        raise written.fault(1, "expected the rules' version, a whole number")
    if int(written.text) > RULES_VERSION:
        problem = f"{path.parent} holds the rules of a newer biomtdnn."
        raise BiomtdnnError(problem, "Upgrade biomtdnn to open it.")
    return int(written.text)
