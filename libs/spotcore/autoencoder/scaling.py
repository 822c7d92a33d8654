"""The network sees every patch on one scale, so its answers are proportional to the input whatever its units."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.synth.distortions import SIDE as SIDE

MIDDLE = slice(5, 9)  # of the 14 blocks a side
HIGHEST = 12.0


def to_network(patches: Array) -> tuple[Array, Array, Array]:
    """From (n, 56, 56): the network's input, and the offset and scale that lead back to the patches' units."""
    blocks = patches.reshape(-1, 14, 4, SIDE).sum(axis=2, dtype=np.float64).reshape(-1, 14, 14, 4) @ np.full(4, 1 / 16)
    ranked = np.sort(blocks.reshape(-1, 14 * 14), axis=1)
    offset = ranked[:, 10:30].mean(axis=1)
    scale = np.maximum(blocks[:, MIDDLE, MIDDLE].max(axis=(1, 2)) - offset, (ranked[:, -1] - offset) / HIGHEST)
    scale = np.where(scale > 1e-9 * np.abs(offset), scale, 0)
    inputs = (patches - offset[:, None, None]) / np.where(scale, scale, 1)[:, None, None]
    return np.clip(inputs.astype(np.float32), -HIGHEST, HIGHEST)[..., None], offset, scale
