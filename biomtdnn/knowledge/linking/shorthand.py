"""Finds clinical shorthand in a text, by the rules' list and the user's, and links its long forms."""

import logging
from collections.abc import Iterator, Sequence
from itertools import chain, compress, count
from pathlib import Path
from typing import NamedTuple

from biomtdnn.knowledge.linking.categories import Relevance
from biomtdnn.knowledge.linking.index import TermKind, spelling_checksum
from biomtdnn.knowledge.linking.matcher import Match, Matcher
from biomtdnn.knowledge.linking.senses import unsupported_words
from biomtdnn.text.rules.list_files import ListFile
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.rules.shorthand import parse_shorthand
from biomtdnn.text.tokens import Tokens, split_tokens

logger = logging.getLogger(__name__)


class Expansion(NamedTuple):
    """The long form that stands in for the tokens from `first` to `stop`."""

    first: int
    stop: int
    words: Sequence[str]
    concept: int | None  # what it means alone; as part of a longer term it may mean something else
    negated: bool = False


def _is_a_term(short: tuple[str, ...], forms: list[str], matcher: Matcher) -> bool:
    """Say whether the terminology lists a word such as "febrile", and so knows best what it means."""
    if not forms[0] or forms[0].startswith("no ") or len(short[0]) < 6:
        return False
    sense = matcher.sense_of(short)
    return sense is not None and sense.kind <= TermKind.SYNONYM and sense.spelling == spelling_checksum(short)


def _link_entry(short: tuple[str, ...], forms: list[str], matcher: Matcher) -> list[Expansion]:
    """Link an entry's long form. Token positions count from the start of the short form."""
    parts = forms[0].split(" / ")
    if len(parts) == short.count("/") + 1 == (len(short) + 1) // 2 > 1:  # "n/v" is two findings
        singles = (_link_entry(short[:1], [part], matcher)[0] for part in parts)
        return [single._replace(first=2 * n, stop=2 * n + 1) for n, single in enumerate(singles)]
    for form in filter(None, forms):
        words = split_tokens(form.removeprefix("no "))
        if sense := matcher.sense_of(words):
            return [Expansion(0, len(short), words, sense.concept, form.startswith("no "))]
    # The terminology may know the short form under other words. Only a long one is unlikely to be a namesake.
    own = None
    if forms[0] and len("".join(short)) >= 4:
        own = matcher.sense_of(short) or matcher.sense_of([word.upper() for word in short])
    return [Expansion(0, len(short), split_tokens(forms[0]) or short, own.concept if own else None)]


class Shorthand:
    """The known short forms, such as "SOB", each with its long form and the concept that it names."""

    def __init__(self, matcher: Matcher, rules: TextRules, path: str | Path | None = None) -> None:
        own = parse_shorthand(ListFile.read(Path(path).expanduser())) if path else {}
        self._rules, self._own = rules, set(own)
        # A user's entry in lower case stands for every case, so it also replaces a built-in one in capitals.
        entries = {
            short: forms
            for short, forms in rules.shorthand.items()
            if tuple(map(str.lower, short)) not in own and not _is_a_term(short, forms, matcher)
        }
        entries |= own
        self._entries = {short: _link_entry(short, forms, matcher) for short, forms in entries.items()}
        self._lengths: dict[str, list[int]] = {}
        for short in sorted(self._entries, key=len, reverse=True):
            self._lengths.setdefault(short[0].lower(), []).append(len(short))
        unknown = [
            "".join(short) for short in own if own[short][0] and self._entries[short][0].concept is None
        ]
        if unknown:
            shown = ", ".join(unknown[:5])
            logger.warning("%s: the terminology has no term for %d entries (%s)", path, len(unknown), shown)

    def expansions(self, tokens: Tokens) -> Iterator[Expansion]:
        next_free = 0
        known = {word for word in set(tokens.folded) if word in self._lengths or word[:-1] in self._lengths}
        for first in compress(count(), map(known.__contains__, tokens.folded)):
            if first >= next_free and (entry := self._entry_at(tokens, first, tokens.folded[first])):
                for expansion in entry:
                    next_free = first + expansion.stop
                    yield expansion._replace(first=first + expansion.first, stop=next_free)

    def in_doubt(self, tokens: Tokens, matches: list[Match], listed: list[Expansion]) -> Iterator[Expansion]:
        """Yield an expansion that links nothing for each ambiguous word that its context does not support.

        A user's own entry is never in doubt, nor is a word within a longer entry.
        """
        terms = chain(
            ((match.first, match.stop) for match in matches if match.relevance == Relevance.CLINICAL),
            ((one.first, one.stop) for one in listed if one.concept is not None),
        )
        in_longer = {at for one in listed if one.stop - one.first > 1 for at in range(one.first, one.stop)}
        for position in unsupported_words(tokens, terms, self._rules):
            word = tokens.words[position]
            if position not in in_longer and self._own.isdisjoint([(word,), (word.lower(),)]):
                yield Expansion(position, position + 1, (word,), None)

    def _entry_at(self, tokens: Tokens, first: int, word: str) -> list[Expansion] | None:
        for length in self._lengths.get(word, ()):
            stop = first + length
            if stop <= len(tokens.words) and tokens.stands_free(first, stop):
                written, folded = tuple(tokens.words[first:stop]), tuple(tokens.folded[first:stop])
                uncapitalised = (word, *written[1:]) if written[0].istitle() else written  # "On RA"
                for form in (written, uncapitalised, folded):
                    if form in self._entries:
                        return self._entries[form]
        if word[-1:] == "s" and word[:-1] in self._lengths and tokens.words[first][:-1].isupper():  # "UTIs"
            singular = tokens.words[first].removesuffix("s")
            return self._entries.get((singular,)) or self._entries.get((singular.lower(),))
        return None
