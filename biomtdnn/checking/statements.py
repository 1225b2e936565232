"""Reads a summary as the statements that are checked, each with its place in the user's own text."""

import json
from collections.abc import Iterable, Iterator, Set
from typing import Any, NamedTuple

from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.predictions import checked_text
from biomtdnn.text.document import MAX_TEXT, Document
from biomtdnn.text.layout.json_values import JsonValue, json_values
from biomtdnn.text.no_claim import BLANK, why_no_claim
from biomtdnn.text.rules.rule_set import TextRules

MAX_STATEMENT = 2_000  # characters


class Statement(NamedTuple):
    """A sentence of a summary, after its heading. The offsets are those of the sentence alone."""

    text: str
    start: int | None = None
    end: int | None = None
    section: str | None = None
    previous: str = ""  # the statement before, to which "it" may refer
    no_claim: str | None = None  # why it is not checked, if it claims nothing about the patient


Summary = str | dict[str, Any] | Iterable[str | Statement]


def read_summary(
    summary: Summary, rules: TextRules | None = None, may_be_empty: bool = False
) -> list[Statement]:
    """Split a text or a JSON object into sentences, or take a list as it is. Refuse bad input."""
    rules = rules or TextRules.built_in()
    if isinstance(summary, dict):
        read = read_summary(_as_json(summary), rules, may_be_empty)
        return [one._replace(start=None, end=None) for one in read]
    if isinstance(summary, str):
        if may_be_empty and not summary.strip():
            return []
        if len(checked_text("The text of statements", summary)) > MAX_TEXT:
            raise BiomtdnnError(f"The summary has over {MAX_TEXT:,} characters. Split it.")
        values = json_values(summary, rules.claim_words)
        summary = _in_order(_sentences(summary, rules) if values is None else _under_keys(values, rules))
    if not isinstance(summary, Iterable) or isinstance(summary, Set):
        raise BiomtdnnError("The statements must be a list of texts, or one text.")
    statements = []
    for number, given in enumerate(summary, 1):
        one = given if isinstance(given, Statement) else Statement(given)
        if len(checked_text(f"Statement {number}", one.text)) > MAX_STATEMENT:
            raise BiomtdnnError(f"Statement {number} has over {MAX_STATEMENT:,} characters. Split it.")
        statements.append(one._replace(no_claim=one.no_claim or why_no_claim(one.text, rules, one.previous)))
    if not (statements or may_be_empty):
        raise BiomtdnnError("There are no statements to check.")
    return statements


def _as_json(summary: dict[str, Any]) -> str:
    try:
        return json.dumps(summary, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError):
        raise BiomtdnnError("A summary that is a dict must hold only what JSON can.") from None


def _sentences(text: str, rules: TextRules) -> Iterator[Statement]:
    document = Document.parse(text, rules, is_summary=True)
    for one, words in zip(document.sentences, document.statements(), strict=True):
        yield Statement(words, one.start, one.end, one.section.title if one.section else None)


def _under_keys(values: Iterable[JsonValue], rules: TextRules) -> Iterator[Statement]:
    for keys, text, start, end, places in values:
        section = keys[0] if keys else None
        sentences = list(_sentences(text, rules)) if places else []
        for one in sentences:
            assert places is not None
            first, stop = places[one.start or 0], places[one.end or 0]
            yield Statement(": ".join([*keys, one.text]), first, stop, section)
        if not sentences:  # a number, a sign or nothing
            words = ": ".join([*keys, text.strip()]).strip() or "null"
            yield Statement(words, start, end, section, no_claim=None if text.strip() else BLANK)


def _in_order(statements: Iterable[Statement]) -> Iterator[Statement]:
    previous = ""
    for one in statements:
        yield one._replace(previous=previous)
        previous = one.text
