"""Telling the blocks of a slide apart where no layout says where they are."""

from collections.abc import Iterator

import numpy as np

from spotcore.arrays.lattice import Lattice, near_pairs
from spotcore.core.arrays import Array, weighted_median

LEAST_GAP = 0.7  # free of spots, in pitches
WIDE_GAP = 4.5  # pitches
FEWEST_LINES = 4  # rows or columns of a block that only a blank line sets apart
FAIR_SHARE = 0.17  # of a usual line's spots; stray blobs make up less
STRAY_SHARE = 0.06  # of the spots of a usual block, below which a cluster is none
BINS = 8  # in a pitch


def find_blocks(lattice: Lattice) -> list[Array]:
    """The lowest and highest place of each block, (2, 2), from left to right and then downwards."""
    points, weights = _on_lattice(lattice)
    boxes = [box for rows in _cut(points, weights, 1) for box in _boxes(points[rows], weights[rows])]
    if not boxes:
        return []
    counts = np.array([count for _, count in boxes])
    spans = np.array([box[1] - box[0] for box, _ in boxes])
    usual = np.array([weighted_median(span, counts) for span in spans.T])
    large_boxes = [box for box, count in boxes if count >= STRAY_SHARE * weighted_median(counts, counts)]
    return in_reading_order([part for box in large_boxes for part in _divided(box, usual)])


def _divided(box: Array, usual: Array) -> Iterator[Array]:
    """Blocks that happen to be in step with their neighbours come as one box of a multiple of the usual size."""
    counts = np.maximum(np.rint((box[1] - box[0] + 2) / (usual + 2)), 1).astype(int)
    for place in np.ndindex(*counts):
        low = box[0] + (box[1] - box[0] - usual) * np.array(place) / np.maximum(counts - 1, 1)
        yield np.array([low, np.where(counts > 1, low + usual, box[1])])


def in_reading_order(boxes: list[Array]) -> list[Array]:
    """Sort (2, 2) boxes of lowest and highest x and y from left to right, and then downwards."""
    lines: list[list[Array]] = []
    for box in sorted(boxes, key=lambda box: box[0, 1]):
        if not lines or box[0, 1] > max(other[1, 1] for other in lines[-1]) - 0.5:
            lines.append([])
        lines[-1].append(box)
    return [box for line in lines for box in sorted(line, key=lambda box: box[0, 0])]


def _boxes(points: Array, weights: Array) -> list[tuple[Array, float]]:
    """Within one row of blocks. Displaced blocks can hide the gap between two rows, so each is cut once more."""
    found = []
    for columns in _cut(points, weights, 0):
        for rows in _cut(points[columns], weights[columns], 1, equal_parts=False):
            members = points[columns][rows]
            weight = weights[columns][rows]
            found.append((np.column_stack([_span(members[:, axis], weight) for axis in (0, 1)]), weight.sum()))
    return found


def _span(places: Array, weights: Array) -> Array:
    """The first and last line that has a fair share of a usual line's spots. Stray blobs make up less."""
    phase = np.angle(weights @ np.exp(2j * np.pi * places)) / (2 * np.pi)
    lines = np.rint(places - phase).astype(int)
    counts = np.bincount(lines - lines.min(), weights)
    full = np.flatnonzero(counts >= FAIR_SHARE * weighted_median(counts, counts))
    return np.asarray(phase + lines.min() + full[[0, -1]])


def _on_lattice(lattice: Lattice) -> tuple[Array, Array]:
    """Dust has its neighbours anywhere; a spot has them a whole number of steps away."""
    first, second, _, _ = near_pairs(lattice.points, lattice.weights, 2.4, 10**9)
    votes = (_agreement(lattice.points[second] - lattice.points[first]) - 0.25) * lattice.weights[second]
    is_on_lattice = np.bincount(first, votes, len(lattice.points)) > 0.5
    return lattice.points[is_on_lattice], lattice.weights[is_on_lattice]


def _agreement(gaps: Array) -> Array:
    return np.asarray(np.exp(-((gaps - gaps.round()) ** 2).sum(axis=1) / (2 * 0.16**2)))


def _runs(places: Array, weights: Array) -> Array:
    """The first and last line of each stretch without a gap."""
    low = places.min() - 2
    profile = np.convolve(np.bincount(((places - low) * BINS).astype(int), weights), np.ones(3), "full")[1:]
    full = np.flatnonzero(profile >= min(max(0.06 * np.quantile(profile[profile > 0], 0.9), 0.3), profile.max()))
    ends = np.flatnonzero(np.diff(full) > (LEAST_GAP + 0.4) * BINS)
    runs = np.c_[full[np.r_[0, ends + 1]], full[np.r_[ends, -1]]]
    lines = [
        [
            first + profile[first : first + BINS * 3 // 4].argmax(),
            last - profile[last : max(last - BINS * 3 // 4, 0) : -1].argmax(),
        ]
        for first, last in runs
    ]
    return np.asarray(low + (np.array(lines) + 0.5) / BINS)


def _cut(points: Array, weights: Array, axis: int, *, equal_parts: bool = True) -> list[Array]:
    """Which points lie in each block along an axis. A gap that is only a blank line of one block does not divide."""
    if not len(points):
        return []
    runs = _runs(points[:, axis], weights)
    widths = runs[1:, 0] - runs[:-1, 1]
    middles = (runs[1:, 0] + runs[:-1, 1]) / 2
    divides = np.array([_out_of_step(points, weights, axis, *gap) for gap in zip(middles, widths, strict=True)], bool)
    for candidate in (widths > least for least in np.unique(widths.round()) - 0.5) if equal_parts else ():
        chosen = candidate | divides
        starts = runs[np.r_[True, chosen], 0]
        ends = runs[np.r_[chosen, True], 1]
        counts = np.bincount(np.searchsorted(middles[chosen], points[:, axis]), weights, len(starts))
        spans = (ends - starts)[counts > STRAY_SHARE * counts.max()]
        if len(spans) > 1 and np.ptp(spans) < (0.5 if len(spans) == 2 else 1.4) and spans.min() > FEWEST_LINES - 1.5:
            divides = chosen
            break
    parts = np.searchsorted(middles[divides], points[:, axis])
    return [parts == part for part in np.unique(parts)]


def _out_of_step(points: Array, weights: Array, axis: int, middle: float, width: float) -> bool:
    if width > WIDE_GAP + 4:
        return True
    near = np.abs(points[:, axis] - middle) < width / 2 + 2.5
    members = points[near]
    beyond = points[near, axis] > middle
    first, second, weight, _ = near_pairs(members, weights[near], width + 3, 20_000)
    across = beyond[first] != beyond[second]
    agreement = weight * _agreement(members[second] - members[first])
    within, between = (agreement[side].sum() / max(weight[side].sum(), 1e-9) for side in (~across, across))
    return bool(between < 0.65 * within)
