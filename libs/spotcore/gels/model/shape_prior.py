"""What spots look like on this gel, learnt from its clear spots and lent to the faint ones."""

from dataclasses import dataclass, replace

import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.model.fit import Prior
from spotcore.gels.model.shape import CENTRE, COUNT, FORM, LOG_SIGMAS, PEAK, mean_sigma
from spotcore.gels.model.trend import clear_spots, learn_trend, place_terms
from spotcore.gels.prepare.gel import Gel

# For log sigma x and y, tilt, skew x and y, flatness, taper, wings and tail.
MOST_SPREAD = np.array([0.25, 0.25, 0.1, 0.06, 0.08, 0.4, 0.04, 0.15, 0.25])
LEAST_SPREAD = np.array([0.12, 0.12, 0.04, 0.02, 0.03, 0.2, 0.015, 0.08, 0.15])
LOWEST = np.array([np.log(0.6), np.log(0.6), -0.75, -0.25, -0.5, -1.0, -0.35, -0.6, -0.5])
HIGHEST = np.array([np.inf, np.inf, 0.75, 0.25, 0.5, 4.0, 0.35, 0.3, 0.7])
WIDEST = 3.5  # in typical sigmas


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """The usual form of a spot, given its place and height, and the spread about it."""

    gel: Gel
    spread: Array
    coefficients: Array | None = None
    heights: tuple[float, ...] = ()  # the lowest, middle and highest log peak that was learnt from

    @classmethod
    def first(cls, gel: Gel) -> "ShapePrior":
        return cls(gel, MOST_SPREAD)

    def usual(self, spots: Array) -> Array:
        if self.coefficients is None:
            return np.tile(np.r_[np.log([self.gel.sigma] * 2), np.zeros(len(self.spread) - 2)], (len(spots), 1))
        return np.asarray(np.clip(self._terms(spots) @ self.coefficients, LOWEST, HIGHEST))

    def prior(self, spots: Array) -> Prior:
        mean, spread = spots.copy(), np.empty((len(spots), COUNT))
        mean[:, FORM], spread[:, FORM] = self.usual(spots), self.spread
        spread[:, CENTRE] = 2 * mean_sigma(spots)[:, None]
        prior = make_prior(self.gel, mean, spread, spread[:, CENTRE])
        prior.lowest[:, PEAK] = 0
        return prior

    def learnt(self, spots: Array, variance: Array) -> "ShapePrior":
        clear = clear_spots(spots, variance)
        if not clear.any():
            return self
        spots, variance = spots[clear], variance[clear, FORM]
        new = replace(self, heights=tuple(np.quantile(np.log(spots[:, PEAK]), [0.05, 0.5, 0.99])))
        coefficients, spread = learn_trend(new._terms(spots), self.usual(spots), spots[:, FORM], variance, self.spread)
        return replace(new, coefficients=coefficients, spread=np.clip(spread, LEAST_SPREAD, MOST_SPREAD))

    def _terms(self, spots: Array) -> Array:
        low, middle, high = self.heights
        height = np.log(np.maximum(spots[:, PEAK], 1e-9)).clip(low, high) - middle
        return np.asarray(np.c_[place_terms(spots, self.gel.signal.shape), height / 2, np.maximum(height, 0) ** 2 / 6])


def make_prior(gel: Gel, mean: Array, spread: Array, reach: Array, leeway: Array | float = np.inf) -> Prior:
    """A prior with this mean and spread for all but the peaks. Centres may move by ``reach``, forms by ``leeway``."""
    mean, spread = mean.copy(), spread.copy()
    # Flanks alone allow a needle of any height, so a peak is held loosely to what the scanner could see.
    ceiling = float(np.clip(gel.ceiling, 1, 1e7))
    mean[:, PEAK], spread[:, PEAK] = np.minimum(mean[:, PEAK], ceiling), 0.5 * ceiling
    lowest, highest = np.full(mean.shape, -np.inf), np.full(mean.shape, np.inf)
    lowest[:, FORM], highest[:, FORM] = LOWEST, HIGHEST
    highest[:, LOG_SIGMAS] = np.log(WIDEST * gel.sigma)
    lowest[:, FORM], highest[:, FORM] = (
        (mean[:, FORM] + way).clip(lowest[:, FORM], highest[:, FORM]) for way in (-leeway, leeway)
    )
    lowest[:, CENTRE], highest[:, CENTRE] = mean[:, CENTRE] - reach, mean[:, CENTRE] + reach
    return Prior(mean, spread**-2, lowest, highest)
