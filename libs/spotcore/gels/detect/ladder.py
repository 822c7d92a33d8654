"""A lane of mass markers at the side of a gel: flat bands of one width, one above the other."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.gels.prepare.gel import Gel
from spotcore.imaging.filters import blur

SIDE_SHARE = 0.2  # of the gel's width, on either side
FEWEST_BANDS = 4
LEAST_SPAN = 0.25  # of the gel's height
NARROWEST_SIGMAS = 5  # a well is wider than any spot
LEAST_ASPECT = 2.2
WIDTH_TOLERANCE = 0.25  # of the lane's width, for a band's own width and for its middle
LEAST_HEIGHT = 0.1  # of the gel's strong spots
LEAST_SQUARENESS = 0.6  # a band's length at 80% of its height over that at 30%; a Gaussian spot has 0.43


@dataclass(frozen=True, eq=False)
class Ladder:
    """A lane between two columns, and the (n, 2) centres of its bands from the top down, in the scan's pixels."""

    left: float
    right: float
    bands: Array


def find_ladders(gel: Gel) -> list[Ladder]:
    """At most one on each side."""
    signal = blur(gel.signal, 0.4 * gel.sigma)
    strong = max(float(np.quantile(thinned(signal), 0.995)), 20.0)
    width = round(SIDE_SHARE * signal.shape[1])
    ladders = []
    for first in (0, signal.shape[1] - width):
        bands = _flat_bands(signal[:, first : first + width], LEAST_HEIGHT * strong, gel.sigma) + np.array(
            [first, 0, 0]
        )
        lane = _fullest_lane(bands)
        if len(lane) >= FEWEST_BANDS and np.ptp(lane[:, 1]) > LEAST_SPAN * len(signal):
            middle, _, length = np.median(lane, axis=0)
            reach = length / 2 + 2 * gel.sigma
            left, right = gel.frame.to_scan(np.array([[middle - reach, 0], [middle + reach, 0]]))[:, 0]
            ladders.append(Ladder(left, right, gel.frame.to_scan(lane[np.argsort(lane[:, 1]), :2])))
    return ladders


def _flat_bands(strip: Array, least_height: float, sigma: float) -> Array:
    """x, y and length of each ridge that is level along its length and ends abruptly."""
    tall = np.ones((2 * round(5 * sigma) + 1, 1), np.uint8)
    long = np.ones((1, 2 * round(NARROWEST_SIGMAS * sigma / 2) + 1), np.uint8)
    ridges = cv2.morphologyEx(strip, cv2.MORPH_TOPHAT, tall)
    cores = cv2.morphologyEx(ridges, cv2.MORPH_OPEN, long)
    crests = (cores > least_height) & (cores > 0.6 * cv2.dilate(cores, np.ones((2 * round(sigma) + 1, 1), np.uint8)))
    _, _, boxes, centres = cv2.connectedComponentsWithStats(crests.view(np.uint8))
    bands = []
    for (left, top, length, height, _), (x, y) in zip(boxes[1:], centres[1:], strict=True):
        profile = ridges[top : top + height, max(left - length, 0) : left + 2 * length].max(axis=0)
        level = ridges[top : top + height, left : left + length].max()
        full, half, foot = ((profile > share * level).sum() for share in (0.8, 0.5, 0.3))
        if half > LEAST_ASPECT * height and full > LEAST_SQUARENESS * foot:
            bands.append((x, y, half))
    return np.reshape(bands, (-1, 3))


def _fullest_lane(bands: Array) -> Array:
    gaps = np.abs(bands[:, None, [0, 2]] - bands[:, [0, 2]]).max(axis=2)
    in_line = gaps < WIDTH_TOLERANCE * bands[:, [2]]
    return bands[in_line[in_line.sum(axis=1).argmax()]] if len(bands) else bands
