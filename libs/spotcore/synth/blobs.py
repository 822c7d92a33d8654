"""The clear blobs of a real gel, found with no spot model, so that grafting favours no detector."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotcore.core.arrays import Array, robust_sd, thinned, weighted_median
from spotcore.imaging.filters import blur, curvatures, local_maxima, shrink

SCALES_PX = 1.2 * 2 ** (np.arange(-1, 4) / 3)  # one octave, and a step to either side
OCTAVES = 4  # reaches sigmas of 15 px
CLEAR_SDS = 6.0  # of the filter's response, which texture does not reach
LEAST_HEIGHT_SHARE = 1e-3  # of the highest response, for an image without noise
DUST_SIGMAS = 0.55  # a blob under this share of the typical sigma is dust
LEAST_ROUNDNESS = 0.25  # the weaker curvature over the stronger; a streak has less


@dataclass(frozen=True, eq=False)
class Blobs:
    """The (n, 2) centres ``xy`` and the ``sigma`` of each blob in pixels, and its ``height`` in signal."""

    xy: Array
    sigma: Array
    height: Array

    @property
    def typical_sigma(self) -> float:
        """The median sigma, weighted so that neither a crowd of specks nor a few giants decide."""
        return weighted_median(self.sigma, np.sqrt(self.height) * self.sigma**1.5)


def find_blobs(signal: Array) -> Blobs:
    """Find the peaks of the scaled Laplacian, over place and scale, in a float32 image without gaps."""
    rows = [np.empty((0, 4))]
    for octave in range(OCTAVES):
        step = 2**octave
        if min(signal.shape) < step * 8 * SCALES_PX[-1]:
            break
        found = _blobs_of_octave(shrink(signal, step))
        rows.append(found * [step, step, step, 1] + [(step - 1) / 2, (step - 1) / 2, 0, 0])
    table = np.concatenate(rows)
    blobs = Blobs(table[:, :2], table[:, 2], table[:, 3])
    if not len(table):
        return blobs
    is_spot = blobs.sigma >= DUST_SIGMAS * blobs.typical_sigma
    return Blobs(blobs.xy[is_spot], blobs.sigma[is_spot], blobs.height[is_spot])


def _blobs_of_octave(image: Array) -> Array:
    """Rows of x, y, sigma and height."""
    heights = []
    is_round = []
    for scale in SCALES_PX:
        weaker, stronger = curvatures(blur(image, scale))
        heights.append((weaker + stronger) * np.float32(2 * scale**2))  # a Gaussian's own height, at its own scale
        is_round.append(weaker > LEAST_ROUNDNESS * stronger)
    rows = []
    for level in range(1, len(SCALES_PX) - 1):
        height = heights[level]
        clear = max(CLEAR_SDS * robust_sd(thinned(height, 40_000)), LEAST_HEIGHT_SHARE * float(height.max()))
        other_scales = cv2.dilate(np.maximum(heights[level - 1], heights[level + 1]), None)  # type: ignore[call-overload]
        y, x = local_maxima(height, is_round[level] & (height > clear) & (height >= other_scales))
        rows.append(np.c_[x, y, np.full(len(x), SCALES_PX[level]), height[y, x]])
    return np.concatenate(rows)
