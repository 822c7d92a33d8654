"""Cutting patches from a slide, and the statistics of each spot's pixels and of its local background."""

from typing import Any

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel

STATISTICS = [
    "pixels",
    "mean",
    "median",
    "sd",
    "saturated_share",
    "above_1_sd",
    "above_2_sd",
    "background_pixels",
    "background",
    "background_mean",
    "background_median",
    "background_sd",
    "noise",
    "shared_noise",
]
# Their columns, for the kernels.
PIXELS, MEAN, MEDIAN, SD, SATURATED_SHARE, ABOVE_1_SD, ABOVE_2_SD = range(7)
BACKGROUND_PIXELS, BACKGROUND, BACKGROUND_MEAN, BACKGROUND_MEDIAN, BACKGROUND_SD, NOISE, SHARED_NOISE = range(7, 14)
BACKGROUND_DIAMETERS = 3.0  # the disc of a spot's background, in its own diameters, as GenePix has it
MARGIN = 2.0  # px around every spot that are no background, as GenePix has it
FEWEST_BACKGROUND = 8  # pixels; fewer give no usable mean
CLIP_SDS = 3  # a background pixel farther from the median is dust


@kernel
def cut_patches(image: Array, corners: Array, patches: Array) -> None:
    """Fill each of ``patches`` from the x and y of its top left corner. Beyond the image, its rim is repeated."""
    for index in range(len(corners)):
        for y in range(patches.shape[1]):
            row = image[min(max(corners[index, 1] + y, 0), image.shape[0] - 1)]
            for x in range(patches.shape[2]):
                patches[index, y, x] = row[min(max(corners[index, 0] + x, 0), len(row) - 1)]


@kernel
def mark_spots(taken: Array, circles: Array) -> None:
    """Set ``taken`` within every circle of x, y and radius, widened by the margin."""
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
        left, top = corners[index]
        out = table[index]
        count = 0
        for row in range(max(top, 0), min(top + side, signal.shape[0])):
            for column in range(max(left, 0), min(left + side, signal.shape[1])):
                inner[count] = value = signal[row, column]
                count += masks[index, row - top, column - left] and not np.isnan(value)
        reach = min(BACKGROUND_DIAMETERS * radius, 3.0 * side)
        background_count = _background(signal, taken, x, y, reach, outer, False)
        if background_count < FEWEST_BACKGROUND:  # spots so close that their margins meet
            background_count = _background(signal, taken, x, y, min(1.5 * reach, 3.0 * side), outer, True)
        if not count or not background_count:
            continue
        spot = inner[:count]
        ground = outer[:background_count]
        out[MEAN], out[SD] = _moments(spot, np.inf, spot[0])
        out[BACKGROUND_MEAN], out[BACKGROUND_SD] = _moments(ground, np.inf, ground[0])
        out[PIXELS] = count
        out[MEDIAN] = _median(spot, spare)
        out[BACKGROUND_PIXELS] = background_count
        out[BACKGROUND_MEDIAN] = _median(ground, spare)
        # A mean is less noisy than a median, and finer than whole grey levels; clipping keeps dust out of it.
        spread = out[BACKGROUND_SD]
        for _ in range(3):
            out[BACKGROUND], spread = _moments(ground, max(CLIP_SDS * spread, 1e-30), out[BACKGROUND_MEDIAN])
        out[SHARED_NOISE] = _shared_noise(ground, out[BACKGROUND_MEDIAN], spread)
        saturated = above = further = 0
        for value in spot:
            saturated = saturated + (value >= ceiling)
            above = above + (value > out[BACKGROUND_MEDIAN] + out[BACKGROUND_SD])
            further = further + (value > out[BACKGROUND_MEDIAN] + 2 * out[BACKGROUND_SD])
        out[SATURATED_SHARE] = saturated / count
        out[ABOVE_1_SD] = above / count
        out[ABOVE_2_SD] = further / count
        out[NOISE] = spread


@kernel
def _background(signal: Array, taken: Array, x: float, y: float, reach: float, values: Array, dimmest: bool) -> int:
    """Gathers the free pixels of a disc; or else the dimmest fifth of all its pixels."""
    count = 0
    for row in range(max(int(np.ceil(y - reach)), 0), min(int(np.floor(y + reach)) + 1, len(signal))):
        half = np.sqrt(max(reach**2 - (row - y) ** 2, 0.0))
        first = max(int(np.ceil(x - half)), 0)
        last = max(int(np.floor(x + half)) + 1, 0)
        line = signal[row, first:last]
        marks = taken[row, first:last]
        for column in range(len(line)):
            values[count] = line[column]
            count += (dimmest | (not marks[column])) & (line[column] == line[column])
    if dimmest:
        values[:count].sort()
    return (count + 4) // 5 if dimmest else count


@kernel
def _moments(values: Array, reach: float, centre: float) -> tuple[float, float]:
    """The mean and SD of the values within reach of a centre."""
    middle = np.float32(centre)
    limit = np.float32(reach)
    count: Any = np.float32(0)
    first, second = count, count
    for place in range(len(values)):
        gap = values[place] - middle
        used = np.float32(abs(gap) <= limit)
        count = count + used
        first = first + used * gap
        second = second + used * gap * gap
    if not count:
        return float(middle), 0.0
    return middle + first / count, np.sqrt(max(second - first * first / count, 0.0) / max(count - 1, 1))


@kernel
def _shared_noise(values: Array, centre: float, spread: float) -> float:
    """About how many pixels share their noise, from the likeness of neighbours."""
    middle = np.float32(centre)
    limit = np.float32(CLIP_SDS * spread)
    squares: Any = np.float32(1e-30)
    steps: Any = np.float32(0)
    for place in range(1, len(values)):
        before = min(max(values[place - 1] - middle, -limit), limit)
        now = min(max(values[place] - middle, -limit), limit)
        squares = squares + now * now
        steps = steps + (now - before) ** 2
    likeness = min(max(1 - steps / (2 * squares), 0.0), 0.999)
    return float(max(1 + 4 * likeness, np.pi / -np.log(likeness) if likeness > 0.5 else 0.0))


@kernel
def _median(values: Array, spare: Array) -> float:
    """Selection without branches, which noise would make unpredictable."""
    source = values
    count = len(values)
    rank = len(values) // 2
    below = -np.inf
    while True:
        a = source[0]
        b = source[count // 2]
        c = source[count - 1]
        pivot = max(min(a, b), min(max(a, b), c))
        lower = 0
        equal = 0
        for place in range(count):
            lower = lower + (source[place] < pivot)
            equal = equal + (source[place] == pivot)
        if lower <= rank < lower + equal:
            break
        remaining = 0
        downwards = rank < lower
        for place in range(count):
            spare[remaining] = value = source[place]
            remaining += (value < pivot) if downwards else (value > pivot)
        if not downwards:
            rank = rank - lower - equal
            below = pivot
        source = spare
        count = remaining
    if len(values) % 2 or rank > lower:
        return float(pivot)
    for place in range(count):
        below = max(below, source[place] if source[place] < pivot else -np.inf)
    return (below + float(pivot)) / 2
