"""Finds the terms in a run of tokens, and gives each the one concept that it most likely means, or none."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from biomtdnn.knowledge.linking.categories import Standing
from biomtdnn.knowledge.linking.index import Kind, Sense, TermIndex, spelling_of
from biomtdnn.knowledge.linking.variants import is_acronym
from biomtdnn.text.tokens import FUNCTION_WORDS, GENERAL_WORDS, Keys, fold, singular, word_set
from biomtdnn.text.triggers import TRIGGERS

# SNOMED CT has "No chest pain" and "Family history of asthma". Linking the finding itself, with its
# context marked, keeps it comparable with the same finding in another sentence.
_FRAMES = [
    tuple(frame.split())
    for frame in (
        "no",
        "no history of",
        "no h / o",
        "no family history of",
        "no evidence of",
        "history of",
        "h / o",
        "family history of",
        "suspected",
        "possible",
    )
]
_FRAME_STARTS = {frame[0] for frame in _FRAMES}
_CONJUNCTIONS = word_set("and or")
# An "analgesic effect" names no analgesic.
_ADJECTIVE_ENDINGS = ("ic", "al", "ant", "ive", "ory", "ian")
_PROPERTIES = word_set(
    "effect effects activity activities action actions property properties efficacy potency potential "
    "response responses mechanism mechanisms system systems receptor receptors function capacity"
)


class Match(NamedTuple):
    first: int
    stop: int
    concept: int
    standing: int = Standing.CLINICAL


def _is_common(word: str) -> bool:
    return word in FUNCTION_WORDS or word in GENERAL_WORDS or singular(word) in GENERAL_WORDS


class Matcher:
    """Serves one batch of texts, remembering its decisions until the batch is done."""

    def __init__(self, index: TermIndex) -> None:
        self._index = index
        self._keys = Keys()
        self._decided: dict[tuple[str, ...], Sense | None] = {}

    def matches(self, words: Sequence[str]) -> Iterator[Match]:
        """Every term in `words`, overlapping or not."""
        keys = [self._keys[word] for word in words]
        stream = "".join(keys)
        offsets = [0, *accumulate(map(len, keys))]
        token_at = {offset: number for number, offset in enumerate(offsets)}
        for first in range(len(words)):
            for key in self._index.keys_at(stream, offsets[first]):
                stop = token_at.get(offsets[first] + len(key))
                sense = stop and self.sense_of(words[first:stop])
                if stop and sense and _fits(words, first, stop, sense):
                    yield Match(first, stop, sense.concept, sense.standing)

    def sense_of(self, words: Sequence[str]) -> Sense | None:
        """What `words` mean as one whole term."""
        phrase = tuple(words)
        if phrase not in self._decided:
            self._decided[phrase] = self._decide(phrase)
        return self._decided[phrase]

    def _decide(self, words: tuple[str, ...]) -> Sense | None:
        senses = self._index.senses(self._keys.join(words))
        folded = tuple(map(fold, words))
        if not senses or folded in TRIGGERS or self._is_framed(words, folded):
            return None
        content = [word for word in folded if word.isalpha() and word not in FUNCTION_WORDS]
        if not any(map(str.isalpha, folded)) or len("".join(words)) == 1:
            return None

        written = {
            spelling_of(words, keep_case=True),
            spelling_of([*words[:-1], words[-1].removesuffix("s")], True),
        }
        acronyms = [sense for sense in senses if sense.acronym and sense.spelling in written]
        if acronyms:
            return _choose_acronym(acronyms, len("".join(words)))
        if not content or (len(content) == 1 and all(map(_is_common, folded))):
            return None

        spelling = spelling_of(words)
        senses = [sense for sense in senses if not sense.acronym]
        if len(words) == 1:
            senses = [sense for sense in senses if _suits_one_word(sense, words[0], spelling)]
        return min(senses, key=lambda sense: _rank(sense, spelling), default=None)

    def _is_framed(self, words: tuple[str, ...], folded: tuple[str, ...]) -> bool:
        return folded[0] in _FRAME_STARTS and any(
            len(words) > len(frame) and folded[: len(frame)] == frame and self.sense_of(words[len(frame) :])
            for frame in _FRAMES
        )


def _rank(sense: Sense, spelling: int) -> tuple[bool, bool, int, int]:
    """Equals are left in the index's order."""
    return sense.kind > Kind.RELATED, sense.spelling != spelling, sense.kind, sense.standing


def _choose_acronym(senses: list[Sense], length: int) -> Sense | None:
    """Few letters stand for many things, so they need a firm listing and no rival."""
    best = min(senses, key=lambda sense: (sense.kind, sense.standing))
    rivals = {sense.concept for sense in senses if (sense.kind, sense.standing) == (best.kind, best.standing)}
    if best.standing == Standing.REMOTE or (length <= 3 and len(rivals) > 1):
        return None
    return None if length <= 2 and best.kind >= Kind.RELATED else best


def _suits_one_word(sense: Sense, word: str, spelling: int) -> bool:
    if sense.standing == Standing.REMOTE:
        return False
    if is_acronym(word) and word.isupper():  # "PET" is not a pet, though "RASH" is a rash
        return len(word) > 3 and sense.spelling == spelling
    return len(word) > 3 or sense.kind <= Kind.SYNONYM


def _fits(words: Sequence[str], first: int, stop: int, sense: Sense) -> bool:
    """Whether the neighbouring words allow reading words[first:stop] as a term."""
    following = words[stop] if stop < len(words) else "."
    if stop - first == 1:
        if (
            following in _PROPERTIES
            and sense.kind <= Kind.RELATED
            and words[first].endswith(_ADJECTIVE_ENDINGS)
        ):
            return False
        # Among capitals, "WAS" and "ALL" are words again.
        neighbours = [*words[max(first - 1, 0) : first], following]
        return not (
            words[first].isupper()
            and _is_common(fold(words[first]))
            and any(word.isupper() for word in neighbours)
            and not any(word.islower() for word in neighbours)
        )
    goes_on = following.isalpha() and (following.lower() not in FUNCTION_WORDS or following in _CONJUNCTIONS)
    if words[stop - 1] == "a" and goes_on and following not in _CONJUNCTIONS:  # "had hepatitis a year ago"
        return False
    if "," in words[first:stop] and goes_on:  # "pain, chest tightness" is a list, not "Pain, Chest"
        inside = [word.lower() for word in words[first:stop]]
        return "and" in inside or "type" in inside or inside[inside.index(",") - 1].isdigit()
    return True
