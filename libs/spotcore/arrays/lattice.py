"""The pitch and turn of a slide's rows and columns, from the steps between neighbouring blobs."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial import KDTree

from spotcore.arrays.blobs import PITCH, Blobs, find_blobs, shrunk
from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.core.threads import in_parallel
from spotcore.imaging.filters import shrink

DEGREES = np.arange(-8, 8.1, 1.0)
OTHER_DEGREES = np.arange(20, 71, 10.0)  # what these score is chance
PITCHES = PITCH * np.geomspace(0.72, 2.1, 72)
OWN_PITCHES = PITCHES < 1.35 * PITCH  # beyond these the next scale sees better, unless only one axis is that wide
REACH = 3.2 * PITCH
BIN = 0.125
WAVES = np.cos(2 * np.pi * BIN * (np.arange(int(REACH / BIN) + 1)[:, None] + 0.5) / PITCHES)
MOST_PAIRS = 6000
SAMPLED_PIXELS = 150_000
BAND = 64
LEAST_EVIDENCE = 4.0  # standard deviations above chance, for a lattice to be believed


@dataclass(frozen=True, eq=False)
class Lattice:
    """The regular pattern on which a slide's spots lie, and the blobs that were found."""

    steps: Array  # its columns lead from a spot to the next column and to the next row, in pixels
    points: Array  # the blobs, in steps from the image's origin
    weights: Array

    @property
    def pitch(self) -> Array:
        return np.asarray(np.hypot(*self.steps))

    @property
    def degrees(self) -> float:
        return float(np.degrees(np.arctan2(self.steps[1, 0] - self.steps[0, 1], np.trace(self.steps))))


def find_lattice(image: Array, aspect: float | None = None) -> Lattice | None:
    """``aspect`` is the pitch of the rows over that of the columns, where a layout gives it."""
    pyramid = [image]
    while min(pyramid[-1].shape) > 5 * PITCH:
        pyramid.append(shrink(pyramid[-1], 2))
    scales = [
        (level, part)
        for level in range(len(pyramid))
        for part in (1, 2**0.5)
        if min(pyramid[level].shape) > 2 * PITCH * part
    ]
    found = list(in_parallel(lambda scale: _best_at(pyramid[scale[0]], scale[1], aspect), scales))
    evidence = np.array([score for score, _ in found])
    if evidence.max(initial=0) < LEAST_EVIDENCE:
        return None
    candidates = np.array([steps * 2**level for (_, steps), (level, _) in zip(found, scales, strict=True)])
    # The rims of wide, flat spots are blobs on a finer lattice. The reverse cannot happen: odd and even steps cancel.
    ratios = np.linalg.norm(candidates, axis=1) / np.linalg.norm(candidates[evidence.argmax()], axis=0)
    whole = np.any([(np.abs(ratios / multiple - 1) < 0.06).all(axis=1) for multiple in (2, 3)], axis=0)
    coarser = whole & (evidence > max(0.25 * evidence.max(), 1.5 * LEAST_EVIDENCE))
    steps = candidates[(evidence * coarser if coarser.any() else evidence).argmax()]
    steps = steps * _missed_multiple(pyramid, steps)
    level = int(np.clip(np.log2(np.hypot(*steps).min() / PITCH), 0, len(pyramid) - 1))
    working, pixel = shrunk(pyramid[level], *(np.hypot(*steps) / PITCH / 2**level))
    xy, weights = _in_rows(find_blobs(working))
    xy = (xy + 0.5) * pixel * 2**level - 0.5
    for reach in (1.6, 2.5, 6.0, 16.0):
        steps = _refined(steps, xy, weights, reach)
    return Lattice(steps, xy @ np.linalg.inv(steps).T, weights)


def _missed_multiple(pyramid: list[Array], steps: Array) -> int:
    """1 if the image is less like itself half a step on than a whole one; if not, the steps lie within its spots."""
    level = int(np.clip(np.log2(np.hypot(*steps).min() / PITCH), 0, len(pyramid) - 1))
    middle = np.array(pyramid[level].shape[::-1]) / 2
    size = np.minimum(pyramid[level].shape[::-1], 4 * BAND).tolist()

    def change(count: float) -> Array:
        here = cv2.getRectSubPix(pyramid[level], size, middle.tolist())
        shifted = [
            cv2.getRectSubPix(pyramid[level], size, (middle + count * step / 2**level).tolist()) for step in steps.T
        ]
        return np.array([np.abs(there - here).mean() for there in shifted])

    changes = [change(count) for count in (1, 2, 3, 4)]
    if not (change(0.5) < 0.8 * changes[0]).all():
        return 1
    return int(np.argmin(np.sum(changes, axis=1))) + 1


