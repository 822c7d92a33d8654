"""Pairs spots that are each other's nearest."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree


class NearestMatcher:
    def match(
        self, reference: NDArray[np.float64], target: NDArray[np.float64]
    ) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
        distances, nearest = KDTree(target).query(reference, 2)
        back = KDTree(reference).query(target)[1]
        rows = np.flatnonzero(back[nearest[:, 0]] == np.arange(len(reference)))
        # The closer the runner-up, the less sure the pair.
        return rows, nearest[rows, 0], 1 - distances[rows, 0] / distances[rows, 1] / 2
