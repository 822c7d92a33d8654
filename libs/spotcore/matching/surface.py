"""Fitting a warp to pairs of positions, some of them wrong."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.matching.field import Field, Waves, left_out
from spotcore.matching.pattern import Pattern
from spotcore.matching.warp import Warp, grid_axes

LEAST_AREA = 0.25


class Surface:
    """Fits warps over one reference, and carries what it learns of their smoothness from one fit to the next."""

    def __init__(self, reference: Pattern, linear: Array) -> None:
        shape, sigma = reference.frame.scan_shape, reference.sigma * reference.frame.binning
        self.x, self.y = grid_axes(shape)
        self.sigma, self.linear = sigma, linear
        self.waves = Waves(np.zeros(2), np.array(shape[::-1], float), int(np.clip(len(reference.peaks) / 2, 40, 320)))
        self.nodes = np.stack(np.meshgrid(self.x, self.y), axis=2).reshape(-1, 2)
        self.node_basis = self.waves(self.nodes)
        self.power: list[Array | None] = [None, None]
        self.jitter = np.full(2, (0.15 * sigma) ** 2)  # how far spots stray from any smooth warp, squared

    def fit(self, reference: Array, target: Array, variance: Array) -> Warp:
        """``variance`` is (n, 2), along the reference's axes: a streak fixes one and leaves the other free."""
        unturned = target @ np.linalg.inv(self.linear).T
        origin = np.median(unturned - reference, axis=0)
        shifts, basis = unturned - reference - origin, self.waves(reference)
        fields, precisions = zip(
            *(self._robust(axis, basis, shifts, variance[:, axis]) for axis in (0, 1)), strict=True
        )
        for stiffness in 4.0 ** np.arange(1, 12):
            moved, doubt = zip(*(field.predict(self.node_basis) for field in fields), strict=True)
            positions = (self.nodes + origin + np.hstack(moved)) @ self.linear.T
            confidence = 1 - np.exp(-((self.sigma / 2) ** 2) / sum(doubt))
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
        mean, doubt = left_out(*field.predict(basis), shift, precision)
        spread = doubt + variance + self.jitter[axis]
        surprise = (mean - shift)[:, 0] ** 2 / spread
        trust = np.minimum(5 / (3 + surprise), 1) * (surprise < 25)
        say = trust / spread
        # Trust cuts the tails, which leaves a mean surprise of 0.8 when the jitter is right.
        change = ((say * surprise).sum() + 1e-12) / (0.8 * say.sum() + 1e-12)
        self.jitter[axis] = max(self.jitter[axis] * change**1.5, (0.01 * self.sigma) ** 2)
        precision = trust / (variance + self.jitter[axis])
        return Field.fit(self.waves, basis, shift, precision, self.power[axis]), precision
