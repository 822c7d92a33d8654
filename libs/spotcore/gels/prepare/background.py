"""What lies under the spots: a smooth ground, stain clouds, and streaks along both directions of the run."""

import cv2
import numpy as np

from spotcore.core.arrays import Array
from spotcore.imaging.filters import blur, coarse_steps, coarsen, enlarge

GROUND_SIGMAS = 7.0
# Reach along x and y, in spot sigmas: long streaks, clouds, then shorter streaks.
LAYERS = ((6.0, 0.45), (0.45, 6.0), (2.0, 2.0), (4.0, 0.45), (0.45, 4.0))
TINY = np.float32(1e-20)


def smooth_ground(signal: Array, sigma: float) -> Array:
    """Whatever is too wide to be a spot, read from below."""
    side = 2 * round(4 * sigma) + 1
    return blur(cv2.morphologyEx(signal, cv2.MORPH_OPEN, np.ones((side, side), np.uint8)), 2 * sigma)


def first_background(signal: Array, sigma: float) -> Array:
    """A start for when no spot is known yet: whatever is too wide or too long to be one."""
    smooth = blur(signal, 0.7 * sigma)
    ground, length = smooth_ground(smooth, sigma), 2 * round(12 * sigma) + 1
    rest = smooth - ground
    streaks = [cv2.morphologyEx(rest, cv2.MORPH_OPEN, np.ones(line, np.uint8)) for line in ((1, length), (length, 1))]
    return np.asarray(ground + np.maximum(np.maximum(streaks[0], streaks[1]), 0))


def fit_ground(rest: Array, precision: Array, sigma: float) -> Array:
    """The smooth weighted mean of the signal without its spots."""
    reach = GROUND_SIGMAS * sigma
    support = blur(precision, reach) + TINY
    ground = blur(precision * rest, reach) / support
    # A second pass restores the curvature that smoothing flattened.
    return np.asarray(ground + blur(precision * (rest - ground), reach) / support)


def fit_background(rest: Array, precision: Array, sigma: float) -> Array:
    """The ground, with each finer layer only where the data call for it."""
    left = rest - fit_ground(rest, precision, sigma)
    for along_x, along_y in LAYERS:
        left -= _layer(precision * left, precision, along_x * sigma, along_y * sigma)
    return np.asarray(rest - left)


def _layer(weighted: Array, precision: Array, reach_x: float, reach_y: float) -> Array:
    step_x, step_y = coarse_steps(reach_x, reach_y)
    across, down = reach_x / step_x, reach_y / step_y
    total = blur(coarsen(weighted, step_x, step_y), across, down)
    estimate = total / (blur(coarsen(precision, step_x, step_y), across, down) + TINY)
    # Wiener's rule: keep the share of the local power that noise does not explain.
    significance = blur(estimate * total, 1.5 * across, 1.5 * down) * np.float32(4 * np.pi * reach_x * reach_y)
    return enlarge(estimate * (1 - 1 / np.maximum(significance, 1)), step_x, step_y, weighted.shape)
