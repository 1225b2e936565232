"""Finds the abbreviations that a text defines, as in "acute kidney injury (AKI)"."""

from collections.abc import Iterator
from typing import NamedTuple

from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Tokens

_MAX_SHORT_TOKENS = 5
_MAX_LONG_TOKENS = 12


class Definition(NamedTuple):
    """An abbreviation that a text defines, with the place of its long form."""

    short: tuple[str, ...]  # the abbreviation's tokens
    first: int  # the long form runs from this token up to `stop`
    stop: int


def find_definitions(tokens: Tokens, rules: TextRules) -> Iterator[Definition]:
    words = tokens.words
    for opening, word in enumerate(words):
        if word not in ("(", "[") or opening == 0:
            continue
        ahead = range(opening + 2, min(opening + 2 + _MAX_LONG_TOKENS, len(words)))
        closing = next((position for position in ahead if words[position] in (")", "]", ",", ";")), None)
        if closing is None:
            continue
        if _is_short_form(tokens, opening + 1, closing):
            first = _long_form_start(tokens, "".join(tokens.folded[opening + 1 : closing]), opening, rules)
            if first is not None:
                yield Definition(tuple(words[opening + 1 : closing]), first, opening)
        elif words[opening - 1].isupper() and _is_short_form(tokens, opening - 1, opening):  # "AKI (acute …)"
            first = _long_form_start(tokens, tokens.folded[opening - 1], closing, rules)
            if first == opening + 1:
                yield Definition((words[opening - 1],), first, closing)


def _is_short_form(tokens: Tokens, first: int, stop: int) -> bool:
    written = tokens.text[tokens.starts[first] : tokens.ends[stop - 1]]
    is_short = stop - first <= _MAX_SHORT_TOKENS and 2 <= len(written) <= 10
    is_one_word = written[0].isalnum() and not {" ", "/"} & set(written)
    return is_short and is_one_word and any(map(str.isupper, written))


def _long_form_start(tokens: Tokens, short: str, stop: int, rules: TextRules) -> int | None:
    """Apply Schwartz and Hearst's rule: the letters occur in order, the first at the start of a word."""
    letters = [letter for letter in short if letter.isalnum()]
    earliest = max(stop - min(len(letters) + 5, 2 * len(letters) + 1), 0)
    initials = "".join(word[:1] for word in tokens.folded[max(stop - len(letters), 0) : stop])
    if initials == "".join(letters):  # plain initials, which the rule can cut short
        return stop - len(letters)
    for position in range(stop - 1, earliest - 1, -1):
        word = tokens.folded[position]
        if word in (".", ";", ":", "(", "\n"):
            return None
        for index in range(len(word) - 1, -1, -1):
            opens_word = index == 0 and word not in rules.function_words
            if word[index] == letters[-1] and (len(letters) > 1 or opens_word):
                letters.pop()
                if not letters:
                    return position if len("".join(tokens.folded[position:stop])) > len(short) else None
    return None
