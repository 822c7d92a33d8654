"""Putting images on one scale, and volumes on a log scale that survives absent spots."""

import numpy as np

from spotcore.core.arrays import Array, robust_sd

BIWEIGHT_LIMIT = 4.0  # in robust standard deviations; a value further out has no weight
BIWEIGHT_ROUNDS = 10  # enough to settle, from the median
OFFSET_ROUNDS = 5  # a spot's mean depends on the offsets once some of its values are missing


def loading_factors(volumes: Array, usable: Array) -> Array:
    """What each image (column) is divided by: the robust centre of its log ratios, over the usable values."""
    usable = usable & (volumes > 0)
    rows = usable.sum(axis=1) >= min(max(2, usable.shape[1] / 2), usable.shape[1])
    logs = np.log(np.where(usable, volumes, np.nan)[rows])
    offsets = np.zeros(volumes.shape[1])
    if not len(logs):
        return np.ones(len(offsets))
    for _ in range(OFFSET_ROUNDS):
        offsets = log_offsets(logs, np.nanmean(logs - offsets, axis=1))
    return np.asarray(np.exp(offsets - offsets.mean()))


def log_offsets(logs: Array, reference: Array) -> Array:
    """How far each column lies above a reference profile."""
    return np.array([biweight_centre(ratios[np.isfinite(ratios)]) for ratios in logs.T - reference])


def biweight_centre(values: Array) -> float:
    """Tukey's mean, which outliers do not move; 0 if there are no values."""
    if not len(values):
        return 0.0
    centre = float(np.median(values))
    limit = BIWEIGHT_LIMIT * robust_sd(values)
    if not limit:
        return centre
    for _ in range(BIWEIGHT_ROUNDS):
        weights = np.maximum(1 - ((values - centre) / limit) ** 2, 0) ** 2
        centre = float((values * weights).sum() / weights.sum())
    return centre


def soft_log2(volumes: Array, errors: Array) -> Array:
    """log2 well above the noise; at zero and below, the log of the spot's standard error."""
    # The lower quartile is the error of a faint value, even where a whole group has the spot strongly.
    floor = np.take_along_axis(np.sort(errors), np.isfinite(errors).sum(axis=1, keepdims=True) // 4, axis=1)
    half = np.maximum(volumes, 0) / 2
    return np.asarray(np.log2(half + np.hypot(half, floor)))
