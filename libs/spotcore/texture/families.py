"""MaZda's six families of texture features, for one region. Grey levels count from 1; 0 is outside the mask."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel

PERCENTILES = (1, 10, 50, 90, 99)
DISTANCES = 5  # of co-occurrence, 1 to 5 px, as in MaZda
SCALES = 5  # of the wavelet transform, each half as fine as the last
DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1))  # x, y
RUN_DIRECTIONS = ((1, 0), (0, 1), (-1, 1), (1, 1))
GRADIENT_REACH = 2  # px to each side

HISTOGRAM = ["Mean", "Variance", "Skewness", "Kurtosis", *(f"Perc.{share:02}%" for share in PERCENTILES)]
GRADIENT = ["GrMean", "GrVariance", "GrSkewness", "GrKurtosis", "GrNonZeros"]
RUN_LENGTH = [
    f"{direction}_{name}"
    for direction in ("Horzl", "Vertl", "45dgr", "135dr")
    for name in ("RLNonUni", "GLevNonU", "LngREmph", "ShrtREmp", "Fraction")
]
COOCCURRENCE = [
    f"S({distance * x},{distance * y}){name}"
    for distance in range(1, DISTANCES + 1)
    for x, y in DIRECTIONS
    for name in (
        *("AngScMom", "Contrast", "Correlat", "SumOfSqs", "InvDfMom", "SumAverg"),
        *("SumVarnc", "SumEntrp", "Entropy", "DifVarnc", "DifEntrp"),
    )
]
AUTOREGRESSIVE = ["Teta1", "Teta2", "Teta3", "Teta4", "Sigma"]
WAVELET = [f"WavEn{band}_s-{scale}" for scale in range(1, SCALES + 1) for band in ("LL", "LH", "HL", "HH")]
FEATURES = HISTOGRAM + GRADIENT + RUN_LENGTH + COOCCURRENCE + AUTOREGRESSIVE + WAVELET

TABLED = 4096  # n log n is looked up for smaller counts, as nearly all are
COUNT_LOGS = np.arange(TABLED) * np.log2(np.maximum(np.arange(TABLED), 1))


@kernel
def _count_log(count: int) -> float:
    return float(COUNT_LOGS[count] if count < TABLED else count * np.log2(count))


@kernel
def _moments(values: Array, out: Array) -> None:
    mean = values.mean()
    second = third = fourth = 0.0
    for value in values:
        square = (value - mean) ** 2
        second += square
        third += square * (value - mean)
        fourth += square * square
    variance = second / len(values)
    out[0] = mean
    out[1] = variance
    if variance > 1e-24 * mean * mean:
        out[2] = third / len(values) / variance**1.5
        out[3] = fourth / len(values) / variance**2 - 3


@kernel
def histogram(ordered: Array, out: Array) -> None:
    """Write the `HISTOGRAM` features of the sorted pixel values into ``out``."""
    _moments(ordered, out)
    for place, share in enumerate(PERCENTILES):
        out[4 + place] = ordered[(share * len(ordered) - 1) // 100]


@kernel
def gradient(levels: Array, shift: int, out: Array) -> None:
    """Write the `GRADIENT` features into ``out``. ``shift`` is the number of low bits to drop first."""
    sizes = np.empty(levels.size)
    count = 0
    changing = 0
    for y in range(GRADIENT_REACH, levels.shape[0] - GRADIENT_REACH):
        for x in range(GRADIENT_REACH, levels.shape[1] - GRADIENT_REACH):
            up = levels[y - GRADIENT_REACH, x]
            down = levels[y + GRADIENT_REACH, x]
            left = levels[y, x - GRADIENT_REACH]
            right = levels[y, x + GRADIENT_REACH]
            if levels[y, x] and up and down and left and right:
                dy = (down - 1 >> shift) - (up - 1 >> shift)
                dx = (right - 1 >> shift) - (left - 1 >> shift)
                sizes[count] = np.sqrt(dx * dx + dy * dy)
                count += 1
                changing += dx != 0 or dy != 0
    if count:
        _moments(sizes[:count], out)
        out[4] = changing / count


@kernel
def run_lengths(levels: Array, top: int, dx: int, dy: int, out: Array) -> None:
    """A run of any length has passed through all shorter ones, so lengths are counted without finding its end."""
    rows, columns = levels.shape
    by_level = np.zeros(top + 1, np.int64)
    reached = np.zeros(max(rows, columns) + 2, np.int64)
    lengths = np.ones(levels.shape, np.uint32)
    for y in range(dy, rows):
        first = max(dx, 0)
        last = columns + min(dx, 0)
        here = levels[y, first:last]
        before = levels[y - dy, first - dx : last - dx]
        run_here = lengths[y, first:last]
        run_before = lengths[y - dy, first - dx : last - dx]
        for x in range(len(here)):
            run_here[x] = 1 + run_before[x] * (here[x] == before[x])
    flat = levels.ravel()
    grown = lengths.ravel()
    for pixel in range(len(flat)):
        by_level[flat[pixel]] += grown[pixel] == 1
        reached[grown[pixel]] += flat[pixel] > 0
    runs = pixels = 0.0
    for length in range(1, len(reached) - 1):
        count = reached[length] - reached[length + 1]
        runs += count
        pixels += count * length
        out[0] += count**2
        out[2] += count * length**2
        out[3] += count / length**2
    for count in by_level[1:]:
        out[1] += count**2
    for place in range(4):
        out[place] /= runs
    out[4] = runs / pixels


@kernel
def cooccurrence(levels: Array, top: int, dx: int, dy: int, cells: Array, visited: Array, out: Array) -> None:
    """``cells`` is scratch that starts and ends at zero. In a small region only those in use are visited."""
    shift = np.uint32(np.ceil(np.log2(top + 1)))
    listed = 0
    for y in range(max(-dy, 0), levels.shape[0] - max(dy, 0)):
        here = levels[y]
        there = levels[y + dy, dx:]
        row = visited[listed:]
        for x in range(len(there)):
            row[x] = max(here[x], there[x]) << shift | min(here[x], there[x])
        listed += len(there)
    for place in range(listed):
        cells[visited[place]] += 1
    if listed > top * top // 2:
        listed = 0
        for high in range(top + 1):
            for low in range(high + 1):
                visited[listed] = cell = high << shift | low
                listed += cells[cell] > 0
    sums = np.zeros(2 * top + 1, np.int64)
    gaps = np.zeros(top + 1, np.int64)
    pairs = squares = 0
    logs = 0.0
    for place in range(listed):
        cell = visited[place]
        upper = np.uint32(cell >> shift)
        lower = np.uint32(cell - (cell >> shift << shift))
        count = cells[cell] * (lower > 0)
        cells[cell] = 0
        sums[upper + lower] += count
        gaps[upper - lower] += count
        # The matrix is symmetric: a pair counts twice on its diagonal, and once in each of two cells off it.
        entry = count * (1 + (upper == lower))
        copies = 2 - (upper == lower)
        pairs += count
        squares += copies * entry * entry
        logs += copies * _count_log(entry)
    if not pairs:
        return
    sum_mean, sum_variance, sum_entropy = _summary(sums, pairs)
    gap_mean, gap_variance, gap_entropy = _summary(gaps, pairs)
    contrast = gap_variance + gap_mean**2
    variance = (sum_variance + contrast) / 4
    out[0] = squares / (2 * pairs) ** 2
    out[1] = contrast
    out[3] = variance
    out[2] = 1 - contrast / (2 * variance) if variance > 1e-9 else 1.0
    for gap in range(top):
        out[4] += gaps[gap] / (pairs * (1.0 + gap * gap))
    out[5] = sum_mean
    out[6] = sum_variance
    out[7] = sum_entropy
    out[8] = np.log2(2 * pairs) - logs / (2 * pairs)
    out[9] = gap_variance
    out[10] = gap_entropy


@kernel
def _summary(counts: Array, total: int) -> tuple[float, float, float]:
    """The mean, variance and entropy of a histogram."""
    first = second = 0
    logs = 0.0
    for value, count in enumerate(counts):
        first += count * value
        second += count * value * value
        logs += _count_log(count)
    return first / total, max(second / total - (first / total) ** 2, 0.0), np.log2(total) - logs / total


@kernel
def autoregressive(levels: Array, out: Array) -> None:
    """Each pixel from its left, upper-left, upper and upper-right neighbours. Sigma is in units of the region's SD."""
    flat = levels.ravel()
    rows, width = levels.shape
    if rows < 2 or width < 3:
        return
    pixels = first = second = 0.0
    for pixel in range(len(flat)):
        level = float(flat[pixel])
        pixels += level > 0
        first += level
        second += level * level
    mean = first / pixels
    products = np.empty((5, 5))
    variance = second / pixels - mean**2
    starts = (width, 0, 1, 2, width + 1)
    usable = np.ones(len(flat) - width - 1)
    centred = np.empty(len(flat))
    for pixel in range(len(flat)):
        centred[pixel] = flat[pixel] - mean
    usable[width - 2 :: width] = usable[width - 1 :: width] = 0  # there the five would reach round the side
    for start in starts:
        shifted = flat[start:]
        for pixel in range(len(usable)):
            usable[pixel] *= shifted[pixel] > 0
    for i in range(5):
        for j in range(i + 1):
            total = 0.0
            one = centred[starts[i] :]
            other = centred[starts[j] :]
            for pixel in range(len(usable)):
                total += usable[pixel] * one[pixel] * other[pixel]
            products[i, j] = products[j, i] = total
    used = usable.sum()
    if used < 5 or variance < 1e-9:
        return
    for pivot in range(4):  # Gauss-Jordan, which leaves the weights in the last column and the misfit in the corner
        size = products[pivot, pivot]
        for j in range(5):
            products[pivot, j] *= 1 / size if size > 1e-9 * used * variance else 0.0
        for i in range(5):
            factor = products[i, pivot] * (i != pivot)
            for j in range(5):
                products[i, j] -= factor * products[pivot, j]
    for i in range(4):
        out[i] = products[i, 4]
    out[4] = np.sqrt(max(products[4, 4], 0.0) / used / variance)


@kernel
def wavelet(levels: Array, out: Array) -> None:
    """Orthonormal Haar energies, over the coefficients that lie wholly in the mask."""
    smooth = levels.astype(np.float64)
    rows, columns = levels.shape
    for scale in range(SCALES):
        rows = rows // 2
        columns = columns // 2
        count = 0
        for y in range(rows):
            for x in range(columns):
                a = smooth[2 * y, 2 * x]
                b = smooth[2 * y, 2 * x + 1]
                c = smooth[2 * y + 1, 2 * x]
                d = smooth[2 * y + 1, 2 * x + 1]
                smooth[y, x] = (a + b + c + d) / 2 if min(a, b, c, d) else 0.0
                if smooth[y, x]:
                    count += 1
                    for band, twice in enumerate((a + b + c + d, a + b - c - d, a - b + c - d, a - b - c + d)):
                        out[4 * scale + band] += twice * twice / 4
        for band in range(4):
            out[4 * scale + band] /= max(count, 1)
