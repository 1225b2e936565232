"""Reads a summary as the statements that are checked, each with its place in the user's own text."""

from collections.abc import Iterable, Set
from typing import NamedTuple

from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.predictions import checked_text
from biomtdnn.text.document import MAX_TEXT, Document
from biomtdnn.text.rules.rule_set import TextRules

MAX_STATEMENT = 2_000  # characters


class Statement(NamedTuple):
    """A sentence of a summary, after its heading. The offsets are those of the sentence alone."""

    text: str
    start: int | None = None
    end: int | None = None
    section: str | None = None
    previous: str = ""  # the statement before, to which "it" may refer


Summary = str | Iterable[str | Statement]


def read_summary(summary: Summary, rules: TextRules | None = None) -> list[Statement]:
    """Split one text into its sentences, or take a list as it is. Refuse what cannot be checked."""
    if isinstance(summary, str):
        if len(checked_text("The text of statements", summary)) > MAX_TEXT:
            raise BiomtdnnError(f"The summary has over {MAX_TEXT:,} characters. Split it.")
        document = Document.parse(summary, rules, is_summary=True)
        texts = document.statements()
        summary = [
            Statement(text, one.start, one.end, one.section.title if one.section else None, previous)
            for one, text, previous in zip(document.sentences, texts, ["", *texts], strict=False)
        ]
    if not isinstance(summary, Iterable) or isinstance(summary, dict | Set):
        raise BiomtdnnError("The statements must be a list of texts, or one text.")
    statements = [one if isinstance(one, Statement) else Statement(one) for one in summary]
    for number, statement in enumerate(statements, 1):
        if len(checked_text(f"Statement {number}", statement.text)) > MAX_STATEMENT:
            raise BiomtdnnError(f"Statement {number} has over {MAX_STATEMENT:,} characters. Split it.")
    if not statements:
        raise BiomtdnnError("There are no statements to check.")
    return statements
