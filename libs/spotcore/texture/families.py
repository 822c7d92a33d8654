"""MaZda's six families of texture features, for one region. Grey levels count from 1; 0 is outside the mask."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel

PERCENTILES = (1, 10, 50, 90, 99)
DISTANCES, SCALES = 5, 5
DIRECTIONS = ((1, 0), (0, 1), (1, 1), (1, -1))  # x, y
RUN_DIRECTIONS = ((1, 0), (0, 1), (1, -1), (1, 1))
GRADIENT_REACH = 2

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

TABLED = 4096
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
        second, third, fourth = second + square, third + square * (value - mean), fourth + square * square
    variance = second / len(values)
    out[0], out[1] = mean, variance
    if variance > 1e-24 * mean * mean:
        out[2], out[3] = third / len(values) / variance**1.5, fourth / len(values) / variance**2 - 3


@kernel
def histogram(ordered: Array, out: Array) -> None:
    _moments(ordered, out)
    for place, share in enumerate(PERCENTILES):
        out[4 + place] = ordered[(share * len(ordered) - 1) // 100]


@kernel
def gradient(levels: Array, shift: int, out: Array) -> None:
    """``shift`` is the number of low bits to drop first."""
    sizes, count, changing = np.empty(levels.size), 0, 0
    for y in range(GRADIENT_REACH, levels.shape[0] - GRADIENT_REACH):
        for x in range(GRADIENT_REACH, levels.shape[1] - GRADIENT_REACH):
            up, down = levels[y - GRADIENT_REACH, x], levels[y + GRADIENT_REACH, x]
            left, right = levels[y, x - GRADIENT_REACH], levels[y, x + GRADIENT_REACH]
            if levels[y, x] and up and down and left and right:
                dy, dx = (down - 1 >> shift) - (up - 1 >> shift), (right - 1 >> shift) - (left - 1 >> shift)
                sizes[count] = np.sqrt(dx * dx + dy * dy)
                count, changing = count + 1, changing + (dx != 0 or dy != 0)
    if count:
        _moments(sizes[:count], out)
        out[4] = changing / count


@kernel
def run_lengths(levels: Array, top: int, dx: int, dy: int, out: Array) -> None:
    rows, columns = levels.shape
    by_level, by_length = np.zeros(top + 1), np.zeros(max(rows, columns) + 1)
    for y in range(rows):
        for x in range(columns):
            level = levels[y, x]
            if not level or (0 <= y - dy < rows and x >= dx and levels[y - dy, x - dx] == level):
                continue
            length = 1
            while 0 <= y + length * dy < rows and x + length * dx < columns:
                if levels[y + length * dy, x + length * dx] != level:
                    break
                length += 1
            by_level[level] += 1
            by_length[length] += 1
    runs = pixels = 0.0
    for length in range(1, len(by_length)):
        count = by_length[length]
        runs, pixels = runs + count, pixels + count * length
        out[0], out[2], out[3] = out[0] + count**2, out[2] + count * length**2, out[3] + count / length**2
    for count in by_level:
        out[1] += count**2
    for place in range(4):
        out[place] /= runs
    out[4] = runs / pixels


@kernel
def cooccurrence(levels: Array, top: int, dx: int, dy: int, cells: Array, visited: Array, out: Array) -> None:
    """``cells`` is scratch that starts and ends at zero. Only the cells in use are visited, so levels cost nothing."""
    sums, gaps, pairs = np.zeros(2 * top + 1, np.int64), np.zeros(top, np.int64), 0
    for y in range(max(-dy, 0), levels.shape[0] - max(dy, 0)):
        for x in range(levels.shape[1] - dx):
            first, second = levels[y, x], levels[y + dy, x + dx]
            if first and second:
                gap = abs(first - second)
                cell = gap * top + min(first, second) - 1
                sums[first + second] += 1
                gaps[gap] += 1
                cells[cell] += 1
                visited[pairs] = cell
                pairs += 1
    if not pairs:
        return
    squares = logs = 0.0
    for cell in visited[:pairs]:
        # The matrix is symmetric: a pair counts twice on its diagonal, and once in each of two cells off it.
        on_diagonal = cell < top
        count, copies = cells[cell] * (1 + on_diagonal), 2 - on_diagonal
        squares, logs, cells[cell] = squares + copies * count * count, logs + copies * _count_log(count), 0
    sum_mean, sum_variance, sum_entropy = _summary(sums, pairs)
    gap_mean, gap_variance, gap_entropy = _summary(gaps, pairs)
    contrast = gap_variance + gap_mean**2
    variance = (sum_variance + contrast) / 4
    out[0], out[1], out[3] = squares / (2 * pairs) ** 2, contrast, variance
    out[2] = 1 - contrast / (2 * variance) if variance > 1e-9 else 1.0
    for gap in range(top):
        out[4] += gaps[gap] / (pairs * (1.0 + gap * gap))
    out[5], out[6], out[7] = sum_mean, sum_variance, sum_entropy
    out[8], out[9], out[10] = np.log2(2 * pairs) - logs / (2 * pairs), gap_variance, gap_entropy


@kernel
def _summary(counts: Array, total: int) -> tuple[float, float, float]:
    """The mean, variance and entropy of a histogram."""
    first = second = 0
    logs = 0.0
    for value, count in enumerate(counts):
        first, second, logs = first + count * value, second + count * value * value, logs + _count_log(count)
    return first / total, max(second / total - (first / total) ** 2, 0.0), np.log2(total) - logs / total


@kernel
def autoregressive(levels: Array, out: Array) -> None:
    """Each pixel from its left, upper-left, upper and upper-right neighbours. Sigma is in units of the region's SD."""
    pixels = first = second = 0.0
    for level in levels.ravel():
        pixels, first, second = pixels + (level > 0), first + level, second + level * level
    mean, products, used = first / pixels, np.zeros((5, 5)), 0
    variance = second / pixels - mean**2
    for y in range(1, levels.shape[0]):
        for x in range(1, levels.shape[1] - 1):
            five = (levels[y, x - 1], levels[y - 1, x - 1], levels[y - 1, x], levels[y - 1, x + 1], levels[y, x])
            if min(five):
                used += 1
                for i in range(5):
                    for j in range(5):
                        products[i, j] += (five[i] - mean) * (five[j] - mean)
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
    smooth, (rows, columns) = levels.astype(np.float64), levels.shape
    for scale in range(SCALES):
        rows, columns, count = rows // 2, columns // 2, 0
        for y in range(rows):
            for x in range(columns):
                a, b = smooth[2 * y, 2 * x], smooth[2 * y, 2 * x + 1]
                c, d = smooth[2 * y + 1, 2 * x], smooth[2 * y + 1, 2 * x + 1]
                smooth[y, x] = (a + b + c + d) / 2 if min(a, b, c, d) else 0.0
                if smooth[y, x]:
                    count += 1
                    for band, twice in enumerate((a + b + c + d, a + b - c - d, a - b + c - d, a - b - c + d)):
                        out[4 * scale + band] += twice * twice / 4
        for band in range(4):
            out[4 * scale + band] /= max(count, 1)
