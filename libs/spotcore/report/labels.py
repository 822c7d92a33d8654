"""Placing the labels of marked points, so that none hides another or a mark."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from spotcore.core.arrays import Array

# Labels are tried around a mark in this order: beside it first, as that is where the eye looks.
DEGREES = (0, 180, 30, -30, 150, -150, 90, -90, 60, -60, 120, -120, 15, -15, 165, -165, 45, -45, 135, -135)
SLANTED_FIRST = (45, 135, -45, -135, 60, 120, -60, -120, 30, 150, -30, -150, 90, -90, 15, 165, -15, -165)
STALK_HEIGHTS = 0.7
GAP_HEIGHTS = 0.15  # kept free around each label, in heights of a label
STEP_HEIGHTS = 0.7  # by which a label that finds no room moves out
PATIENT_STEPS = 12  # further steps out, in search of a place whose leader crosses no other mark
FARTHEST_HEIGHTS = 30  # a longer leader is hard to follow
ATTEMPTS = 8
HOPELESS_SHARE = 0.25  # of the labels; where more find no room, another order will not help
CROWD_NEIGHBOURS = 5  # the distance to this neighbour says how crowded a mark is


@dataclass(frozen=True, eq=False)
class Labels:
    """In the order and the units of the marks."""

    boxes: Array  # marks x 4: the least x and y, then the greatest
    leaders: Array  # marks x 2 x 2: a line from the rim of the mark to its label


def place_labels(marks: Array, radius: float, sizes: Array, bounds: Array, *, on_stalks: bool = False) -> Labels:
    """Put each label as near its mark as it can lie, covering no mark or label, with a leader that crosses no label.

    Parameters
    ----------
    marks : ndarray, marks x 2
        The centres, x and y, in any unit that is the same along both axes.
    radius : float
        Of the ring around each.
    sizes : ndarray, marks x 2
        The width and height of each label; NaN for a mark that has none, and is only kept clear.
    bounds : ndarray of 4
        The least x and y that a label may reach, then the greatest.
    on_stalks : bool
        Give every label a leader that shows, and that slants if it can, since a level one reads as a minus sign.

    Returns
    -------
    Labels
        A label's box and leader are NaN if there is no room for it within the bounds.
    """
    if not len(marks):
        return Labels(np.empty((0, 4)), np.empty((0, 2, 2)))
    crowding = KDTree(marks).query(marks, [min(CROWD_NEIGHBOURS + 1, len(marks))])[0][:, 0]
    order = np.argsort(crowding, kind="stable")  # the crowded ones have the fewest places to choose from
    order = order[np.isfinite(sizes[order, 0])]
    attempts = []
    angles = np.radians(SLANTED_FIRST if on_stalks else DEGREES)
    for attempt in range(ATTEMPTS):
        # Labels that hug their marks wall the inner ones in, so each attempt starts farther out.
        least_heights = (STALK_HEIGHTS if on_stalks else 2 * GAP_HEIGHTS) + attempt * STEP_HEIGHTS
        labels = _placed_in_order(marks, radius, sizes, bounds, order, angles, least_heights)
        has_no_room = np.isnan(labels.boxes[order, 0])
        attempts.append((has_no_room.sum(), labels))
        if not has_no_room.any() or has_no_room.mean() > HOPELESS_SHARE:
            break
        order = np.r_[order[has_no_room], order[~has_no_room]]  # those that were walled in go first
    return min(attempts, key=lambda attempt: attempt[0])[1]


def _placed_in_order(
    marks: Array, radius: float, sizes: Array, bounds: Array, order: Array, angles: Array, least_heights: float
) -> Labels:
    boxes = np.full((len(marks), 4), np.nan)
    leaders = np.full((len(marks), 2, 2), np.nan)
    rings = np.c_[marks - radius, marks + radius]
    for index in order:
        best = None
        steps_left = PATIENT_STEPS
        # A leader that passes through another ring could be taken for that ring's. Those that touch cannot be avoided.
        other_rings = rings[~_overlap(rings[[index]], rings)[0]]
        height = sizes[index, 1]
        for distance in radius + height * np.arange(least_heights, FARTHEST_HEIGHTS, STEP_HEIGHTS):
            tried, lines = _around(marks[index], radius, distance, sizes[index], angles)
            padded = tried + GAP_HEIGHTS * height * np.array([-1, -1, 1, 1])
            free = (tried[:, :2] >= bounds[:2]).all(axis=1) & (tried[:, 2:] <= bounds[2:]).all(axis=1)
            free &= ~_overlap(padded, np.r_[rings, boxes]).any(axis=1)
            if free.any():
                free &= ~_cross(lines, boxes).any(axis=1) & ~_cross(leaders, padded).any(axis=0)
            if free.any():
                tried = tried[free]
                lines = lines[free]
                crossings = _cross(lines, other_rings).sum(axis=1)
                if best is None or crossings.min() < best[0]:
                    best = crossings.min(), tried[crossings.argmin()], lines[crossings.argmin()]
            if best is not None:
                steps_left -= 1
                if best[0] == 0 or steps_left < 0:
                    break
        if best is not None:
            _, boxes[index], leaders[index] = best
    return Labels(boxes, leaders)


def _around(mark: Array, radius: float, distance: float, size: Array, angles: Array) -> tuple[Array, Array]:
    """Boxes that touch a circle around the mark, and their leaders."""
    ways = np.c_[np.cos(angles), np.sin(angles)]
    outwards = ways / np.abs(ways).max(axis=1, keepdims=True)
    # The nearest ones must clear the square around their own ring.
    ends = mark + radius * outwards + (distance - radius) * ways
    centres = ends + outwards * size / 2
    return np.c_[centres - size / 2, centres + size / 2], np.stack([mark + radius * ways, ends], axis=1)


def _overlap(first: Array, second: Array) -> Array:
    """Boxes x boxes. One of NaN overlaps nothing."""
    left, top, right, bottom = first.T[..., None]
    return np.asarray((left < second[:, 2]) & (right > second[:, 0]) & (top < second[:, 3]) & (bottom > second[:, 1]))


def _cross(lines: Array, boxes: Array) -> Array:
    """Lines x boxes: whether their extents overlap, and the box has corners on both sides of the line."""
    crossing = _overlap(np.c_[lines.min(axis=1), lines.max(axis=1)], boxes)
    line, box = np.nonzero(crossing)
    along = lines[line, 1] - lines[line, 0]
    centres = (boxes[box, :2] + boxes[box, 2:]) / 2 - lines[line, 0]
    halves = (boxes[box, 2:] - boxes[box, :2]) / 2
    aside = np.abs(along[:, 0] * centres[:, 1] - along[:, 1] * centres[:, 0])
    crossing[line, box] = aside < (np.abs(along[:, ::-1]) * halves).sum(axis=1)
    return crossing
