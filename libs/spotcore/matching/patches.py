"""How far two nearly aligned images are apart around each spot."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotcore.core.arrays import Array

WINDOW_SIGMAS = 1.3  # the sigma of a patch's weights, in spot sigmas: the spot, and little of its neighbours
PIXELS_SHARED = 0.25  # a patch's misfit is smooth, so it counts as about four independent pixels
UNLIKE = 0.7  # patches that no shift brings closer than this show different spots
WINDOW_REACH = 2.3  # in sigmas of the weights, which are under a tenth beyond it
MOST_SHIFT_SIGMAS = 1.5  # one linear step cannot measure a longer shift


@dataclass(frozen=True, eq=False)
class Offsets:
    """How the two images compare in each of n patches.

    Attributes
    ----------
    shift : ndarray, shape (n, 2)
        From the fixed image to the moving one, in pixels.
    variance : ndarray, shape (n, 2)
        Of the shift; infinite where a patch says nothing.
    correlation : ndarray, shape (n,)
        NaN where a patch is off either image.
    gain : ndarray, shape (n,)
        The contrast of the moving image over that of the fixed one.
    """

    shift: Array
    variance: Array
    correlation: Array
    gain: Array


def measure_offsets(fixed: Array, moving: Array, xy: Array, sigma: float) -> Offsets:
    """One Lucas-Kanade step for each patch. Each has its own gain and offset, since abundances and stain differ.

    Parameters
    ----------
    fixed, moving : ndarray of float32, rows x columns
        Nearly aligned images.
    xy : ndarray, shape (n, 2)
        The centres of the patches.
    sigma : float
        That of a typical spot, in pixels.

    Returns
    -------
    Offsets
    """
    reach = round(WINDOW_REACH * WINDOW_SIGMAS * sigma)
    steps = np.arange(-reach, reach + 1)
    columns, rows = (np.clip(np.rint(xy[:, a, None]).astype(int) + steps, 0, fixed.shape[1 - a] - 1) for a in (0, 1))
    pixels = (rows[:, :, None] * fixed.shape[1] + columns[:, None, :]).reshape(len(xy), len(steps) ** 2)
    bell = np.exp(-(steps**2) / (2 * (WINDOW_SIGMAS * sigma) ** 2)).astype(np.float32)
    weight = np.outer(bell, bell).ravel() / bell.sum() ** 2

    slopes = [cv2.Sobel(image, -1, dx, 1 - dx, ksize=1, scale=0.5) for image in (fixed, moving) for dx in (1, 0)]
    patches = np.stack([image.take(pixels) for image in (fixed, moving, *slopes)], axis=1)
    known = np.isfinite(patches).all(axis=(1, 2))
    patches[~known] = 0
    patches -= (patches @ weight)[..., None]
    moments = ((patches * weight) @ patches.swapaxes(1, 2)).astype(float)
    sizes = np.sqrt(moments[:, [0, 1], [0, 1]]) + 1e-9

    # With both patches scaled to one size: fixed - moving = shift . mean of their slopes.
    mix = np.zeros((len(xy), 3, 6))
    mix[:, 0, :2] = [1, -1] / sizes
    mix[:, 1, [2, 4]] = mix[:, 2, [3, 5]] = 0.5 / sizes
    products = mix @ moments @ mix.swapaxes(1, 2)
    inverse = np.linalg.inv(products[:, 1:, 1:] + 1e-4 / sigma**2 * np.eye(2))
    shift = (inverse @ products[:, 1:, :1])[..., 0]
    misfit = np.maximum(products[:, 0, 0] - (shift * products[:, 0, 1:]).sum(axis=1), 1e-6)
    variance = PIXELS_SHARED * misfit[:, None] * inverse[:, [0, 1], [0, 1]]
    correlation = np.where(known, 1 - products[:, 0, 0] / 2, np.nan)
    variance[~known | (misfit > UNLIKE) | (np.abs(shift).max(axis=1) > MOST_SHIFT_SIGMAS * sigma)] = np.inf
    return Offsets(shift, variance, correlation, sizes[:, 1] / sizes[:, 0])
