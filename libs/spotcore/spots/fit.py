"""Levenberg-Marquardt fits of small groups of neighbouring spots against one shared residual.

Work is cut into fixed runs of groups that do not see each other's results, so threads cannot change the answer.
"""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.core.threads import in_chunks
from spotcore.spots.shape import (
    COUNT,
    LOG_SX,
    LOG_SY,
    PEAK,
    TILE,
    TILE_HEIGHT,
    TILE_WIDTH,
    X,
    Y,
    extent,
    fill_tile,
)

RUNS, SHORTEST_RUN = 6, 32
PRIOR_TAILS = 10.0  # priors have Student tails: an odd spot must cost less than the two that could mimic it
FITTED_LEVEL = 0.02  # pixels count out to this share of a spot's peak
SETTLED = 1.0  # a step that lowers chi-squared by less ends the fit


@dataclass(frozen=True, eq=False)
class Pixels:
    residual: Array
    weight: Array  # 1 / noise; negative on a saturated pixel, which only says that the signal is at least that high
    ground_freedom: float = 0.3  # how far, in noises, each group may shift the ground beneath it


@dataclass(frozen=True, eq=False)
class Groups:
    """Spots in runs: group g is ``spots[starts[g]:starts[g + 1]]``."""

    spots: Array
    starts: Array


@dataclass(frozen=True, eq=False)
class Prior:
    """A prior and hard limits for each parameter of each spot."""

    mean: Array
    precision: Array
    lowest: Array
    highest: Array


@dataclass(frozen=True, eq=False)
class Fit:
    spots: Array
    cost: Array  # of each group: chi-squared with the priors
    variance: Array  # of each parameter, and in a last column of the volume over the volume for a peak of 1


