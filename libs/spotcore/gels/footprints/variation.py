"""What the variation between gels says of the spots: which are missing, which are two, and which are one.

None of it looks at the groups.
"""

import cv2
import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from spotcore.core.arrays import Array, robust_sd, thinned
from spotcore.gels.records import FootprintFit, Footprints
from spotcore.imaging.filters import at, blur, local_maxima

FEWEST_GELS = 5  # with fewer, chance looks like anything
FILTER_SIGMAS = (0.7, 1.6)  # the residual is searched at the scale of a spot
LOUDEST = 25.0  # what one gel can add to a place's mean square, so that one flaw is not taken for variation
ALONE_ERRORS = 12.0  # the height at which a spot counts that only one gel has
TOUCHING = 1.6  # the distance of two spots, over the sum of their sigmas
MERGED = 0.9  # and that within which they look like one
LEAST_SHARE = 0.02  # of their sum, so that the ratio of two amounts has a logarithm
CLEAR_ERRORS = 8  # the height from which the log of an amount is steady
USUAL_VARIANCE = 0.01  # of a spot's natural log between gels; it keeps a quiet spot from deciding alone
EXPONENT_SPREAD = 0.5  # about 1, before the gels are seen
LEAST_MEAN_SQUARE = 7.0  # of the residuals at a new spot, over the usual one; real gels are never fitted to the noise
CHANCE_ERRORS = 5  # standard errors of that mean, on top
# A double spot's centre moves by this many sigmas for each factor of e in its amount. Two equal members 1.5 sigmas
# apart give about 0.3.
LEAST_SLOPE = 0.27
SLOPE_EVIDENCE = 16  # its square, in standard errors
LEAST_CORRELATION = 0.85  # of two parts of one spot
TOGETHER_ERRORS = 3.5  # of that correlation
STEADY_RATIO = 0.7  # the spread of their ratio, over that of the usual neighbours
APART_SIGMAS = 1.3  # nearer to a known spot, variation is that spot's


class Unexplained:
    """How much the gels' residuals vary at each place. Memory does not grow with the number of gels."""

    def __init__(self, footprints: Footprints) -> None:
        self._footprints = footprints
        self._sigma = float(np.median(footprints.sigmas))
        self._squares = np.zeros(footprints.frame.shape, np.float32)
        self._counts = np.zeros(footprints.frame.shape, np.float32)
        self._highest = np.zeros(footprints.frame.shape, np.float32)

    def add(self, fit: FootprintFit) -> None:
        is_known = fit.precision > 0
        scores = fit.residual * np.sqrt(fit.precision)
        fine, coarse = (blur(scores, self._sigma * share) for share in FILTER_SIGMAS)
        scores = fine - coarse
        if is_known.any():
            scores /= np.float32(max(robust_sd(thinned(scores, 40_000)[thinned(is_known, 40_000)]), 1e-6))
        self._squares += np.minimum(scores**2, LOUDEST) * is_known
        self._counts += is_known
        np.maximum(self._highest, scores, out=self._highest)

    def new_places(self) -> Array:
        """The (n, 2) working pixels at which something varies that no footprint explains."""
        counts = np.maximum(self._counts, 1)
        mean_square = blur(self._squares / counts, 0.5)
        limit = LEAST_MEAN_SQUARE + CHANCE_ERRORS * np.sqrt(2 / counts)
        strength = np.maximum(mean_square / limit * (counts >= FEWEST_GELS), self._highest / ALONE_ERRORS)
        rows, columns = local_maxima(strength, strength > 1)
        places = np.c_[columns, rows][np.argsort(-strength[rows, columns], kind="stable")].astype(float)

        footprints = self._footprints
        nearest = KDTree(footprints.centres).query(places, [1, 2, 3][: len(footprints.centres)])[1]
        gaps = (places[:, None] - footprints.centres[nearest]) / np.minimum(
            footprints.sigmas[nearest], 1.5 * self._sigma
        )
        places = places[np.linalg.norm(gaps, axis=2).min(axis=1) > APART_SIGMAS]
        pairs = KDTree(places).query_pairs(2.5 * self._sigma, output_type="ndarray")
        return np.asarray(np.delete(places, pairs[:, 1], axis=0))


def sides_that_part(amounts: Array, errors: Array, shifts: Array) -> tuple[Array, Array]:
    """The spots whose centre moves as their amount changes, as when one of two members varies.

    Parameters
    ----------
    amounts, errors : ndarray, shape (spots, gels)
    shifts : ndarray, shape (spots, gels, 2)
        In sigmas, beyond what is usual at that place.

    Returns
    -------
    rows : ndarray of int
    directions : ndarray, shape (rows, 2)
        Unit vectors along which the sides part, in sigmas.
    """
    rows = np.flatnonzero((amounts > CLEAR_ERRORS * errors).all(axis=1))
    gels = amounts.shape[1]
    if gels < FEWEST_GELS or len(rows) < 10:
        return rows[:0], np.zeros((0, 2))
    logs = np.log(amounts[rows])
    logs -= logs.mean(axis=1, keepdims=True)
    shifts = shifts[rows] - shifts[rows].mean(axis=1, keepdims=True)
    squares = (logs**2).sum(axis=1, keepdims=True) + 1e-12
    slopes = np.einsum("sg,sga->sa", logs, shifts) / squares
    scatter = ((shifts - logs[..., None] * slopes[:, None]) ** 2).sum(axis=1) / (gels - 2)
    # The usual scatter steadies each spot's own.
    scatter = ((gels - 2) * scatter + 4 * np.median(scatter, axis=0)) / (gels + 2)
    evidence = (slopes**2 * squares / scatter).sum(axis=1)
    lengths = np.linalg.norm(slopes, axis=1)
    parts = np.flatnonzero((evidence > SLOPE_EVIDENCE) & (lengths > LEAST_SLOPE))
    return rows[parts], slopes[parts] / lengths[parts, None]


