"""The level at which a scan stops responding to more protein."""

import cv2
import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.core.threads import in_parallel

BAND_ROWS = 128
PLATEAU_BAND = 0.06  # of the range from ground to plateau


def find_ceiling(signal: Array, limit: float, *, plateau: bool = True) -> float:
    """The lowest of the format's ``limit``, a hard clip below it, and a plateau on which strong spots flatten."""
    ground, top = float(np.median(thinned(signal))), float(signal.max())
    if top <= ground:
        return np.inf
    clip = min(limit, _hard_clip(signal, ground, top))
    return min(clip, _plateau(signal, ground, clip)) if plateau else clip


def _hard_clip(signal: Array, ground: float, top: float) -> float:
    """Clipping piles pixels on the single highest value; the crown of a spot spreads them evenly."""
    levels, counts = np.unique(signal[signal > top - 0.2 * (top - ground)], return_counts=True)
    if len(levels) < 4:
        return np.inf
    return top if counts[-1] >= max(8, 5 * counts[-12:-1].mean()) else np.inf


def _without_dust(signal: Array, ground: float) -> tuple[Array, float]:
    """The median-filtered height, and the highest level that 3 x 3 pixels all reach. Bands stay in the cache."""
    smooth = np.empty_like(signal)

    def highest(first: int) -> float:
        start = max(first - 2, 0)
        band = cv2.medianBlur(signal[start : first + BAND_ROWS + 2], 3) - np.float32(ground)
        own = slice(first - start, first - start + BAND_ROWS)
        smooth[first : first + BAND_ROWS] = band[own]
        return float(cv2.erode(band, np.ones((3, 3), np.uint8))[own].max())

    return smooth, max(in_parallel(highest, range(0, len(signal), BAND_ROWS)))


def _plateau(signal: Array, ground: float, clip: float) -> float:
    """Abundances differ widely, so several spots that pile up at one height have met a limit."""
    smooth, top = _without_dust(signal, ground)
    high = smooth > 0.75 * top
    occupied = np.asarray(high.any(axis=1))
    rows = np.flatnonzero(occupied | np.r_[True, occupied[:-1]])  # one empty row is enough to keep spots apart
    count, regions = cv2.connectedComponents(high[rows].view(np.uint8))
    heights, owners = smooth[high], regions[high[rows]].astype(int)
    peaks = np.zeros(count)
    np.maximum.at(peaks, owners, heights)
    peaks = np.sort(peaks[np.bincount(owners, minlength=count) >= 6])[::-1]
    if len(peaks) < 3 or peaks[2] < 0.9 * peaks[0]:
        return np.inf
    edge = peaks[2] * (1 - PLATEAU_BAND)
    # The crowns of spots that rise well above it are no part of a plateau.
    upper = min(peaks[2] * (1 + PLATEAU_BAND), 0.999 * (clip - ground))
    on_plateau = ((heights >= edge) & (heights < upper)).sum()
    just_below = ((heights < edge) & (heights >= edge - 2 * PLATEAU_BAND * peaks[2])).sum() / 2
    return ground + float(edge) if on_plateau > 1.1 * just_below + 2 * np.sqrt(just_below + 4) else np.inf
