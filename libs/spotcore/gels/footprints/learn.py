"""Drawing a study's footprints from the fused image, and improving them from sums over all gels."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from spotcore.core.arrays import Array, robust_sd, thinned
from spotcore.gels.footprints.fit import Solver
from spotcore.gels.footprints.solve import AMOUNT, TERMS, draw_boxes
from spotcore.gels.model.shape import CENTRE, LOG_SIGMAS, PEAK, sigmas
from spotcore.gels.prepare.background import fit_background
from spotcore.gels.records import FootprintFit, Footprints
from spotcore.imaging.filters import blur, grow
from spotcore.imaging.frame import Frame

FRINGE = 0.004  # of its peak: where a footprint ends
HIDDEN_ON_MEAN = 0.15  # the share of a spot's height that counts as noise when a mean image's background is read
COMMON_MISFIT = 0.05  # and how much of that counts when heights are read from the common image
CHANGE_SPREAD = 0.5  # of a footprint's value, in one lesson
HALF_EVIDENCE = 100  # the summed squares, in standard errors, of a spot's changes, from which it is learnt by half
DAMPING = 0.8  # as overlapping footprints learn the same residual at once
HEIGHT_SPREAD = 1.0  # of the mean height, in one lesson
HEIGHT_ROUNDS = 12
FIRST_SPREAD = np.array([0.07, 0.07, 0.03, 0.03])
SPREAD_LIMITS = (np.array([0.01, 0.01, 0.004, 0.004]), np.array([0.3, 0.3, 0.15, 0.15]))


def draw_footprints(shapes: Array, frame: Frame, signal: Array, saturated: Array) -> Footprints:
    """Each spot's fitted shape, with its share of what the shapes leave unexplained on the fused image.

    Parameters
    ----------
    shapes : ndarray, shape (spots, 12)
        In the reference scan's pixels and the fused image's units.
    frame : Frame
    signal, saturated : ndarray
        The fused image, which is NaN where nothing is measured.

    Returns
    -------
    Footprints
    """
    shapes = shapes.copy()
    shapes[:, CENTRE] = frame.from_scan(shapes[:, CENTRE])
    shapes[:, LOG_SIGMAS] -= np.log(frame.binning)
    boxes, values = draw_boxes(shapes, frame.shape, FRINGE)
    heights = shapes[:, PEAK]
    footprints = Footprints(frame, boxes, values, shapes[:, CENTRE], sigmas(shapes), heights, signal, FIRST_SPREAD)

    pixels = Pixels(footprints)
    own = values * heights[pixels.owners]
    spots = pixels.summed(own)
    is_known = np.isfinite(signal) & ~grow(saturated, 1)
    rest = np.where(is_known, signal - spots, np.float32(0))
    background = fit_background(rest, _through_spots(rest, spots, is_known), float(np.median(footprints.sigmas)))
    misfit = blur((rest - background) * is_known, 0.6).ravel()[pixels.places]
    # Far out on a spot's fringe, what is left belongs to nobody.
    shares = (
        own * values / (pixels.summed(own**2).ravel()[pixels.places] + (0.05 * heights[pixels.owners]) ** 2 + 1e-30)
    )
    values = (values + np.clip(misfit * shares, -values / 2, values / 2 + 0.02)).astype(np.float32)

    common = np.where(is_known, signal - pixels.summed(values * heights[pixels.owners]), background)
    return replace(footprints, values=values, common=np.where(np.isnan(signal), np.float32(np.nan), common))


class Pixels:
    """For each of the footprints' values, its spot and its place in the flattened frame."""

    def __init__(self, footprints: Footprints) -> None:
        self._footprints = footprints
        left, top, width, _ = footprints.boxes.T
        self.owners = np.repeat(np.arange(len(left)), np.diff(footprints.starts))
        rows, columns = np.divmod(np.arange(len(self.owners)) - footprints.starts[self.owners], width[self.owners])
        self.places = (rows + top[self.owners]) * footprints.frame.shape[1] + columns + left[self.owners]

    def summed(self, values: Array) -> Array:
        """The image that these values, one for each pixel of each box, add up to."""
        shape = self._footprints.frame.shape
        return np.bincount(self.places, values, shape[0] * shape[1]).reshape(shape).astype(np.float32)

    def matrix(self) -> sparse.csr_array:
        """The footprints as spots x pixels."""
        footprints = self._footprints
        size = len(footprints.boxes), footprints.common.size
        return sparse.csr_array((footprints.values, self.places, footprints.starts), size)


