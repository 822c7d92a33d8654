"""Matching by topological patterns of neighbour spots (TPNS), and by the cumulative frequency matrix built on it."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.kernels import kernel
from spotcore.core.threads import in_chunks
from spotcore.matching.graphs import GRAPHS, neighbour_graph

MAX_SPOTS = 5000  # every spot is compared with every other
MAX_K = 12
CANDIDATES = 3
TOLERANCE = 0.2  # two neighbours pair up within this share of the pattern's mean radius


@dataclass(frozen=True, eq=False)
class _Comparison:
    """The best few target spots for each reference spot, best first."""

    target: Array
    criteria: Array  # minus the paired neighbours, the unpaired ones, the normalised Hausdorff distance
    neighbour_pairs: Array  # of the best: the target partner of each edge of the reference graph, or -1
    edge_ends: Array
    degree: Array


@dataclass(frozen=True)
class _Topological:
    graph: str = "nearest"
    k: int = 5

    def __post_init__(self) -> None:
        if self.graph not in GRAPHS:
            raise InputError(self.graph, "not a neighbour graph", f"Choose from: {', '.join(GRAPHS)}.")
        if self.k not in range(2, MAX_K + 1):
            raise InputError("k", f"{self.k!r} neighbours cannot be used", f"Choose from 2 to {MAX_K}.")

    def _compare(self, reference: Array, target: Array) -> _Comparison:
        if max(len(reference), len(target)) > MAX_SPOTS:
            raise InputError("method", f"it takes at most {MAX_SPOTS:,} spots", "Use the default method.")
        first, second = (neighbour_graph(xy, self.graph, self.k) for xy in (reference, target))
        patterns = []
        for xy, graph in ((reference, first), (target, second)):
            arms = (xy[graph.indices] - np.repeat(xy, np.diff(graph.indptr), axis=0)) @ [1, 1j]
            patterns += [arms, graph.indptr.astype(np.int64)]
        best, criteria = np.full((len(reference), CANDIDATES), -1), np.full((len(reference), CANDIDATES, 3), np.inf)
        edges = np.full(first.nnz, -1)
        in_chunks(lambda a, b: _search(a, b, *patterns, best, criteria, edges), len(reference), 32)  # type: ignore[call-arg]
        partners = np.where(edges >= 0, second.indices[edges], -1)
        return _Comparison(best, criteria, partners, first.indices, np.diff(first.indptr))


class PatternMatcher(_Topological):
    """The method gives no probability; in its place stands the share of a spot's neighbours that paired up."""

    def match(self, reference: Array, target: Array) -> tuple[Array, Array, Array]:
        found = self._compare(reference, target)
        rows, rank = np.nonzero(found.target >= 0)
        partners, criteria = found.target[rows, rank], found.criteria[rows, rank]
        keep = _first_come(rows, partners, np.lexsort(criteria.T[::-1]))
        return rows[keep], partners[keep], -criteria[keep, 0] / found.degree[rows[keep]]


class FrequencyMatcher(_Topological):
    """A pair's probability is how often it was paired as a neighbour, over its spot's number of neighbours."""

    def match(self, reference: Array, target: Array) -> tuple[Array, Array, Array]:
        found = self._compare(reference, target)
        seen = np.c_[found.edge_ends, found.neighbour_pairs][found.neighbour_pairs >= 0].astype(int)
        pairs, frequency = np.unique(seen, axis=0, return_counts=True)
        keep = _first_come(pairs[:, 0], pairs[:, 1], np.argsort(-frequency, kind="stable"))
        return pairs[keep, 0], pairs[keep, 1], frequency[keep] / found.degree[pairs[keep, 0]]


def _first_come(rows: Array, partners: Array, order: Array) -> Array:
    used_rows, used_partners, keep = set(), set(), []
    for index in order:
        if rows[index] not in used_rows and partners[index] not in used_partners:
            used_rows.add(rows[index])
            used_partners.add(partners[index])
            keep.append(index)
    return np.array(keep, int)


@kernel
def _search(
    first: int,
    last: int,
    arms: Array,
    starts: Array,
    others: Array,
    other_starts: Array,
    best: Array,
    criteria: Array,
    edges: Array,
) -> None:
    for spot in range(first, last):
        own = arms[starts[spot] : starts[spot + 1]]
        radius = np.abs(own).mean()
        partners, kept = np.empty(len(own), np.int64), np.empty(len(own), np.int64)
        for other in range(len(other_starts) - 1):
            theirs = others[other_starts[other] : other_starts[other + 1]]
            score = (0.0, 0.0, 0.0)
            for pivot in own:
                for other_pivot in theirs:
                    paired, furthest = _superimpose(own, theirs, pivot / other_pivot, TOLERANCE * radius, partners)
                    tried = (-1.0 * paired, len(own) + len(theirs) - 2.0 * paired, furthest / radius)
                    if tried < score:
                        score = tried
                        kept[:] = partners
            rank = CANDIDATES
            while rank and score < (
                criteria[spot, rank - 1, 0],
                criteria[spot, rank - 1, 1],
                criteria[spot, rank - 1, 2],
            ):
                rank -= 1
            if score[0] == 0 or rank == CANDIDATES:
                continue
            for place in range(CANDIDATES - 1, rank, -1):
                best[spot, place], criteria[spot, place] = best[spot, place - 1], criteria[spot, place - 1]
            best[spot, rank], criteria[spot, rank] = other, score
            if rank == 0:
                for arm in range(len(own)):
                    edges[starts[spot] + arm] = other_starts[other] + kept[arm] if kept[arm] >= 0 else -1


@kernel
def _superimpose(own: Array, theirs: Array, turn: complex, tolerance: float, partners: Array) -> tuple[int, float]:
    """Pair the neighbours that are each other's nearest: their number, and their Hausdorff distance."""
    paired, furthest = 0, 0.0
    for arm in range(len(own)):
        nearest, least = -1, tolerance**2
        for other in range(len(theirs)):
            gap = theirs[other] * turn - own[arm]
            if gap.real**2 + gap.imag**2 < least:
                nearest, least = other, gap.real**2 + gap.imag**2
        for rival in range(len(own) if nearest >= 0 else 0):
            gap = theirs[nearest] * turn - own[rival]
            if rival != arm and gap.real**2 + gap.imag**2 < least:
                nearest = -1
                break
        partners[arm] = nearest
        if nearest >= 0:
            paired, furthest = paired + 1, max(furthest, least)
    return paired, np.sqrt(furthest)
