"""Finds the terms in a run of tokens, and gives each the one concept that it most likely means, or none."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, compress
from typing import NamedTuple

from biomtdnn.knowledge.linking.categories import Relevance
from biomtdnn.knowledge.linking.index import Sense, TermIndex, TermKind, spelling_checksum
from biomtdnn.knowledge.linking.variants import is_acronym
from biomtdnn.text.rules.rule_set import TextRules
from biomtdnn.text.tokens import Keys, fold, singular, word_set

# SNOMED CT has "No chest pain" and "Family history of asthma". Linking the finding itself, with its
# context marked, keeps it comparable with the same finding in another sentence.
_CONTEXTS = (
    "no, no history of, no h / o, no family history of, no evidence of, history of, h / o, "
    "family history of, suspected, possible"
)
_CONTEXT_PREFIXES = [tuple(prefix.split()) for prefix in _CONTEXTS.split(", ")]
_PREFIX_STARTS = {prefix[0] for prefix in _CONTEXT_PREFIXES}
_CONJUNCTIONS = word_set("and or")
# An "analgesic effect" names no analgesic.
_ADJECTIVE_ENDINGS = ("ic", "al", "ant", "ive", "ory", "ian")
_PROPERTIES = word_set(
    "effect effects activity activities action actions property properties efficacy potency potential "
    "response responses mechanism mechanisms system systems receptor receptors function capacity"
)


class Match(NamedTuple):
    """A run of tokens, from `first` up to `stop`, that is a term for a concept."""

    first: int
    stop: int
    concept: int
    relevance: int = Relevance.CLINICAL


def _is_common(word: str, rules: TextRules) -> bool:
    return word in rules.function_words or not rules.general_words.isdisjoint((word, singular(word)))


class Matcher:
    """Matches terms in one batch of texts, and remembers each phrase's sense until the batch is done."""

    def __init__(self, index: TermIndex, rules: TextRules) -> None:
        self._index, self._rules = index, rules
        self._keys = Keys(rules.equivalents)
        self._chosen: dict[tuple[str, ...], Sense | None] = {}

    def matches(self, words: Sequence[str], firsts: Sequence[int] | None = None) -> Iterator[Match]:
        """Yield every term in `words`, overlapping or not, or only those that start at one of `firsts`."""
        keys = list(map(self._keys.__getitem__, words))
        stream = "".join(keys)
        offsets = [0, *accumulate(map(len, keys))]
        idle = self._index.idle_keys
        places = range(len(keys)) if firsts is None else firsts
        firsts = [first for first in places if keys[first] not in idle]
        found = self._index.keys_at(stream, map(offsets.__getitem__, firsts))
        for first, terms in compress(zip(firsts, found, strict=True), found):
            for key in terms:
                stop = bisect_left(offsets, end := offsets[first] + len(key), first)
                sense = offsets[stop] == end and self.sense_of(words[first:stop])
                if sense and _neighbours_allow(words, first, stop, sense, self._rules):
                    yield Match(first, stop, sense.concept, sense.relevance)

    def sense_of(self, words: Sequence[str]) -> Sense | None:
        """Return what `words` mean as one whole term, or None if they are no term."""
        phrase = tuple(words)
        if phrase not in self._chosen:
            self._chosen[phrase] = self._choose_sense(phrase)
        return self._chosen[phrase]

    def _choose_sense(self, words: tuple[str, ...]) -> Sense | None:
        senses = self._index.senses(self._keys.join(words))
        folded = tuple(map(fold, words))
        if not senses or folded in self._rules.triggers or self._includes_context(words, folded):
            return None
        content = [word for word in folded if word.isalpha() and word not in self._rules.function_words]
        if not any(map(str.isalpha, folded)) or len("".join(words)) == 1:
            return None

        in_singular = [*words[:-1], words[-1].removesuffix("s")]
        written = {spelling_checksum(form, keep_case=True) for form in (words, in_singular)}
        acronyms = [sense for sense in senses if sense.acronym and sense.spelling in written]
        if acronyms:
            return _choose_acronym(acronyms, len("".join(words)))
        if not content or (len(content) == 1 and all(_is_common(word, self._rules) for word in folded)):
            return None

        spelling = spelling_checksum(words)
        senses = [sense for sense in senses if not sense.acronym]
        if len(words) == 1:
            senses = [sense for sense in senses if _suits_one_word(sense, words[0], spelling)]
        return min(senses, key=lambda sense: _rank(sense, spelling), default=None)

    def _includes_context(self, words: tuple[str, ...], folded: tuple[str, ...]) -> bool:
        if folded[0] not in _PREFIX_STARTS:
            return False
        rests = (words[len(prefix) :] for prefix in _CONTEXT_PREFIXES if folded[: len(prefix)] == prefix)
        return any(rest and self.sense_of(rest) for rest in rests)


def _rank(sense: Sense, spelling: int) -> tuple[bool, bool, int, int]:
    """Rank listed terms above derived ones, then by spelling, kind and relevance. The lowest wins."""
    return sense.kind > TermKind.RELATED, sense.spelling != spelling, sense.kind, sense.relevance


def _choose_acronym(senses: list[Sense], length: int) -> Sense | None:
    """Choose an acronym's sense. A short one stands for many things, so it must have no rival."""
    best = min(senses, key=lambda sense: (sense.kind, sense.relevance))
    rivals = {one.concept for one in senses if (one.kind, one.relevance) == (best.kind, best.relevance)}
    if best.relevance == Relevance.REMOTE or (length <= 3 and len(rivals) > 1):
        return None
    return None if length <= 2 and best.kind >= TermKind.RELATED else best


def _suits_one_word(sense: Sense, word: str, spelling: int) -> bool:
    if sense.relevance == Relevance.REMOTE:
        return False
    if is_acronym(word) and word.isupper():  # "PET" is not a pet, though "RASH" is a rash
        return len(word) > 3 and sense.spelling == spelling
    return len(word) > 3 or sense.kind <= TermKind.SYNONYM


def _neighbours_allow(words: Sequence[str], first: int, stop: int, sense: Sense, rules: TextRules) -> bool:
    """Say whether the words around words[first:stop] allow reading it as a term."""
    following = words[stop] if stop < len(words) else "."
    if stop - first == 1:
        is_listed = sense.kind <= TermKind.RELATED
        if following in _PROPERTIES and is_listed and words[first].endswith(_ADJECTIVE_ENDINGS):
            return False
        if not (words[first].isupper() and _is_common(fold(words[first]), rules)):
            return True
        # Among capitals, "WAS" and "ALL" are words again.
        neighbours = [*words[max(first - 1, 0) : first], following]
        return any(map(str.islower, neighbours)) or not any(map(str.isupper, neighbours))
    is_content = following.lower() not in rules.function_words
    goes_on = following.isalpha() and (is_content or following in _CONJUNCTIONS)
    if words[stop - 1] == "a" and goes_on and following not in _CONJUNCTIONS:  # "had hepatitis a year ago"
        return False
    if "," in words[first:stop] and goes_on:  # "pain, chest tightness" is a list, not "Pain, Chest"
        inside = [word.lower() for word in words[first:stop]]
        return "and" in inside or "type" in inside or inside[inside.index(",") - 1].isdigit()
    return True
