"""Principal components of the images."""

import numpy as np

from spotcore.core.arrays import Array


def principal_components(log_volumes: Array) -> tuple[Array, Array]:
    """From spots x images: each image's first two scores, and the share of the variance that each explains."""
    complete = log_volumes[np.isfinite(log_volumes).all(axis=1)]
    centred = complete - complete.mean(axis=1, keepdims=True)
    power, directions = np.linalg.eigh(centred.T @ centred)
    power, directions = np.maximum(power[::-1], 0), directions[:, ::-1][:, :2]
    directions = directions * np.where(directions[0] > 0, -1, 1)  # the sign is arbitrary: fix it
    return directions * np.sqrt(power[:2]), power[:2] / max(power.sum(), 1e-300)
