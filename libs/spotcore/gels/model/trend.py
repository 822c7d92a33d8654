"""Learning a prior from the fits made under it."""

import numpy as np

from spotcore.core.arrays import MAD_TO_SD, Array, weighted_median
from spotcore.gels.model.shape import PEAK

FEWEST = 8
RIDGE = 3.0  # every term but the first is held at zero as if by this many spots


def clear_spots(spots: Array, variance: Array) -> Array:
    """The spots that are worth learning from; none if they are too few."""
    clear = spots[:, PEAK] > 8 * np.sqrt(variance[:, PEAK])
    return np.asarray(clear & (clear.sum() >= FEWEST))


def place_terms(xy: Array, shape: tuple[int, ...]) -> Array:
    """The terms of a trend that bends once over an image of this shape."""
    x, y = (2 * xy / shape[::-1] - 1).clip(-1, 1).T
    return np.asarray(np.c_[np.ones(len(xy)), x, y, x * x - 0.25, y * y - 0.25])


def learn_trend(terms: Array, expected: Array, fitted: Array, variance: Array, spread: Array) -> tuple[Array, Array]:
    """Regress each column of ``fitted`` on the terms, robustly: the coefficients, and the spread about them.

    The fits were pulled towards ``expected`` by a prior of the given ``spread``; that pull is undone first.
    """
    informed = np.clip(1 - variance / spread**2, 0.05, 1)  # the share of each estimate that came from the pixels
    free = expected + (fitted - expected) / informed
    coefficients, learnt = np.empty((terms.shape[1], len(spread))), np.empty(len(spread))
    ridge = np.diag([1e-6] + [RIDGE] * (terms.shape[1] - 1))
    for column, (values, share) in enumerate(zip(free.T, informed.T, strict=True)):
        gap = values - weighted_median(values, share)
        for _ in range(3):
            weighted = terms.T * share / (1 + share * gap**2 / (2.5 * spread[column]) ** 2)
            coefficients[:, column] = np.linalg.solve(weighted @ terms + ridge, weighted @ values)
            gap = values - terms @ coefficients[:, column]
        # Real spots have heavier tails than a normal prior, so it is made a little wide.
        learnt[column] = 1.15 * MAD_TO_SD * weighted_median(np.abs(gap) * np.sqrt(share), share**2)
    return coefficients, learnt
