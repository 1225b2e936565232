"""Gathers the passages of a note that bear on a claim, by words, concepts and what values imply."""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import pairwise

import numpy as np

from biomtdnn.checking.analysis import AnalysedText, AssertedTerm, TextAnalyser
from biomtdnn.checking.evidence.meanings import Likeness
from biomtdnn.checking.evidence.passages import passages_of
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.parts import Passage
from biomtdnn.text.tokens import word_extents
from biomtdnn.text.values.quantities import Quantity, find_quantities

# How far a match counts, from 0 to 1, if it is not the word itself.
_SYNONYM, _RELATED, _BROADER, _SAME_DIMENSION = 0.7, 0.6, 0.4, 0.25
_NEIGHBOUR = 0.35  # a reply is about its question, and a sentence often about the one before
_CONTEXT = 0.25  # the weight of the statement's other claims, which say which knee or which day is meant
_ALREADY_FOUND = 0.65  # a second passage on the same words still counts, since it may overrule the first
_UNRELATED, _SAME = 0.3, 0.9  # a sentence encoder's cosines between two words
_WORD_MEANING, _CLAIM_MEANING = 0.5, 0.3  # the weights of its matches, beside those of the words themselves

_Need = dict[str, float]  # the keys that would satisfy one word of a claim, and how well
_TermKeys = defaultdict[str, dict[tuple[str, ...], set[tuple[str, float]]]]  # by rarest stem, and all stems


