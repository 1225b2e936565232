"""This module corrects a study's tests for their number, and grades what each one shows.

On each split, all of the study's contrasts are one family, and their tests on slices are another.
"""

from collections import defaultdict
from collections.abc import Sequence

from biomtdnn.reports.ablation.summary import ContrastResult, Difference, Strength, TargetResult
from biomtdnn.reports.leaderboard.uncertainty import holm_correction

SIGNIFICANT = 0.05
FEWEST_SEEDS = 3  # fewer show too little of what training again would change


def corrected(targets: Sequence[TargetResult]) -> tuple[TargetResult, ...]:
    contrasts = [contrast for target in targets for contrast in target.contrasts]
    families: dict[tuple[str, bool], list[Difference]] = defaultdict(list)
    for contrast in contrasts:
        for split, whole in contrast.differences.items():
            families[split, False].append(whole)
            families[split, True] += whole.slices.values()
    # A question that has no runs yet counts too, so that stopping early makes no finding easier to reach.
    waiting, holm_p = [1.0 for contrast in contrasts if not contrast.seeds], dict[int, float]()
    for (_, is_of_slices), family in families.items():
        p_values = {id(one): one.p for one in family if one.p is not None}
        adjusted = holm_correction([*p_values.values(), *(() if is_of_slices else waiting)])
        holm_p |= dict(zip(p_values, adjusted, strict=False))

    def graded(difference: Difference, seeds: int) -> Difference:
        p, slices = holm_p.get(id(difference)), {k: graded(v, seeds) for k, v in difference.slices.items()}
        changes = {"holm_p": p, "strength": _strength(difference, p, seeds), "slices": slices}
        return Difference.model_validate(dict(difference) | changes)

    def with_grades(contrast: ContrastResult) -> ContrastResult:
        differences = {split: graded(one, len(contrast.seeds)) for split, one in contrast.differences.items()}
        return contrast.model_copy(update={"differences": differences})

    return tuple(
        one.model_copy(update={"contrasts": tuple(map(with_grades, one.contrasts))}) for one in targets
    )


def _strength(difference: Difference, holm_p: float | None, seeds: int) -> Strength:
    if difference.p is None or holm_p is None:
        return "untested"
    if holm_p < SIGNIFICANT and seeds >= FEWEST_SEEDS:
        return "clear"
    return "suggested" if difference.p < SIGNIFICANT else "none"
