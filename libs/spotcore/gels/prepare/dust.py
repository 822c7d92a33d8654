"""Dust and fibres: whatever is much sharper than a spot can be."""

import cv2
import numpy as np

from spotcore.core.arrays import MAD_TO_SD, Array
from spotcore.gels.prepare.noise import local_median
from spotcore.imaging.filters import blur, grow

FINE, COARSE = 0.7, 1.6
CLEAR = 5.0


def dust_sigma(sigma: float) -> float:
    """The size below which a blob is dust, beside spots of this size."""
    return max(0.42 * sigma, 0.8)


def find_dust(signal: Array, noise: Array, sigma: float) -> Array:
    """Pixels whose fine curvature is more than their coarse curvature allows for the smallest spot."""
    smallest = dust_sigma(sigma) ** 2
    allowed = np.float32(((smallest + COARSE**2 + 0.2) / (smallest + FINE**2 + 0.2)) ** 2)
    fine, coarse = (cv2.Laplacian(blur(signal, scale), -1, scale=-1) for scale in (FINE, COARSE))
    # White noise of 1 gives a fine curvature of 0.7; noise that neighbouring pixels share gives more.
    seen = MAD_TO_SD * local_median(np.abs(fine - coarse), np.ones(fine.shape, bool), 2 * sigma)
    excess = (fine - allowed * np.maximum(coarse, 0)) / np.clip(seen, 0.7 * noise, 2 * noise)
    return grow(excess > CLEAR, 1.5) | grow(excess > 6 * CLEAR, 3)
