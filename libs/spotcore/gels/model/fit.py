"""Levenberg-Marquardt fits of small groups of neighbouring spots against one shared residual.

Work is cut into fixed runs of groups that do not see each other's results, so threads cannot change the answer.
"""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.core.threads import in_chunks
from spotcore.fitting.cholesky import factor
from spotcore.fitting.levenberg_marquardt import Schedule, accept_trial, new_search, propose_step
from spotcore.gels.model.shape import (
    COUNT,
    LOG_SX,
    LOG_SY,
    PEAK,
    TILE,
    X,
    Y,
    fill_tile,
)
from spotcore.gels.model.tiles import DRAWN_LEVEL, add_spots, gather, scatter, touches

RUNS = 6  # each works on its own copy of the residual
SHORTEST_RUN = 32  # groups
PRIOR_TAILS = 10.0  # priors have Student tails: an odd spot must cost less than the two that could mimic it
# A fall in chi-squared of less than 1 is within the noise, and ends the fit.
SCHEDULE = Schedule(
    first_damping=0.01, easing=0.25, stiffening=8.0, least_retry_damping=0.02, settled_fall=1.0, settled_share=0.005
)


@dataclass(frozen=True, eq=False)
class Prior:
    """A prior and hard limits for each parameter of each spot, all of shape (spots, 12)."""

    mean: Array
    precision: Array
    lowest: Array
    highest: Array

    def __getitem__(self, rows: Array) -> "Prior":
        return Prior(self.mean[rows], self.precision[rows], self.lowest[rows], self.highest[rows])


@dataclass(frozen=True, eq=False)
class Fit:
    """Fitted shapes.

    Attributes
    ----------
    spots : ndarray, shape (spots, 12)
    variance : ndarray, shape (spots, 13)
        Of each parameter, and last of the volume over the volume for a peak of 1.
    converged : ndarray of bool, shape (spots,)
        Whether a further step promised nothing.
    """

    spots: Array
    variance: Array
    converged: Array

    def __getitem__(self, rows: Array) -> "Fit":
        return Fit(self.spots[rows], self.variance[rows], self.converged[rows])


