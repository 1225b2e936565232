"""Measures how far each word moves an answer, by asking again without it. This works for any model."""

import logging
import re
from dataclasses import dataclass, replace
from itertools import pairwise

from biomtdnn.data.examples import Example
from biomtdnn.inference.engines import Engine
from biomtdnn.models.specs import HeadSpec
from biomtdnn.text.tokens import WHOLE_WORD

log = logging.getLogger(__name__)

WORDS_TO_READ = 6_400  # over all the shortened pairs; a pair of up to 80 words is tried word by word
_FEWEST_TRIES = 8
_PAUSE = re.compile(r"[.,;:?!]\s|\n")


@dataclass(frozen=True)
class WordEffect:
    """The place in a text of one word, or of a run of words, and how far it moves the answer."""

    start: int
    end: int
    effect: float  # the likeliest label's probability, or the score, less the same without these words


def word_effects(engine: Engine, head: HeadSpec, example: Example) -> list[list[WordEffect]]:
    """Return two lists of effects: those of the premise's words, then those of the hypothesis's."""
    texts = example.first, example.second or ""
    variants, spans = [example], _spans_to_try(*texts)
    for side, text in enumerate(texts):
        for start, end in spans[side]:
            shorter = text[:start].removesuffix(" ") + text[end:] if start else text[end:].lstrip()
            variants.append(replace(example, second=shorter) if side else replace(example, first=shorter))
    log.info("Shading the words: asking again %d times, each with a part left out.", len(variants) - 1)
    scores = engine.score(head.name, variants, progress=True).scores
    values = head.task_type.writer.values(scores)[:, scores[0].argmax()]
    effects = iter((values[0] - values[1:]).tolist())
    return [[WordEffect(start, end, next(effects)) for start, end in side] for side in spans]


def _spans_to_try(premise: str, hypothesis: str) -> list[list[tuple[int, int]]]:
    """Each try reads the whole pair again, so a longer pair gets fewer. Either text may take half of them."""
    first, second = ([word.span() for word in WHOLE_WORD.finditer(text)] for text in (premise, hypothesis))
    tries = max(WORDS_TO_READ // max(len(first) + len(second), 1), _FEWEST_TRIES)
    for_second = min(len(second), max(tries // 2, tries - len(first)))
    return [_runs(premise, first, tries - for_second), _runs(hypothesis, second, for_second)]


def _runs(text: str, words: list[tuple[int, int]], most: int) -> list[tuple[int, int]]:
    """Join the words into at most so many runs of similar length, which end at a pause if one is near."""
    if len(words) <= most:
        return words
    pauses = [n for n, (one, other) in enumerate(pairwise(words), 1) if _PAUSE.search(text, one[1], other[0])]
    step, bounds = len(words) / most, {0, len(words)}
    for even in (round(number * step) for number in range(1, most)):
        near = (pause for pause in pauses if abs(pause - even) <= step / 2)
        bounds.add(min(near, key=lambda pause: abs(pause - even), default=even))
    return [(words[first][0], words[last - 1][1]) for first, last in pairwise(sorted(bounds))]