def fit_groups(pixels: Pixels, drawn: Groups, start: Groups, prior: Prior, steps: int, *, is_trial: bool) -> Fit:
    """Replace each group of ``drawn``, which the residual already lacks, by the best fit from ``start``.

    Trials leave the residual alone and give no variances; two trials of the same ``drawn`` group use the same pixels,
    so their costs can be compared. Otherwise each group sees the result of those before it in its run, without which
    neighbouring groups would all make up for the same misfit.
    """
    count = len(start.starts) - 1
    variance = np.zeros((0 if is_trial else len(start.spots), COUNT + 1))
    fit = Fit(np.array(start.spots, order="C"), np.zeros(count), variance)
    terms = np.stack([prior.mean, prior.precision, prior.lowest, prior.highest], axis=1)

    def work(first: int, last: int) -> None:
        old, new = drawn.starts[first : last + 1], start.starts[first : last + 1]
        residual = pixels.residual if is_trial else pixels.residual.copy()
        settings = steps, pixels.ground_freedom, not is_trial
        _fit_run(
            residual, pixels.weight, drawn.spots, old, new, terms, *settings, fit.spots, fit.cost[first:last], variance
        )

    in_chunks(work, count, max(-(-count // RUNS), SHORTEST_RUN))
    return fit


@kernel
def _fit_run(
    residual: Array,
    weight: Array,
    drawn: Array,
    old: Array,
    new: Array,
    prior: Array,
    steps: int,
    ground_freedom: float,
    in_turn: bool,
    spots: Array,
    cost: Array,
    variance: Array,
) -> None:
    for group in range(len(cost)):
        first, last = new[group], new[group + 1]
        corners, data, weights = _gather(residual, weight, drawn[old[group] : old[group + 1]])
        cost[group] = _solve(
            corners, data, weights, spots[first:last], prior[first:last], steps, ground_freedom, variance[first:last]
        )
        if in_turn:
            _add_spots(corners, data, spots[first:last], -1.0)
            _scatter(corners, data, residual)


@kernel
def _touches(spot: Array, level: float, corners: Array, touched: Array) -> None:
    left, right, top, bottom = extent(spot, level)
    for tile in range(len(corners)):
        x, y = corners[tile, 0], corners[tile, 1]
        touched[tile] = left < x + TILE_WIDTH and right > x and top < y + TILE_HEIGHT and bottom > y


@kernel
def _gather(residual: Array, weight: Array, drawn: Array) -> tuple[Array, Array, Array]:
    """The tiles that the drawn spots cover: their corners, the signal with those spots put back, and its weights."""
    height, width = residual.shape
    left, right, top, bottom = width, 0, height, 0
    for index in range(len(drawn)):
        box = extent(drawn[index], FITTED_LEVEL)
        left, right, top, bottom = min(left, box[0]), max(right, box[1]), min(top, box[2]), max(bottom, box[3])
    left, right, top, bottom = max(left, 0), min(right, width), max(top, 0), min(bottom, height)
    across, down = max(-((left - right) // TILE_WIDTH), 0), max(-((top - bottom) // TILE_HEIGHT), 0)
    left, top = (left + right - across * TILE_WIDTH) // 2, (top + bottom - down * TILE_HEIGHT) // 2
    corners = np.empty((across * down, 2), np.int64)
    for tile in range(len(corners)):
        corners[tile, 0], corners[tile, 1] = left + tile % across * TILE_WIDTH, top + tile // across * TILE_HEIGHT
    touched = np.empty((len(drawn), len(corners)), np.bool_)
    for index in range(len(drawn)):
        _touches(drawn[index], FITTED_LEVEL, corners, touched[index])
    count = 0
    for tile in range(len(corners)):
        wanted = False
        for index in range(len(drawn)):
            wanted |= touched[index, tile]
        corners[count, 0], corners[count, 1] = corners[tile, 0], corners[tile, 1]
        count += wanted
    corners = corners[:count]

    data, weights = np.zeros((count, TILE), np.float32), np.zeros((count, TILE), np.float32)
    for tile in range(count):
        x, y = corners[tile, 0], corners[tile, 1]
        for j in range(max(-y, 0), min(TILE_HEIGHT, height - y)):
            for i in range(max(-x, 0), min(TILE_WIDTH, width - x)):
                data[tile, j * TILE_WIDTH + i] = residual[y + j, x + i]
                weights[tile, j * TILE_WIDTH + i] = weight[y + j, x + i]
    _add_spots(corners, data, drawn, 1.0)
    return corners, data, weights


@kernel
def _scatter(corners: Array, data: Array, image: Array) -> None:
    for tile in range(len(corners)):
        x, y = corners[tile, 0], corners[tile, 1]
        for j in range(max(-y, 0), min(TILE_HEIGHT, image.shape[0] - y)):
            for i in range(max(-x, 0), min(TILE_WIDTH, image.shape[1] - x)):
                image[y + j, x + i] = data[tile, j * TILE_WIDTH + i]


@kernel
def _add_spots(corners: Array, data: Array, spots: Array, sign: float) -> None:
    rows, touched = np.empty(COUNT * TILE, np.float32), np.empty(len(corners), np.bool_)
    for index in range(len(spots)):
        peak = np.float32(sign * spots[index, PEAK])
        _touches(spots[index], FITTED_LEVEL / 10, corners, touched)
        for tile in range(len(corners)):
            if touched[tile]:
                fill_tile(spots[index], float(corners[tile, 0]), float(corners[tile, 1]), rows)
                for i in range(TILE):
                    data[tile, i] += peak * rows[i]


@kernel
def _linearise(corners: Array, data: Array, weights: Array, spots: Array, ground: float, normal: Array) -> None:
    """Fill the lower triangle of [J 1 r]'W[J 1 r]: the normal equations, with chi-squared in the last cell."""
    count = len(spots)
    rows = np.empty((count * COUNT + 2, TILE), np.float32)
    flat = rows.reshape(-1)
    touched = np.empty((count, len(corners)), np.bool_)
    for index in range(count):
        _touches(spots[index], FITTED_LEVEL / 10, corners, touched[index])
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
        # Two rows against two at a time, which halves the reads; their number is always even.
        for a in range(0, used + 2, 2):
            for b in range(0, a + 1, 2):
                s00 = s01 = s10 = s11 = np.float32(0)
                for i in range(TILE):
                    s00 += rows[a, i] * rows[b, i]
                    s01 += rows[a, i] * rows[b + 1, i]
                    s10 += rows[a + 1, i] * rows[b, i]
                    s11 += rows[a + 1, i] * rows[b + 1, i]
                normal[places[a], places[b]] += s00
                normal[places[a], places[b] + 1] += s01
                normal[places[a] + 1, places[b]] += s10
                normal[places[a] + 1, places[b] + 1] += s11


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
def _factor(normal: Array, damping: float, lower: Array) -> None:
    """Cholesky factor. Its last row comes out as the gradient, already substituted forwards."""
    for a in range(len(normal)):
        for b in range(a + 1):
            total = normal[a, b]
            for i in range(b):
                total -= lower[a, i] * lower[b, i]
            if b < a:
                lower[a, b] = total / lower[b, b]
            else:
                lower[a, a] = np.sqrt(max(total + damping * normal[a, a], 1e-6 * normal[a, a] + 1e-12))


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
) -> float:
    size = len(spots) * COUNT + 1
    normal, tried, lower = (
        np.empty((size + 1, size + 1)),
        np.empty((size + 1, size + 1)),
        np.empty((size + 1, size + 1)),
    )
    best_weight = 1e-12
    for tile in range(len(corners)):
        for i in range(TILE):
            best_weight = max(best_weight, weights[tile, i])
    ground_precision = (best_weight / ground_freedom) ** 2
    trial, step = spots.copy(), np.zeros(size)
    ground, trial_ground, damping, cost = 0.0, 0.0, 0.01, np.inf
    for attempt in range(steps + 1):
        _linearise(corners, data, weights, trial, trial_ground, tried)
        _add_prior(trial, prior, trial_ground, ground_precision, tried)
        gain = cost - tried[size, size]
        if gain > 0 or attempt == 0:
            normal, tried, cost, ground = tried, normal, tried[size, size], trial_ground
            damping *= 0.25
            for place in range(size - 1):
                spots[place // COUNT, place % COUNT] = trial[place // COUNT, place % COUNT]
        else:
            damping = max(8 * damping, 0.02)
        _factor(normal, damping, lower)
        promised = 0.0
        for a in range(size):
            step[a] = lower[size, a]
            promised += step[a] ** 2
        if promised < SETTLED or attempt == steps:
            break
        for a in range(size - 1, -1, -1):
            step[a] /= lower[a, a]
            for b in range(a):
                step[b] -= lower[a, b] * step[a]
        trial_ground = ground + step[size - 1]
        for place in range(size - 1):
            index, parameter = divmod(place, COUNT)
            move = step[place]
            if parameter != PEAK:
                most = np.exp(spots[index, parameter - X + LOG_SX]) if parameter <= Y else 0.7
                move = min(max(move, -most), most)
            value = spots[index, parameter] + move
            trial[index, parameter] = min(max(value, prior[index, 2, parameter]), prior[index, 3, parameter])
    if len(variance):
        _factor(normal, 0.0, lower)
        _variances(lower, spots, variance)
    return cost


@kernel
def _variances(lower: Array, spots: Array, variance: Array) -> None:
    size = len(lower) - 1
    column = np.empty(size)
    for index in range(len(spots)):
        first = index * COUNT
        for wanted in range(COUNT + 1):
            column.fill(0.0)
            if wanted < COUNT:
                column[first + wanted] = 1.0
            else:
                column[first + PEAK] = 1.0
                column[first + LOG_SX] = column[first + LOG_SY] = spots[index, PEAK]
            total = 0.0
            for a in range(first, size):
                value = column[a]
                for b in range(first, a):
                    value -= lower[a, b] * column[b]
                column[a] = value / lower[a, a]
                total += column[a] ** 2
            variance[index, wanted] = total
