"""Opens the linker that the user asked for."""

import os
from collections.abc import Sequence
from pathlib import Path

from biomtdnn.errors import BiomtdnnError
from biomtdnn.knowledge.concepts import Linker, Mention
from biomtdnn.knowledge.linking.linker import DictionaryLinker, LinkTarget
from biomtdnn.knowledge.linking.metamap import MetaMapLinker
from biomtdnn.text.rules.rule_set import TextRules


def open_linker(
    terminology: LinkTarget,
    linker: Linker | str | Path | None = None,
    shorthand: str | Path | None = None,
    rules: TextRules | str | Path | None = None,
) -> Linker:
    """`linker` is None for the dictionary linker, the path of MetaMap's output, or a linker of your own.

    `rules` names a file of triggers and headings to add to the built-in ones, or is a whole set of rules.
    """
    if isinstance(rules, str | os.PathLike):
        if not isinstance(linker, str | os.PathLike | None):
            raise BiomtdnnError("A linker of your own reads no rules file. Give one of the two.")
        rules = TextRules.built_in().extended(rules)
    rules = rules or TextRules.built_in()
    if linker is None:
        return DictionaryLinker(terminology, shorthand, rules)
    if shorthand is not None:
        raise BiomtdnnError(
            "Only the dictionary linker reads a shorthand file. Give that file or a linker, not both."
        )
    if isinstance(linker, str | os.PathLike):
        return MetaMapLinker(terminology, linker, rules)
    if not callable(getattr(linker, "link", None)):
        raise BiomtdnnError(f"A linker needs a link(texts) method, and {type(linker).__name__} has none.")
    return _CheckedLinker(terminology, linker)


class _CheckedLinker:
    """Checks a user's linker, whose wrong offset or id would otherwise show only as a worse model."""

    def __init__(self, terminology: LinkTarget, linker: Linker) -> None:
        self._terminology, self._linker = terminology, linker

    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        name = type(self._linker).__name__
        linked = [list(mentions) for mentions in self._linker.link(texts)]
        if len(linked) != len(texts):
            raise BiomtdnnError(
                f"{name}.link returned {len(linked)} lists of mentions for {len(texts)} texts."
            )
        for number, (text, mentions) in enumerate(zip(texts, linked, strict=True), 1):
            if fault := self._find_fault(text, mentions):
                raise BiomtdnnError(f"{name}.link, text {number}: {fault}.")
        return [sorted(mentions, key=lambda mention: mention.start) for mentions in linked]

    def _find_fault(self, text: str, mentions: list[Mention]) -> str | None:
        if not all(isinstance(mention, Mention) for mention in mentions):
            return "each mention must be a biomtdnn.knowledge.concepts.Mention"
        previous_end = 0
        for mention in sorted(mentions, key=lambda mention: mention.start):
            start, end = mention.start, mention.end
            if not 0 <= start < end <= len(text) or text[start:end] != mention.text:
                return f"the mention at {start}-{end} is not the text at those character offsets"
            if start < previous_end:
                return f"the mention at {start}-{end} overlaps another; keep one of the two"
            if mention.id not in self._terminology:
                return f"the terminology has no concept {mention.id!r}; map or drop such ids in the linker"
            previous_end = end
        return None
