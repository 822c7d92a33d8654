"""A smooth displacement field with honest uncertainty: a Gaussian process on cosine waves, learnt from the pairs."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, lapack

from spotcore.core.arrays import Array

MARGIN = 0.15  # the waves live on a larger box, so that they are not forced level at its sides
SHIFT_SD, STRETCH_SD, BEND_SD = 1.0, 0.12, 0.02  # expected sizes, as shares of the box
BANDS = 7
PRIOR_WEIGHT = 1.5  # in waves for each band


class Waves:
    """A shift, two slopes and the smoothest cosine waves over a box."""

    def __init__(self, low: Array, high: Array, count: int) -> None:
        sides = np.maximum(high - low, 0.2 * (high - low).max())
        self.size = float(sides.max())
        self.centre, self.sides = (low + high) / 2, sides * (1 + 2 * MARGIN)
        orders = np.indices((count, count)).reshape(2, -1).T[1:]
        frequency = np.hypot(*(orders * self.sides.max() / self.sides).T)
        smoothest = np.argsort(frequency, kind="stable")[:count]
        self.orders, frequency = orders[smoothest], frequency[smoothest]
        self.band = np.minimum(BANDS * np.log(frequency) / np.log(frequency.max()), BANDS - 1).astype(int)
        power = (1 + (frequency / 2.5) ** 2) ** -2.7
        self.expected_sd = self.size * np.r_[SHIFT_SD, STRETCH_SD, STRETCH_SD, BEND_SD * np.sqrt(power)]

    def __call__(self, xy: Array) -> Array:
        phase = np.pi * ((xy - self.centre) / self.sides + 0.5)
        along_x, along_y = (np.cos(np.outer(np.arange(self.orders[:, a].max() + 1), phase[:, a])) for a in (0, 1))
        values = np.empty((len(self.expected_sd), len(xy)))
        values[0], values[1:3] = 1, ((xy - self.centre) / self.size).T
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
        standard = root.T @ (root @ (prior_sd[:, None] * (basis.T @ (shifts * precision[:, None]))))
        # MacKay's update: the power seen in a band, over the number of its waves that the data determine.
        determined = np.bincount(waves.band, 1 - np.einsum("ij,ij->j", root, root)[3:], BANDS) * shifts.shape[1]
        seen = np.bincount(waves.band, (standard[3:] ** 2).sum(axis=1), BANDS) * power
        # A band that the data say little about follows the smoother band before it.
        learnt, fallback = np.empty(BANDS), 1.0
        for band in range(BANDS):
            learnt[band] = (seen[band] + PRIOR_WEIGHT * fallback) / (determined[band] + PRIOR_WEIGHT)
            fallback = min(learnt[band], 1.0)
        return cls(standard * prior_sd[:, None], root * prior_sd, learnt)

    def predict(self, basis: Array) -> tuple[Array, Array]:
        """The shift at each point, and its variance along one axis."""
        spread = basis.astype(np.float32) @ self.root.T.astype(np.float32)  # SciPy's triangular product holds the GIL
        return basis @ self.heights, np.einsum("ij,ij->i", spread, spread).astype(float)


def left_out(mean: Array, variance: Array, shifts: Array, precision: Array) -> tuple[Array, Array]:
    """What the field would predict at each point had that point's own pair not been used."""
    kept = np.maximum(1 - variance * precision, 1e-4)
    return shifts + (mean - shifts) / kept[:, None], variance / kept
