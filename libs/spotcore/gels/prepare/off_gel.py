"""The parts of a scan that are not the gel's pattern.

All but holes are sought near its border only, so that no rule can hide the spots in its middle.
"""

import cv2
import numpy as np

from spotcore.core.arrays import Array, thinned
from spotcore.imaging.filters import blur, curvatures, grow, magnitude, shrink

EDGE_MARGIN, WRITING_MARGIN, SMEAR_MARGIN = 0.08, 0.25, 0.2  # shares of the image's side
SMALLEST_SIDE_SIGMAS = 60  # a smaller image is a crop from inside a gel
STEP = 2.5  # the lowest edge, in noises
MOST_HOLES = 8
ABRUPT = 0.62  # the share of a step's height that an edge gains within one spot sigma
SLANTED_STROKES = 0.04  # the density of slanted crest pixels that only writing reaches


def find_off_gel(signal: Array, noise: Array, sigma: float) -> tuple[Array, Array]:
    """A mask of wedges, clips, gel edges, marks and writing; and the height of smears along the sides."""
    if min(signal.shape) < SMALLEST_SIDE_SIGMAS * sigma:
        return np.zeros(signal.shape, bool), np.zeros_like(signal)
    strong = max(float(np.quantile(thinned(signal), 0.995)), 20.0)
    ground = _median(signal, strong, 5 * sigma)
    writing, outline = _strokes(signal, noise, strong, sigma)
    outer_steps, all_steps = _steps(ground, strong, sigma)
    foreign = _cut_off(grow(outer_steps | grow(outline, sigma), sigma)) | _holes(all_steps, signal, sigma)
    foreign |= writing | _solid_marks(signal, strong, sigma)
    return foreign, _smears(signal, max(float(np.quantile(thinned(signal * ~foreign), 0.98)), 20.0), sigma)


def _margin(shape: tuple[int, ...], share: float) -> Array:
    rows, columns = (max(round(share * side), 1) for side in shape)
    margin = np.ones(shape, bool)
    margin[rows:-rows, columns:-columns] = False
    return margin


def _pieces(mask: Array) -> tuple[Array, Array, Array]:
    """The label of each pixel, and the area and length of each connected piece. Label 0 is what lies between."""
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    boxes[0] = 0
    return labels, boxes[:, cv2.CC_STAT_AREA], boxes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(axis=1)


def _count(labels: Array, where: Array) -> Array:
    return np.bincount(labels[where], minlength=labels.max() + 1)


def _box(radius_y: float, radius_x: float) -> Array:
    return np.ones((2 * round(radius_y) + 1, 2 * round(radius_x) + 1), np.uint8)


def _median(signal: Array, strong: float, radius: float) -> Array:
    """A wide median wipes out spots and keeps steps. It is quick only on 8 bits, so levels are compressed."""
    knee = np.float32(strong / 30)
    low, high = np.arcsinh(np.array([max(signal.min(), -strong), strong], np.float32) / knee)
    step = (high - low) / np.float32(255)
    levels = np.clip((np.arcsinh(signal / knee) - low) / step + 0.5, 0, 255).astype(np.uint8)
    heights = knee * np.sinh(np.arange(256, dtype=np.float32) * step + low)
    return np.asarray(heights[cv2.medianBlur(levels, 2 * round(radius) + 1)])


def _steps(ground: Array, strong: float, sigma: float) -> tuple[Array, Array]:
    """Long, abrupt changes of level: those that reach the border, with the small things they outline; and all."""
    near, far = (cv2.morphologyEx(ground, cv2.MORPH_GRADIENT, _box(r, r)) for r in (round(sigma), 4 * round(sigma)))
    labels, _, length = _pieces(grow((near > max(STEP, 0.025 * strong)) & (near > ABRUPT * far), sigma))
    long = length > 14 * sigma
    outer = long & (_count(labels, _margin(ground.shape, 1.5 * sigma / min(ground.shape))) > 0)
    outer |= (length > 0.3 * min(ground.shape)) & (_count(labels, _margin(ground.shape, EDGE_MARGIN)) > 0)
    filled = outer[labels].view(np.uint8)
    for label in np.flatnonzero(outer & (length < 0.2 * min(ground.shape))):
        cv2.fillConvexPoly(filled, cv2.convexHull(np.argwhere(labels == label)[:, ::-1].astype(np.int32)), 1)
    return filled.view(bool), long[labels]


