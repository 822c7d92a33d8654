"""Fits a support vector machine to a kernel matrix, by sequential minimal optimisation.

The search fits tens of thousands of small machines, and scikit-learn's ``SVC`` spends longer on checking and copying
each than on solving it. Pairs are chosen by the second-order rule that ``SVC`` also uses.
"""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel

LEAST_CURVATURE = 1e-12  # two equal samples have none
MOST_STEPS = 10_000_000  # only rounding could keep it going that long


@kernel
def widest_margin(matrix: Array, signs: Array, cost: float, tolerance: float) -> tuple[Array, float]:
    """The machine whose decisions are ``matrix @ weights + intercept``.

    Parameters
    ----------
    matrix : (n, n) array
        The kernel between each pair of samples.
    signs : (n,) array
        1 or -1 by class, both of which must occur; 0 leaves the sample out.
    cost
        The largest weight of a sample, known as C.
    tolerance
        How far the decisions may be from the optimum's conditions.

    Returns
    -------
    weights : (n,) array
        Each has its sample's sign, and together they add up to 0.
    intercept : float
    """
    count = len(signs)
    weights = np.zeros(count)
    highest = cost * np.maximum(signs, 0.0)
    lowest = cost * np.minimum(signs, 0.0)
    diagonal = np.diag(matrix).copy()
    residuals = signs.copy()  # each sign, less its decision without the intercept
    # Added to a residual, these rule out a weight that is at its bound, with no branch in the loops.
    rise_bar = np.where(signs > 0, 0.0, -np.inf)
    fall_bar = np.where(signs < 0, 0.0, np.inf)
    gains = np.empty(count)
    top = bottom = 0.0
    for _ in range(MOST_STEPS):
        rising, top, bottom = _extremes(residuals, rise_bar, fall_bar)
        if not top - bottom > tolerance:
            break
        row = matrix[rising]
        for other in range(count):
            gap = max(top - residuals[other] - fall_bar[other], 0.0)
            gains[other] = gap * gap / max(diagonal[rising] + diagonal[other] - 2 * row[other], LEAST_CURVATURE)
        falling = _best(gains)
        curvature = max(diagonal[rising] + diagonal[falling] - 2 * row[falling], LEAST_CURVATURE)
        room_up = highest[rising] - weights[rising]
        room_down = weights[falling] - lowest[falling]
        step = min((top - residuals[falling]) / curvature, room_up, room_down)
        weights[rising] = highest[rising] if step == room_up else weights[rising] + step
        weights[falling] = lowest[falling] if step == room_down else weights[falling] - step
        for moved in (rising, falling):
            rise_bar[moved] = 0.0 if weights[moved] < highest[moved] else -np.inf
            fall_bar[moved] = 0.0 if weights[moved] > lowest[moved] else np.inf
        other_row = matrix[falling]
        for other in range(count):
            residuals[other] -= step * (row[other] - other_row[other])
    on_margin = (weights > lowest) & (weights < highest)
    return weights, residuals[on_margin].mean() if on_margin.any() else (top + bottom) / 2


@kernel
def _extremes(residuals: Array, rise_bar: Array, fall_bar: Array) -> tuple[int, float, float]:
    """Where the largest residual that may rise is, its value, and the smallest that may fall."""
    place = 0
    top = -np.inf
    bottom = np.inf
    for sample in range(len(residuals)):
        if residuals[sample] + rise_bar[sample] > top:
            place = sample
            top = residuals[sample]
        bottom = min(bottom, residuals[sample] + fall_bar[sample])
    return place, top, bottom


@kernel
def _best(gains: Array) -> int:
    place = 0
    best = gains[0]
    for sample in range(len(gains)):
        if gains[sample] > best:
            place = sample
            best = gains[sample]
    return place