def _in_rows(blobs: Blobs) -> tuple[Array, Array]:
    """Places and weights from top to bottom, so that every nth blob is an even sample."""
    order = np.lexsort(np.rint(blobs.xy).T)
    return blobs.xy[order], blobs.weights[order]


def near_pairs(points: Array, weights: Array, reach: float, most: int) -> tuple[Array, Array, Array, float]:
    """The two ends and the weight of an even sample of the pairs within reach, and the share that was sampled."""
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    density = len(points) / max(np.ptp(points, axis=0).prod(), reach**2)
    stride = max(round(len(points) * density * np.pi * reach**2 / most), 1)
    pairs = KDTree(points[::stride]).sparse_distance_matrix(tree, reach, output_type="ndarray")
    apart = pairs["v"] > 0
    first, second = pairs["i"][apart] * stride, pairs["j"][apart]
    return first, second, weights[first] * weights[second], 1 / stride


def _best_at(image: Array, step: float, aspect: float | None) -> tuple[float, Array]:
    """The evidence, in standard deviations, for the best lattice with a pitch near PITCH x ``step``; its steps."""
    band = round(BAND * step)
    every = max(min(round(image.size / step**2 / SAMPLED_PIXELS), len(image) // band // 4), 1)
    working, pixel = shrunk(
        image if every == 1 else image[np.arange(len(image)) // band % every == every // 2], step, step
    )
    xy, weights = _in_rows(find_blobs(working))
    if len(xy) < 4:
        return 0.0, np.eye(2)
    first, second, weight, share = near_pairs(xy, weights, REACH, MOST_PAIRS)
    gaps = xy.take(second, axis=0) - xy.take(first, axis=0)
    weight = weight * np.cos(np.pi / 2 * np.hypot(*gaps.T) / REACH)
    sums = _turned_histograms(gaps, weight, np.radians(np.r_[DEGREES, OTHER_DEGREES]), len(WAVES)) @ WAVES
    across, down = np.maximum(sums[:, : len(DEGREES)] - sums[:, len(DEGREES) :].mean(axis=1, keepdims=True), 0)
    ratios = np.log(PITCHES / PITCHES[:, None] / (aspect or 1))
    favour = np.abs(ratios) < 0.06 if aspect else 1 - 0.3 * np.minimum(np.abs(ratios) / 0.2, 1)
    scores = np.sqrt(across)[:, :, None] * np.sqrt(down)[:, None]
    scores *= favour * (OWN_PITCHES | OWN_PITCHES[:, None])
    turn, column, row = np.unravel_index(scores.argmax(), scores.shape)
    steps = pixel[:, None] * cv2.getRotationMatrix2D((0, 0), -float(DEGREES[turn]), 1)[:, :2] * PITCHES[[column, row]]
    # Each pair was met from both ends.
    return float(scores[turn, column, row] / np.sqrt(max((weight**2).sum(), 1.0)) * np.sqrt(every / share)), steps


@kernel
def _turned_histograms(gaps: Array, weights: Array, angles: Array, bins: int) -> Array:
    """Axis x angle x bin: how long the gaps, all within REACH, are along each axis once turned by each angle."""
    counts = np.zeros((2, len(angles), bins))
    for turn, angle in enumerate(angles):
        cos = np.cos(angle) / BIN
        sin = np.sin(angle) / BIN
        for pair, weight in enumerate(weights):
            x, y = gaps[pair, 0], gaps[pair, 1]
            counts[0, turn, int(abs(x * cos + y * sin))] += weight
            counts[1, turn, int(abs(y * cos - x * sin))] += weight
    return counts


def _refined(steps: Array, xy: Array, weights: Array, reach: float) -> Array:
    points = xy @ np.linalg.inv(steps).T
    if not len(xy):
        return steps
    first, second, weight, _ = near_pairs(points, weights, reach, 4 * MOST_PAIRS)
    gaps = xy.take(second, axis=0) - xy.take(first, axis=0)
    for _ in range(3):
        counts = np.linalg.inv(steps) @ gaps.T
        whole = counts.round()
        weighted = whole * (weight * np.exp(-((counts - whole) ** 2).sum(axis=0) / (2 * 0.12**2)))
        steps = np.linalg.solve(weighted @ whole.T + 0.1 * np.eye(2), weighted @ gaps + 0.1 * steps.T).T
    return steps
