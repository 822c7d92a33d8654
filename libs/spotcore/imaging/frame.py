"""A scan's pixels, and the coarser working pixels in which it is analysed."""

from dataclasses import dataclass, replace

import numpy as np

from spotcore.core.arrays import Array

NO_MARGINS = (0, 0, 0, 0)


@dataclass(frozen=True)
class Frame:
    """How the pixels in which a scan is analysed lie on the scan.

    Attributes
    ----------
    scan_shape : tuple of int
        The scan's rows and columns.
    binning : float
        Each working pixel is the mean of a square of scan pixels with this side.
    margins : tuple of int
        How many scan pixels the frame reaches beyond the scan's left, top, right and bottom edge. A study's frame
        does, where its other gels show more than the reference. Positions stay those of the scan, and may be negative.
    """

    scan_shape: tuple[int, int]
    binning: float = 1
    margins: tuple[int, int, int, int] = NO_MARGINS

    @property
    def origin(self) -> tuple[int, int]:
        """The x and y of the frame's first scan pixel."""
        return -self.margins[0], -self.margins[1]

    @property
    def extent(self) -> tuple[int, int]:
        """The frame's rows and columns, in scan pixels."""
        left, top, right, bottom = self.margins
        return top + self.scan_shape[0] + bottom, left + self.scan_shape[1] + right

    @property
    def shape(self) -> tuple[int, int]:
        """The working rows and columns."""
        return int(self.extent[0] / self.binning), int(self.extent[1] / self.binning)

    @property
    def size(self) -> tuple[float, float]:
        """The width and height that the working pixels cover, in scan pixels."""
        return self.shape[1] * self.binning, self.shape[0] * self.binning

    @property
    def axes(self) -> tuple[Array, Array]:
        """The x of each working column and the y of each working row, in the scan."""
        left, top = self._first_centre
        return left + self.binning * np.arange(self.shape[1]), top + self.binning * np.arange(self.shape[0])

    def binned(self, factor: float) -> "Frame":
        """The same area, in working pixels that are ``factor`` times as large."""
        return replace(self, binning=self.binning * factor)

    def contains(self, xy: Array) -> Array:
        """Whether each position in the scan, with x and y on the last axis, lies within the frame."""
        offsets = xy - self.origin + 0.5
        return np.asarray(((offsets >= 0) & (offsets <= self.extent[::-1])).all(axis=-1))

    def to_scan(self, xy: Array) -> Array:
        """Positions in working pixels, with x and y on the last axis, as positions in the scan."""
        return np.asarray(xy * self.binning + self._first_centre.astype(np.result_type(xy, np.float32)))

    def from_scan(self, xy: Array) -> Array:
        """Positions in the scan, with x and y on the last axis, as positions in working pixels."""
        return np.asarray((xy - self._first_centre.astype(np.result_type(xy, np.float32))) / self.binning)

    @property
    def _first_centre(self) -> Array:
        return np.asarray(np.add(self.origin, (self.binning - 1) / 2))
