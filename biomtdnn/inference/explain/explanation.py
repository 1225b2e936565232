"""Gathers the reasons for one answer: its facts, concepts and paths, and the answer without them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from biomtdnn.data.examples import Example
from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.errors import BiomtdnnError
from biomtdnn.inference.engines import Engine, scoring_linking
from biomtdnn.inference.explain.cuts import find_cuts
from biomtdnn.knowledge.concepts import Mention
from biomtdnn.knowledge.facts.writer import Fact
from biomtdnn.knowledge.terminology.terminology import Terminology
from biomtdnn.models.specs import HeadSpec

MAX_CHARACTERS = 10_000  # of each text
MAX_PATHS = 200
AFFIRMED = "affirmed"


@dataclass(frozen=True)
class ConceptPath:
    """A shortest path from a concept of the premise to one of the hypothesis."""

    premise: str  # the concepts' ids
    hypothesis: str
    distance: int
    relation: str  # what the first is to the second
    words: str
    # Each different way in which a text mentions its concept, such as "affirmed" or "negated".
    in_premise: tuple[str, ...] = (AFFIRMED,)
    in_hypothesis: tuple[str, ...] = (AFFIRMED,)


@dataclass(frozen=True)
class Explanation:
    """An answer with its reasons. A model with no knowledge gives only the answer and any cuts."""

    premise: str
    hypothesis: str
    task: str
    prediction: Prediction
    without_knowledge: Prediction | None = None
    terminology: str | None = None
    premise_concepts: tuple[Mention, ...] = ()
    hypothesis_concepts: tuple[Mention, ...] = ()
    paths: tuple[ConceptPath, ...] = ()  # shortest first
    paths_left_out: int = 0
    facts: tuple[Fact, ...] = ()  # written into the premise, by a model with knowledge.method=facts
    premise_cut: int | None = None  # the offset at which the text was cut, if it was
    hypothesis_cut: int | None = None


def marks(mention: Mention, cut: int | None) -> list[str]:
    """List what a reader must know of a mention, lest they take it for a finding that the model read."""
    flags = {
        "negated": mention.negated,
        "uncertain": mention.uncertain and not mention.hypothetical,
        "hypothetical": mention.hypothetical,
        "about a relative": mention.relative,
        "after the cut": cut is not None and mention.end > cut,
    }
    return [name for name, is_set in flags.items() if is_set]


def explain(engine: Engine, head: HeadSpec, example: Example, abstain_below: float) -> Explanation:
    premise, hypothesis = example.first, example.second or ""
    if max(len(premise), len(hypothesis)) > MAX_CHARACTERS:
        problem = f"explain takes texts of up to {MAX_CHARACTERS:,} characters."
        raise BiomtdnnError(problem, "For a whole note, use verify.")

    def answer(engine: Engine) -> Prediction:
        scored = engine.score(head.name, [example])
        return head.task_type.writer.decode(scored.scores[0], bool(scored.stats.truncated[0]), abstain_below)

    plain = Explanation(premise, hypothesis, head.name, answer(engine))
    if plain.prediction.truncated:
        premise_cut, hypothesis_cut = find_cuts(engine, example)
        plain = replace(plain, premise_cut=premise_cut, hypothesis_cut=hypothesis_cut)
    if (linking := scoring_linking(engine)) is None:
        return plain
    first, second = linking.linker.link([premise, hypothesis])
    ends = _ways_mentioned(first, plain.premise_cut), _ways_mentioned(second, plain.hypothesis_cut)
    paths, count = _paths(linking.terminology, *ends)
    return replace(
        plain,
        without_knowledge=answer(engine.without_knowledge()),
        terminology=linking.terminology.name + (", shuffled" if linking.shuffled else ""),
        premise_concepts=tuple(first),
        hypothesis_concepts=tuple(second),
        paths=paths,
        paths_left_out=count - len(paths),
        facts=tuple(engine.facts(example)),
    )


def _ways_mentioned(mentions: Sequence[Mention], cut: int | None) -> dict[str, tuple[str, ...]]:
    ways: dict[str, tuple[str, ...]] = {}
    for mention in mentions:
        way = ", ".join(marks(mention, cut)) or AFFIRMED
        ways[mention.id] = tuple(dict.fromkeys([*ways.get(mention.id, ()), way]))
    return ways


def _paths(
    terminology: Terminology, first: dict[str, tuple[str, ...]], second: dict[str, tuple[str, ...]]
) -> tuple[tuple[ConceptPath, ...], int]:
    """Return the MAX_PATHS shortest paths between the two sides, and the number of all paths."""
    starts, ends = list(first), list(second)
    if not (starts and ends):
        return (), 0
    distances = terminology.distance_matrix(starts, ends)
    joined = np.argwhere(distances >= 0)
    paths = []
    for row, column in joined[np.argsort(distances[distances >= 0], kind="stable")[:MAX_PATHS]]:
        pair = starts[row], ends[column]
        words = terminology.describe_path(*pair) or ""
        distance, relation = int(distances[row, column]), terminology.relation(*pair)
        paths.append(ConceptPath(*pair, distance, relation, words, first[pair[0]], second[pair[1]]))
    return tuple(paths), len(joined)
