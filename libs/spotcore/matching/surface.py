"""Fitting a warp to pairs of positions, some of them wrong."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.matching.field import Field, Waves, left_out
from spotcore.matching.pattern import Pattern
from spotcore.matching.warp import Warp, confidence_of, grid_axes

LEAST_AREA = 0.25  # a warp that shrinks any area below this share is stiffened, well before it folds
FIRST_JITTER = 0.15  # in spot sigmas: how far spots are at first taken to stray from a smooth warp
LEAST_JITTER = 0.01  # in spot sigmas; keeps the weights finite for identical images
MOST_SURPRISE = 25  # a squared distance in variances: a pair five standard deviations off is wrong


class Surface:
    """Fits warps over one reference, and carries what it learns of their smoothness from one fit to the next."""

    def __init__(self, reference: Pattern, linear: Array) -> None:
        shape = reference.frame.extent
        origin = np.array(reference.frame.origin, float)
        sigma = reference.sigma * reference.frame.binning
        self.x, self.y = grid_axes(shape, reference.frame.origin)
        self.sigma = sigma
        self.linear = linear
        self.waves = Waves(origin, origin + shape[::-1], int(np.clip(len(reference.peaks) / 2, 40, 320)))
        self.nodes = np.stack(np.meshgrid(self.x, self.y), axis=2).reshape(-1, 2)
        self.node_basis = self.waves(self.nodes)
        self.power: list[Array | None] = [None, None]
        self.jitter = np.full(2, (FIRST_JITTER * sigma) ** 2)  # how far spots stray from any smooth warp, squared

    def fit(self, reference: Array, target: Array, variance: Array) -> Warp:
        """Fit a warp that does not fold.

        Parameters
        ----------
        reference, target : ndarray, shape (n, 2)
            The positions of the pairs, in each scan's pixels.
        variance : ndarray, shape (n, 2)
            Along the reference's axes: a streak fixes one and leaves the other free.

        Returns
        -------
        Warp
            Without a score.
        """
        on_reference_axes = target @ np.linalg.inv(self.linear).T
        origin = np.median(on_reference_axes - reference, axis=0)
        shifts = on_reference_axes - reference - origin
        basis = self.waves(reference)
        fields, precisions = zip(
            *(self._robust(axis, basis, shifts, variance[:, axis]) for axis in (0, 1)), strict=True
        )
        for stiffness in 4.0 ** np.arange(1, 12):
            moved, warp_variance = zip(*(field.predict(self.node_basis) for field in fields), strict=True)
            positions = (self.nodes + origin + np.hstack(moved)) @ self.linear.T
            confidence = confidence_of(np.mean(warp_variance, axis=0), self.sigma)
            shape = len(self.y), len(self.x)
            warp = Warp(self.x, self.y, positions.reshape(*shape, 2), confidence.reshape(shape), np.nan)
            if warp.least_area > LEAST_AREA:
                break
            fields = tuple(
                Field.fit(self.waves, basis, shifts[:, [axis]], precisions[axis], field.power / stiffness)
                for axis, field in enumerate(fields)
            )
        return warp

    def _robust(self, axis: int, basis: Array, shifts: Array, variance: Array) -> tuple[Field, Array]:
        """Judge each pair by a warp made without it, and weigh it down the further off it lies."""
        shift = shifts[:, [axis]]
        precision = 1 / (variance + self.jitter[axis])
        field = Field.fit(self.waves, basis, shift, precision, self.power[axis])
        self.power[axis] = field.power
        mean, warp_variance = left_out(*field.predict(basis), shift, precision)
        spread = warp_variance + variance + self.jitter[axis]
        surprise = (mean - shift)[:, 0] ** 2 / spread
        trust = np.minimum(5 / (3 + surprise), 1) * (surprise < MOST_SURPRISE)
        weight = trust / spread
        # Trust cuts the tails, which leaves a mean surprise of 0.8 when the jitter is right.
        change = ((weight * surprise).sum() + 1e-12) / (0.8 * weight.sum() + 1e-12)
        self.jitter[axis] = max(self.jitter[axis] * change**1.5, (LEAST_JITTER * self.sigma) ** 2)
        precision = trust / (variance + self.jitter[axis])
        return Field.fit(self.waves, basis, shift, precision, self.power[axis]), precision
