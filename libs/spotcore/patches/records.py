"""What goes into, and comes out of, every way of modelling the central spot of a patch."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError

LEAST_SIDE, MOST_SIDE = 5, 1024
CUT_OFF_LEVEL = 0.1
BATCH_PIXELS = 200_000  # worked on at a time, so that memory does not grow with the number of patches
BATCH_PATCHES = 32


@dataclass(frozen=True, eq=False)
class SpotFits:
    """One entry or row for each patch, in the patches' own units and pixels."""

    images: Array
    peak: Array
    volume: Array  # the sum of the spot over the patch
    background: Array
    parameters: pd.DataFrame
    flags: pd.DataFrame  # a column of booleans for each doubt


def checked_patches(patches: ArrayLike) -> Array:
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
    if len(bad := np.flatnonzero(~np.isfinite(values.min(axis=(1, 2))) | ~np.isfinite(values.max(axis=(1, 2))))):
        raise InputError("patches", f"patch {bad[0]} holds NaN or infinity", "Fill in or remove those pixels.")
    return values


def batch_size(patches: Array) -> int:
    return min(max(BATCH_PIXELS // int(patches[0].size), 1), BATCH_PATCHES)


def is_cut_off(images: Array, peak: Array) -> Array:
    """Whether the spot runs over the patch's border, so that its volume is too low."""
    rim = np.maximum(images[:, [0, -1]].max(axis=(1, 2)), images[:, :, [0, -1]].max(axis=(1, 2)))
    return np.asarray(rim > CUT_OFF_LEVEL * peak)
