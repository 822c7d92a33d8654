"""An image at other positions than its own pixels."""

import cv2
import numpy as np

from spotcore.core.arrays import Array


def resample(image: Array, positions: Array, *, smooth: bool = True) -> Array:
    """The image's values at a (rows, columns, 2) array of positions; NaN beyond it."""
    method = cv2.INTER_CUBIC if smooth else cv2.INTER_NEAREST
    maps = positions.astype(np.float32, copy=False)
    values = cv2.remap(image, maps, None, method, borderMode=cv2.BORDER_REPLICATE)
    x, y = maps[..., 0], maps[..., 1]
    beyond = (x < -0.5) | (y < -0.5) | (x > image.shape[1] - 0.5) | (y > image.shape[0] - 0.5)
    return np.where(beyond, np.float32(np.nan), values)
