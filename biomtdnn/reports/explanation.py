"""Puts an explanation into words, for a terminal."""

from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.inference.explain.explanation import Explanation
from biomtdnn.knowledge.concepts import Mention
from biomtdnn.knowledge.facts.writer import Fact

RELATIONS = {
    "same": "the same concept",
    "ancestor": "the premise's is broader",
    "descendant": "the premise's is narrower",
    "sibling": "siblings",
    "other": "",
}


def as_text(explanation: Explanation) -> str:
    lines = [f"Answer: {_answer(explanation.prediction)}"]
    if explanation.prediction.truncated:
        lines.append("The pair is longer than the model reads, and was cut.")
    if explanation.without_knowledge is None:
        return "\n".join([*lines, "This model uses no terminology, so there are no concepts or paths."])
    lines.append(f"Without knowledge: {_answer(explanation.without_knowledge)}")
    if explanation.facts:
        lines += ["", "Facts written into the premise:", *(f"  {_fact(fact)}" for fact in explanation.facts)]
    sides = {"premise": explanation.premise_concepts, "hypothesis": explanation.hypothesis_concepts}
    for side, mentions in sides.items():
        lines += ["", f"Concepts in the {side} ({explanation.terminology}):"]
        lines += [f"  {_concept(mention)}" for mention in mentions] or ["  none"]
    paths = [
        f"  {path.distance}  {path.words}" + (f"  ({said})" if (said := RELATIONS[path.relation]) else "")
        for path in explanation.paths
    ]
    lines += ["", "Paths, with their lengths:", *(paths or ["  none"])]
    if explanation.paths_left_out:
        lines.append(f"  and {explanation.paths_left_out:,} more, none shorter")
    return "\n".join(lines)


def headline(prediction: Prediction) -> str:
    if prediction.score is not None:
        return f"score {prediction.score:.3f}"
    return prediction.label or "abstains"


def marks(mention: Mention) -> list[str]:
    flags = {
        "negated": mention.negated,
        "uncertain": mention.uncertain and not mention.hypothetical,
        "hypothetical": mention.hypothetical,
        "about a relative": mention.relative,
    }
    return [name for name, is_set in flags.items() if is_set]


def _answer(prediction: Prediction) -> str:
    shares = ", ".join(f"{label} {share:.1%}" for label, share in prediction.probabilities.items())
    return headline(prediction) + (f"  ({shares})" if shares else "")


def _fact(fact: Fact) -> str:
    return " ".join(f"{fact.text}: {fact.meaning} [{fact.source}]".split())


def _concept(mention: Mention) -> str:
    return ", ".join([f"{' '.join(mention.text.split())}: {mention.name} [{mention.id}]", *marks(mention)])
