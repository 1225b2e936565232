"""Parses the list of ambiguous words, whose lines are `WORD, WORD only with: cue | cue` or `never with:`.

Cues are matched against a word's surroundings, which are written as folded tokens, each after a space and
a mark of its kind.
"""

import re
from dataclasses import dataclass, field
from functools import cached_property

from biomtdnn.text.rules.list_files import ListFile
from biomtdnn.text.tokens import fold, split_tokens

ITSELF, TERM, NAME, PLAIN = "I", "T", "N", "P"  # the marks

_SLOT = "_"
_KINDS = {_SLOT: ITSELF, "<term>": rf"{TERM}\S+", "<name>": rf"{NAME}\S+"}
_KINDS |= {"<number>": r"\w\d\S*", "<year>": r"\w(?:19|20)\d\d", "<postcode>": r"\w\d{5}"}
_ENTRY = re.compile(r"(?P<words>[^:]+) (?P<rule>only|never) with: (?P<cues>.+)")


@dataclass
class SenseCues:
    """Patterns for the surroundings that support a word's medical sense, and for those that rule it out."""

    only: list[str] = field(default_factory=list)
    never: list[str] = field(default_factory=list)

    def allow(self, surroundings: str) -> bool:
        only, never = self._compiled
        is_ruled_out = self.never and never.search(surroundings)
        return not is_ruled_out and bool(not self.only or only.search(surroundings))

    @cached_property
    def _compiled(self) -> list[re.Pattern[str]]:
        return [re.compile(f" (?:{'|'.join(cues)})(?!\\S)") for cues in (self.only, self.never)]


def parse_senses(file: ListFile) -> dict[str, SenseCues]:
    """Return the cues of each word. Several lines for one word add up."""
    senses: dict[str, SenseCues] = {}
    for number, line in file.lines():
        entry = _ENTRY.fullmatch(line.strip())
        if not entry:
            raise file.fault(number, "expected words, then 'only with:' or 'never with:', then cues")
        words = [word.strip() for word in entry["words"].split(",")]
        cues = [cue.split() for cue in entry["cues"].split("|")]
        if any(split_tokens(word) != [word] for word in words):
            raise file.fault(number, "expected single words, with commas between them")
        if any(cue in ([], [_SLOT]) or cue.count(_SLOT) > 1 for cue in cues):
            raise file.fault(number, f"a cue needs a word, and may have one '{_SLOT}'")
        patterns = [" ".join(map(_pattern_of, cue)) for cue in cues]
        for word in words:
            getattr(senses.setdefault(word, SenseCues()), entry["rule"]).extend(patterns)
    return senses


def _pattern_of(part: str) -> str:
    if part in _KINDS:
        return _KINDS[part]
    is_stem = len(part) > 1 and part.endswith("*")
    tokens = split_tokens(part[:-1] if is_stem else part)
    return " ".join(r"\w" + re.escape(fold(token)) for token in tokens) + r"\S*" * is_stem
