"""Square pixels, for work that needs round things to be round."""

import cv2
import numpy as np

from spotcore.core.arrays import Array

SQUARE_WITHIN = 0.01  # files round the two sides of a square pixel differently


def is_square(width: float | None, height: float | None) -> bool:
    """Whether a pixel with these sides is square. One of unknown size is taken to be."""
    return not width or not height or abs(height / width - 1) < SQUARE_WITHIN


def square_pixels(signal: Array, width: float | None, height: float | None) -> tuple[Array, Array]:
    """Resample the rows of an image, so that its pixels are as high as they are wide.

    Parameters
    ----------
    signal : ndarray of float32, rows x columns
    width, height : float or None
        The sides of its pixels, in any one unit.

    Returns
    -------
    signal : ndarray
        The same object, if its pixels are square.
    stretch : ndarray
        Along x and y. A place ``xy`` comes to lie at ``(xy + 0.5) * stretch - 0.5``.
    """
    if not width or not height or is_square(width, height):
        return signal, np.ones(2)
    rows = round(len(signal) * height / width)
    return cv2.resize(signal, (signal.shape[1], rows)), np.array([1, rows / len(signal)])
