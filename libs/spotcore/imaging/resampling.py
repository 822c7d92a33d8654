"""An image at other positions than its own pixels."""

import cv2
import numpy as np

from spotcore.core.arrays import Array


def resample(image: Array, positions: Array, *, smooth: bool = True) -> Array:
    """Read an image at other positions.

    Parameters
    ----------
    image : ndarray of float32
    positions : ndarray, shape (rows, columns, 2)
        The x and y at which each pixel of the result is read.
    smooth : bool
        Interpolate by cubics; otherwise take the nearest pixel.

    Returns
    -------
    ndarray, shape (rows, columns)
        NaN beyond the image.
    """
    method = cv2.INTER_CUBIC if smooth else cv2.INTER_NEAREST
    maps = positions.astype(np.float32, copy=False)
    values = cv2.remap(image, maps, None, method, borderMode=cv2.BORDER_REPLICATE)
    x, y = maps[..., 0], maps[..., 1]
    beyond = (x < -0.5) | (y < -0.5) | (x > image.shape[1] - 0.5) | (y > image.shape[0] - 0.5)
    return np.where(beyond, np.float32(np.nan), values)
