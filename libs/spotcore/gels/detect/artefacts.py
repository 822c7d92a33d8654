"""Which of the fitted shapes are not protein spots, and why."""

import cv2
import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.model.scene import Scene
from spotcore.gels.model.shape import CENTRE, PEAK, mean_sigma, principal_sigmas
from spotcore.gels.prepare.dust import dust_sigma
from spotcore.imaging.filters import at, grow

LONGEST_ASPECT = 3.6


def reasons_to_drop(scene: Scene) -> Array:
    """For each shape, the first reason that applies, or an empty text for a spot."""
    gel, (xy, peak) = scene.gel, (scene.spots[:, CENTRE], scene.spots[:, PEAK])
    (longest, shortest), size = principal_sigmas(scene.spots), mean_sigma(scene.spots) / gel.sigma
    # On a smear, only what rises above it, or is compact and far above its banding, is a spot.
    compact = (size < 1.1) & (longest < 1.7 * shortest) & (peak > 8 * at(scene.texture, xy))
    # Where streaks cross or the ground steps, the background's layers leave bumps lower than their own relief.
    side = 2 * round(2.5 * gel.sigma) + 1
    relief = cv2.morphologyEx(scene.background, cv2.MORPH_GRADIENT, np.ones((side, side), np.uint8))
    rules = {
        "off the gel": ~gel.covers(xy) | at(grow(gel.outside, gel.sigma), xy),
        "dust or fibre": (size * gel.sigma < dust_sigma(gel.sigma)) | (shortest < 0.8 * dust_sigma(gel.sigma)),
        "streak": longest > LONGEST_ASPECT * shortest,
        "halo": at(gel.saturated, scene.centre_of_mass) & (peak < 0.15 * at(scene.model, scene.centre_of_mass)),
        "edge smear": (peak < 1.5 * at(gel.smear, xy)) & ~compact,
        "uneven background": peak < 0.5 * size * at(relief, xy),
    }
    return np.select(list(rules.values()), list(rules), default="")
