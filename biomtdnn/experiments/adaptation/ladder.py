"""Fits the simplest correction that a user's verdicts bear out, which may be none.

Users judge mostly what was flagged, so their rows are no random sample. But if the choice goes by the
checker's answer alone, the chance of an error given that answer is the same in the rows as everywhere.
So that chance is fitted, and clearing flags and raising them are each tested on the rows that they reach.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from biomtdnn.checking.config import Correction
from biomtdnn.checking.readers.corrected import corrected_odds
from biomtdnn.checking.training_data.corrections import JudgedRow
from biomtdnn.experiments.adaptation.fitting import fit_logistic, inner_folds, log_loss, simplest_near_best

NOTHING, SHIFT, SCALE, WEIGHTS = "nothing", "shift", "shift and scale", "weights"
# The spread of each prior, in log-odds. That of the weights is for their whole effect on a claim.
_SHIFT_SPREAD, _SCALE_SPREAD, _WEIGHTS_SPREAD = 1.0, 0.2, 3.5
_FEWEST_OF_A_KIND = 5  # false rows, and faithful ones
_FEWEST_MENDED, _FEWEST_FOR_WEIGHTS = 3, 80
_USUAL_FLAGGED = 1 / 3  # of a summary's sentences, at most
_COSTS = (2.0, 10.0)  # the least and the most false alarms that a missed error counts for


class Trial(NamedTuple):
    """What clearing flags, or raising them, did to rows that the correction had not learnt from."""

    false: int  # rows whose flag it changed
    faithful: int
    is_kept: bool


class Choice(NamedTuple):
    """The correction for some rows, with the grounds on which it was chosen."""

    correction: Correction | None
    rung: str = NOTHING  # the one that predicted the verdicts best, even if no trial bore it out
    cost: float | None = None  # of a missed error, in false alarms
    clearing: Trial | None = None
    raising: Trial | None = None
    obstacle: str | None = None  # why nothing could be fitted at all


def choose_correction(rows: Sequence[JudgedRow], seed: int = 0) -> Choice:
    is_false, flagged = np.array([(row.is_false, row.flagged) for row in rows]).T
    if obstacle := _obstacle(is_false, flagged):
        return Choice(None, obstacle=obstacle)
    cost, groups = _cost_of_a_miss(is_false, flagged), [row.group for row in rows]
    rungs = [
        NOTHING,
        SHIFT,
        SCALE,
        *[WEIGHTS] * bool(rows[0].vectors.size and len(rows) >= _FEWEST_FOR_WEIGHTS),
    ]
    held_out = {rung: [Correction()] * len(rows) for rung in rungs}
    for learnt, held in inner_folds(groups, seed):
        for rung in rungs[1:]:
            fitted = _fit(rung, [rows[number] for number in learnt], cost)
            for number in held:
                held_out[rung][number] = fitted
    losses = [log_loss(_odds(rows, held_out[rung]) - math.log(cost), is_false) for rung in rungs]
    if (rung := rungs[simplest_near_best(losses, groups)]) == NOTHING:
        return Choice(None, rung, cost)

    def trial(reached: np.ndarray, barred: str, is_gain: Callable[[int, int], bool]) -> Trial:
        one_way = [one.model_copy(update={barred: False}) for one in held_out[rung]]
        changed = reached & (flags(rows, one_way) != flagged)
        false, faithful = int((changed & is_false).sum()), int((changed & ~is_false).sum())
        return Trial(false, faithful, is_gain(false, faithful))

    # Each must gain at the cost of a miss, and at the rate that makes the rows' balanced accuracy.
    low, high = sorted([cost, (~is_false).sum() / is_false.sum()])
    clearing = trial(flagged, "raises", lambda lost, won: won >= _FEWEST_MENDED and bool(won > high * lost))
    raising = trial(~flagged, "clears", lambda won, lost: won >= _FEWEST_MENDED and bool(low * won > lost))
    ways = {"clears": clearing.is_kept, "raises": raising.is_kept}
    correction = _fit(rung, rows, cost).model_copy(update=ways) if any(ways.values()) else None
    return Choice(correction, rung, cost, clearing, raising)


def flags(rows: Sequence[JudgedRow], corrections: Sequence[Correction]) -> np.ndarray:
    """Say whether each row is flagged after its correction."""
    return (_odds(rows, corrections) >= 0) | [row.stays_flagged for row in rows]


def _odds(rows: Sequence[JudgedRow], corrections: Sequence[Correction]) -> np.ndarray:
    pairs = zip(rows, corrections, strict=True)
    return np.array([corrected_odds(row.odds, row.vectors, one).max() for row, one in pairs])


def _obstacle(is_false: np.ndarray, flagged: np.ndarray) -> str | None:
    if min(is_false.sum(), (~is_false).sum()) < _FEWEST_OF_A_KIND:
        return f"A correction needs {_FEWEST_OF_A_KIND} false statements and as many faithful ones."
    if flagged[is_false].mean() < flagged[~is_false].mean():
        return (
            "The checker is worse than chance on these rows, as if only its mistakes had been judged. "
            "Add the verdicts that agree with it too."
        )
    return None


def _cost_of_a_miss(is_false: np.ndarray, flagged: np.ndarray) -> float:
    """Estimate the faithful sentences for each false one in whole summaries, not just among the judged."""
    share = min(flagged.mean(), _USUAL_FLAGGED)
    # Half an error among five more rows stands in for passed sentences that nobody has judged.
    among_passed = (is_false[~flagged].sum() + 0.5) / ((~flagged).sum() + 5)
    errors = share * is_false[flagged].sum() / max(flagged.sum(), 1) + (1 - share) * among_passed
    return float(np.clip((1 - errors) / errors, *_COSTS))


def _fit(rung: str, rows: Sequence[JudgedRow], cost: float) -> Correction:
    """Fit the chance of an error, shrunk towards the one at which each flag is already where it belongs."""
    start = _fit_weights(rows, cost) if rung == WEIGHTS else Correction()
    odds, is_false = _odds(rows, [start] * len(rows)), np.array([row.is_false for row in rows])
    # Every row counts here: one whose evidence was missed is a false alarm all the same.
    features = np.column_stack([np.ones(len(rows)) * _SHIFT_SPREAD, odds * _SCALE_SPREAD * (rung == SCALE)])
    shift, slope = fit_logistic(features, odds - math.log(cost), is_false) * (_SHIFT_SPREAD, _SCALE_SPREAD)
    return Correction(
        shift=round(start.shift + shift, 4), scale=round(start.scale + slope, 4), weights=start.weights
    )


def _fit_weights(rows: Sequence[JudgedRow], cost: float) -> Correction:
    if not (lessons := [(*row.lesson, row.is_false) for row in rows if row.lesson]):
        return Correction()
    odds, vectors, is_false = map(np.array, zip(*lessons, strict=True))
    mean, unit = vectors.mean(0), _WEIGHTS_SPREAD / math.sqrt(vectors.var(0).sum() + 1e-6)
    features = np.column_stack(
        [np.full(len(odds), _SHIFT_SPREAD), odds * _SCALE_SPREAD, (vectors - mean) * unit]
    )
    fitted = fit_logistic(features, odds - math.log(cost), is_false)
    weights = (fitted[2:] * unit).round(5)
    shift, scale = fitted[0] * _SHIFT_SPREAD - weights @ mean, 1 + fitted[1] * _SCALE_SPREAD
    return Correction(shift=shift, scale=scale, weights=tuple(weights.tolist()))
