"""Measures how far each word moves an answer, by asking again without it. This works for any model."""

from dataclasses import dataclass, replace

from biomtdnn.data.examples import Example
from biomtdnn.inference.engines import Engine
from biomtdnn.models.specs import HeadSpec
from biomtdnn.text.tokens import WHOLE_WORD

MAX_WORDS = 100  # of each text; each costs one more prediction


@dataclass(frozen=True)
class WordEffect:
    """One word's place in a text, and how far it moves the answer."""

    start: int
    end: int
    effect: float  # the likeliest label's probability, or the score, less the same without this word


def word_effects(engine: Engine, head: HeadSpec, example: Example) -> list[list[WordEffect]]:
    """Return two lists of effects: those of the premise's words, then those of the hypothesis's."""
    variants, spans = [example], []
    for side, text in (("first", example.first), ("second", example.second or "")):
        spans.append([match.span() for match in WHOLE_WORD.finditer(text)][:MAX_WORDS])
        for start, end in spans[-1]:
            shorter = text[:start].removesuffix(" ") + text[end:] if start else text[end:].lstrip()
            variants.append(
                replace(example, first=shorter) if side == "first" else replace(example, second=shorter)
            )
    scores = engine.score(head.name, variants).scores
    values = head.task_type.writer.values(scores)[:, scores[0].argmax()]
    effects = iter((values[0] - values[1:]).tolist())
    return [[WordEffect(start, end, next(effects)) for start, end in side] for side in spans]
