"""What a table of rows and columns leaves unsaid: gaps between groups of lines, and where its blocks lie."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from spotcore.arrays.blocks import find_blocks, in_reading_order
from spotcore.arrays.evidence import TOLERANCE, is_inside
from spotcore.arrays.frames import turned
from spotcore.arrays.lattice import Lattice
from spotcore.arrays.placing import CELLS, Placement, ScoreMaps
from spotcore.arrays.plan import LIT, Plan
from spotcore.core.arrays import Array

GAPS = (0.3, 0.5, 0.7, 1.0, 1.5, 2.0)  # pitches that may be added between groups
GAP_COST = 8.0  # in score, for each axis that is given gaps
MOST_LINES = 64  # along an axis, for gaps to be tried; larger arrays come with a GAL
FEWEST_FOR_SMALL_GAPS = 12  # lines; among fewer, comets and chance would pass for the smallest gap
PITCH_RANGE = 0.16  # the share by which a fit without gaps may have missed the pitch
MOST_TURN = 3.0  # degrees by which it may have missed the angle
BINS = 12  # of a profile, in a pitch
BEST_PATTERNS = 2  # for each axis


def gapped_plans(placement: Placement) -> Iterator[tuple[Plan, Array, float]]:
    """Plans with regular gaps that suit the blobs around a placement without any; each with its steps and cost."""
    blobs = placement.evidence.blobs
    is_near = is_inside(blobs.xy, placement.outline(0.25 * placement.plan.extent.max() + 1))
    weights = blobs.weights[is_near] ** 2
    if not weights.any():
        return
    frame = placement.steps @ placement.orientation.T
    angle = np.arctan2(frame[1, 0] - frame[0, 1], np.trace(frame))
    turns = turned(angle + np.radians(np.linspace(-MOST_TURN, MOST_TURN, 25)))
    frames = turns * np.hypot(*frame)
    upright = blobs.xy[is_near] @ np.linalg.inv(frames).transpose(0, 2, 1)
    sharpness = [sum((_profile(places, weights) ** 2).sum() for places in points.T) for points in upright]
    steps = frames[np.argmax(sharpness)] @ placement.orientation
    places = blobs.xy[is_near] @ np.linalg.inv(steps).T
    lines = placement.plan.lines
    across, down = (_best_patterns(places[:, axis], weights, lines[:, axis].max() + 1) for axis in (0, 1))
    for x, x_pitch in across:
        for y, y_pitch in down:
            gapped_axes = int(x[-1] > len(x) - 1) + int(y[-1] > len(y) - 1)
            plan = replace(placement.plan, places=np.c_[x[lines[:, 0]], y[lines[:, 1]]])
            yield plan, steps * [x_pitch, y_pitch], GAP_COST * gapped_axes


def _profile(places: Array, weights: Array) -> Array:
    """The weight of the blobs within the tolerance of each line."""
    counts = np.bincount(((places - places.min() + 1) * BINS).astype(int), weights)
    offsets = np.arange(-BINS // 2, BINS // 2 + 1) / BINS
    return np.convolve(counts, np.exp(-((offsets / (0.7 * TOLERANCE)) ** 2)))


def _patterns(count: int) -> Iterator[Array]:
    """The places of ``count`` lines: evenly spaced, in equal groups, or in three groups with the outer two alike."""
    lines = np.arange(count)
    yield lines.astype(float)
    if count > MOST_LINES:
        return
    groupings = [lines // size for size in range(2, count // 2 + 1) if count % size == 0]
    groupings += [np.digitize(lines, [outer, count - outer]) for outer in range(2, (count - 2) // 2 + 1)]
    for groups in np.unique(groupings, axis=0):
        for gap in GAPS if count >= FEWEST_FOR_SMALL_GAPS else GAPS[1:]:
            yield lines + gap * groups


def _best_patterns(places: Array, weights: Array, count: int) -> list[tuple[Array, float]]:
    """The patterns whose lines catch the most blobs, each with the factor on the pitch at which it does."""
    factors = 1 + np.linspace(-PITCH_RANGE, PITCH_RANGE, 2 * min(count, MOST_LINES) + 1)
    profile = _profile(places, weights).astype(np.float32)
    padded = np.pad(profile, (2 * BINS, int(2.5 * count * BINS)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, len(profile))
    found = []
    for pattern in _patterns(count):
        caught = windows[np.rint(factors[:, None] * pattern * BINS).astype(int)].sum(axis=1).max(axis=1)
        is_even = pattern[-1] == count - 1
        found.append((caught.max() + 0.5 * is_even, pattern, float(factors[caught.argmax()])))
    found.sort(key=lambda entry: -entry[0])
    return [(pattern, factor) for _, pattern, factor in found[:BEST_PATTERNS]]


def with_blocks_found(plan: Plan, maps: ScoreMaps) -> Plan:
    """Blocks go where the scan shows them, in reading order, and level where blank lines leave a choice."""
    blobs = maps.evidence.blobs
    boxes = find_blocks(Lattice(maps.frame, blobs.xy @ np.linalg.inv(maps.frame).T, blobs.weights))
    sizes = np.array([plan.lines[rows].max(axis=0) for rows in plan.members])
    if len(boxes) != len(sizes) or LIT in plan.kinds:
        boxes = _one_after_another(plan, maps, sizes)
        is_whole = np.full(sizes.shape, LIT in plan.kinds)
    else:
        is_whole = np.array([box[1] - box[0] for box in boxes]) > sizes - 0.5
    corners = np.array([box[0] for box in boxes])
    return with_corners(plan, np.where(is_whole, corners, _levelled(corners, sizes.max(axis=0))))


def with_corners(plan: Plan, corners: Array) -> Plan:
    """With the first position of each block at one of the ``corners``."""
    return replace(plan, places=plan.lines + corners[plan.blocks] - corners.min(axis=0))


def _levelled(corners: Array, size: Array) -> Array:
    """Less the whole lines by which each is out of line with those beside it and below it."""
    levelled = corners.copy()
    for axis, places in enumerate(corners.T):
        for block, place in enumerate(places):
            in_line = places[np.abs(places - place) < (size[axis] + 1) / 2]
            levelled[block, axis] += np.rint(np.quantile(in_line, 0.5, method="lower") - place)
    return levelled


def _one_after_another(plan: Plan, maps: ScoreMaps, sizes: Array) -> list[Array]:
    boxes: list[Array] = []
    slid = {}
    for rows, size in zip(plan.members, sizes, strict=True):
        key = (*size, plan.kinds[rows].tobytes())
        if key not in slid:
            slid[key] = maps.slide(plan.places[rows], plan.kinds[rows])
        scores, first_shift = slid[key]
        if not scores.size:
            return [np.zeros((2, 2))] * len(sizes)
        for box in boxes:
            left, top = ((box[0] - size - 0.5 - first_shift) * CELLS).clip(0).astype(int)
            right, bottom = ((box[1] + 0.7 - first_shift) * CELLS).clip(0).astype(int)
            scores[top:bottom, left:right] = -np.inf
        corner = np.array(np.unravel_index(scores.argmax(), scores.shape))[::-1] / CELLS + first_shift
        boxes.append(np.array([corner, corner + size]))
    return in_reading_order(boxes)
