"""Bounded Levenberg-Marquardt for one spot in each patch.

The parameters are peak, background, x, y, the form, then the log of each width.
"""

from functools import cache
from typing import Any

import numpy as np
from numba import types

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.fitting.cholesky import damped_step
from spotcore.spots.models.profiles import Profile

PEAK, GROUND, X, Y, FORM, WIDTHS = range(6)
MOST_STEPS = 100
SETTLED = 1e-9  # a relative fall in the squared residual that is not worth another step
BLOCK = 256  # pixels at a time, which keeps their derivatives in the fastest cache
FIRST_WIDTHS = 4


@cache
def compiled_fitter() -> Any:
    """With the profile declared as a function type, one compiled fitter serves every model and can be cached."""
    vector, matrix = types.float64[::1], types.float64[:, ::1]
    profile = types.FunctionType(types.none(vector, types.float64, matrix))
    arguments = profile, types.int64[::1], matrix, types.boolean[:, ::1], types.int64, matrix, matrix, matrix, matrix
    dispatcher: Any = _fit_patches
    dispatcher.compile(arguments)
    dispatcher.disable_compile()
    return dispatcher


@kernel
def _fit_patches(
    profile: Profile,
    sides: Array,
    patches: Array,
    masks: Array,
    columns: int,
    bounds: Array,
    parameters: Array,
    images: Array,
    outcome: Array,
) -> None:
    """``bounds`` has rows of lowest, first and highest values. ``outcome`` gets the squared residual and the steps."""
    size, count = bounds.shape[1], patches.shape[1]
    everywhere, pixels, out = np.zeros((3, count)), np.empty((3, count)), np.empty((3, BLOCK))
    for pixel in range(count):
        everywhere[0, pixel], everywhere[1, pixel] = pixel % columns, pixel // columns
    rows, r = np.zeros((size + 1, BLOCK)), np.empty(BLOCK)
    normal = np.empty((size + 1, size + 1))
    tried = np.empty((size + 1, size + 1))
    lower = np.empty((size + 1, size + 1))
    trial, step = np.empty(size), np.empty(size)
    for patch in range(len(patches)):
        used, best = 0, parameters[patch]
        for pixel in range(count):
            pixels[0, used] = everywhere[0, pixel]
            pixels[1, used] = everywhere[1, pixel]
            pixels[2, used] = patches[patch, pixel]
            used += masks[patch, pixel]
        _start(profile, sides, pixels, used, bounds, r, out, trial, best)

        cost, damping, attempt = np.inf, 1e-2, 0
        while attempt < MOST_STEPS:
            attempt += 1
            _linearise(profile, sides, pixels, used, trial, r, out, rows, tried)
            if tried[size, size] < cost:
                normal, tried, cost, damping = tried, normal, float(tried[size, size]), damping / 5
                for a in range(size):
                    best[a] = trial[a]
                _hold_at_bounds(best, bounds, normal)
            else:
                damping = max(6 * damping, 1e-3)
            if not damped_step(normal, damping, lower, step) > SETTLED * cost + 1e-24:
                break
            for a in range(size):
                move = min(max(step[a], -0.7), 0.7) if a >= WIDTHS else step[a]
                trial[a] = min(max(best[a] + move, bounds[0, a]), bounds[2, a])
        outcome[patch, 0], outcome[patch, 1] = cost, attempt

        for first in range(0, count, BLOCK):
            for i in range(_heights(profile, sides, everywhere, first, count, best, r, out)):
                images[patch, first + i] = best[PEAK] * out[0, i]


@kernel
def _heights(
    profile: Profile, sides: Array, pixels: Array, first: int, used: int, spot: Array, r: Array, out: Array
) -> int:
    """Fill ``r`` and ``out`` for the block of pixels from ``first`` on; return their number."""
    count, xs, ys = min(BLOCK, used - first), pixels[0, first:], pixels[1, first:]
    left, right, top, bottom = _inverse_widths(spot, sides)
    x, y = spot[X], spot[Y]
    for i in range(count):
        dx, dy = xs[i] - x, ys[i] - y
        r[i] = np.sqrt((dx * (left if dx < 0 else right)) ** 2 + (dy * (top if dy < 0 else bottom)) ** 2 + 1e-18)
    profile(r[:count], spot[FORM], out)
    return count


