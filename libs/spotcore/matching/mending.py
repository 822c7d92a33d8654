"""Where a warp has slipped by a spot, as it can along a charge train, a wider look finds the way back."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.matching.pattern import Pattern

NEIGHBOURS = 8  # spots that are judged together
LEAST_SPOTS = 4  # fewer may simply be changed proteins
MOST_SPOTS = 200  # more are no local fault
MOST_UNLIKE_SHARE = 0.3  # of all spots; above it the gels differ everywhere, and no cluster stands out
WINDOW_SIGMAS = 9  # half the side of the window, in spot sigmas: it takes in the ends of a train
SEARCH_SIGMAS = 5  # how far it is moved: a little more than from one spot of a train to the next


def slipped(xy: Array, unlike: Array) -> Array:
    """Which spots lie in or beside a cluster where the warp seems to be one spot off.

    ``unlike`` says, for each of the (n, 2) positions ``xy``, whether the two gels look different there.
    """
    if len(xy) <= NEIGHBOURS or unlike.mean() > MOST_UNLIKE_SHARE:
        return np.zeros(len(xy), bool)
    nearest = KDTree(xy).query(xy, NEIGHBOURS)[1]
    lost = unlike[nearest].mean(axis=1) >= 0.5 + unlike.mean()
    around = np.isin(np.arange(len(xy)), nearest[lost])
    return np.asarray(around & (LEAST_SPOTS <= around.sum() <= MOST_SPOTS))


def wide_shifts(reference: Pattern, moved: Array, xy: Array) -> Array:
    """For each place, in working pixels, the shift at which all that surrounds it fits best."""
    reach, search = (round(sigmas * reference.sigma) for sigmas in (WINDOW_SIGMAS, SEARCH_SIGMAS))
    # Squashed, so that the ends of a train count as much as its strong middle.
    fixed, moving = (np.arcsinh(np.nan_to_num(image) / 3) for image in (reference.detail, moved))
    window_side = 2 * reach + 1
    area_side = window_side + 2 * search
    shifts = np.zeros_like(xy)
    for row, place in enumerate(xy.tolist()):
        window = cv2.getRectSubPix(fixed, (window_side, window_side), place)
        area = cv2.getRectSubPix(moving, (area_side, area_side), place)
        shifts[row] = np.subtract(cv2.minMaxLoc(cv2.matchTemplate(area, window, cv2.TM_CCOEFF_NORMED))[3], search)
    return shifts
