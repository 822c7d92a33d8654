"""Where a warp has slipped by a spot, as it can along a charge train, a wider look finds the way back."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.matching.pattern import Pattern

NEIGHBOURS, FEWEST, MOST = 8, 4, 200
WINDOW_SIGMAS, SEARCH_SIGMAS = 9, 5


def slipped(xy: Array, unlike: Array) -> Array:
    """The spots among or beside which far more are unlike their places on the other gel than elsewhere."""
    if len(xy) <= NEIGHBOURS or unlike.mean() > 0.3:
        return np.zeros(len(xy), bool)
    nearest = KDTree(xy).query(xy, NEIGHBOURS)[1]
    lost = unlike[nearest].mean(axis=1) >= 0.5 + unlike.mean()
    around = np.isin(np.arange(len(xy)), nearest[lost])
    return np.asarray(around & (FEWEST <= around.sum() <= MOST))


def wide_shifts(reference: Pattern, moved: Array, xy: Array) -> Array:
    """For each place, in working pixels, the shift at which all that surrounds it fits best."""
    reach, search = (round(sigmas * reference.sigma) for sigmas in (WINDOW_SIGMAS, SEARCH_SIGMAS))
    # Squashed, so that the ends of a train count as much as its strong middle.
    fixed, moving = (np.arcsinh(np.nan_to_num(image) / 3) for image in (reference.detail, moved))
    shifts = np.zeros_like(xy)
    for row, place in enumerate(xy.tolist()):
        window, area = (
            cv2.getRectSubPix(image, (2 * side + 1, 2 * side + 1), place)
            for image, side in ((fixed, reach), (moving, reach + search))
        )
        shifts[row] = np.subtract(cv2.minMaxLoc(cv2.matchTemplate(area, window, cv2.TM_CCOEFF_NORMED))[3], search)
    return shifts
