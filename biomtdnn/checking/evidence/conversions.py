"""Does a model's arithmetic for it, by writing a premise's quantities in the claim's words as well."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from biomtdnn.text.values.quantities import Quantity, find_quantities


def with_conversions(premise: str, claim: str) -> str:
    """Write the claim's wording after each quantity that equals it in other words: "0.5 cm (5 mm)"."""
    claimed = [one for one in find_quantities(claim) if one.bound not in ("below", "above")]
    # The note's "one thirty one" is the claim's "131 mmol/L" in its number alone.
    for one in [one for one in claimed if one.needs_no_unit]:
        claimed.append(replace(one, end=one.start + len(one.number), dimension=None, size=1))
    parts, done, letters = [], 0, _letters(premise)
    stated = find_quantities(premise) if claimed else []
    for before, own in zip([None, *stated], stated, strict=False):
        same = (one for one in claimed if _is_same_in_other_words(own, one))
        wording = next((claim[one.start : one.end] for one in same), "")
        if before and premise[before.end : own.start] == " over " and f"{before.low:g}/{own.low:g}" in claim:
            parts += [premise[done : own.end], f" ({before.low:g}/{own.low:g})"]  # a blood pressure
            done = own.end
        elif premise.startswith(" over ", own.end):
            continue
        elif wording and _letters(wording) not in letters and not _needs_no_conversion(own, premise, claimed):
            parts += [premise[done : own.end], f" ({wording})"]
            done = own.end
    return "".join([*parts, premise[done:]])


def _is_same_in_other_words(own: Quantity, claimed: Quantity) -> bool:
    """A loose match, as of "five days" with "a few days", is left to the model."""
    # Only the note's own word for the substance makes its mEq so many mmol.
    converted = own.converted(claimed if own.substance else replace(claimed, substance=None))
    if converted is None or bool(own.dimension) != bool(claimed.dimension):
        return False
    tolerance = 0 if own.converts_exactly(claimed) else 0.08 if own.dimension == "time" else 0.01
    ends = zip(converted, (claimed.low, claimed.high), strict=True)
    return own.agrees_with(claimed) and all(math.isclose(*pair, rel_tol=tolerance + 1e-9) for pair in ends)


def _needs_no_conversion(own: Quantity, premise: str, claimed: Sequence[Quantity]) -> bool:
    """A model reads "two weeks" as 2 weeks unaided, but not "one twenty", "2/52", "BID" or another unit."""
    has_same_unit = any(one.unit == own.unit and _is_same_in_other_words(own, one) for one in claimed)
    is_coded = own.dimension == "frequency" or "/" in premise[own.start : own.end]
    return has_same_unit and own.low <= 20 and not is_coded


def _letters(text: str) -> str:
    return re.sub(r"[\s-]|s\b", "", text.lower())
