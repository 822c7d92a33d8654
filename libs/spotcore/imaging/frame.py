"""A scan's pixels, and the coarser working pixels in which it is analysed."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array


@dataclass(frozen=True)
class Frame:
    """How the pixels in which a scan is analysed lie on the scan.

    Attributes
    ----------
    scan_shape : tuple of int
        The scan's rows and columns.
    binning : int
        Each working pixel is the mean of a square of scan pixels with this side.
    """

    scan_shape: tuple[int, int]
    binning: int = 1

    @property
    def shape(self) -> tuple[int, int]:
        """The working rows and columns."""
        return self.scan_shape[0] // self.binning, self.scan_shape[1] // self.binning

    @property
    def axes(self) -> tuple[Array, Array]:
        """The x of each working column and the y of each working row, in the scan."""
        return self.to_scan(np.arange(self.shape[1])), self.to_scan(np.arange(self.shape[0]))

    def to_scan(self, xy: Array) -> Array:
        """Positions in working pixels, as positions in the scan."""
        return np.asarray(xy * self.binning + (self.binning - 1) / 2)

    def from_scan(self, xy: Array) -> Array:
        """Positions in the scan, as positions in working pixels."""
        return np.asarray((xy - (self.binning - 1) / 2) / self.binning)
