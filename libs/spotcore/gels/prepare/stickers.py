"""The round reference markers that are stuck to the sides of a gel for a picking robot."""

import cv2
import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.imaging.filters import blur

SIDE_SHARE = 0.15
RADII_MM = (0.8, 8.0)
LEVELS = 8


def find_stickers(signal: Array, pixel_mm: float) -> Array:
    """The centre of the roundest flat, sharp-edged disc at the left and at the right; none unless both are there."""
    width = round(SIDE_SHARE * signal.shape[1])
    left, right = (_best_disc(strip, pixel_mm) for strip in (signal[:, :width], signal[:, -width:]))
    if left is None or right is None:
        return np.zeros((0, 2))
    return np.array([left, right + np.array([signal.shape[1] - width, 0])])


def centre_sticker(signal: Array, xy: Array, pixel_mm: float) -> Array:
    """The centre of the disc around a given place; the place itself if there is none."""
    reach = round(2 * RADII_MM[1] / pixel_mm)
    left, top = np.maximum(xy.round().astype(int) - reach, 0)
    found = _best_disc(signal[top : top + 2 * reach, left : left + 2 * reach], pixel_mm, xy - [left, top])
    return xy if found is None else found + np.array([left, top])


def _best_disc(strip: Array, pixel_mm: float, holding: Array | None = None) -> Array | None:
    ground = float(np.nanmedian(thinned(strip)))
    height, best = np.abs(blur(np.nan_to_num(strip - ground), 0.7)), (0.9, None)
    for level in height.max() * 0.7 ** np.arange(2, 2 + LEVELS):
        for contour in cv2.findContours((height > level).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
            moments, radius = cv2.moments(contour), cv2.minEnclosingCircle(contour)[1]
            if not moments["m00"] or not RADII_MM[0] < radius * pixel_mm < RADII_MM[1]:
                continue
            centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
            rings = cv2.warpPolar(height, (13, 32), tuple(centre), 1.3 * radius, cv2.WARP_FILL_OUTLIERS).mean(axis=0)
            # A protein spot has no such step: it is still falling at its rim, inside and out.
            is_sharp = rings[8] > 0.8 * rings.max() and rings[12] < 0.25 * rings.max()
            roundness = moments["m00"] / (np.pi * (radius - 0.25) ** 2)
            if is_sharp and roundness > best[0] and (holding is None or np.hypot(*(centre - holding)) < radius):
                best = roundness, centre
    return best[1]
