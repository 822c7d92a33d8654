"""What goes into, and comes out of, every way of modelling the central spot of a patch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError

LEAST_SIDE = 5  # px; a smaller patch has hardly more pixels than a model has parameters
MOST_SIDE = 1024  # px; a larger one is a gel, not a patch
CUT_OFF_LEVEL = 0.1  # of the peak; a spot still this high at the border loses a noticeable part of its volume
BATCH_PIXELS = 200_000  # worked on at a time, so that memory does not grow with the number of patches
BATCH_PATCHES = 32  # at most, so that every thread gets work


@dataclass(frozen=True, eq=False)
class SpotFits:
    """The central spot of each of n patches, in the patches' own units and pixels.

    Attributes
    ----------
    images : ndarray of float32, shape (n, height, width)
        The spot alone.
    peak : ndarray, shape (n,)
        Its height above the background.
    volume : ndarray, shape (n,)
        Its sum over the patch.
    background : ndarray, shape (n,)
        The constant level beneath it.
    parameters : DataFrame
        A row for each patch: the model's parameters, or the network's predictions.
    flags : DataFrame
        A row for each patch, and a column of booleans for each reason to doubt it, such as ``no_spot``.

    Examples
    --------
    >>> import numpy as np
    >>> import spotcore
    >>> fits = spotcore.fit_spots(np.ones((1, 9, 9)))
    >>> fits.flags["no_spot"].tolist()
    [True]
    """

    images: Array
    peak: Array
    volume: Array
    background: Array
    parameters: pd.DataFrame
    flags: pd.DataFrame


def checked_patches(patches: ArrayLike) -> Array:
    """The patches as an (n, height, width) array of finite numbers; an `InputError` if they are not."""
    try:
        values = np.asarray(patches)
    except ValueError as error:
        raise InputError("patches", "they differ in size", "Give an (n, height, width) array.") from error
    if values.ndim != 3 or values.dtype.kind not in "iuf":
        cause = f"not an (n, height, width) array of numbers (shape {values.shape}, {values.dtype})"
        raise InputError("patches", cause, "For one patch, pass patch[None].")
    if not len(values):
        raise InputError("patches", "there are none", "Give at least one.")
    if not LEAST_SIDE <= min(values.shape[1:]) <= max(values.shape[1:]) <= MOST_SIDE:
        cause = f"{values.shape[2]} x {values.shape[1]} px cannot be used"
        raise InputError("patches", cause, f"Give {LEAST_SIDE} to {MOST_SIDE} px a side.")
    is_finite = np.isfinite(values.min(axis=(1, 2))) & np.isfinite(values.max(axis=(1, 2)))
    if not is_finite.all():
        raise InputError(
            "patches", f"patch {is_finite.argmin()} holds NaN or infinity", "Fill in or remove those pixels."
        )
    return values


def batch_size(patches: Array) -> int:
    """How many of these patches to work on at a time."""
    return min(max(BATCH_PIXELS // int(patches[0].size), 1), BATCH_PATCHES)


def is_cut_off(images: Array, peak: Array) -> Array:
    """Whether the spot runs over the patch's border, so that its volume is too low."""
    rim = np.maximum(images[:, [0, -1]].max(axis=(1, 2)), images[:, :, [0, -1]].max(axis=(1, 2)))
    return np.asarray(rim > CUT_OFF_LEVEL * peak)
