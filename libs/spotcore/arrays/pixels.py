"""Cutting patches from a slide, and the statistics of each spot's pixels and of its local background."""

from typing import Any

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel

STATISTICS = [
    *("pixels", "mean", "median", "sd", "saturated_share", "above_1_sd", "above_2_sd"),
    *(
        "background_pixels",
        "background",
        "background_mean",
        "background_median",
        "background_sd",
        "noise",
        "shared_noise",
    ),
]
BACKGROUND_DIAMETERS, MARGIN = 3.0, 2.0  # as GenePix has them
FEWEST_BACKGROUND = 8


@kernel
def cut_patches(image: Array, corners: Array, patches: Array) -> None:
    """Beyond the image, its rim is repeated."""
    for index in range(len(corners)):
        for y in range(patches.shape[1]):
            row = image[min(max(corners[index, 1] + y, 0), image.shape[0] - 1)]
            for x in range(patches.shape[2]):
                patches[index, y, x] = row[min(max(corners[index, 0] + x, 0), len(row) - 1)]


@kernel
def mark_spots(taken: Array, circles: Array) -> None:
    """Every circle of x, y and radius, widened by the margin."""
    for x, y, radius in circles:
        reach = radius + MARGIN
        for row in range(max(int(np.ceil(y - reach)), 0), min(int(np.floor(y + reach)) + 1, len(taken))):
            half = np.sqrt(max(reach**2 - (row - y) ** 2, 0.0))
            taken[row, max(int(np.ceil(x - half)), 0) : max(int(np.floor(x + half)) + 1, 0)] = True


@kernel
def spot_statistics(
    signal: Array, ceiling: float, taken: Array, corners: Array, masks: Array, circles: Array, table: Array
) -> None:
    """A row of STATISTICS for each spot. It stays NaN for a spot that has no pixels or no background."""
    side = masks.shape[1]
    inner = np.empty(side * side, np.float32)
    outer = np.empty(50 * side * side, np.float32)
    spare = np.empty(50 * side * side, np.float32)
    for index, (x, y, radius) in enumerate(circles):
        (left, top), count, out = corners[index], 0, table[index]
        for row in range(max(top, 0), min(top + side, signal.shape[0])):
            for column in range(max(left, 0), min(left + side, signal.shape[1])):
                inner[count] = value = signal[row, column]
                count += masks[index, row - top, column - left] and not np.isnan(value)
        reach = min(BACKGROUND_DIAMETERS * radius, 3.0 * side)
        around = _background(signal, taken, x, y, reach, outer, False)
        if around < FEWEST_BACKGROUND:  # spots so close that their margins meet
            around = _background(signal, taken, x, y, min(1.5 * reach, 3.0 * side), outer, True)
        if not count or not around:
            continue
        own, ground = inner[:count], outer[:around]
        (out[1], out[3]), (out[9], out[11]) = _moments(own, np.inf, own[0]), _moments(ground, np.inf, ground[0])
        out[0], out[2], out[7], out[10] = count, _median(own, spare), around, _median(ground, spare)
        # A mean is less noisy than a median, and finer than whole grey levels; clipping keeps dust out of it.
        spread = out[11]
        for _ in range(3):
            out[8], spread = _moments(ground, max(3 * spread, 1e-30), out[10])
        out[13] = _shared_noise(ground, out[10], spread)
        saturated = above = further = 0
        for value in own:
            saturated = saturated + (value >= ceiling)
            above = above + (value > out[10] + out[11])
            further = further + (value > out[10] + 2 * out[11])
        out[4], out[5], out[6], out[12] = saturated / count, above / count, further / count, spread


@kernel
def _background(signal: Array, taken: Array, x: float, y: float, reach: float, values: Array, dimmest: bool) -> int:
    """Gathers the free pixels of a disc; or else the dimmest fifth of all its pixels."""
    count = 0
    for row in range(max(int(np.ceil(y - reach)), 0), min(int(np.floor(y + reach)) + 1, len(signal))):
        half = np.sqrt(max(reach**2 - (row - y) ** 2, 0.0))
        first, last = max(int(np.ceil(x - half)), 0), max(int(np.floor(x + half)) + 1, 0)
        line, marks = signal[row, first:last], taken[row, first:last]
        for column in range(len(line)):
            values[count] = line[column]
            count += (dimmest | (not marks[column])) & (line[column] == line[column])
    if dimmest:
        values[:count].sort()
    return (count + 4) // 5 if dimmest else count


@kernel
def _moments(values: Array, reach: float, centre: float) -> tuple[float, float]:
    """The mean and SD of the values within reach of a centre."""
    middle, limit = np.float32(centre), np.float32(reach)
    count: Any = np.float32(0)
    first, second = count, count
    for place in range(len(values)):
        gap = values[place] - middle
        used = np.float32(abs(gap) <= limit)
        count, first, second = count + used, first + used * gap, second + used * gap * gap
    if not count:
        return float(middle), 0.0
    return middle + first / count, np.sqrt(max(second - first * first / count, 0.0) / max(count - 1, 1))


@kernel
def _shared_noise(values: Array, centre: float, spread: float) -> float:
    """About how many pixels share their noise, from the likeness of neighbours."""
    middle, limit = np.float32(centre), np.float32(3 * spread)
    squares: Any = np.float32(1e-30)
    steps: Any = np.float32(0)
    for place in range(1, len(values)):
        before = min(max(values[place - 1] - middle, -limit), limit)
        now = min(max(values[place] - middle, -limit), limit)
        squares, steps = squares + now * now, steps + (now - before) ** 2
    likeness = min(max(1 - steps / (2 * squares), 0.0), 0.999)
    return float(max(1 + 4 * likeness, np.pi / -np.log(likeness) if likeness > 0.5 else 0.0))


@kernel
def _median(values: Array, spare: Array) -> float:
    """Selection without branches, which noise would make unpredictable."""
    source, count, rank, below = values, len(values), len(values) // 2, -np.inf
    while True:
        a, b, c = source[0], source[count // 2], source[count - 1]
        pivot, lower, equal = max(min(a, b), min(max(a, b), c)), 0, 0
        for place in range(count):
            lower, equal = lower + (source[place] < pivot), equal + (source[place] == pivot)
        if lower <= rank < lower + equal:
            break
        kept, downwards = 0, rank < lower
        for place in range(count):
            spare[kept] = value = source[place]
            kept += (value < pivot) if downwards else (value > pivot)
        if not downwards:
            rank, below = rank - lower - equal, pivot
        source, count = spare, kept
    if len(values) % 2 or rank > lower:
        return float(pivot)
    for place in range(count):
        below = max(below, source[place] if source[place] < pivot else -np.inf)
    return (below + float(pivot)) / 2
