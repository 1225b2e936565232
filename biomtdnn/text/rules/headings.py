"""Parses and looks up the names of a note's sections."""

import re

from biomtdnn.text.rules.list_files import ListFile

KINDS = (
    *("family", "history", "allergies", "medications", "stopped"),
    *("hypothetical", "uncertain", "negated", "labs", "other", "part"),
)
MAX_WORDS = 8  # in a heading
_ASIDE = re.compile(r"\([^()]*\)|['\u2019]s\b")
_WORD = re.compile(r"[^\W_]+")


def _words_of(title: str) -> tuple[str, ...]:
    return tuple(word for word in _WORD.findall(_ASIDE.sub(" ", title.lower())) if word != "and")


class HeadingTable:
    """The known headings, each with the kind of section that it starts."""

    def __init__(self, file: ListFile) -> None:
        self._whole: dict[tuple[str, ...], str] = {}
        self._first: dict[tuple[str, ...], str] = {}
        self._last: dict[tuple[str, ...], str] = {}
        for number, group, kind, phrases in file.groups("[heading family]"):
            if group != "heading" or kind not in KINDS:
                raise file.fault(number, f"expected [heading KIND], with one of: {', '.join(KINDS)}")
            for phrase in phrases:
                table = self._last if phrase[0] == "*" else self._first if phrase[-1] == "*" else self._whole
                table[_words_of(phrase)] = kind

    def listed_kind(self, title: str) -> str | None:
        """Return the kind of a title that is listed in full."""
        words = _words_of(title)
        return self._refined(self._whole.get(words), title) if words else None

    def likely_kind(self, title: str) -> str | None:
        """Return the kind of the longest entry with a * that fits the title."""
        words = _words_of(title)
        for length in range(len(words), 0, -1) if len(words) <= MAX_WORDS else ():
            if kind := self._first.get(words[:length]) or self._last.get(words[-length:]):
                return self._refined(kind, title)
        return None

    def _refined(self, kind: str | None, title: str) -> str | None:
        """A word in brackets counts only where it turns a list round, as in "Home medications (held)"."""
        asides = _ASIDE.findall(title) if kind == "medications" else []
        is_stopped = any(self._whole.get(_words_of(aside[1:-1])) == "stopped" for aside in asides)
        return "stopped" if is_stopped else kind