class Lessons:
    """Sums over the gels' fits, from which the footprints are improved. Memory does not grow with their number."""

    def __init__(self, footprints: Footprints) -> None:
        self._footprints = footprints
        self._pixels = Pixels(footprints)
        self._residual = np.zeros(footprints.frame.shape)
        self._precision = np.zeros(footprints.frame.shape)
        self._products = np.zeros(len(footprints.values), np.float32)
        self._squares = np.zeros(len(footprints.values), np.float32)
        self._spreads: list[Array] = []

    def add(self, fit: FootprintFit) -> None:
        """Where a spot departs from its mean amount, the residual shows what its footprint lacks."""
        weighted = fit.precision * fit.residual
        self._residual += weighted
        self._precision += fit.precision
        departures = np.nan_to_num(fit.amounts - self._footprints.heights).astype(np.float32)[self._pixels.owners]
        self._products += departures * weighted.ravel()[self._pixels.places]
        self._squares += departures**2 * fit.precision.ravel()[self._pixels.places]
        self._spreads.append(fit.spread)

    def improved(self) -> Footprints:
        """The footprints, the common image and the spread of moves that suit all gels better."""
        old = self._footprints
        owners = self._pixels.owners
        change = self._products / (self._squares + (CHANGE_SPREAD * (old.values + 0.05) + 1e-9) ** -2)
        evidence = np.bincount(owners, old.values**2 * self._squares) / np.bincount(owners, old.values).clip(1e-9)
        change *= (evidence / (evidence + HALF_EVIDENCE))[owners]
        values = np.maximum(old.values + DAMPING * change, 0).astype(np.float32)
        common = old.common + (self._residual / (self._precision + 1e-30)).astype(np.float32)
        common -= self._pixels.summed((values - old.values) * old.heights[owners])
        spread = np.clip(np.median(self._spreads, axis=0), *SPREAD_LIMITS)
        new = replace(old, values=values, common=common, spread=spread)
        return _without_spots_in_common(new)


def _without_spots_in_common(footprints: Footprints) -> Footprints:
    """Whatever of the common image has the form of a footprint is that spot's, or an absent spot would not read 0."""
    solver = Solver(footprints)
    solver.coefficients[:, AMOUNT] = footprints.heights
    spots = solver.drawn()
    solver.coefficients[:] = 0
    is_known = np.isfinite(footprints.common)
    common = np.nan_to_num(footprints.common)
    sigma = float(np.median(footprints.sigmas))
    precision = _through_spots(common, COMMON_MISFIT * spots, is_known)
    spreads = np.c_[
        HEIGHT_SPREAD * np.abs(footprints.heights) + 1e-9, np.full((len(footprints.heights), TERMS - 1), 1e-9)
    ]
    rest = common
    for _ in range(HEIGHT_ROUNDS):
        # Only the fine detail counts, so that no streak or uneven stain is taken for the spot.
        smooth = blur(rest * precision, sigma) / blur(precision, sigma)
        solver.improve(rest - smooth, precision, 0 * spreads, spreads)
        rest = common - solver.drawn()
    heights = footprints.heights + solver.coefficients[:, AMOUNT]
    return replace(footprints, heights=heights, common=np.where(is_known, rest, np.float32(np.nan)))


def _through_spots(rest: Array, spots: Array, is_known: Array) -> Array:
    """The precision with which a mean image shows its background."""
    texture = max(robust_sd(thinned(rest - blur(rest, 3.0))[thinned(is_known)]), 1e-5) if is_known.any() else 1.0
    return np.asarray(
        (is_known + np.float32(1e-4)) / (np.float32(texture**2) + (np.float32(HIDDEN_ON_MEAN) * spots) ** 2)
    )
