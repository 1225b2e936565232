"""Fits how readily the checker reports an omission, from those that a user confirmed or dismissed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logit

from biomtdnn.checking.readers.corrected import LARGEST_CHANGE
from biomtdnn.data.judged import JudgedOmission
from biomtdnn.experiments.adaptation.fitting import fit_logistic, inner_folds, log_loss, simplest_near_best

_SPREAD = 0.5  # of the prior, in log-odds. It is narrow, since nobody judges what was not reported.


class OmissionShift(NamedTuple):
    """The change to `caution_for_omissions`, with the counts that it rests on."""

    judged: int
    confirmed: int
    expected: float  # to be confirmed, by the checker's own probabilities
    shift: float  # 0 unless it predicts the verdicts on held-out groups better than no shift does


def fit_omissions(rows: Sequence[JudgedOmission], seed: int = 0) -> OmissionShift:
    probabilities, confirmed, groups = (np.array(column) for column in zip(*rows, strict=True))
    odds = logit(probabilities.clip(1e-3, 1 - 1e-3))

    def fit(some: np.ndarray) -> float:
        [weight] = fit_logistic(np.full((len(some), 1), _SPREAD), odds[some], confirmed[some])
        return round(float(np.clip(weight * _SPREAD, -LARGEST_CHANGE, LARGEST_CHANGE)), 2)

    shifted = odds.copy()
    for learnt, held in inner_folds(groups.tolist(), seed):
        shifted[held] += fit(learnt)
    helps = simplest_near_best([log_loss(one, confirmed) for one in (odds, shifted)], groups.tolist())
    shift = fit(np.arange(len(rows))) if helps else 0.0
    return OmissionShift(len(rows), int(confirmed.sum()), float(probabilities.sum()), shift)