def moving_together(amounts: Array, errors: Array, pairs: Array) -> Array:
    """Which of the (n, 2) pairs of spots keep their ratio far better than neighbours do, though both vary."""
    is_clear = np.asarray((amounts > 5 * errors).all(axis=1))
    usable = is_clear[pairs].all(axis=1)
    if amounts.shape[1] < FEWEST_GELS or usable.sum() < 10:
        return np.zeros(len(pairs), bool)
    logs = np.log(np.where(is_clear[:, None], amounts, 1))
    logs -= logs.mean(axis=1, keepdims=True)
    first, second = logs[pairs[:, 0]], logs[pairs[:, 1]]
    correlation = (first * second).sum(axis=1) / np.sqrt((first**2).sum(axis=1) * (second**2).sum(axis=1) + 1e-30)
    evidence = np.arctanh(np.minimum(correlation, 0.9999)) * np.sqrt(amounts.shape[1] - 3)
    ratio_spread = (first - second).std(axis=1)
    return np.asarray(
        usable
        & (evidence > TOGETHER_ERRORS)
        & (correlation > LEAST_CORRELATION)
        & (ratio_spread < STEADY_RATIO * np.median(ratio_spread[usable]))
    )


def _parting(amounts: Array, pairs: Array) -> Array:
    """Which pairs vary more in their ratio than in their sum. Two proteins do, unless both change alike."""
    if amounts.shape[1] < FEWEST_GELS:
        return np.ones(len(pairs), bool)
    both = amounts[pairs]
    both = np.maximum(both, LEAST_SHARE * np.abs(both).sum(axis=1, keepdims=True) + 1e-30)
    return np.asarray(~(np.log(both[:, 0] / both[:, 1]).std(axis=1) < np.log(both.sum(axis=1)).std(axis=1)))


def parts_of_others(
    amounts: Array, errors: Array, footprints: Footprints, leaks: sparse.coo_array, image: Array
) -> Array:
    """For each spot, the spot that it is a part of, or itself.

    A part touches a higher spot, moves with it, and has no peak of its own on the fused ``image``. A train's
    members have their own peaks, and so stay separate however they change.
    """
    heights = footprints.heights
    pairs = np.column_stack(leaks.coords)
    pairs = pairs[heights[pairs[:, 0]] < heights[pairs[:, 1]]]
    gaps = np.diff(footprints.centres[pairs], axis=1)[:, 0] / footprints.sigmas[pairs].sum(axis=1)
    distances = np.hypot(*gaps.T)
    is_part = (distances < TOUCHING) & moving_together(amounts, errors, pairs)
    pairs = pairs[is_part | ((distances < MERGED) & ~_parting(amounts, pairs))]

    # On the way from a spot with a peak of its own to its neighbour, the image's curvature dips.
    curvature = -cv2.Laplacian(blur(np.nan_to_num(image), 0.4 * float(np.median(footprints.sigmas))), -1)
    start, end = footprints.centres[pairs[:, 0]], footprints.centres[pairs[:, 1]]
    way = np.column_stack([at(curvature, start + share * (end - start)) for share in np.linspace(0, 0.8, 9)])
    has_peak = (way[:, 0] > 0) & (way.min(axis=1) < 0.5 * way[:, 0])
    pairs = pairs[~has_peak]

    wholes = np.arange(len(heights))
    for part, whole in pairs[np.argsort(-heights[pairs[:, 0]], kind="stable")]:
        wholes[part] = wholes[whole]
    return wholes


def stretch_exponent(amounts: Array, errors: Array, stretches: Array) -> float:
    """From 0 to 1: how far a spot's height falls where the warp finds its gel stretched.

    It is 1 where a swollen gel spreads its protein thinner. It is less where spots merely lie further apart, or where
    the stain follows the gel's area. All arguments are spots x gels, and the stretches are ratios of areas.
    """
    is_clear = (amounts > CLEAR_ERRORS * errors).all(axis=1)
    if not is_clear.any():
        return 1.0
    heights, areas = (np.log(values[is_clear]) for values in (amounts, stretches))
    heights, areas = (values - np.median(values, axis=0) for values in (heights, areas))
    heights, areas = (values - values.mean(axis=1, keepdims=True) for values in (heights, areas))
    weights = 1 / (heights.var(axis=1, keepdims=True) + USUAL_VARIANCE)
    evidence = (weights * areas**2).sum() + EXPONENT_SPREAD**-2
    return float(np.clip((EXPONENT_SPREAD**-2 - (weights * areas * heights).sum()) / evidence, 0, 1))
