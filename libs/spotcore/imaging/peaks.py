"""Places that curve down in every direction, as spots do and streaks and edges do not."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.imaging.filters import blur, curvatures, local_maxima


def find_peaks(image: Array, noise: Array, scale: float, threshold: float) -> tuple[Array, Array]:
    """Find the spot-like places of an image, to a fraction of a pixel.

    Parameters
    ----------
    image : ndarray of float32, rows x columns
    noise : ndarray
        The standard deviation of each pixel.
    scale : float
        The sigma of the smoothing, in pixels.
    threshold : float
        The least curvature, in standard deviations of the curvature that noise alone gives.

    Returns
    -------
    xy : ndarray, shape (n, 2)
    curvature : ndarray, shape (n,)
        In the direction in which it is weaker.
    """
    weaker, _ = curvatures(blur(image, scale))
    curvature_noise = np.sqrt(3 / (16 * np.pi)) / (scale**2 + 0.15) ** 1.5
    rows, columns = local_maxima(weaker, weaker > np.float32(threshold * curvature_noise) * noise)
    top = weaker[rows, columns]
    xy = np.c_[columns, rows].astype(float)
    for axis, (down, across) in enumerate([(0, 1), (1, 0)]):
        before = weaker[rows - down, columns - across]
        after = weaker[rows + down, columns + across]
        xy[:, axis] += 0.5 * (after - before) / np.maximum(2 * top - before - after, 1e-12)
    return xy, top
