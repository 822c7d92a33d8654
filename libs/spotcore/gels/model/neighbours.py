"""Which spots overlap enough to be fitted together."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.gels.model.shape import CENTRE, Y, sigmas

CONSIDERED = 7
LINKED = 0.04
LARGEST_GROUP = 5


@dataclass(frozen=True, eq=False)
class Neighbours:
    """For each spot, its neighbours and the correlation of their shapes with its own, from the highest down."""

    index: Array
    overlap: Array

    @classmethod
    def of(cls, spots: Array) -> "Neighbours":
        count = min(CONSIDERED, len(spots) - 1)
        if count < 1:
            return cls(np.zeros((len(spots), 1), int), np.zeros((len(spots), 1)))
        xy, variance = spots[:, CENTRE], sigmas(spots) ** 2
        others = KDTree(xy, balanced_tree=False).query(xy, count + 1)[1]
        exponent = sum((xy[:, [a]] - xy[others, a]) ** 2 / (variance[:, [a]] + variance[others, a]) for a in (0, 1))
        overlap = np.where(others == np.arange(len(spots))[:, None], -1, np.exp(-exponent / 2))
        order = np.argsort(-overlap, axis=1, kind="stable")[:, :count]
        return cls(np.take_along_axis(others, order, axis=1), np.take_along_axis(overlap, order, axis=1))

    def surroundings(self, chosen: Array, most: int) -> Array:
        """A row for each chosen spot: itself, then its closest overlapping neighbours, padded with -1."""
        return np.asarray(np.c_[chosen, np.where(self.overlap[chosen, :most] > LINKED, self.index[chosen, :most], -1)])


def partition(spots: Array) -> tuple[Array, Array]:
    """Disjoint groups that keep the strongest overlaps inside: the spots' order, top down, and group starts."""
    near = Neighbours.of(spots)
    own, rank = np.nonzero(near.overlap > LINKED)
    links = np.c_[own, near.index[own, rank]][np.argsort(-near.overlap[own, rank], kind="stable")]
    leader = _join(links, np.arange(len(spots)), np.ones(len(spots), np.int64))
    order = np.lexsort([leader, spots[leader, Y]])
    return order, np.r_[np.flatnonzero(np.diff(leader[order], prepend=-1)), len(spots)]


@kernel
def _join(links: Array, leader: Array, size: Array) -> Array:
    for link in range(len(links)):
        a, b = links[link, 0], links[link, 1]
        while leader[a] != a:
            a = leader[a]
        while leader[b] != b:
            b = leader[b]
        if a != b and size[a] + size[b] <= LARGEST_GROUP:
            leader[b] = a
            size[a] += size[b]
    for spot in range(len(leader)):
        while leader[spot] != leader[leader[spot]]:
            leader[spot] = leader[leader[spot]]
    return leader
