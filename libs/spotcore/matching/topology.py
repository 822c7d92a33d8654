"""Matching by topological patterns of neighbour spots (TPNS), and by the cumulative frequency matrix built on it."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.kernels import kernel
from spotcore.core.threads import in_chunks
from spotcore.matching.graphs import GRAPHS, neighbour_graph

MAX_SPOTS = 5000  # every spot is compared with every other
MAX_K = 12  # neighbours; the time grows with the fourth power of their number
TOLERANCE = 0.2  # two neighbours pair up within this share of the pattern's mean radius


class _Patterns:
    """Each spot's offsets to its neighbours, as complex numbers."""

    def __init__(self, xy: Array, graph: str, k: int) -> None:
        if len(xy) > MAX_SPOTS:
            raise InputError("method", f"it takes at most {MAX_SPOTS:,} spots", "Use the default method.")
        edges = neighbour_graph(xy, graph, k)
        self.starts = edges.indptr.astype(np.int64)
        self.ends = edges.indices
        self.degree = np.diff(edges.indptr)
        self.arms = (xy[self.ends] - np.repeat(xy, self.degree, axis=0)) @ [1, 1j]

    def most_alike(self, rows: Array, other: "_Patterns", other_rows: Array) -> tuple[Array, Array, Array]:
        """For each of ``rows``: the best of ``other_rows``, its three criteria, and each own edge's partner or -1."""
        best = np.zeros(len(rows), int)
        criteria = np.zeros((len(rows), 3))
        edges = np.full(len(self.ends), -1)

        def work(a: int, b: int) -> None:
            _search(
                rows[a:b], self.arms, self.starts, other_rows, other.arms, other.starts, best[a:b], criteria[a:b], edges
            )

        in_chunks(work, len(rows), 32)
        return best, criteria, np.where(edges >= 0, other.ends[edges], -1)


@dataclass(frozen=True)
class _Topological:
    graph: str = "nearest"
    k: int = 5

    def __post_init__(self) -> None:
        if self.graph not in GRAPHS:
            raise InputError(self.graph, "not a neighbour graph", f"Choose from: {', '.join(GRAPHS)}.")
        if self.k not in range(2, MAX_K + 1):
            raise InputError("k", f"{self.k!r} neighbours cannot be used", f"Choose from 2 to {MAX_K}.")


class PatternMatcher(_Topological):
    """The `Matcher` ``tpns``, with the options ``graph`` and ``k``.

    The method gives no probability; in its place stands the share of a spot's neighbours that paired up.
    """

    def match(self, reference: Array, target: Array) -> tuple[Array, Array, Array]:
        first, second = (_Patterns(xy, self.graph, self.k) for xy in (reference, target))
        rows = np.arange(len(reference))
        free = np.arange(len(target))
        found = []
        while len(rows) and len(free):  # a spot whose choice went to a better pair chooses again
            best, criteria, _ = first.most_alike(rows, second, free)
            keep = _first_come(rows, best, np.lexsort(criteria.T[::-1]))
            found.append((rows[keep], best[keep], -criteria[keep, 0] / first.degree[rows[keep]]))
            rows = np.delete(rows, keep)
            free = np.setdiff1d(free, best[keep])
        paired, partners, shares = (np.concatenate(column) for column in zip(*found, strict=True))
        return paired, partners, shares


class FrequencyMatcher(_Topological):
    """The `Matcher` ``frequency``, with the options ``graph`` and ``k``.

    A pair's probability is how often it was paired as a neighbour, over its spot's number of neighbours.
    """

    def match(self, reference: Array, target: Array) -> tuple[Array, Array, Array]:
        first, second = (_Patterns(xy, self.graph, self.k) for xy in (reference, target))
        partners = first.most_alike(np.arange(len(reference)), second, np.arange(len(target)))[2]
        seen = np.c_[first.ends, partners][partners >= 0].astype(int)
        pairs, frequency = np.unique(seen, axis=0, return_counts=True)
        keep = _first_come(pairs[:, 0], pairs[:, 1], np.argsort(-frequency, kind="stable"))
        return pairs[keep, 0], pairs[keep, 1], frequency[keep] / first.degree[pairs[keep, 0]]


def _first_come(rows: Array, partners: Array, order: Array) -> Array:
    """Going through the pairs in ``order``, those whose two spots are both still free."""
    used_rows = set()
    used_partners = set()
    keep = []
    for index in order:
        if rows[index] not in used_rows and partners[index] not in used_partners:
            used_rows.add(rows[index])
            used_partners.add(partners[index])
            keep.append(index)
    return np.array(keep, int)


@kernel
def _search(
    rows: Array,
    arms: Array,
    starts: Array,
    other_rows: Array,
    others: Array,
    other_starts: Array,
    best: Array,
    criteria: Array,
    edges: Array,
) -> None:
    """The criteria, in order: most paired neighbours, fewest unpaired, least normalised Hausdorff distance."""
    for place in range(len(rows)):
        first = starts[rows[place]]
        offsets = arms[first : starts[rows[place] + 1]]
        radius = 0.0
        for arm in offsets:
            radius += abs(arm) / len(offsets)
        partners = np.empty(len(offsets), np.int64)
        least = (1.0, 0.0, 0.0)
        for other in other_rows:
            other_offsets = others[other_starts[other] : other_starts[other + 1]]
            for pivot in offsets:
                for other_pivot in other_offsets:
                    paired, furthest = _superimpose(
                        offsets, other_offsets, pivot / other_pivot, TOLERANCE * radius, partners
                    )
                    score = (-1.0 * paired, len(offsets) + len(other_offsets) - 2.0 * paired, furthest / radius)
                    if score < least:
                        least = score
                        best[place] = other
                        for arm in range(len(offsets)):
                            edges[first + arm] = other_starts[other] + partners[arm] if partners[arm] >= 0 else -1
        criteria[place, 0], criteria[place, 1], criteria[place, 2] = least


@kernel
def _superimpose(
    offsets: Array, other_offsets: Array, turn: complex, tolerance: float, partners: Array
) -> tuple[int, float]:
    """Pair the neighbours that are each other's nearest: their number, and their Hausdorff distance."""
    paired = 0
    furthest = 0.0
    for arm in range(len(offsets)):
        nearest = -1
        least = tolerance**2
        for other in range(len(other_offsets)):
            gap = other_offsets[other] * turn - offsets[arm]
            if gap.real**2 + gap.imag**2 < least:
                nearest = other
                least = gap.real**2 + gap.imag**2
        for rival in range(len(offsets) if nearest >= 0 else 0):
            gap = other_offsets[nearest] * turn - offsets[rival]
            if rival != arm and gap.real**2 + gap.imag**2 < least:
                nearest = -1
                break
        partners[arm] = nearest
        if nearest >= 0:
            paired = paired + 1
            furthest = max(furthest, least)
    return paired, np.sqrt(furthest)
