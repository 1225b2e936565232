"""Changes one fact of a supported claim, to make false claims that differ from true ones in nothing else."""

import random
import re
from collections.abc import Iterator
from functools import lru_cache

from biomtdnn.checking.analysis import AssertedTerm, TextAnalyser
from biomtdnn.checking.evidence.windows import Window
from biomtdnn.knowledge.facts.glossary import Meanings, entries
from biomtdnn.text.assertion.cues import NEGATION
from biomtdnn.text.values.quantities import find_quantities

_SIDE = re.compile(r"\b(left|right)\b(?! (?:now|away|the|her|his|for)\b)")
_OWN_CONDITION = re.compile(r"(She|He|The patient)(?= (?:has|had|takes|underwent|smokes|was diagnosed) )")
_RELATIVES = ("mother", "father", "sister", "brother")
_LOOSE = re.compile(r"\b(?:or|such as|if|like|including)\b")


def changed_claims(
    window: Window, note: str, analyser: TextAnalyser, rng: random.Random
) -> Iterator[tuple[str, str, str]]:
    """Yield each change that is safe to label, as the new claim, its label and the kind of error."""
    claim, premise = window.claim.text, window.example.first
    if _LOOSE.search(claim):  # another term or number might be just as true
        return
    synonyms = [
        name
        for one in analyser.read(premise).terms
        for names in one.term.meanings.values()
        for name in names.same
    ]
    known = set(analyser.stems(" ".join([note, claim, *synonyms])))
    for found in window.read.terms:
        start, end = found.term.start, found.term.end
        # A sibling that the note names, or that means the same, might be true as well.
        others = [name for name in _siblings(found, analyser) if _is_unrelated(analyser, name, known)]
        if others:
            yield claim[:start] + rng.choice(others) + claim[end:], "neutral", "term"
    if NEGATION.search(claim):
        return
    if side := _SIDE.search(claim):
        other = "left" if side[0] == "right" else "right"
        if side[0] in premise.lower() and not re.search(rf"\b{other}\b|bilateral|both", premise.lower()):
            yield claim[: side.start()] + other + claim[side.end() :], "contradiction", "side"
    stated = find_quantities(premise)
    for quantity in find_quantities(claim):
        figures = re.match(r"\d+\b(?![./,-]\d)", claim[quantity.start :])
        if (
            figures
            and not quantity.bound
            and quantity.low > 2
            and any(own.agrees_with(quantity) for own in stated)
        ):
            value = round(
                quantity.low
                * rng.choice((0.5, 0.75, 1.25, 1.5, 2) if quantity.dimension != "share" else (0.5, 0.8))
            )
            if quantity.low < 1900 and str(value) not in note and value != quantity.low:
                yield (
                    f"{claim[: quantity.start]}{value}{claim[quantity.start + figures.end() :]}",
                    "contradiction",
                    "value",
                )
    if (subject := _OWN_CONDITION.match(claim)) and window.read.terms:
        relative, owner = rng.choice(_RELATIVES), {"She": "Her", "He": "His"}.get(subject[0], "The patient's")
        if known.isdisjoint(analyser.stems(f"{relative} mom mum dad parent sibling")):
            yield f"{owner} {relative}{claim[subject.end() :]}", "neutral", "person"


def _is_unrelated(analyser: TextAnalyser, name: str, known: set[str]) -> bool:
    stems = analyser.stems(name)
    return (
        bool(stems)
        and not known.issuperset(stems)
        and all(known.isdisjoint(analyser.related.get(stem, ())) for stem in stems if stem not in known)
    )


def _siblings(found: AssertedTerm, analyser: TextAnalyser) -> list[str]:
    """Name other things of a term's kind: concepts with its parent, or the glossary's with its class."""
    names, terminology, listed = [], analyser.terminology, _entries(analyser.lists.glossary_text)
    if mention := found.term.mention:
        kin = (child for parent in terminology.parents(mention.id) for child in terminology.children(parent))
        common = {term for term, _ in listed}  # most concepts are too rare to be plausible
        names += [terminology.concept(id).name.lower() for id in kin if id not in found.concepts]
        names = [name for name in names if name in common]
    if own := found.term.meanings.get("glossary"):
        names += [
            meanings.same[0] if meanings.same else term
            for kind in own.broader
            for term, meanings in listed
            if kind in meanings.broader and term.islower()
            if meanings != own and {term, *meanings.same}.isdisjoint(own.same)
        ]
    return [name for name in names if len(name.split()) <= 2]


@lru_cache(maxsize=1)
def _entries(glossary: str) -> list[tuple[str, Meanings]]:
    return list(entries(glossary))
