"""Spots' shapes, taken through a warp."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.measure.known_spots import carry
from spotcore.gels.model.shape import CENTRE
from spotcore.matching.warp import Warp


@dataclass(frozen=True, eq=False)
class ShapeTransfer:
    """Takes shapes from the reference to one scan, and back."""

    centres: Array
    moved: Array
    jacobians: Array

    @classmethod
    def of(cls, warp: Warp, shapes: Array) -> "ShapeTransfer":
        return cls(shapes[:, CENTRE], warp(shapes[:, CENTRE]), warp.jacobian(shapes[:, CENTRE]))

    def there(self, shapes: Array) -> Array:
        shifts = self.jacobians @ (shapes[:, CENTRE] - self.centres)[..., None]
        return carry(shapes, self.moved + shifts[..., 0], self.jacobians)

    def back(self, shapes: Array) -> Array:
        return ShapeTransfer(self.moved, self.centres, np.linalg.inv(self.jacobians)).there(shapes)
