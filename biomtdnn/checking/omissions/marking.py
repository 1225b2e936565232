"""Asks a model which words of a note state a fact, and groups those words by the fact that they state."""

from typing import NamedTuple

import numpy as np

from biomtdnn.checking.config import CheckerConfig
from biomtdnn.checking.findings import MAJOR
from biomtdnn.checking.omissions.heads import FACT, KINDS, OPENING
from biomtdnn.checking.omissions.stretches import SourceWords
from biomtdnn.features.chunks import batched
from biomtdnn.inference.engines import Engine
from biomtdnn.models.omissions_model import FACTS_TASK
from biomtdnn.text.tokens import word_set

_ROWS_AT_A_TIME = 256
_LONGEST_GAP, _LONGEST = 6, 40  # words between two of one fact's, and from its first to its last
_SUREST = 3  # words, whose mean is the fact's probability
_LEADING_ON = word_set("a an the your some any of")
_OPENING_A_CLAUSE = word_set("and but so i i'm we um uh the your")
_TARGETS = (FACT, OPENING, MAJOR, *KINDS)


class MarkedFact(NamedTuple):
    """One place where a note states a fact."""

    words: np.ndarray  # their numbers in the note
    probability: float  # that it is an important fact
    major: float  # the probability, if it is one
    kinds: np.ndarray  # the same, for each of KINDS


def word_shares(engine: Engine, source: SourceWords) -> dict[str, np.ndarray]:
    """Give each of the note's words its probability under each target."""
    shares = {name: np.zeros(len(source.extents)) for name in _TARGETS}
    for some in batched(source.stretches(), _ROWS_AT_A_TIME):
        targets = engine.score(FACTS_TASK, [one.example for one in some]).targets
        for row, stretch in enumerate(some):
            words, is_own = stretch.numbers(targets[FACT][row].extents)  # every target has the same words
            for name, own in shares.items():
                own[words[is_own]] = targets[name][row].probabilities[is_own]
    return shares


def marked_facts(
    source: SourceWords, shares: dict[str, np.ndarray], config: CheckerConfig
) -> list[MarkedFact]:
    """A marked word begins a new fact if the model says so, or if it is in another sentence or far away."""
    groups: list[list[int]] = []
    for word in np.flatnonzero(shares[FACT] > config.fact_word_above).tolist():
        if source.is_heading(word):
            continue
        last = groups[-1] if groups else []
        opens = shares[OPENING][word] > config.opening_above * shares[FACT][word]
        if _is_near(source, last, word) and not (opens and _is_whole(source, last, word)):
            last.append(word)
        else:
            groups.append([word])
    return [_fact(_tidied(source, words), shares) for words in groups if source.names_a_fact(words)]


def _is_near(source: SourceWords, words: list[int], word: int) -> bool:
    is_close = bool(words) and word - words[-1] <= _LONGEST_GAP + 1 and word - words[0] < _LONGEST
    return is_close and source.sentences[word] is source.sentences[words[-1]]


def _is_whole(source: SourceWords, words: list[int], following: int) -> bool:
    """Words such as "prescribe" or "order a" only lead up to the fact that follows them."""
    leads_on = following == words[-1] + 1 and source.word(words[-1]) in _LEADING_ON
    return source.names_a_fact(words) and not leads_on


def _tidied(source: SourceWords, words: list[int]) -> np.ndarray:
    """Leave out the start of the next clause, and keep "do n't" whole, as a clinician will read these."""
    while len(words) > 1 and source.word(words[-1]) in _OPENING_A_CLAUSE:
        words = words[:-1]
    return np.array([words[0] - 1, *words] if words[0] and source.word(words[0]) == "n't" else words)


def _fact(words: np.ndarray, shares: dict[str, np.ndarray]) -> MarkedFact:
    own, kinds = shares[FACT][words], np.array([shares[kind][words].sum() for kind in KINDS])
    major = min(shares[MAJOR][words].sum() / own.sum(), 1)
    return MarkedFact(words, float(np.sort(own)[-_SUREST:].mean()), float(major), kinds / kinds.sum())