@kernel
def _inverse_widths(spot: Array, sides: Array) -> tuple[float, float, float, float]:
    widths = spot[WIDTHS:]
    return np.exp(-widths[sides[0]]), np.exp(-widths[sides[1]]), np.exp(-widths[sides[2]]), np.exp(-widths[sides[3]])


@kernel
def _start(
    profile: Profile,
    sides: Array,
    pixels: Array,
    used: int,
    bounds: Array,
    r: Array,
    out: Array,
    trial: Array,
    best: Array,
) -> None:
    """Round spots of a few widths at the centre, each with its best peak and background; the best goes in ``trial``."""
    most = -np.inf
    for a in range(len(best)):
        best[a] = trial[a] = bounds[1, a]
    for number in range(FIRST_WIDTHS):
        for a in range(WIDTHS, len(best)):
            best[a] = max(bounds[1, a] - 0.65 * number, bounds[0, a])
        heights = squares = products = values = 0.0
        for first in range(0, used, BLOCK):
            seen = pixels[2, first:]
            for i in range(_heights(profile, sides, pixels, first, used, best, r, out)):
                heights, squares = heights + out[0, i], squares + out[0, i] ** 2
                products, values = products + out[0, i] * seen[i], values + seen[i]
        covariance, variance = products - heights * values / used, squares - heights**2 / used + 1e-12
        if covariance * abs(covariance) / variance > most:
            most = covariance * abs(covariance) / variance
            best[PEAK] = min(max(covariance / variance, 0.05), bounds[2, PEAK])
            best[GROUND] = min(max((values - best[PEAK] * heights) / used, bounds[0, GROUND]), bounds[2, GROUND])
            for a in range(len(best)):
                trial[a] = best[a]


@kernel
def _linearise(
    profile: Profile,
    sides: Array,
    pixels: Array,
    used: int,
    spot: Array,
    r: Array,
    out: Array,
    rows: Array,
    normal: Array,
) -> None:
    size, (left, right, top, bottom) = len(spot), _inverse_widths(spot, sides)
    peak, ground = spot[PEAK], spot[GROUND]
    normal.fill(0.0)
    for first in range(0, used, BLOCK):
        count, seen = _heights(profile, sides, pixels, first, used, spot, r, out), pixels[2, first:]
        for i in range(count):
            rows[PEAK, i], rows[GROUND, i], rows[FORM, i] = out[0, i], 1.0, peak * out[2, i]
        for i in range(count):
            rows[size, i], r[i] = seen[i] - ground - peak * out[0, i], -peak * out[1, i] / r[i]
        for axis in range(2):
            places, centre = pixels[axis, first:], spot[X + axis]
            before, after = (left**2, right**2) if axis == 0 else (top**2, bottom**2)
            by_centre = rows[X + axis]
            by_before, by_after = rows[WIDTHS + sides[2 * axis]], rows[WIDTHS + sides[2 * axis + 1]]
            for i in range(count):
                offset = places[i] - centre
                by_centre[i] = r[i] * offset * (before if offset < 0 else after)
                by_after[i] = 0.0
            for i in range(count):
                by_before[i] = by_centre[i] * min(places[i] - centre, 0.0)
            for i in range(count):
                by_after[i] += by_centre[i] * max(places[i] - centre, 0.0)
        for a in range(size + 1):
            for b in range(a + 1):
                total = 0.0
                for i in range(count):
                    total += rows[a, i] * rows[b, i]
                normal[a, b] += total


@kernel
def _hold_at_bounds(spot: Array, bounds: Array, normal: Array) -> None:
    """Take out of the equations each parameter that is at a bound and pressed against it."""
    size = len(spot)
    for a in range(size):
        if (spot[a] <= bounds[0, a] and normal[size, a] <= 0) or (spot[a] >= bounds[2, a] and normal[size, a] >= 0):
            for b in range(size + 1):
                normal[max(a, b), min(a, b)] = 0.0
            normal[a, a] = 1.0
