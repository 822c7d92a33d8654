"""What alignment needs of a gel: its spot-sized detail, and where its clear spots are."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.spots.filters import at, blur, fill, grow
from spotcore.spots.gel import Gel
from spotcore.spots.peaks import find_peaks

CLEAR = 5.0
MOST_PEAKS, STRONG = 3000, 100


@dataclass(frozen=True, eq=False)
class Pattern:
    gel: Gel
    detail: Array  # NaN off the gel
    peaks: Array  # in scan pixels, strongest first
    count: int  # of all clear spots, beyond those kept
    contrast: float  # the height of the stronger ones, over the noise


def find_pattern(gel: Gel) -> Pattern:
    signal = fill(gel.signal, gel.outside, gel.sigma)
    xy, curvature = find_peaks(signal, gel.noise, max(0.8 * gel.sigma, 1.0), CLEAR)
    detail = blur(signal, 0.45 * gel.sigma) - blur(signal, 1.8 * gel.sigma)
    usable = ~at(grow(gel.outside, gel.sigma), xy) & (at(detail, xy) > 0.3 * at(gel.smear, xy))
    strongest = np.argsort(-curvature[usable], kind="stable")[:MOST_PEAKS]
    xy = xy[usable][strongest]
    # From a fixed number of spots, so that a more sensitive scan of the same gel gives the same spots.
    contrast = max(2 * float(np.median(at(detail, xy[:STRONG]))), 1.0) if len(xy) else 1.0
    detail[gel.outside] = np.nan
    return Pattern(gel, detail, gel.frame.to_scan(xy), int(usable.sum()), contrast)
