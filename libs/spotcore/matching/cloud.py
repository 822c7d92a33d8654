"""A spot list with what is needed to search it."""

import numpy as np
from scipy.spatial import KDTree

from spotcore.core.arrays import Array

DENSITY_NEIGHBOURS = 14  # gives the local density to about a quarter, and still follows crowding


class Cloud:
    """A spot list, prepared for searching.

    Parameters
    ----------
    xy : ndarray, shape (n, 2)
        Distinct positions.

    Attributes
    ----------
    tree : KDTree
    neighbours : ndarray of int, shape (n, k)
        The rows of each spot's nearest others, the nearest first.
    density : ndarray, shape (n,)
        Spots for each unit of area, around each spot.
    spacing : float
        The side of the square that a typical spot has to itself.
    """

    def __init__(self, xy: Array) -> None:
        self.xy = xy
        self.tree = KDTree(xy)
        count = min(DENSITY_NEIGHBOURS, len(xy) - 1)
        distance, index = self.tree.query(xy, count + 1)
        self.neighbours = index[:, 1:]
        reach = np.maximum(distance[:, -1], 1e-3 * np.ptp(xy, axis=0).max() / np.sqrt(len(xy)))
        self.density = (count - 0.5) / (np.pi * reach**2)  # spots for each unit of area, around each spot
        self.spacing = float(np.median(self.density) ** -0.5)

    def __len__(self) -> int:
        return len(self.xy)
