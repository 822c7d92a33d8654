"""Bounded least squares for one spot in each patch.

The parameters are peak, background, x, y, the profile's shape parameter (``FORM``), then the log of each width.
``pixels`` has rows of x, y and value. For one block of pixels, ``radii`` holds their distances from the centre, in
widths, and ``curve`` the profile's height there, its slope by radius and its slope by the shape parameter.
"""

import threading
from functools import cache
from typing import Any

import numpy as np
from numba import types

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.fitting.levenberg_marquardt import COST, TRIALS, Schedule, accept_trial, new_search, propose_step, restart
from spotcore.spots.models.profiles import Profile

PEAK, GROUND, X, Y, FORM, WIDTHS = range(6)
LOWEST, FIRST, HIGHEST = range(3)  # the rows of the bounds
MOST_STEPS = 100  # a fit that needs as many is flagged as not converged
# The noise of a patch is not known, so the fit runs until the squared residual all but stops falling.
SCHEDULE = Schedule(
    first_damping=0.01, easing=0.2, stiffening=6.0, least_retry_damping=1e-3, settled_fall=1e-24, settled_share=1e-9
)
BLOCK = 256  # pixels at a time, which keeps their derivatives in the fastest cache
FIRST_WIDTHS = 4  # round spots that are tried as a start
MOST_WIDTH_STEP = 0.7  # in log width: one step at most doubles or halves a width
FIRST_WIDTH_STEP = 0.65  # in log width: each start is about half as wide as the last
LEAST_FIRST_PEAK = 0.05  # of the patch's range; a spot with no height has no slopes to follow

_COMPILING = threading.Lock()


@cache
def compiled_fitter() -> Any:
    """With the profile declared as a function type, one compiled fitter serves every model and can be cached."""
    vector = types.float64[::1]
    matrix = types.float64[:, ::1]
    profile = types.FunctionType(types.none(vector, types.float64, matrix))
    arguments = profile, types.int64[::1], matrix, types.boolean[:, ::1], types.int64, matrix, matrix, matrix, matrix
    dispatcher: Any = _fit_patches
    with _COMPILING:  # two threads may both be the first to ask
        if not dispatcher.signatures:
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
    size = bounds.shape[1]
    count = patches.shape[1]
    all_pixels = np.zeros((3, count))
    pixels = np.empty((3, count))
    curve = np.empty((3, BLOCK))
    for pixel in range(count):
        all_pixels[0, pixel] = pixel % columns
        all_pixels[1, pixel] = pixel // columns
    rows = np.zeros((size + 1, BLOCK))
    radii = np.empty(BLOCK)
    search = new_search(size, SCHEDULE)
    trial = np.empty(size)
    step = search.step
    for patch in range(len(patches)):
        used = 0
        best = parameters[patch]
        for pixel in range(count):
            pixels[0, used] = all_pixels[0, pixel]
            pixels[1, used] = all_pixels[1, pixel]
            pixels[2, used] = patches[patch, pixel]
            used += masks[patch, pixel]
        _start(profile, sides, pixels, used, bounds, radii, curve, trial, best)

        restart(search)
        while True:
            _linearise(profile, sides, pixels, used, trial, radii, curve, rows, search.trial)
            if accept_trial(search):
                for a in range(size):
                    best[a] = trial[a]
                _hold_at_bounds(best, bounds, search.best)
            if not propose_step(search, MOST_STEPS):
                break
            for a in range(size):
                move = min(max(step[a], -MOST_WIDTH_STEP), MOST_WIDTH_STEP) if a >= WIDTHS else step[a]
                trial[a] = min(max(best[a] + move, bounds[LOWEST, a]), bounds[HIGHEST, a])
        outcome[patch, 0] = search.progress[COST]
        outcome[patch, 1] = search.progress[TRIALS]

        for first in range(0, count, BLOCK):
            for i in range(_heights(profile, sides, all_pixels, first, count, best, radii, curve)):
                images[patch, first + i] = best[PEAK] * curve[0, i]


