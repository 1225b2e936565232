"""Fits small logistic models, and chooses among them on groups of rows that they did not learn from."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.model_selection import GroupKFold

FOLDS = 3  # that measure the result
_MOST_INNER_FOLDS = 10  # that choose a model


def group_folds(groups: Sequence[str | None], parts: int, seed: int) -> list[np.ndarray]:
    """List the rows to hold out in each turn. A group is never on both sides."""
    numbers = np.unique(np.array(groups), return_inverse=True)[1]
    shuffled = np.random.default_rng(seed).permutation(numbers.max() + 1)[numbers]
    return [inside for _, inside in GroupKFold(parts).split(numbers, groups=shuffled)]


def inner_folds(groups: Sequence[str], seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """List the rows to learn from and those to hold out. One group alone gives no turn."""
    parts = min(len(set(groups)), _MOST_INNER_FOLDS)
    folds = group_folds(groups, parts, seed) if parts > 1 else []
    return [(np.setdiff1d(np.arange(len(groups)), held), held) for held in folds]


def log_loss(odds: np.ndarray, is_so: np.ndarray) -> np.ndarray:
    return np.logaddexp(0, np.where(is_so, -odds, odds))


def fit_logistic(features: np.ndarray, offset: np.ndarray, is_so: np.ndarray) -> np.ndarray:
    """Give the likeliest weights of log-odds that are added to `offset`, under a standard normal prior."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds = offset + features @ weights
        return log_loss(odds, is_so).sum() + weights @ weights / 2, features.T @ (
            expit(odds) - is_so
        ) + weights

    return minimize(loss, np.zeros(features.shape[1]), jac=True, method="L-BFGS-B").x


def simplest_near_best(losses: Sequence[np.ndarray], groups: Sequence[str]) -> int:
    """Give the place of the first model whose held-out loss is within half a standard error of the best."""
    numbers = np.unique(groups, return_inverse=True)[1]
    sums = np.array([np.bincount(numbers, one) for one in losses])  # [models, groups]
    behind = sums - sums[sums.sum(1).argmin()]
    errors = behind.std(1) / np.sqrt(max(sums.shape[1] - 1, 1))
    return int((behind.mean(1) <= errors / 2).argmax())
