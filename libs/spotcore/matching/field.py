"""A smooth displacement field with its uncertainty: a Gaussian process on cosine waves, learnt from the pairs."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, lapack

from spotcore.core.arrays import Array

MARGIN = 0.15  # the waves live on a larger box, so that they are not forced level at its sides
# The expected size of each part of a displacement, as a share of the box.
SHIFT_SD = 1.0
STRETCH_SD = 0.12
BEND_SD = 0.02
# The waves' expected variance is level up to this frequency, in half cycles over the box, and then falls by this power.
CORNER_FREQUENCY = 2.5
SPECTRUM_POWER = -2.7
BANDS = 7  # of frequency; the variance of each is learnt from the pairs
PRIOR_WEIGHT = 1.5  # in waves for each band
LEAST_SIDE_SHARE = 0.2  # of the longer side; a thin box would get waves along one axis only


class Waves:
    """A shift, two slopes and the ``count`` smoothest cosine waves, over the box from ``low`` to ``high``."""

    def __init__(self, low: Array, high: Array, count: int) -> None:
        sides = np.maximum(high - low, LEAST_SIDE_SHARE * (high - low).max())
        self.size = float(sides.max())
        self.centre = (low + high) / 2
        self.sides = sides * (1 + 2 * MARGIN)
        orders = np.indices((count, count)).reshape(2, -1).T[1:]
        frequency = np.hypot(*(orders * self.sides.max() / self.sides).T)
        smoothest = np.argsort(frequency, kind="stable")[:count]
        self.orders = orders[smoothest]
        frequency = frequency[smoothest]
        self.band = np.minimum(BANDS * np.log(frequency) / np.log(frequency.max()), BANDS - 1).astype(int)
        power = (1 + (frequency / CORNER_FREQUENCY) ** 2) ** SPECTRUM_POWER
        self.expected_sd = self.size * np.r_[SHIFT_SD, STRETCH_SD, STRETCH_SD, BEND_SD * np.sqrt(power)]

    def __call__(self, xy: Array) -> Array:
        """The value of each at (n, 2) positions, shape (n, count + 3)."""
        phase = np.pi * ((xy - self.centre) / self.sides + 0.5)
        along_x, along_y = (np.cos(np.outer(np.arange(self.orders[:, a].max() + 1), phase[:, a])) for a in (0, 1))
        values = np.empty((len(self.expected_sd), len(xy)))
        values[0] = 1
        values[1:3] = ((xy - self.centre) / self.size).T
        np.multiply(along_x[self.orders[:, 0]], along_y[self.orders[:, 1]], out=values[3:])
        return values.T


@dataclass(frozen=True, eq=False)
class Field:
    """The posterior of the waves' heights. ``power`` scales each band's expected variance to suit these gels."""

    heights: Array
    root: Array  # lower triangle R, such that R'R is the heights' covariance
    power: Array

    @classmethod
    def fit(cls, waves: Waves, basis: Array, shifts: Array, precision: Array, power: Array | None = None) -> "Field":
        """Fit ``shifts`` at the points whose waves are ``basis``, and take one step towards the likeliest power."""
        power = np.ones(BANDS) if power is None else power
        prior_sd = waves.expected_sd * np.r_[1, 1, 1, np.sqrt(power)[waves.band]]
        weighted = basis * np.sqrt(precision)[:, None]
        normal = (weighted.T @ weighted) * np.outer(prior_sd, prior_sd)
        normal[np.diag_indices_from(normal)] += 1
        root = lapack.dtrtri(cholesky(normal, lower=True, check_finite=False), lower=True)[0]
        standardised = root.T @ (root @ (prior_sd[:, None] * (basis.T @ (shifts * precision[:, None]))))
        # MacKay's update: the power seen in a band, over the number of its waves that the data determine.
        determined = np.bincount(waves.band, 1 - np.einsum("ij,ij->j", root, root)[3:], BANDS) * shifts.shape[1]
        observed_power = np.bincount(waves.band, (standardised[3:] ** 2).sum(axis=1), BANDS) * power
        # A band that the data say little about follows the smoother band before it.
        learnt = np.empty(BANDS)
        fallback = 1.0
        for band in range(BANDS):
            learnt[band] = (observed_power[band] + PRIOR_WEIGHT * fallback) / (determined[band] + PRIOR_WEIGHT)
            fallback = min(learnt[band], 1.0)
        return cls(standardised * prior_sd[:, None], root * prior_sd, learnt)

    def predict(self, basis: Array) -> tuple[Array, Array]:
        """The shift at each point, and its variance along one axis."""
        spread = basis.astype(np.float32) @ self.root.T.astype(np.float32)  # SciPy's triangular product holds the GIL
        return basis @ self.heights, np.einsum("ij,ij->i", spread, spread).astype(float)


def left_out(mean: Array, variance: Array, shifts: Array, precision: Array) -> tuple[Array, Array]:
    """What the field would predict at each point had that point's own pair not been used."""
    from_others = np.maximum(1 - variance * precision, 1e-4)
    return shifts + (mean - shifts) / from_others[:, None], variance / from_others
