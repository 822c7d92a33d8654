"""Texture features of many regions at once."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, check_range
from spotcore.core.kernels import kernel
from spotcore.core.threads import in_chunks
from spotcore.texture import families
from spotcore.texture.families import DIRECTIONS, DISTANCES, FEATURES, RUN_DIRECTIONS

NORMALIZATIONS = ("range", "3sd", "percentile", "none")
RANGE, THREE_SD, PERCENTILE, NONE = range(4)
MOST_BITS = 10  # the co-occurrence matrix then has a million cells
GRADIENT_BITS = 4  # as in MaZda
LARGEST_VALUE = 1e30  # its fourth power is still finite
REGIONS_PER_TASK = 64  # enough to outweigh handing them to a thread
# The first column of each family.
GRADIENT = FEATURES.index("GrMean")
RUNS = FEATURES.index("Horzl_RLNonUni")
PAIRS = FEATURES.index("S(1,0)AngScMom")
AUTOREGRESSIVE = FEATURES.index("Teta1")
WAVELET = FEATURES.index("WavEnLL_s-1")


def texture_features(
    regions: Sequence[Array] | Array,
    masks: Sequence[Array] | Array | None = None,
    *,
    normalization: str = "range",
    bits: int = 6,
) -> pd.DataFrame:
    """Describe the texture of image regions by MaZda's 279 features.

    Parameters
    ----------
    regions : sequence of 2-D arrays, or (n, height, width) array
        Pixel values, in any unit. Regions may differ in size.
    masks : the same shapes, optional
        True for the pixels that count. By default all do.
    normalization : {'range', '3sd', 'percentile', 'none'}
        The span that is cut into grey levels: the region's range, its mean and three standard deviations to each
        side, or its 1st to 99th percentile. With 'none' the values are the levels, whole numbers from 1 to 1,024.
    bits : int
        There are ``2 ** bits`` grey levels; 1 to 10.

    Returns
    -------
    pandas.DataFrame
        A row for each region, and a column for each feature, under MaZda's name. The histogram's features are of the
        pixel values; all others are of the grey levels.

    Raises
    ------
    InputError
        If a region is not 2-D, a pixel that counts is not finite, a mask is empty or of another shape, or an option
        cannot be used.

    Examples
    --------
    >>> import numpy as np
    >>> import spotcore
    >>> stripes = np.tile([1, 3], (8, 4))
    >>> features = spotcore.texture_features([stripes], normalization="none")
    >>> features.shape
    (1, 279)
    >>> features.loc[0, ["Mean", "S(1,0)Contrast", "S(0,1)Contrast"]].round(6).tolist()
    [2.0, 4.0, 0.0]
    """
    if normalization not in NORMALIZATIONS:
        raise InputError(normalization, "not a normalization", f"Choose from: {', '.join(NORMALIZATIONS)}.")
    check_range("bits", bits, 1, MOST_BITS)
    values, inside, starts, widths = _packed(regions, masks)
    method = NORMALIZATIONS.index(normalization)
    top = 2**bits
    if method == NONE:
        top = int(values[inside].max(initial=1))
        if top > 2**MOST_BITS or (values[inside] != np.rint(values[inside]).clip(1)).any():
            cause = f"they are not whole grey levels from 1 to {2**MOST_BITS}"
            raise InputError("regions", cause, "Use a normalization.")
    shift = 0 if method == NONE else max(bits - GRADIENT_BITS, 0)
    out = np.zeros((len(widths), len(FEATURES)))

    def work(first: int, last: int) -> None:
        part = slice(starts[first], starts[last])
        part_starts = starts[first : last + 1] - starts[first]
        ranked = np.where(inside[part], values[part], np.inf)
        for start, stop in pairwise(part_starts.tolist()):
            ranked[start:stop].sort()  # NumPy's sort is ten times as fast as numba's
        _describe(
            values[part], inside[part], ranked, part_starts, widths[first:last], method, top, shift, out[first:last]
        )

    in_chunks(work, len(widths), REGIONS_PER_TASK)
    return pd.DataFrame(out, columns=FEATURES)


def _packed(regions: Sequence[Array] | Array, masks: Sequence[Array] | Array | None) -> tuple[Array, ...]:
    shapes = [np.shape(region) for region in regions]
    if any(len(shape) != 2 or not min(shape) for shape in shapes):
        raise InputError("regions", "not all are 2-D arrays", "For one region, pass [region].")
    if masks is not None and [np.shape(mask) for mask in masks] != shapes:
        raise InputError("masks", "they differ from the regions in number or shape", "Give one for each region.")
    rows, widths = np.array(shapes, np.int64).reshape(-1, 2).T.copy()
    starts = np.r_[0, np.cumsum(rows * widths)]
    values = np.concatenate([np.zeros(0), *regions], axis=None, dtype=float)
    inside = np.ones(len(values), bool) if masks is None else np.concatenate([[], *masks], axis=None) != 0
    if not (((values < LARGEST_VALUE) & (values > -LARGEST_VALUE)) | ~inside).all():
        raise InputError("regions", "one holds NaN or infinity", "Mask those pixels.")
    if len(widths) and len(empty := np.flatnonzero(~np.logical_or.reduceat(inside, starts[:-1]))):
        raise InputError("masks", f"mask {empty[0]} is empty", "Leave that region out.")
    return values, inside, starts, widths


@kernel
def _describe(
    values: Array,
    inside: Array,
    ranked: Array,
    starts: Array,
    widths: Array,
    method: int,
    top: int,
    shift: int,
    table: Array,
) -> None:
    cells = np.zeros(2 * (top + 1) ** 2, np.int32)
    for region, width in enumerate(widths):
        out = table[region]
        first = starts[region]
        last = starts[region + 1]
        pixels = values[first:last]
        counted = inside[first:last]
        size = last - first
        ordered = ranked[first : first + counted.sum()]
        levels = np.empty((size // width, width), np.uint32)
        families.histogram(ordered, out)
        low = ordered[0]
        high = ordered[-1]
        if method == THREE_SD:
            low = out[0] - 3 * np.sqrt(out[1])
            high = out[0] + 3 * np.sqrt(out[1])
        elif method == PERCENTILE:
            low = out[4]
            high = out[8]
        elif method == NONE:
            low = 0.5
            high = top + 0.5
        step = top / (high - low) if high > low else 0.0
        flat = levels.ravel()
        for pixel in range(size):
            flat[pixel] = 1 + int(min(max((pixels[pixel] - low) * step, 0.0), top - 1.0)) if counted[pixel] else 0
        families.gradient(levels, shift, out[GRADIENT:])
        for number, (dx, dy) in enumerate(RUN_DIRECTIONS):
            families.run_lengths(levels, top, dx, dy, out[RUNS + 5 * number :])
        visited = np.empty(size + 1, np.uint32)
        place = PAIRS
        for distance in range(1, DISTANCES + 1):
            for dx, dy in DIRECTIONS:
                families.cooccurrence(levels, top, distance * dx, distance * dy, cells, visited, out[place:])
                place += 11
        families.autoregressive(levels, out[AUTOREGRESSIVE:])
        families.wavelet(levels, out[WAVELET:])
