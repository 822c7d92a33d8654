"""Image filters that the spot finder is built from."""

import cv2
import numpy as np

from spotcore.core.arrays import Array

COARSE_SIGMA = 2.0  # px; a shrunken copy keeps at least this much of a blur, so that enlarging it shows no blocks
KERNEL_SIGMAS = 3.5  # beyond this a Gaussian is under 0.3% of its peak
FAR_WEIGHT = 1e-4  # of a wider mean; it tells only where no known pixel is near
FAR_SIGMAS = 12  # the reach of the wider mean, which bridges large gaps


def blur(image: Array, sigma_x: float, sigma_y: float | None = None) -> Array:
    """Gaussian smoothing. Wide ones run on a shrunken copy, so the cost does not grow with sigma.

    Parameters
    ----------
    image : ndarray of float32, rows x columns
    sigma_x, sigma_y : float
        In pixels. By default ``sigma_y`` is ``sigma_x``.

    Returns
    -------
    ndarray, rows x columns
    """
    sigma_y = sigma_x if sigma_y is None else sigma_y
    step_x, step_y = coarse_steps(sigma_x, sigma_y)
    if step_x == step_y == 1:
        return _gaussian(image, sigma_x, sigma_y)
    small = _gaussian(coarsen(image, step_x, step_y), sigma_x / step_x, sigma_y / step_y)
    return enlarge(small, step_x, step_y, image.shape)


def coarse_steps(sigma_x: float, sigma_y: float) -> tuple[int, int]:
    """How many pixels, across and down, can be taken as one before a blur with these sigmas."""
    return max(int(sigma_x / COARSE_SIGMA), 1), max(int(sigma_y / COARSE_SIGMA), 1)


def coarsen(image: Array, step_x: int, step_y: int) -> Array:
    """Means of blocks that cover the whole image."""
    padded = cv2.copyMakeBorder(image, 0, -image.shape[0] % step_y, 0, -image.shape[1] % step_x, cv2.BORDER_REFLECT)
    return shrink(padded, step_x, step_y)


def enlarge(small: Array, step_x: int, step_y: int, shape: tuple[int, ...]) -> Array:
    """Undo `coarsen`, by linear interpolation, for an image of ``shape``."""
    size = small.shape[1] * step_x, small.shape[0] * step_y
    return cv2.resize(small, size, interpolation=cv2.INTER_LINEAR)[: shape[0], : shape[1]]


def _gaussian(image: Array, sigma_x: float, sigma_y: float) -> Array:
    size = (2 * int(KERNEL_SIGMAS * sigma_x + 0.5) + 1, 2 * int(KERNEL_SIGMAS * sigma_y + 0.5) + 1)
    return cv2.GaussianBlur(image, size, sigmaX=sigma_x, sigmaY=sigma_y, borderType=cv2.BORDER_REFLECT)


def shrink(image: Array, step_x: int, step_y: int | None = None) -> Array:
    """Means of whole blocks; rows and columns left over at the end are dropped."""
    step_y = step_y or step_x
    rows, columns = image.shape[0] // step_y, image.shape[1] // step_x
    return cv2.resize(image[: rows * step_y, : columns * step_x], (columns, rows), interpolation=cv2.INTER_AREA)


def grow(mask: Array, radius: float) -> Array:
    """Widen a boolean mask by a disc of ``radius`` pixels."""
    side = 2 * round(radius) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
    return cv2.dilate(mask.view(np.uint8), disc).view(bool)


def fill(image: Array, missing: Array, sigma: float) -> Array:
    """Replace missing pixels by the mean of the known ones nearby, or further away where there are none."""
    if not missing.any():
        return image
    known = (~missing).astype(np.float32)
    values = np.where(missing, np.float32(0), image)
    estimate = np.asarray(values.sum() / max(known.sum(), 1), np.float32)
    for reach in (FAR_SIGMAS * sigma, sigma):
        estimate = (blur(values, reach) + FAR_WEIGHT * estimate) / (blur(known, reach) + FAR_WEIGHT)
    return np.where(missing, estimate, image)


def local_maxima(image: Array, wanted: Array) -> tuple[Array, Array]:
    """Rows and columns of the wanted pixels that no neighbour exceeds, leaving out the image's rim."""
    peaks = wanted & (image >= cv2.dilate(image, np.ones((3, 3), np.uint8)))
    rows, columns = np.divmod(np.flatnonzero(peaks), image.shape[1])
    inside = (rows > 0) & (columns > 0) & (rows < image.shape[0] - 1) & (columns < image.shape[1] - 1)
    return rows[inside], columns[inside]


def magnitude(x: Array, y: Array) -> Array:
    """The length of each (x, y). OpenCV's own rounds differently depending on where in memory the arrays lie."""
    return np.asarray(np.sqrt(x * x + y * y))


def curvatures(smooth: Array) -> tuple[Array, Array]:
    """The weaker and the stronger principal curvature, positive on a hilltop. A streak has only the stronger."""
    xx = cv2.Sobel(smooth, -1, 2, 0, ksize=1, scale=-0.5)
    yy = cv2.Sobel(smooth, -1, 0, 2, ksize=1, scale=-0.5)
    gap = magnitude(xx - yy, cv2.Sobel(smooth, -1, 1, 1, ksize=3, scale=0.25))
    mean = xx + yy
    return mean - gap, mean + gap


def nearest_pixels(xy: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """The row and column of the pixel nearest to each of (n, 2) positions, within an image of ``shape``."""
    columns, rows = np.clip(np.rint(xy), 0, np.array(shape[::-1]) - 1).astype(int).T
    return rows, columns


def at(image: Array, xy: Array) -> Array:
    """The value of the pixel nearest to each of (n, 2) positions."""
    return np.asarray(image[nearest_pixels(xy, image.shape)])


def crop(signal: Array, xy: Array, reach: int) -> Array:
    """The square around a position, with NaN beyond the image."""
    columns, rows = (round(centre) + np.arange(-reach, reach + 1) for centre in xy)
    inside = np.outer((rows >= 0) & (rows < signal.shape[0]), (columns >= 0) & (columns < signal.shape[1]))
    return np.where(inside, signal.take(rows, 0, mode="clip").take(columns, 1, mode="clip"), np.float32(np.nan))
