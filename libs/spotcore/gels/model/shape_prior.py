"""What a spot's shape is expected to be, and its bounds."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.model.fit import Prior
from spotcore.gels.model.shape import CENTRE, FORM, PEAK
from spotcore.gels.prepare.gel import Gel

# For log sigma x and y, tilt, skew x and y, flatness, taper, wings and tail.
LOWEST = np.array([np.log(0.6), np.log(0.6), -0.75, -0.25, -0.5, -1.0, -0.35, -0.6, -0.5])
HIGHEST = np.array([np.inf, np.inf, 0.75, 0.25, 0.5, 4.0, 0.35, 0.3, 0.7])


def make_prior(gel: Gel, mean: Array, spread: Array, reach: Array, leeway: Array | float = np.inf) -> Prior:
    """A prior with this mean and spread for all but the peaks. Centres may move by ``reach``, forms by ``leeway``."""
    mean, spread = mean.copy(), spread.copy()
    # Flanks alone allow a needle of any height, so a peak is held loosely to what the scanner could see.
    ceiling = float(np.clip(gel.ceiling, 1, 1e7))
    mean[:, PEAK], spread[:, PEAK] = np.minimum(mean[:, PEAK], ceiling), 0.5 * ceiling
    lowest, highest = np.full(mean.shape, -np.inf), np.full(mean.shape, np.inf)
    lowest[:, FORM], highest[:, FORM] = LOWEST, HIGHEST
    lowest[:, FORM], highest[:, FORM] = (
        (mean[:, FORM] + way).clip(lowest[:, FORM], highest[:, FORM]) for way in (-leeway, leeway)
    )
    lowest[:, CENTRE], highest[:, CENTRE] = mean[:, CENTRE] - reach, mean[:, CENTRE] + reach
    return Prior(mean, spread**-2, lowest, highest)
