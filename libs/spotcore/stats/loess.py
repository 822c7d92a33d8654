"""Robust local linear regression (Cleveland 1979)."""

import numpy as np

from spotcore.core.arrays import Array

SPAN = 0.3  # the share of the points in each local fit, as limma has it for two-colour arrays
ROUNDS = 4  # of fitting and reweighting, as in limma
KNOTS = 60  # places where the trend is fitted; it is linear between them
FEWEST_NEIGHBOURS = 8  # points in a local fit
MOST_POINTS = 6000  # more are thinned out, for speed
OUTLIER_RESIDUALS = 6  # Cleveland's: a point so many median residuals away has no weight


def loess(x: Array, y: Array, wanted: Array) -> Array:
    """The trend at ``wanted``; level beyond the data."""
    order = np.argsort(x, kind="stable")[:: -(-len(x) // MOST_POINTS)]
    x = x[order]
    y = y[order]
    knots = np.unique(np.r_[np.quantile(x, np.linspace(0, 1, KNOTS // 2)), np.linspace(x[0], x[-1], KNOTS // 2)])
    gaps = x - knots[:, None]
    farthest = max(int(SPAN * len(x)), min(len(x), FEWEST_NEIGHBOURS)) - 1
    radii = np.maximum(np.partition(np.abs(gaps), farthest)[:, [farthest]], 1e-12)
    distances = np.minimum(np.abs(gaps) / radii, 1)
    tricube = 1 - distances * distances * distances  # products are much quicker than powers
    tricube = tricube * tricube * tricube
    linear = tricube * gaps
    quadratic = linear * gaps
    robustness = np.ones(len(x))
    for _ in range(ROUNDS):
        first_moment = linear @ robustness
        second_moment = quadratic @ robustness + 1e-9
        determinant = np.maximum((tricube @ robustness) * second_moment - first_moment**2, 1e-300)
        weighted = robustness * y
        trend = (second_moment * (tricube @ weighted) - first_moment * (linear @ weighted)) / determinant
        residuals = np.abs(y - np.interp(x, knots, trend))
        limit = max(OUTLIER_RESIDUALS * np.median(residuals), 1e-12)
        robustness = (1 - np.minimum(residuals / limit, 0.999) ** 2) ** 2
    return np.asarray(np.interp(wanted, knots, trend))
