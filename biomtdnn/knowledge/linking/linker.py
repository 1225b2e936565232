"""Links text to a terminology by its terms, with no model and no server."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import count, pairwise
from pathlib import Path
from typing import Protocol, TypeVar
from weakref import WeakKeyDictionary

from biomtdnn.knowledge.concepts import Concept, Linker, Mention
from biomtdnn.knowledge.linking.abbreviations import find_definitions
from biomtdnn.knowledge.linking.categories import is_substance
from biomtdnn.knowledge.linking.index import open_term_index
from biomtdnn.knowledge.linking.marking import Link, marked_mentions
from biomtdnn.knowledge.linking.matcher import Match, Matcher
from biomtdnn.knowledge.linking.shorthand import Expansion, Shorthand
from biomtdnn.text.document import Document
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Tokens

_Run = TypeVar("_Run", Match, Expansion)
_LONGEST_TERM = 8  # tokens before a short form in a term that includes it


class LinkTarget(Protocol):
    """The part of a terminology that linkers use."""

    @property
    def folder(self) -> Path: ...
    @property
    def fingerprint(self) -> str: ...
    def id_at(self, index: int, /) -> str: ...
    def name_at(self, index: int, /) -> str: ...
    def concept(self, id: str, /) -> Concept: ...
    def concepts(self) -> Iterable[Concept]: ...
    def __contains__(self, id: str, /) -> bool: ...


class DictionaryLinker:
    """The built-in linker, which finds concepts by looking up their terms and clinical shorthand.

    `shorthand` names a file of `SHORT = long form` lines, which extend and override the built-in list.
    """

    def __init__(
        self, terminology: LinkTarget, shorthand: str | Path | None = None, rules: TextRules | None = None
    ) -> None:
        self._rules = rules = rules or TextRules.built_in()
        self._terminology = terminology
        folder, fingerprint = terminology.folder, terminology.fingerprint
        self._index = open_term_index(folder, fingerprint, terminology.concepts, rules)
        self._shorthand = Shorthand(Matcher(self._index, rules), rules, shorthand)
        self._linked = WeakKeyDictionary[Document, list[Mention]]()  # each goes with its document

    def __getstate__(self) -> dict[str, object]:
        """Leave out the mentions of the documents in use, which hold their words."""
        return vars(self) | {"_linked": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _linked=WeakKeyDictionary())

    def link(self, texts: Sequence[str]) -> list[list[Mention]]:
        """Return each text's mentions in order, none overlapping."""
        if isinstance(texts, str):
            raise TypeError("link() takes a list of texts, not one text")
        matcher, look_up = Matcher(self._index, self._rules), cache(self._terminology.concept)
        return [self._link(Document.parse(text, self._rules), matcher, look_up) for text in texts]

    def link_parsed(self, document: Document) -> list[Mention]:
        """Do as `link` does for a text that has been parsed, and only once for all who ask about it."""
        if not document.was_read_by(self._rules):
            return self.link([document.text])[0]
        if (mentions := self._linked.get(document)) is None:
            mentions = self._link(document, Matcher(self._index, self._rules), self._terminology.concept)
            self._linked[document] = mentions
        return mentions

    def _link(self, document: Document, matcher: Matcher, look_up: Callable[[str], Concept]) -> list[Mention]:
        tokens = Tokens(document.unwrapped)
        matches = [one for one in matcher.matches(tokens.words) if tokens.stands_free(one.first, one.stop)]
        # What the text says that a short form means overrides the list, and both override the terminology.
        listed = list(self._shorthand.expansions(tokens))
        defined = _defined_in_text(tokens, matches, listed, self._rules)
        doubted = self._shorthand.in_doubt(tokens, matches, listed)
        expansions = _without_overlaps([*defined, *doubted, *listed], len(tokens.words))
        if expansions:
            matches = _match_written_out(tokens, matches, expansions, matcher)
        if not matches:
            return []
        # Of overlapping matches keep the longest, then the more clinical, then the later: a phrase's head.
        matches.sort(key=lambda match: (match.first - match.stop, match.relevance, -match.first))
        chosen = self._narrow_to_drug_induced(tokens, _without_overlaps(matches, len(tokens.words)), matcher)
        denials = {(expansion.first, expansion.stop) for expansion in expansions if expansion.negated}
        links = []
        for first, stop, concept, _ in chosen:
            named = self._terminology.id_at(concept), self._terminology.name_at(concept)
            links.append(Link(tokens.starts[first], tokens.ends[stop - 1], *named, (first, stop) in denials))
        return marked_mentions(document, links, look_up)

    def _narrow_to_drug_induced(self, tokens: Tokens, matches: list[Match], matcher: Matcher) -> list[Match]:
        """Link X to the concept "drug-induced X", if there is one, in a text with "heparin-induced X"."""
        narrower = {}
        for before, after in pairwise(matches) if "induced" in tokens.folded else ():
            between = tokens.folded[before.stop : after.first]
            if between in (["induced"], ["induced", "by"]):
                cause, effect = (after, before) if "by" in between else (before, after)
                sense = matcher.sense_of(["drug", "induced", *tokens.words[effect.first : effect.stop]])
                cause_id = self._terminology.id_at(cause.concept)
                if sense and is_substance(self._terminology.concept(cause_id).categories):
                    narrower[effect.concept] = sense.concept
        return [
            one._replace(concept=narrower[one.concept]) if one.concept in narrower else one for one in matches
        ]


