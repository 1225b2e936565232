"""Does a model's arithmetic for it, by writing a premise's values in the claim's words as well."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from biomtdnn.text.values.corrections import corrected
from biomtdnn.text.values.directions import DrugDirection, find_directions
from biomtdnn.text.values.pairs import respective_pairs
from biomtdnn.text.values.quantities import Quantity, find_quantities, find_sizes
from biomtdnn.text.values.regimens import PER_DOSE, implied_quantities

_SHORTHAND = re.compile(r"[\w./]{2,6}|under the \w+|into \w+ \w+")

_Gloss = tuple[int, str]  # a place in the premise, and the words to write there in brackets


def with_conversions(premise: str, claim: str) -> str:
    """Write the claim's wording after what equals it in other words: "0.5 cm (5 mm)". Lines stay lines."""
    premise = corrected(premise)
    sizes = list(_of_sizes(premise, claim))
    glosses = [*sizes, *_of_pairs(premise), *(() if sizes else _of_quantities(premise, claim))]
    glosses += _of_regimens(premise, claim)
    for place, words in sorted(dict(reversed(glosses)).items(), reverse=True):
        premise = f"{premise[:place]} ({words}){premise[place:]}"
    return premise


def _of_quantities(premise: str, claim: str) -> Iterator[_Gloss]:
    claimed = [one for one in find_quantities(claim) if one.bound not in ("below", "above")]
    # The note's "one thirty one" is the claim's "131 mmol/L" in its number alone.
    for one in [one for one in claimed if one.needs_no_unit]:
        claimed.append(replace(one, end=one.start + len(one.number), dimension=None, size=1))
    letters = _letters(premise)
    stated = find_quantities(premise) if claimed else []
    for before, own in zip([None, *stated], stated, strict=False):
        same = (one for one in claimed if _is_same_in_other_words(own, one))
        wording = next((claim[one.start : one.end] for one in same), "")
        if before and premise[before.end : own.start] == " over " and f"{before.low:g}/{own.low:g}" in claim:
            yield own.end, f"{before.low:g}/{own.low:g}"  # a blood pressure
        elif not own.dimension and premise.startswith(" over ", own.end):
            continue
        elif wording and _letters(wording) not in letters and not _needs_no_conversion(own, premise, claimed):
            yield own.end, wording


def _of_sizes(premise: str, claim: str) -> Iterator[_Gloss]:
    for claimed in find_sizes(claim):
        wording = claim[claimed[0].start : claimed[-1].end]
        for own in find_sizes(premise) if _letters(wording) not in _letters(premise) else ():
            if len(own) == len(claimed) and all(map(_is_same_in_other_words, own, claimed)):
                yield own[-1].end, wording


def _of_pairs(premise: str) -> Iterator[_Gloss]:
    for line in re.finditer(r"(?im)^.* respectively", premise):
        if pairs := respective_pairs(line[0]):
            unit = line[0][pairs[-1].value.start + len(pairs[-1].value.number) : pairs[-1].value.end]
            yield line.end(), "; ".join(f"{name}: {value.number}{unit}" for name, value in pairs)


def _of_regimens(premise: str, claim: str) -> Iterator[_Gloss]:
    """Spell out a prescriber's shorthand, and what a regimen comes to, where the claim says just that."""
    claimed = find_directions(claim)
    weights = (
        {one.low * one.size / 1000 for one in find_quantities(premise) if one.is_weight} if claimed else set()
    )
    for line in re.finditer(".+", premise) if claimed else ():
        unsaid = [one for one in claimed if _letters(claim[one.start : one.end]) not in _letters(line[0])]
        stated = find_directions(line[0]) if unsaid else []
        for one in unsaid:
            for own in (own for own in stated if own.meanings and own.meanings <= one.meanings):
                if _SHORTHAND.fullmatch(line[0], own.start, own.end):
                    yield line.start() + own.end, claim[one.start : one.end]
            for place, words in _worked_out(line[0], one, claim, weights if len(weights) == 1 else set()):
                yield line.start() + place, words


def _worked_out(line: str, claimed: DrugDirection, claim: str, weights: set[float]) -> Iterator[_Gloss]:
    """Yield a claim's amount if a regimen comes to it, with the claim's frequency if that holds too."""
    wanted = claimed.amount
    if not wanted or any(own.dimension and own.agrees_with(wanted) for own in find_quantities(line)):
        return
    for step, amount, basis in implied_quantities(line):
        if any(_is_same_in_other_words(one, wanted) for one in (amount, *map(amount.for_weight, weights))):
            after = (one for one in find_quantities(claim) if one.start == wanted.end + 1)
            times = step.times_a_day if basis == PER_DOSE else None
            schedule = next(
                (one for one in after if times and one.dimension == "frequency" and times.agrees_with(one)),
                None,
            )
            words = (
                claim[wanted.start : schedule.end] if schedule else claim[wanted.start : wanted.end] + basis
            )
            kinds = ("dose", "count", "frequency", "time", claimed.kind)
            yield (
                max(one.end for one in step.directions if one.kind in kinds or one is step.directions[0]),
                words,
            )
            return


def _is_same_in_other_words(own: Quantity, claimed: Quantity) -> bool:
    """A loose match, as of "five days" with "a few days", is left to the model."""
    # Only the note's own word for the substance makes its mEq so many mmol.
    converted = own.converted(claimed if own.substance else replace(claimed, substance=None))
    if converted is None or bool(own.dimension) != bool(claimed.dimension):
        return False
    if own.is_age != claimed.is_age and own.dimension:
        return False
    is_rough = own.dimension == "frequency" or (own.dimension == "time" and not own.converts_exactly(claimed))
    tolerance = 0.08 if is_rough else 0 if own.converts_exactly(claimed) else 0.01
    ends = zip(converted, (claimed.low, claimed.high), strict=True)
    return own.agrees_with(claimed) and all(math.isclose(*pair, rel_tol=tolerance + 1e-9) for pair in ends)


def _needs_no_conversion(own: Quantity, premise: str, claimed: Sequence[Quantity]) -> bool:
    """A model reads "two weeks" as 2 weeks unaided, but not "one twenty", "2/52", "BID" or another unit."""
    has_same_unit = any(one.unit == own.unit and _is_same_in_other_words(own, one) for one in claimed)
    is_coded = own.dimension == "frequency" or "/" in premise[own.start : own.end] or own.low % 1 != 0
    return has_same_unit and own.low <= 20 and not is_coded


def _letters(text: str) -> str:
    return re.sub(r"[\s-]|s\b", "", text.lower())
