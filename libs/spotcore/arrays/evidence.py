"""Where a slide has spots, on an upright map with a whole number of pixels from spot to spot."""

from dataclasses import dataclass

import cv2
import numpy as np

from spotcore.arrays.blobs import PITCH
from spotcore.arrays.lattice import Lattice
from spotcore.core.arrays import Array
from spotcore.imaging.filters import at, blur

TOLERANCE = 0.15  # how far a spot may lie from its place, in pitches
MARGIN = 4  # pitches around the image, so that a block may overhang it


@dataclass(frozen=True, eq=False)
class Evidence:
    """Places are in steps of the lattice."""

    map: Array  # near 1 at a clear spot
    origin: Array

    @classmethod
    def of(cls, lattice: Lattice, shape: tuple[int, ...]) -> "Evidence":
        """Draw the lattice's blobs, for an image of these rows and columns."""
        corners = np.array([[0, 0], [shape[1], 0], [0, shape[0]], shape[::-1]]) @ np.linalg.inv(lattice.steps).T
        origin = corners.min(axis=0) - MARGIN
        width, height = np.ceil((corners.max(axis=0) + MARGIN - origin) * PITCH).astype(int)
        image = np.zeros((height, width), np.float32)
        x, y = np.rint((lattice.points - origin) * PITCH).astype(int).T
        image[y, x] = lattice.weights * 2 * np.pi * (TOLERANCE * PITCH) ** 2
        return cls(blur(image, TOLERANCE * PITCH), origin)

    def at(self, places: Array) -> Array:
        """The map's value at each of (..., 2) places."""
        return at(self.map, (places.reshape(-1, 2) - self.origin) * PITCH).reshape(places.shape[:-1])

    def place(self, pixel: Array) -> Array:
        """The place of a pixel of the map."""
        return np.asarray(pixel / PITCH + self.origin)

    def block_scores(self, rows: int, columns: int) -> Array:
        """For every pixel of the map: the spots that a block would have if its first lay there."""
        sums = self.map
        for count in (rows, columns):
            padded = cv2.copyMakeBorder(sums, 0, count * PITCH + -len(sums) % PITCH, 0, 0, cv2.BORDER_CONSTANT)
            running = padded.reshape(-1, PITCH, padded.shape[1])[::-1].cumsum(axis=0)[::-1].reshape(padded.shape)
            sums = np.ascontiguousarray((running[: len(sums)] - running[count * PITCH :][: len(sums)]).T)
        return sums
