"""Places that curve down in every direction, as spots do and streaks and edges do not."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.imaging.filters import blur, curvatures, local_maxima


def find_peaks(image: Array, noise: Array, scale: float, threshold: float) -> tuple[Array, Array]:
    """Positions, and the curvature there in the weaker direction. ``threshold`` counts noises of that curvature."""
    weaker, _ = curvatures(blur(image, scale))
    curvature_noise = np.sqrt(3 / (16 * np.pi)) / (scale**2 + 0.15) ** 1.5
    rows, columns = local_maxima(weaker, weaker > np.float32(threshold * curvature_noise) * noise)
    top = weaker[rows, columns]
    xy = np.c_[columns, rows].astype(float)
    for axis, (down, across) in enumerate([(0, 1), (1, 0)]):
        before, after = weaker[rows - down, columns - across], weaker[rows + down, columns + across]
        xy[:, axis] += 0.5 * (after - before) / np.maximum(2 * top - before - after, 1e-12)
    return xy, top
