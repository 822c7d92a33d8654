"""Robust local linear regression (Cleveland 1979)."""

import numpy as np

from spotcore.core.arrays import Array

SPAN, ROUNDS, KNOTS = 0.3, 4, 60  # the first two as limma has them for two-colour arrays
MOST_POINTS = 6000


def loess(x: Array, y: Array, wanted: Array) -> Array:
    """The trend at ``wanted``; level beyond the data."""
    order = np.argsort(x, kind="stable")[:: -(-len(x) // MOST_POINTS)]
    x, y = x[order], y[order]
    knots = np.unique(np.r_[np.quantile(x, np.linspace(0, 1, KNOTS // 2)), np.linspace(x[0], x[-1], KNOTS // 2)])
    gaps, rank = x - knots[:, None], max(int(SPAN * len(x)), min(len(x), 8)) - 1
    shares = np.minimum(np.abs(gaps) / np.maximum(np.partition(np.abs(gaps), rank)[:, [rank]], 1e-12), 1)
    near = 1 - shares * shares * shares
    near, trust = near * near * near, np.ones(len(x))
    sloped, curved = near * gaps, near * gaps * gaps
    for _ in range(ROUNDS):
        total, first, second = near @ trust, sloped @ trust, curved @ trust + 1e-9
        trend = (second * (near @ (trust * y)) - first * (sloped @ (trust * y))) / np.maximum(
            total * second - first**2, 1e-300
        )
        misses = np.abs(y - np.interp(x, knots, trend))
        trust = (1 - np.minimum(misses / max(6 * np.median(misses), 1e-12), 0.999) ** 2) ** 2
    return np.asarray(np.interp(wanted, knots, trend))