def mentions_in(document: Document, linker: Linker) -> list[Mention]:
    """Link a parsed text with any linker."""
    if isinstance(linker, DictionaryLinker):
        return linker.link_parsed(document)
    return linker.link([document.text])[0]


def _defined_in_text(
    tokens: Tokens, matches: list[Match], listed: list[Expansion], rules: TextRules
) -> Iterator[Expansion]:
    """Yield every use of an abbreviation that the text defines."""
    defined = list(find_definitions(tokens, rules))
    if not defined:
        return
    ending_at = {match.stop: match for match in reversed(matches)}
    concept_starts = {(match.first, match.concept) for match in matches}
    listed_concept = {expansion.first: expansion.concept for expansion in listed}
    meanings: dict[tuple[str, ...], Expansion] = {}
    for short, first, stop in defined:
        head = ending_at.get(stop)
        concept = head.concept if head and _only_qualifies(tokens.folded[first : head.first], rules) else None
        if concept is None and (first, listed_concept.get(stop + 1)) in concept_starts:
            # "coronary artery bypass graft (CABG)" confirms the usual meaning.
            concept = listed_concept[stop + 1]
        meaning = Expansion(0, 0, tokens.words[first:stop], concept)
        for form in (short, (*short[:-1], short[-1].removesuffix("s")), (*short[:-1], short[-1] + "s")):
            meanings.setdefault(form, meaning)
    beginnings = {short[0] for short in meanings}
    firsts = [first for first, word in enumerate(tokens.words) if word in beginnings]
    for length in sorted({len(short) for short in meanings}, reverse=True):
        for first in firsts[: bisect_right(firsts, len(tokens.words) - length)]:
            found = meanings.get(tuple(tokens.words[first : first + length]))
            if found and tokens.stands_free(first, first + length):
                yield found._replace(first=first, stop=first + length)


def _only_qualifies(words: list[str], rules: TextRules) -> bool:
    """Say whether a long form still means its head: "severe asthma" does, "zinc sulfate" does not."""
    return not words or words[-1].endswith("ed") or rules.general_words.issuperset(words)


def _without_overlaps(runs: list[_Run], token_count: int) -> list[_Run]:
    """Keep the earlier listed of any two that overlap, and return them in the text's order."""
    taken, kept = bytearray(token_count), []
    for run in runs:
        if taken.find(1, run.first, run.stop) < 0:
            taken[run.first : run.stop] = b"\1" * (run.stop - run.first)
            kept.append(run)
    return sorted(kept, key=lambda run: run.first)


def _match_written_out(
    tokens: Tokens, matches: list[Match], expansions: list[Expansion], matcher: Matcher
) -> list[Match]:
    """Match again with the long forms written out, so that "acute MI" and "abd pain" are terms too."""
    words: list[str] = []
    token_at: dict[int, int] = {}  # boundaries in `words` that are also boundaries in the text
    owner: dict[int, Expansion] = {}
    near: set[int] = set()  # where a term may start that a long form changes
    position = 0
    for expansion in [*expansions, Expansion(len(tokens.words), len(tokens.words), (), None)]:
        token_at.update(zip(count(len(words)), range(position, expansion.first + 1)))
        words += tokens.words[position : expansion.first]
        if expansion.words and expansion.words != tuple(tokens.words[expansion.first : expansion.stop]):
            near.update(range(max(len(words) - _LONGEST_TERM, 0), len(words) + len(expansion.words) + 1))
        words += expansion.words
        position = expansion.stop
        owner.update(dict.fromkeys(range(expansion.first, expansion.stop), expansion))
    expanded = [
        Match(token_at[first], token_at[stop], concept, relevance)
        for first, stop, concept, relevance in matcher.matches(words, sorted(near - {len(words)}))
        if first in token_at and stop in token_at and tokens.stands_free(token_at[first], token_at[stop])
    ]
    found = [*matches, *expanded]
    longer = [match for match in found if match.first not in owner or match.stop > owner[match.first].stop]
    return [Match(one.first, one.stop, one.concept) for one in expansions if one.concept is not None] + longer
