"""Finds the values of a summary that is written as JSON, each with its keys and its place in the text."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from biomtdnn.text.rules.word_classes import ClaimWords

_FENCED = re.compile(r"[\s\ufeff]*+(?:```(?:json)?\s*+)?(?=[{\[])", re.IGNORECASE)
_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|\[\s*+\]|\{\s*+\}|[\[\]{}]|[^\s,:\[\]{}"]+')
_CHARACTER = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.|.", re.IGNORECASE | re.DOTALL)
_WORD_BREAK = re.compile(r"_+|(?<=[a-z]{2})(?=[A-Z][a-z])")
_IN_WORDS = {"true": "yes", "false": "no", "null": "", "{}": "", "[]": "none"}
_LONGEST_NAME = 80  # characters


class JsonValue(NamedTuple):
    """A string, number or other single value in JSON, with the keys that it stands under."""

    keys: tuple[str, ...]  # as words, outermost first, with the name of any record that holds it
    text: str  # empty for null
    start: int
    end: int
    places: Sequence[int] | None  # a string's: where each character of `text` starts, and the last ends


_Members = list[tuple[str | None, "JsonValue | _Members"]]  # a list's have no key


def json_values(text: str, words: ClaimWords) -> Iterator[JsonValue] | None:
    """Return the values in order, or None if the text is not one JSON object or list."""
    if not (opening := _FENCED.match(text)):
        return None
    try:
        _, end = json.JSONDecoder(strict=False).raw_decode(text, opening.end())
        # The json module gives no offsets, so the text that it has accepted is read again.
        tokens = _TOKEN.finditer(text, opening.end(), end)
        tree = _read(next(tokens), tokens)
    except (ValueError, RecursionError):
        return None
    if text[end:].strip() not in ("", "```"):
        return None
    return iter(()) if isinstance(tree, JsonValue) else _values(tree, (), False, words)


def _read(token: re.Match[str], tokens: Iterator[re.Match[str]]) -> JsonValue | _Members:
    if token[0] not in ("{", "["):
        return _value(token)
    members: _Members = []
    while (first := next(tokens))[0] not in ("}", "]"):
        key = " ".join(_WORD_BREAK.sub(" ", _value(first).text).split()) if token[0] == "{" else None
        members.append((key, _read(first if key is None else next(tokens), tokens)))
    return members


def _value(token: re.Match[str]) -> JsonValue:
    start, end = token.span()
    if token[0][0] != '"':
        return JsonValue((), _IN_WORDS.get("".join(token[0].split()), token[0]), start, end, None)
    places: Sequence[int] = range(start + 1, end)
    if "\\" in token[0]:
        places = [*(one.start() for one in _CHARACTER.finditer(token.string, start + 1, end - 1)), end - 1]
    return JsonValue((), json.loads(token[0], strict=False), start, end, places)


def _values(
    members: _Members, keys: tuple[str, ...], in_list: bool, words: ClaimWords
) -> Iterator[JsonValue]:
    """A record's values follow its name too, since a dose says nothing without its drug."""
    name = _name(members, in_list, words)
    for key, member in members:
        is_detail = in_list or (key or "").lower() in words.detail_titles
        named = [name.text.strip()] if name and member is not name and is_detail else []
        own = (*keys, *named, *([key] if key else []))
        if isinstance(member, JsonValue):
            yield member._replace(keys=own)
        else:
            yield from _values(member, own, key is None, words)


def _name(members: _Members, in_list: bool, words: ClaimWords) -> JsonValue | None:
    short = [
        (key.lower(), one)
        for key, one in members
        if key and isinstance(one, JsonValue) and one.places and 0 < len(one.text.strip()) <= _LONGEST_NAME
    ]
    names = [one for key, one in short if key in words.naming_titles]
    others = [one for key, one in short if in_list and key not in words.detail_titles]
    return next(iter(names + others), None)
