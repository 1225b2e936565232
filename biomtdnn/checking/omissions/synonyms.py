"""Writes a source's own name for a thing into a summary that calls it otherwise, as a brand by its drug."""

from collections.abc import Iterable, Iterator

from biomtdnn.checking.analysis import AnalysedText, AssertedTerm, TextAnalyser


def with_source_names(
    statements: list[str], facts: Iterable[AnalysedText], analyser: TextAnalyser
) -> list[str]:
    """Turn "Continue atorvastatin" into "Continue atorvastatin (Lipitor)", if a fact has that brand."""
    said: dict[object, dict[tuple[str, ...], str]] = {}
    for fact in facts:
        for found in fact.terms:
            for name in _names(found):
                said.setdefault(name, {})[found.stems] = fact.document.text[found.term.start : found.term.end]
    written = []
    for text in statements:
        for found in reversed(analyser.read_sentence(text).terms):
            others = {stems: words for name in _names(found) for stems, words in said.get(name, {}).items()}
            if new := [words for stems, words in sorted(others.items()) if not {*stems} <= {*found.stems}]:
                text = f"{text[: found.term.end]} ({', '.join(new)}){text[found.term.end :]}"
        written.append(text)
    return written


def _names(found: AssertedTerm) -> Iterator[object]:
    yield from (name for name in (found.stems, *found.synonyms, *found.term.generics) if name)
    if found.term.mention and found.term.is_exact:
        yield found.term.mention.id
