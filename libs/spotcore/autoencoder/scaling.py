"""The network sees every patch on one scale, so its answers are proportional to the input whatever its units."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.synth.distortions import SIDE as SIDE

MIDDLE = slice(5, 9)  # of the 14 blocks a side
HIGHEST = 12.0  # central heights; inputs are clipped here, so that a huge neighbour does not swamp the network
BACKGROUND_RANKS = slice(10, 30)  # of the 196 blocks: dim ones, but not the dimmest, which noise chooses


def to_network(patches: Array) -> tuple[Array, Array, Array]:
    """Shift and scale each patch, so that its background is near 0 and its middle near 1.

    Parameters
    ----------
    patches : ndarray, shape (n, 56, 56)

    Returns
    -------
    inputs : ndarray of float32, shape (n, 56, 56, 1)
    offset, scale : ndarray, shape (n,)
        ``offset + scale * inputs`` is in the patches' units. A flat patch has a scale of 0.
    """
    blocks = patches.reshape(-1, 14, 4, SIDE).sum(axis=2, dtype=np.float64).reshape(-1, 14, 14, 4) @ np.full(4, 1 / 16)
    ranked = np.sort(blocks.reshape(-1, 14 * 14), axis=1)
    offset = ranked[:, BACKGROUND_RANKS].mean(axis=1)
    scale = np.maximum(blocks[:, MIDDLE, MIDDLE].max(axis=(1, 2)) - offset, (ranked[:, -1] - offset) / HIGHEST)
    scale = np.where(scale > 1e-9 * np.abs(offset), scale, 0)
    inputs = (patches - offset[:, None, None]) / np.where(scale, scale, 1)[:, None, None]
    return np.clip(inputs.astype(np.float32), -HIGHEST, HIGHEST)[..., None], offset, scale