class NoteIndex:
    """A search index of one note's passages. No claim's evidence depends on another statement."""

    def __init__(
        self, note: AnalysedText, analyser: TextAnalyser, least_gain: float, passages: Sequence[Passage] = ()
    ) -> None:
        self._analyser, self._least_gain = analyser, least_gain
        every = list(passages or passages_of(note.document))
        self.passages = [
            one for one in every if analyser.stems(one.text) or find_quantities(one.text)
        ] or every
        self._lengths = np.array([len(passage.text) + 1 for passage in self.passages])
        self._starts = np.array([passage.start for passage in self.passages])
        self._summaries = np.array([passage.summary for passage in self.passages], bool)
        # A line under another heading is no context, and its denial would only mislead the model.
        sections = [getattr(note.document.sentence_at(one.start), "section", None) for one in self.passages]
        self._goes_on = np.array([one is other for one, other in pairwise(sections)], bool)
        self._holders: dict[str, dict[int, float]] = defaultdict(dict)
        starts = [found.term.start for found in note.terms]
        # Each item of a long denial has the span of them all, so a span's terms are indexed only once.
        terms_in = cache(lambda first, stop: self._keys_of_terms(note.terms[first:stop]))
        for number, passage in enumerate(self.passages):
            near = terms_in(bisect_left(starts, passage.start), bisect_left(starts, passage.end))
            for key, strength in self._keys(passage.text, near):
                self._holders[key][number] = max(strength, self._holders[key].get(number, 0))

    def gather(
        self,
        claim: AnalysedText,
        statement: str,
        budget: int,
        hidden: Sequence[tuple[int, int]],
        likeness: Likeness | None = None,
        among: np.ndarray | None = None,
    ) -> dict[int, float]:
        """Return the best passages' numbers, best first, each with its share of the best one's gain.

        They have up to `budget` characters in all. Each is chosen for the claim's words that the earlier
        ones lack, so that every fact gets its evidence.
        """
        own = [*self.word_needs(claim).values(), *map(quantity_keys, claim.quantities)]
        context = [{stem: 1.0} for stem in dict.fromkeys(self._analyser.stems(statement))]
        context = [need for need in context if not any(need.keys() <= other.keys() for other in own)]
        matches = np.array([self.matches(need) for need in own + context or [{}]])  # [needs, passages]
        weights, as_a_whole = _rarity(matches), np.zeros(len(self.passages))
        weights[len(own) :] *= _CONTEXT
        if likeness is not None:
            alike = np.clip((likeness.words[self._content(claim)] - _UNRELATED) / (_SAME - _UNRELATED), 0, 1)
            matches, weights = np.vstack([matches, alike]), np.r_[weights, _WORD_MEANING * _rarity(alike)]
            as_a_whole = _CLAIM_MEANING * weights.sum() * likeness.whole.clip(0) ** 3
        before = np.pad(matches[:, :-1] * self._goes_on, ((0, 0), (1, 0)))
        nearby = np.maximum(before, np.pad(matches[:, 1:] * self._goes_on, ((0, 0), (0, 1))))
        matches = np.maximum(matches, _NEIGHBOUR * nearby)
        cost, found = (self._lengths + 100.0) ** 0.3, np.zeros(len(weights))
        is_free = np.ones(len(cost), bool) if among is None else among.copy()
        chosen, best = dict[int, float](), 0.0
        # A model takes the later items of a long denial for findings, so only a denial meets it whole.
        if not NEGATION.search(claim.document.text) and not self._summaries[is_free].all():
            is_free &= ~self._summaries
        for start, end in hidden:
            is_outside = [passage.end <= start or end <= passage.start for passage in self.passages]
            if among is None or (is_free & is_outside).any():
                is_free &= is_outside
        while is_free.any():
            gains = ((weights * (1 - _ALREADY_FOUND * found)) @ matches + as_a_whole) / cost + 1e-9
            gains *= is_free
            number = int(gains.argmax())
            best = max(best, gains[number])
            # With most of the claim's words not found, the note may say it in others, so the budget is spent.
            is_enough = 2 * weights[: len(own)] @ found[: len(own)] > weights[: len(own)].sum()
            if is_enough and gains[number] <= self._least_gain * best:
                break
            chosen[number] = float(gains[number] / best) if matches[: len(own), number].any() else 0
            found, budget = np.maximum(found, matches[:, number]), budget - self._lengths[number]
            is_free &= self._lengths <= budget
            # A long denial and its items say the same thing, so one form is enough.
            twins = self._starts == self._starts[number]
            is_free &= ~(twins & (self._summaries | self._summaries[number]))
            is_free[number] = False
        return chosen

    def passage_of(self, found: AssertedTerm) -> Passage | None:
        """Return the shortest passage that holds a mention."""
        holding = (
            self.passages[number] for stem in found.stems[:1] for number in self._holders.get(stem, ())
        )
        own = (passage for passage in holding if passage.start <= found.term.start < passage.end)
        return min(own, key=lambda passage: len(passage.text), default=None)

    def _content(self, claim: AnalysedText) -> list[bool]:
        words = (claim.document.text[start:end] for start, end in word_extents(claim.document.text))
        return [bool(self._analyser.stems(word)) or word[0].isdigit() for word in words]

    def matches(self, need: _Need) -> np.ndarray:
        """Say how well each passage satisfies one word or quantity of a claim."""
        row = np.zeros(len(self.passages), np.float32)
        for key, wanted in need.items():
            if holders := self._holders.get(key):
                places = list(holders)
                row[places] = np.maximum(row[places], wanted * np.fromiter(holders.values(), np.float32))
        return row

    def _keys_of_terms(self, terms: list[AssertedTerm]) -> _TermKeys:
        counts, keys = Counter(stem for found in terms for stem in found.stems), _TermKeys(dict)
        for found in terms:
            own = keys[min(found.stems, key=counts.__getitem__, default="")].setdefault(found.stems, set())
            own.update(((f"concept {id}", 1.0) for id in found.concepts), self._meaning_keys(found))
        return keys

    def _keys(self, text: str, terms: _TermKeys) -> Iterator[tuple[str, float]]:
        stems = set(self._analyser.stems(text))
        yield from ((stem, 1.0) for stem in stems)
        for quantity in find_quantities(text):
            yield from quantity_keys(quantity).items()
        for rarest in terms.keys() & {*stems, ""}:
            yield from (key for own, keys in terms[rarest].items() if stems.issuperset(own) for key in keys)

    def share_held(self, claim: AnalysedText, passages: Sequence[Passage]) -> float:
        """Say how much of a claim's words some passages hold, from 0 to 1. A synonym counts too."""
        numbers, needs = list(map(self.passages.index, passages)), self.word_needs(claim).values()
        return float(np.mean([self.matches(need)[numbers].max(initial=0) for need in needs] or [1]))

    def word_needs(self, claim: AnalysedText) -> dict[str, _Need]:
        """Give what would satisfy each of a claim's words outside its quantities, by the word's stem."""
        text, needs = claim.document.text, dict[str, _Need]()
        for stem in self._analyser.stems(_without(text, claim.quantities)):
            needs[stem] = dict.fromkeys(self._analyser.related.get(stem, ()), _RELATED) | {stem: 1.0}
        for found in claim.terms:
            others = sorted(self._meaning_keys(found), key=lambda pair: pair[1])
            others += [(f"concept {found.term.mention.id}", 1.0)] if found.term.mention else []
            for stem in needs.keys() & set(found.stems):
                needs[stem] = dict(others) | needs[stem]
        return needs

    def _meaning_keys(self, found: AssertedTerm) -> Iterator[tuple[str, float]]:
        for source, meanings in found.term.meanings.items():
            if source == "glossary":  # the terms of one entry, such as a drug's brands, share their meanings
                yield f"entry {meanings}", _SYNONYM
            # What a value implies is as good as a synonym: "Sodium 131" is evidence on hyponatremia.
            broader = _SYNONYM if source == "reference range" else _BROADER
            for phrases, strength in ((meanings.same, _SYNONYM), (meanings.broader[:4], broader)):
                for stems in map(self._analyser.stems, phrases):
                    yield from ((stem, strength / math.sqrt(len(stems))) for stem in stems)


def _rarity(matches: np.ndarray) -> np.ndarray:
    return np.log1p(matches.shape[1] / np.maximum(matches.sum(1), 1))


def quantity_keys(quantity: Quantity) -> _Need:
    keys = {f"dimension {quantity.dimension}": math.sqrt(_SAME_DIMENSION)}
    keys[f"number {quantity.low:g}"] = 0.8
    if quantity.dimension:
        value = quantity.low * quantity.size
        keys[f"{quantity.dimension} about {value:.2g}"] = 0.9
        keys[f"{quantity.dimension} {value:.4g}"] = 1.0
    return keys


def _without(text: str, quantities: Iterable[Quantity]) -> str:
    for quantity in quantities:
        text = text[: quantity.start] + " " * (quantity.end - quantity.start) + text[quantity.end :]
    return text
