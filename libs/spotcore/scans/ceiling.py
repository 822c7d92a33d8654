"""The level at which a scan stops responding to more protein."""

import cv2
import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.core.threads import in_parallel

BAND_ROWS = 128  # filtered at a time
PLATEAU_BAND = 0.06  # of the range from ground to plateau
TOP_SHARE = 0.2  # of the range: the values among which a pile-up is sought
LEAST_TOP_LEVELS = 4  # with fewer distinct values there, every one looks like a pile
LEAST_CLIPPED_PX = 8  # fewer pixels can share the top value by chance
PILE_FACTOR = 5  # times the pixels of the values just below; an unclipped top has about as many
CROWN_SHARE = 0.75  # of the highest level; above it, strong spots lie apart
LEAST_CROWN_PX = 6  # a smaller crown is dust
ALIKE_HEIGHT = 0.9  # the third highest spot reaches this share of the highest only if they met a limit
PLATEAU_EXCESS = 1.1  # pixels on a plateau over those just below it; unflattened crowns give about 1


def find_ceiling(signal: Array, limit: float, *, plateau: bool = True) -> float:
    """Find the signal at which a scan saturates.

    Parameters
    ----------
    signal : ndarray of float32, rows x columns
        Without NaN.
    limit : float
        The most signal that the file's format can hold.
    plateau : bool
        Also look for a level at which several strong spots flatten, as on film.

    Returns
    -------
    float
        The lowest of ``limit``, a hard clip and a plateau; infinite for a blank scan.
    """
    ground = float(np.median(thinned(signal)))
    top = float(signal.max())
    if top <= ground:
        return np.inf
    clip = min(limit, _hard_clip(signal, ground, top))
    return min(clip, _plateau(signal, ground, clip)) if plateau else clip


def _hard_clip(signal: Array, ground: float, top: float) -> float:
    """Clipping piles pixels on the single highest value; the crown of a spot spreads them evenly."""
    levels, counts = np.unique(signal[signal > top - TOP_SHARE * (top - ground)], return_counts=True)
    if len(levels) < LEAST_TOP_LEVELS:
        return np.inf
    return top if counts[-1] >= max(LEAST_CLIPPED_PX, PILE_FACTOR * counts[-12:-1].mean()) else np.inf


def _without_dust(signal: Array, ground: float) -> tuple[Array, float]:
    """The median-filtered height, and the highest level that 3 x 3 pixels all reach. Bands stay in the cache."""
    smooth = np.empty_like(signal)

    def highest(first: int) -> float:
        start = max(first - 2, 0)
        band = cv2.medianBlur(signal[start : first + BAND_ROWS + 2], 3) - np.float32(ground)
        band_rows = slice(first - start, first - start + BAND_ROWS)
        smooth[first : first + BAND_ROWS] = band[band_rows]
        return float(cv2.erode(band, np.ones((3, 3), np.uint8))[band_rows].max())

    return smooth, max(in_parallel(highest, range(0, len(signal), BAND_ROWS)))


def _plateau(signal: Array, ground: float, clip: float) -> float:
    """Abundances differ widely, so several spots that pile up at one height have met a limit."""
    smooth, top = _without_dust(signal, ground)
    high = smooth > CROWN_SHARE * top
    occupied = np.asarray(high.any(axis=1))
    rows = np.flatnonzero(occupied | np.r_[True, occupied[:-1]])  # one empty row is enough to keep spots apart
    count, regions = cv2.connectedComponents(high[rows].view(np.uint8))
    heights = smooth[high]
    spot_of_pixel = regions[high[rows]].astype(int)
    peaks = np.zeros(count)
    np.maximum.at(peaks, spot_of_pixel, heights)
    peaks = np.sort(peaks[np.bincount(spot_of_pixel, minlength=count) >= LEAST_CROWN_PX])[::-1]
    if len(peaks) < 3 or peaks[2] < ALIKE_HEIGHT * peaks[0]:
        return np.inf
    edge = peaks[2] * (1 - PLATEAU_BAND)
    # The crowns of spots that rise well above it are no part of a plateau.
    upper = min(peaks[2] * (1 + PLATEAU_BAND), 0.999 * (clip - ground))
    on_plateau = ((heights >= edge) & (heights < upper)).sum()
    just_below = ((heights < edge) & (heights >= edge - 2 * PLATEAU_BAND * peaks[2])).sum() / 2
    return ground + float(edge) if on_plateau > PLATEAU_EXCESS * just_below + 2 * np.sqrt(just_below + 4) else np.inf