@kernel
def _heights(
    profile: Profile, sides: Array, pixels: Array, first: int, used: int, spot: Array, radii: Array, curve: Array
) -> int:
    """Fill ``radii`` and ``curve`` for the block of pixels from ``first`` on; return their number."""
    count = min(BLOCK, used - first)
    xs = pixels[0, first:]
    ys = pixels[1, first:]
    left, right, top, bottom = _inverse_widths(spot, sides)
    x, y = spot[X], spot[Y]
    for i in range(count):
        dx, dy = xs[i] - x, ys[i] - y
        radii[i] = np.sqrt((dx * (left if dx < 0 else right)) ** 2 + (dy * (top if dy < 0 else bottom)) ** 2 + 1e-18)
    profile(radii[:count], spot[FORM], curve)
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
    radii: Array,
    curve: Array,
    trial: Array,
    best: Array,
) -> None:
    """Round spots of a few widths at the centre, each with its best peak and background; the best goes in ``trial``."""
    best_score = -np.inf
    for a in range(len(best)):
        best[a] = trial[a] = bounds[FIRST, a]
    for number in range(FIRST_WIDTHS):
        for a in range(WIDTHS, len(best)):
            best[a] = max(bounds[FIRST, a] - FIRST_WIDTH_STEP * number, bounds[LOWEST, a])
        heights = squares = products = values = 0.0
        for first in range(0, used, BLOCK):
            observed = pixels[2, first:]
            for i in range(_heights(profile, sides, pixels, first, used, best, radii, curve)):
                heights += curve[0, i]
                squares += curve[0, i] ** 2
                products += curve[0, i] * observed[i]
                values += observed[i]
        covariance = products - heights * values / used
        variance = squares - heights**2 / used + 1e-12
        if covariance * abs(covariance) / variance > best_score:
            best_score = covariance * abs(covariance) / variance
            best[PEAK] = min(max(covariance / variance, LEAST_FIRST_PEAK), bounds[HIGHEST, PEAK])
            best[GROUND] = min(
                max((values - best[PEAK] * heights) / used, bounds[LOWEST, GROUND]), bounds[HIGHEST, GROUND]
            )
            for a in range(len(best)):
                trial[a] = best[a]


@kernel
def _linearise(
    profile: Profile,
    sides: Array,
    pixels: Array,
    used: int,
    spot: Array,
    radii: Array,
    curve: Array,
    rows: Array,
    normal: Array,
) -> None:
    """Fill ``normal`` with the normal equations of the first ``used`` pixels."""
    size = len(spot)
    left, right, top, bottom = _inverse_widths(spot, sides)
    peak = spot[PEAK]
    ground = spot[GROUND]
    normal.fill(0.0)
    for first in range(0, used, BLOCK):
        count = _heights(profile, sides, pixels, first, used, spot, radii, curve)
        observed = pixels[2, first:]
        for i in range(count):
            rows[PEAK, i] = curve[0, i]
            rows[GROUND, i] = 1.0
            rows[FORM, i] = peak * curve[2, i]
        for i in range(count):
            rows[size, i] = observed[i] - ground - peak * curve[0, i]
            radii[i] = -peak * curve[1, i] / radii[i]
        for axis in range(2):
            places = pixels[axis, first:]
            centre = spot[X + axis]
            before, after = (left**2, right**2) if axis == 0 else (top**2, bottom**2)
            by_centre = rows[X + axis]
            by_before = rows[WIDTHS + sides[2 * axis]]
            by_after = rows[WIDTHS + sides[2 * axis + 1]]
            for i in range(count):
                offset = places[i] - centre
                by_centre[i] = radii[i] * offset * (before if offset < 0 else after)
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
        if (spot[a] <= bounds[LOWEST, a] and normal[size, a] <= 0) or (
            spot[a] >= bounds[HIGHEST, a] and normal[size, a] >= 0
        ):
            for b in range(size + 1):
                normal[max(a, b), min(a, b)] = 0.0
            normal[a, a] = 1.0
