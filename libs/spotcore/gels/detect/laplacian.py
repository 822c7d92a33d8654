"""The yardstick: a plain Laplacian of Gaussian."""

import numpy as np

from spotcore.core.arrays import Array, robust_sd, thinned
from spotcore.imaging.filters import blur, curvatures, local_maxima
from spotcore.spots.detectors import TYPICAL_SIGMA_PX, Proposals


class LaplacianDetector:
    """Every peak of the Laplacian is a spot of the typical size.

    Parameters
    ----------
    scale : float, optional
        Of the filter, in sigmas of the typical spot.
    threshold : float, optional
        In robust standard deviations of the filtered image.
    """

    def __init__(self, scale: float = 0.7, threshold: float = 3.0) -> None:
        self.scale = scale
        self.threshold = threshold

    def propose(self, signal: Array) -> Proposals:
        width = self.scale * TYPICAL_SIGMA_PX
        weaker, stronger = curvatures(blur(signal, width))
        response = (weaker + stronger) / 2
        rows, columns = local_maxima(
            response, (weaker > 0) & (response > self.threshold * robust_sd(thinned(response)))
        )
        return Proposals(
            xy=np.c_[columns, rows].astype(float),
            sigmas=np.full((len(rows), 2), TYPICAL_SIGMA_PX),
            volumes=2 * np.pi * response[rows, columns] * (TYPICAL_SIGMA_PX**2 + width**2) ** 2,
            confidence=np.ones(len(rows)),
        )
