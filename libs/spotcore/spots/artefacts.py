"""Which of the fitted shapes are not protein spots, and why."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.spots.dust import dust_sigma
from spotcore.spots.filters import at, grow
from spotcore.spots.scene import Scene
from spotcore.spots.shape import CENTRE, PEAK, mean_sigma, principal_sigmas

LONGEST_ASPECT = 3.6


def reasons_to_drop(scene: Scene) -> Array:
    """For each shape, the first reason that applies, or an empty text for a spot."""
    gel, spots = scene.gel, scene.spots
    # On a smear, a spot must rise above the smear itself or far above its banding.
    on_smear = np.minimum(1.5 * at(gel.smear, spots[:, CENTRE]), 10 * at(scene.texture, spots[:, CENTRE]))
    longest, shortest = principal_sigmas(spots)
    rules = {
        "off the gel": ~gel.covers(spots[:, CENTRE]) | at(grow(gel.outside, gel.sigma), spots[:, CENTRE]),
        "dust or fibre": (mean_sigma(spots) < dust_sigma(gel.sigma)) | (shortest < 0.8 * dust_sigma(gel.sigma)),
        "streak": longest > LONGEST_ASPECT * shortest,
        "edge smear": spots[:, PEAK] < on_smear,
    }
    return np.select(list(rules.values()), list(rules), default="")
