"""How far a pixel may differ from the model without meaning anything."""

import cv2
import numpy as np

from spotcore.core.arrays import MAD_TO_SD, Array, thinned
from spotcore.imaging.filters import blur, enlarge

SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32) / np.float32(np.sqrt(6))
LEVEL_QUANTILES = [0, 0.1, 0.3, 0.5, 0.7, 0.85, 0.93, 0.97, 0.99, 0.997, 1]
BAND = (0.55, 1.3)  # the detail that counts as texture, in spot sigmas
BLOCK_SIGMAS = 10


def pixel_noise(signal: Array, usable: Array) -> Array:
    """The standard deviation of each pixel's noise, which depends on its level."""
    level = blur(signal, 1.0)
    keep = thinned(usable)
    levels = thinned(level)[keep]
    rough = np.abs(thinned(cv2.sepFilter2D(signal, -1, SECOND_DIFFERENCE, SECOND_DIFFERENCE))[keep])
    # Even a noiseless image is only as exact as the shapes fitted to it.
    least = max(1e-4 * float(np.ptp(levels)), 1e-6 * float(np.abs(levels).max()), 1e-30) if len(levels) else 1.0
    if len(levels) < 50 or not rough.any():
        return np.full_like(signal, least)
    order = np.argsort(levels, kind="stable")
    cuts = (np.array(LEVEL_QUANTILES[1:-1]) * len(order)).astype(int)
    bands = [band for band in np.split(order, cuts) if len(band) >= 10]
    spread = np.array([_spread(rough[band]) for band in bands])
    # A clipped ground shows no noise at all, and must not pass for the most exact part of the scan.
    spread = np.maximum(spread, max(0.7 * _spread(rough[rough > 0]), least))
    return np.asarray(np.interp(level, [np.median(levels[band]) for band in bands], spread), np.float32)


def _spread(sizes: Array) -> float:
    """From the mean of all but the largest; unlike a median it is not fooled by coarse grey levels."""
    return float(np.sqrt(np.pi / 2) * np.minimum(sizes, 2 * np.quantile(sizes, 0.9)).mean())


def detail(residual: Array, sigma: float) -> Array:
    """The size of the residual at the scale of spots, in units in which white noise keeps its standard deviation."""
    fine, coarse = (sigma * factor for factor in BAND)
    gain = np.sqrt((1 / fine**2 + 1 / coarse**2 - 4 / (fine**2 + coarse**2)) / (4 * np.pi))
    return np.asarray(np.abs(blur(residual, fine) - blur(residual, coarse)) * np.float32(MAD_TO_SD / gain))


def local_median(sizes: Array, usable: Array, sigma: float) -> Array:
    """A smooth map of the median of the usable pixels in blocks."""
    step = max(int(sigma), 1)
    sample = np.where(usable[::step, ::step], sizes[::step, ::step], np.inf)
    side = min(round(BLOCK_SIGMAS * sigma / step), *sample.shape)
    rows, columns = -(-sample.shape[0] // side), -(-sample.shape[1] // side)
    padding = [(0, rows * side - sample.shape[0]), (0, columns * side - sample.shape[1])]
    blocks = np.pad(sample, padding, constant_values=np.inf).reshape(rows, side, columns, side)
    blocks = np.sort(blocks.swapaxes(1, 2).reshape(rows, columns, -1))
    counts = np.isfinite(blocks).sum(axis=2)
    medians = np.where(counts > 0, np.take_along_axis(blocks, counts[..., None] // 2, axis=2)[..., 0], 0)
    weight = counts.astype(np.float32)
    smooth = blur(medians * weight, 0.8) / (blur(weight, 0.8) + 1e-6)
    return enlarge(smooth, side * step, side * step, sizes.shape)