def _holes(steps: Array, signal: Array, sigma: float) -> Array:
    """Where there is no gel: areas that a step surrounds or that are perfectly blank, and lower than their rim."""
    blank = cv2.morphologyEx(signal, cv2.MORPH_GRADIENT, _box(sigma, sigma)) == 0
    holes = np.zeros_like(steps)
    for candidates, gap, depth in ((~grow(steps, sigma), 3 * sigma, STEP), (blank, 2 * sigma, 1.0)):
        labels, area, _ = _pieces(candidates)
        large = np.flatnonzero((area > 30 * sigma**2) & (area < 0.45 * signal.size))
        for label in large[np.argsort(-area[large], kind="stable")[:MOST_HOLES]]:
            inside = labels == label
            rim = grow(inside, gap + sigma) & ~grow(inside, gap)
            if rim.any() and np.median(signal[inside]) < np.median(signal[rim]) - depth:
                holes |= grow(inside, gap + sigma)
    return holes


def _cut_off(edges: Array) -> Array:
    """The edges, and whatever small part of the image they part from the rest."""
    # An edge that runs straight for most of the way goes on where it is too faint to see, as a wedge's does.
    across, down = edges.mean(axis=1, keepdims=True) > 0.6, edges.mean(axis=0, keepdims=True) > 0.6
    edges = edges | across | down
    labels, area, _ = _pieces(~edges)
    return np.asarray(edges | (area < 0.3 * area.max())[labels])


def _strokes(signal: Array, noise: Array, strong: float, sigma: float) -> tuple[Array, Array]:
    """Lines thinner than spots: writing, known by its slanted strokes, and the gel's outline along the border."""
    scale = max(0.45 * sigma, 1.0)
    smooth = blur(signal, scale)
    weaker, stronger = curvatures(smooth)
    clear = stronger > np.maximum(np.float32(1.25 / scale**3) * noise, np.float32(0.01 * strong / scale**2))
    ink = clear & (stronger > 2.7 * curvatures(blur(signal, 2 * scale))[1])
    line = ink & (np.abs(weaker) < 0.4 * stronger)

    labels, area, length = _pieces(grow(line, 1))
    on_border = _count(labels, _margin(signal.shape, EDGE_MARGIN / 2)) > 0.8 * area
    outline = (on_border & (length > 15 * sigma))[labels]

    slope = magnitude(*(cv2.Sobel(smooth, -1, dx, 1 - dx, ksize=1, scale=0.5) for dx in (0, 1)))
    twist = np.abs(cv2.Sobel(smooth, -1, 1, 1, ksize=3, scale=0.25))
    slanted = line & (slope < stronger) & (twist > 0.275 * (stronger - weaker))  # streaks of protein run straight
    margin = _margin(signal.shape, WRITING_MARGIN)
    seeds = margin & (blur(slanted.astype(np.float32), 3 * sigma) > SLANTED_STROKES)
    if not seeds.any():
        return seeds, outline
    # The other characters of a label stand beside the slanted ones.
    nearby = cv2.dilate(seeds.view(np.uint8), _box(5 * sigma, 25 * sigma)).view(bool)
    nearby = nearby | cv2.dilate(seeds.view(np.uint8), _box(12 * sigma, 5 * sigma)).view(bool)
    labels, area, _ = _pieces(grow(ink & nearby & margin, 3 * sigma))
    return grow(((_count(labels, seeds) > 0) & (area > 0))[labels], 3 * sigma), outline


def _solid_marks(signal: Array, strong: float, sigma: float) -> Array:
    """Dark shapes near the border that are level right up to their rim, as no spot is."""
    labels, area, _ = _pieces(signal > 0.3 * strong)
    top = np.zeros(len(area), np.float32)
    np.maximum.at(top, labels[labels > 0], signal[labels > 0])
    level = _count(labels, signal > 0.8 * top[labels]) > 0.55 * area
    on_border = _count(labels, _margin(signal.shape, EDGE_MARGIN)) > 0.9 * area
    return grow((level & on_border & (area > 8 * sigma**2) & (top > 0.6 * strong))[labels], 2 * sigma)


def _smears(signal: Array, strong: float, sigma: float) -> Array:
    """Protein that does not focus piles up at either end of the strip, and runs down the gel as a lane."""
    small = shrink(signal, round(sigma))
    rows, columns = small.shape
    lanes = cv2.morphologyEx(small, cv2.MORPH_OPEN, _box(0.15 * rows, 0))
    wide = cv2.morphologyEx(lanes, cv2.MORPH_TOPHAT, _box(0, 0.12 * columns), borderType=cv2.BORDER_REFLECT)
    height = np.where(wide > 0.13 * strong, wide, 0)
    side = round(SMEAR_MARGIN * columns)
    height[:, side:-side] = 0
    return cv2.resize(cv2.dilate(height, _box(3, 3)), signal.shape[::-1], interpolation=cv2.INTER_NEAREST)
