"""Neighbour graphs of a spot list, as sparse symmetric matrices."""

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import Delaunay, KDTree

from spotcore.core.arrays import Array

GRAPHS = ("nearest", "gabriel", "relative", "delaunay")
TOUCHING = 1 - 1e-9  # a point on the rim of an edge's empty region does not block it


def neighbour_graph(xy: Array, graph: str, k: int) -> csr_array:
    """Join each spot to its neighbours.

    Parameters
    ----------
    xy : ndarray, shape (n, 2)
        Distinct positions.
    graph : {"nearest", "gabriel", "relative", "delaunay"}
    k : int
        The number of neighbours, for ``nearest``.

    Returns
    -------
    csr_array of bool, shape (n, n)
        Symmetric.
    """
    tree = KDTree(xy)
    if graph == "nearest":
        others = tree.query(xy, min(k + 1, len(xy)))[1][:, 1:]
        edges = np.c_[np.repeat(np.arange(len(xy)), others.shape[1]), others.ravel()]
    else:
        # Each of the other graphs is Delaunay's with some edges taken out.
        triangles = Delaunay(xy, qhull_options="QJ" if len(xy) > 3 else None).simplices
        edges = np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)), axis=0)
        first, second = xy[edges[:, 0]], xy[edges[:, 1]]
        length = TOUCHING * np.hypot(*(first - second).T)
        if graph == "gabriel":
            edges = edges[tree.query((first + second) / 2)[0] > length / 2]
        elif graph == "relative":
            near = zip(tree.query_ball_point(first, length), tree.query_ball_point(second, length), strict=True)
            edges = edges[[set(one).isdisjoint(other) for one, other in near]]
    both_ways = np.r_[edges, edges[:, ::-1]]
    return csr_array((np.ones(len(both_ways), bool), tuple(both_ways.T)), shape=(len(xy), len(xy)))
