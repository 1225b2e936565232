"""Renders an explanation as one HTML page, with heat maps."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from biomtdnn.data.examples import Example
from biomtdnn.inference.engines import Engine
from biomtdnn.inference.explain.explanation import Explanation, marks
from biomtdnn.inference.explain.word_effects import WordEffect, word_effects
from biomtdnn.knowledge.linking.metamap import MetaMapLinker
from biomtdnn.knowledge.shuffling import ShuffledLinker
from biomtdnn.models.attention_map import AttentionMap
from biomtdnn.reports.explanation import RELATIONS, cut_notes, headline, path_marks
from biomtdnn.reports.pages import render

MAX_SIDE = 80  # words along each side of a map
_FAINT = 0.05  # effects are shaded against the largest, or this, so that noise is not shown in full colour


def as_page(explanation: Explanation, engine: Engine) -> str:
    example = Example("1", explanation.premise, explanation.hypothesis)
    # MetaMap's output covers the pair as it is, and none of the shortened ones.
    linker = engine.linking and engine.linking.linker
    finder = linker.linker if isinstance(linker, ShuffledLinker) else linker
    can_ask_again = not isinstance(finder, MetaMapLinker)
    head = engine.manifest.head(explanation.task)
    # Without what follows a cut, or it would move up into the room that a left-out word makes.
    read = (
        explanation.premise[: explanation.premise_cut],
        explanation.hypothesis[: explanation.hypothesis_cut],
    )
    effects = word_effects(engine, head, Example("1", *read)) if can_ask_again else [[], []]
    largest = max([_FAINT, *(abs(word.effect) for side in effects for word in side)])
    sides = [
        {
            "name": name,
            "text": text,
            "cut": cut,
            "concepts": concepts,
            "parts": list(_parts(kept, words, largest)),
        }
        for name, text, cut, concepts, kept, words in zip(
            ("Premise", "Hypothesis"),
            (explanation.premise, explanation.hypothesis),
            (explanation.premise_cut, explanation.hypothesis_cut),
            (explanation.premise_concepts, explanation.hypothesis_concepts),
            read,
            effects,
            strict=True,
        )
    ]
    maps = groupby(engine.attention_maps(example), lambda matrix: (matrix.member, matrix.source))
    shares = explanation.prediction.probabilities
    return render(
        "explanation.html",
        explanation=explanation,
        encoder=engine.manifest.encoder,
        sides=sides,
        shaded=can_ask_again,
        likeliest=max(shares, key=shares.__getitem__, default=None),
        sections=[(member, source, [_heat_map(one) for one in group]) for (member, source), group in maps],
        relations=RELATIONS,
        headline=headline,
        marks=marks,
        path_marks=path_marks,
        cut_notes=cut_notes(explanation),
    )


def _parts(
    text: str, words: Sequence[WordEffect], largest: float
) -> Iterator[tuple[str, float | None, float]]:
    """Cut the whole text into pieces, each with its effect and shade."""
    done = 0
    for word in words:
        yield text[done : word.start], None, 0
        yield text[word.start : word.end], word.effect, abs(word.effect) / largest
        done = word.end
    yield text[done:], None, 0


def _heat_map(matrix: AttentionMap) -> dict[str, Any]:
    values = matrix.values[:MAX_SIDE, :MAX_SIDE].astype(float)
    if matrix.source == "paths":
        shades = (values >= 0) / (1 + values.clip(min=0))
        texts = [["" if length < 0 else f"{length:.0f}" for length in row] for row in values]
    else:
        shades = values / max(values.max(), 1e-9)
        texts = [[f"{100 * weight:.0f}" if weight >= 0.005 else "" for weight in row] for row in values]
    cells = [list(zip(*row, strict=True)) for row in zip(texts, shades.tolist(), strict=True)]
    return {
        "attending": matrix.attending,
        "columns": matrix.hypothesis[:MAX_SIDE],
        "rows": list(zip(matrix.premise, cells, strict=False)),
        "cut_to": MAX_SIDE if values.shape != matrix.values.shape else None,
    }
