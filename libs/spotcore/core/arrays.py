"""The array type of all signatures, and robust summaries of arrays."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MAD_TO_SD = 1.4826  # their ratio in a normal distribution


def robust_sd(values: Array) -> float:
    """The standard deviation of the bulk of the values, from their median absolute deviation."""
    return MAD_TO_SD * float(np.median(np.abs(values - np.median(values))))


def weighted_median(values: Array, weights: Array) -> float:
    """The smallest of the 1-D ``values`` up to which lies at least half of the total of ``weights``."""
    order = np.argsort(values, kind="stable")
    running = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(running, running[-1] / 2)]])


def thinned(image: Array, most: int = 250_000) -> Array:
    """An even sample of an image's pixels, enough for its quantiles."""
    step = int(np.ceil(np.sqrt(image.size / most)))
    return image[::step, ::step]
