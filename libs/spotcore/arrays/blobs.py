"""Spot-like blobs at one scale, whatever their brightness."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.imaging.filters import blur, curvatures, local_maxima

PITCH = 8  # pixels from spot to spot in a working image
LEAST_WEIGHT = 0.03  # a lighter blob would only cost time


@dataclass(frozen=True, eq=False)
class Blobs:
    """The strongest first: (n, 2) places, weights from 0 in the noise to 1 for a clear spot, and heights in signal."""

    xy: Array
    weights: Array
    heights: Array


def compressed(image: Array) -> Array:
    """Height above the local ground, logarithmic beyond the noise, so that no bright spot swamps its neighbours."""
    return _logarithmic(_height(image))


def _height(image: Array) -> Array:
    smooth = blur(image, 0.7)
    ground = cv2.blur(cv2.morphologyEx(smooth, cv2.MORPH_OPEN, np.ones((PITCH + 3, PITCH + 3), np.uint8)), (5, 5))
    return np.asarray(smooth - ground)


def _logarithmic(height: Array) -> Array:
    usual, strong = np.quantile(np.abs(thinned(height, 20_000)), [0.5, 0.98])
    return cv2.log(np.maximum(height, 0) * np.float32(1 / max(2 * usual, 0.01 * strong, 1e-30)) + np.float32(1))


def find_blobs(image: Array) -> Blobs:
    """Those of a working image, whose spots are about `PITCH` pixels apart."""
    height = _height(image)
    smooth = blur(_logarithmic(height), 0.21 * PITCH)
    weaker, stronger = curvatures(smooth)
    size = weaker + stronger
    rows, columns = local_maxima(size, weaker > 0)
    if not len(rows):
        return Blobs(np.zeros((0, 2)), np.zeros(0), np.zeros(0))
    # A ridge curves one way only, and counts for little.
    middle = size[rows, columns]
    strength = np.sqrt(weaker[rows, columns] * stronger[rows, columns])
    shifts = [
        (after - before) / np.maximum(2 * (2 * middle - before - after), 1e-12)
        for before, after in (
            (size[rows, columns - 1], size[rows, columns + 1]),
            (size[rows - 1, columns], size[rows + 1, columns]),
        )
    ]
    clear = 0.3 * np.sort(strength)[-min(max(len(strength) // 50, 5), len(strength))]
    weight = strength**3 / (strength**3 + clear**3)
    kept = np.argsort(-weight, kind="stable")[: (weight > LEAST_WEIGHT).sum()]
    xy = np.c_[columns + shifts[0], rows + shifts[1]]
    return Blobs(xy[kept], weight[kept].astype(float), np.maximum(height[rows, columns][kept], 0).astype(float))


def shrunk(image: Array, step_x: float, step_y: float) -> tuple[Array, Array]:
    """The image with larger pixels, and their exact width and height."""
    size = max(round(image.shape[1] / step_x), 3), max(round(image.shape[0] / step_y), 3)
    method = cv2.INTER_AREA if min(step_x, step_y) >= 2 else cv2.INTER_LINEAR
    return cv2.resize(image, size, interpolation=method), np.array(image.shape[::-1]) / size
