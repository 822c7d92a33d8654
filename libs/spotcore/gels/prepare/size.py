"""The typical size of an image's spots."""

import cv2
import numpy as np

from spotcore.core.arrays import Array, robust_sd, thinned, weighted_median
from spotcore.imaging.filters import blur, curvatures, local_maxima, shrink
from spotcore.imaging.frame import Frame

WITHOUT_SPOTS = 2.5
SMALLEST = 1.15  # anything smaller is dust at any resolution
QUICK_PIXELS = 600_000
STEP = np.sqrt(2)
CLEAR = 8.0


def typical_sigma(signal: Array) -> float:
    """The median sigma of the clear blobs, in pixels."""
    step = max(int(np.sqrt(signal.size / QUICK_PIXELS)), 1)
    sigma = step * _median_sigma(shrink(signal, step))
    if step > 1 and not sigma > 1.8 * step:
        # Shrinking may have hidden the spots, so look at the middle in full.
        rows, columns = (slice(max(side // 2 - 700, 0), side // 2 + 700) for side in signal.shape)
        closer = _median_sigma(np.ascontiguousarray(signal[rows, columns]))
        sigma = sigma if np.isnan(closer) else closer
    return WITHOUT_SPOTS if np.isnan(sigma) else sigma


def _median_sigma(image: Array) -> float:
    found = []
    for octave in range(4):
        if min(image.shape) < 10:
            break
        sigma, height = _blobs(image, 0.85 if octave == 0 else 1.2, 5 if octave == 0 else 4)
        found.append((sigma * 2**octave, height))
        image = shrink(image, 2) if octave else shrink(blur(image, 0.5), 2)
    if not found:
        return np.nan
    sigma, height = (np.concatenate(column) for column in zip(*found, strict=True))
    # A handful of barely large enough blobs is the upper end of the dust.
    kept = sigma >= (SMALLEST if (sigma >= SMALLEST).sum() > 4 else 1.1 * SMALLEST)
    sigma, height = sigma[kept], height[kept]
    # The root lets real spots outvote a crowd of faint specks, without handing the choice to a few giants.
    return weighted_median(sigma, np.sqrt(height) * sigma) if len(sigma) else np.nan


def _blobs(image: Array, first: float, count: int) -> tuple[Array, Array]:
    """Sigma and height of each blob whose scaled curvature peaks between the first and the last scale."""
    scales = first * STEP ** np.arange(count)
    stack = []
    for scale in scales:
        weaker, stronger = curvatures(blur(image, scale))
        stack.append(((weaker + stronger) * np.float32(scale**2), weaker > 0.3 * stronger))
    found_sigma, found_height = [], []
    for level in range(1, count - 1):
        response, is_round = stack[level]
        threshold = max(CLEAR * robust_sd(thinned(response, 40_000)), 1e-3 * float(response.max()))
        if min(image.shape) < 8 * scales[level]:  # a blob this large would itself set the spread
            threshold = min(threshold, 0.5 * float(response.max()))
        place = local_maxima(response, is_round & (response > threshold))
        finer, own, coarser = (stack[level + offset][0][place] for offset in (-1, 0, 1))
        peaked = (own > finer) & (own >= coarser)
        finer, own, coarser = finer[peaked], own[peaked], coarser[peaked]
        found_sigma.append(scales[level] * STEP ** (0.5 * (coarser - finer) / (2 * own - finer - coarser)))
        found_height.append(own)
    return np.concatenate(found_sigma), np.concatenate(found_height)


def rescale(image: Array, binning: float) -> Array:
    """The image in pixels that are ``binning`` times as wide. The rest at the right and the bottom is dropped."""
    if binning == int(binning):
        return shrink(image, int(binning))
    method = cv2.INTER_AREA if binning > 1 else cv2.INTER_CUBIC
    rows, columns = Frame((image.shape[0], image.shape[1]), binning).shape
    return np.ascontiguousarray(cv2.resize(image, None, None, 1 / binning, 1 / binning, method)[:rows, :columns])


def rescale_mask(mask: Array, binning: float) -> Array:
    """The pixels that hold any of a mask."""
    if not mask.any():
        return np.zeros(Frame((mask.shape[0], mask.shape[1]), binning).shape, bool)
    least = 0 if binning >= 1 else 64  # enlarging rings a little
    return rescale(mask.view(np.uint8) * np.uint8(255), binning) > least
