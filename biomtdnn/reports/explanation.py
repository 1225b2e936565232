"""Puts an explanation into words, for a terminal."""

from biomtdnn.data.task_types.prediction import Prediction
from biomtdnn.inference.explain.explanation import AFFIRMED, ConceptPath, Explanation, marks
from biomtdnn.knowledge.concepts import Mention
from biomtdnn.knowledge.facts.writer import Fact

RELATIONS = {
    "same": "the same concept",
    "ancestor": "the premise's is broader",
    "descendant": "the premise's is narrower",
    "sibling": "siblings",
    "other": "",
}
_WORDS_BEFORE_CUT = 6


def as_text(explanation: Explanation) -> str:
    lines = [f"Answer: {_answer(explanation.prediction)}", *cut_notes(explanation)]
    if explanation.without_knowledge is None:
        return "\n".join([*lines, "This model uses no terminology, so there are no concepts or paths."])
    lines.append(f"Without knowledge: {_answer(explanation.without_knowledge)}")
    if explanation.facts:
        lines += ["", "Facts written into the premise:", *(f"  {_fact(fact)}" for fact in explanation.facts)]
    for side, mentions, cut in (
        ("premise", explanation.premise_concepts, explanation.premise_cut),
        ("hypothesis", explanation.hypothesis_concepts, explanation.hypothesis_cut),
    ):
        lines += ["", f"Concepts in the {side} ({explanation.terminology}):"]
        lines += [f"  {_concept(mention, cut)}" for mention in mentions] or ["  none"]
    paths = [f"  {_path(path)}" for path in explanation.paths]
    lines += ["", "Paths, with their lengths:", *(paths or ["  none"])]
    if explanation.paths_left_out:
        lines.append(f"  and {explanation.paths_left_out:,} more, none shorter")
    return "\n".join(lines)


def headline(prediction: Prediction) -> str:
    if prediction.score is not None:
        return f"score {prediction.score:.3f}"
    return prediction.label or "abstains"


def cut_notes(explanation: Explanation) -> list[str]:
    """Say where each text was cut."""
    notes = []
    for side, text, cut in (
        ("premise", explanation.premise, explanation.premise_cut),
        ("hypothesis", explanation.hypothesis, explanation.hypothesis_cut),
    ):
        if cut is not None:
            last_words = " ".join(text[:cut].split()[-_WORDS_BEFORE_CUT:])
            place = f'after {cut:,} of its {len(text):,} characters, at "…{last_words}"'
            notes.append(f"The pair is longer than the model reads, and the {side} was cut {place}")
    return notes


def path_marks(path: ConceptPath) -> list[str]:
    """Say how the premise and the hypothesis mention their ends of the path, or "" if they simply affirm."""
    sides = {"premise": path.in_premise, "hypothesis": path.in_hypothesis}
    return ["" if ways == (AFFIRMED,) else f"{side}: {' / '.join(ways)}" for side, ways in sides.items()]


def _path(path: ConceptPath) -> str:
    before, after = (mark and f"[{mark}]" for mark in path_marks(path))
    words, relation = f"{before} {path.words} {after}".strip(), RELATIONS[path.relation]
    return f"{path.distance}  {words}" + (f"  ({relation})" if relation else "")


def _answer(prediction: Prediction) -> str:
    shares = ", ".join(f"{label} {share:.1%}" for label, share in prediction.probabilities.items())
    return headline(prediction) + (f"  ({shares})" if shares else "")


def _fact(fact: Fact) -> str:
    return " ".join(f"{fact.text}: {fact.meaning} [{fact.source}]".split())


def _concept(mention: Mention, cut: int | None) -> str:
    named = f"{' '.join(mention.text.split())}: {mention.name} [{mention.id}]"
    return ", ".join([named, *marks(mention, cut)])