def fit_groups(
    residual: Array, weight: Array, spots: Array, starts: Array, prior: Prior, steps: int, ground_freedom: float
) -> Fit:
    """Fit each group in turn. It sees those before it in its run, or all would make up for the same misfit.

    Parameters
    ----------
    residual : ndarray of float32
        The image without its background and without ``spots``.
    weight : ndarray of float32
        1 / noise. It is negative on a saturated pixel, which only says that the signal is at least that high.
    spots : ndarray, shape (spots, 12)
    starts : ndarray of int
        Group g is ``spots[starts[g]:starts[g + 1]]``.
    prior : Prior
    steps : int
        The most that are tried for a group.
    ground_freedom : float
        How far, in noises, each group may shift the ground beneath it.

    Returns
    -------
    Fit
    """
    fit = Fit(np.array(spots, order="C"), np.zeros((len(spots), COUNT + 1)), np.zeros(len(spots), bool))
    terms = np.stack([prior.mean, prior.precision, prior.lowest, prior.highest], axis=1)

    def work(first: int, last: int) -> None:
        outputs = fit.spots, fit.variance, fit.converged
        _fit_run(residual.copy(), weight, starts[first : last + 1], terms, steps, ground_freedom, *outputs)

    groups = len(starts) - 1
    in_chunks(work, groups, max(-(-groups // RUNS), SHORTEST_RUN))
    return fit


@kernel
def _fit_run(
    residual: Array,
    weight: Array,
    starts: Array,
    prior: Array,
    steps: int,
    ground_freedom: float,
    spots: Array,
    variance: Array,
    converged: Array,
) -> None:
    for group in range(len(starts) - 1):
        first = starts[group]
        last = starts[group + 1]
        corners, data, weights = gather(residual, weight, spots[first:last])
        has_converged = _solve(
            corners, data, weights, spots[first:last], prior[first:last], steps, ground_freedom, variance[first:last]
        )
        for index in range(first, last):
            converged[index] = has_converged
        add_spots(corners, data, spots[first:last], -1.0)
        scatter(corners, data, residual)


@kernel
def _linearise(corners: Array, data: Array, weights: Array, spots: Array, ground: float, normal: Array) -> None:
    """Fill the lower triangle of [J 1 r]'W[J 1 r]: the normal equations, with chi-squared in the last cell."""
    count = len(spots)
    rows = np.empty((count * COUNT + 2, TILE), np.float32)
    flat = rows.reshape(-1)
    touched = np.empty((count, len(corners)), np.bool_)
    for index in range(count):
        touches(spots[index], DRAWN_LEVEL, corners, touched[index])
    places = np.empty(len(rows), np.int64)
    misfit, scale = np.empty(TILE, np.float32), np.empty(TILE, np.float32)
    normal.fill(0.0)
    for tile in range(len(corners)):
        for i in range(TILE):
            misfit[i] = data[tile, i] - np.float32(ground)
        used = 0
        for index in range(count):
            if touched[index, tile]:
                fill_tile(spots[index], float(corners[tile, 0]), float(corners[tile, 1]), flat[used * TILE :])
                peak = np.float32(spots[index, PEAK])
                for i in range(TILE):
                    misfit[i] -= peak * rows[used, i]
                for parameter in range(COUNT):
                    places[used + parameter] = index * COUNT + parameter
                used += COUNT
        for i in range(TILE):
            scale[i] = np.float32(0) if weights[tile, i] < 0 and misfit[i] < 0 else abs(weights[tile, i])
        for row in range(used):
            for i in range(TILE):
                rows[row, i] *= scale[i]
        for i in range(TILE):
            rows[used, i] = scale[i]
            rows[used + 1, i] = scale[i] * misfit[i]
        places[used], places[used + 1] = count * COUNT, count * COUNT + 1
        for a in range(0, used, 4):
            for b in range(0, a + 4, 2):
                _add_products(rows, places, a, b, normal)
            _add_products(rows, places, a, used, normal)
        ground_sum = misfit_sum = squares = np.float32(0)
        for i in range(TILE):
            ground_sum += scale[i] * scale[i]
            misfit_sum += scale[i] * rows[used + 1, i]
            squares += rows[used + 1, i] * rows[used + 1, i]
        normal[-2, -2] += ground_sum
        normal[-1, -2] += misfit_sum
        normal[-1, -1] += squares


@kernel
def _add_products(rows: Array, places: Array, a: int, b: int, normal: Array) -> None:
    """Four rows from ``a`` against two from ``b``, which reads each value far less often than pair by pair."""
    s00 = s01 = s10 = s11 = s20 = s21 = s30 = s31 = np.float32(0)
    for i in range(TILE):
        first, second = rows[b, i], rows[b + 1, i]
        s00, s01 = s00 + rows[a, i] * first, s01 + rows[a, i] * second
        s10, s11 = s10 + rows[a + 1, i] * first, s11 + rows[a + 1, i] * second
        s20, s21 = s20 + rows[a + 2, i] * first, s21 + rows[a + 2, i] * second
        s30, s31 = s30 + rows[a + 3, i] * first, s31 + rows[a + 3, i] * second
    sums, row, column = (s00, s01, s10, s11, s20, s21, s30, s31), places[a], places[b]
    for n in range(8):
        if b > a + 2:  # the ground and the misfit are the last rows of the triangle
            normal[column + n % 2, row + n // 2] += sums[n]
        else:
            normal[row + n // 2, column + n % 2] += sums[n]


@kernel
def _add_prior(spots: Array, prior: Array, ground: float, ground_precision: float, normal: Array) -> None:
    last = len(normal) - 1
    for place in range(last):
        gap, precision = -ground, ground_precision
        if place < last - 1:
            index, parameter = divmod(place, COUNT)
            gap, precision = prior[index, 0, parameter] - spots[index, parameter], prior[index, 1, parameter]
        cost = precision * gap * gap
        if place < last - 1 and place % COUNT != PEAK:
            precision *= 1 / (1 + cost / PRIOR_TAILS)
            cost = PRIOR_TAILS * np.log1p(cost / PRIOR_TAILS)
        normal[place, place] += precision
        normal[last, place] += precision * gap
        normal[last, last] += cost


@kernel
def _solve(
    corners: Array,
    data: Array,
    weights: Array,
    spots: Array,
    prior: Array,
    steps: int,
    ground_freedom: float,
    variance: Array,
) -> bool:
    size = len(spots) * COUNT + 1
    search = new_search(size, SCHEDULE)
    best_weight = 1e-12
    for tile in range(len(corners)):
        for i in range(TILE):
            best_weight = max(best_weight, weights[tile, i])
    ground_precision = (best_weight / ground_freedom) ** 2
    trial = spots.copy()
    step = search.step
    ground = trial_ground = 0.0
    while True:
        _linearise(corners, data, weights, trial, trial_ground, search.trial)
        _add_prior(trial, prior, trial_ground, ground_precision, search.trial)
        if accept_trial(search):
            ground = trial_ground
            for place in range(size - 1):
                spots[place // COUNT, place % COUNT] = trial[place // COUNT, place % COUNT]
        if not propose_step(search, steps + 1):
            break
        trial_ground = ground + step[size - 1]
        for place in range(size - 1):
            index, parameter = divmod(place, COUNT)
            move = step[place]
            if parameter != PEAK:
                most = np.exp(spots[index, parameter - X + LOG_SX]) if parameter <= Y else 0.7
                move = min(max(move, -most), most)
            value = spots[index, parameter] + move
            trial[index, parameter] = min(max(value, prior[index, 2, parameter]), prior[index, 3, parameter])
    has_converged = not propose_step(search, steps + 2)
    factor(search.best, 0.0, search.lower)
    _variances(search.lower, spots, variance)
    return has_converged


@kernel
def _variances(lower: Array, spots: Array, variance: Array) -> None:
    """The covariance is inv(L)' inv(L), so a variance is the squared length of a column of inv(L)."""
    size = len(lower) - 1
    inverse = np.zeros((size, size))
    for a in range(size):
        row = inverse[a]
        row[a] = 1.0
        for b in range(a):
            earlier, weight = inverse[b], lower[a, b]
            for i in range(b + 1):
                row[i] -= weight * earlier[i]
        for i in range(a + 1):
            row[i] /= lower[a, a]
        for index in range(min(a // COUNT + 1, len(spots))):
            own = row[index * COUNT :]
            for parameter in range(COUNT):
                variance[index, parameter] += own[parameter] ** 2
            variance[index, COUNT] += (own[PEAK] + spots[index, PEAK] * (own[LOG_SX] + own[LOG_SY])) ** 2
