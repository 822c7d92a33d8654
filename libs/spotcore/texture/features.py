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
MOST_BITS, GRADIENT_BITS = 10, 4
GRADIENT, RUNS, PAIRS, AUTOREGRESSIVE, WAVELET = (
    FEATURES.index(name) for name in ("GrMean", "Horzl_RLNonUni", "S(1,0)AngScMom", "Teta1", "WavEnLL_s-1")
)


def texture_features(
    regions: Sequence[Array] | Array,
    masks: Sequence[Array] | Array | None = None,
    *,
    normalization: str = "range",
    bits: int = 6,
) -> pd.DataFrame:
    """MaZda's 279 features, a row for each 2-D region. Regions may differ in size; ``masks`` say which pixels count.

    ``normalization`` is the span that is cut into ``2 ** bits`` grey levels: the region's ``range``, its mean and
    ``3sd``, or its 1st to 99th ``percentile``. With ``none``, the values are the levels, and count from 1.
    """
    if normalization not in NORMALIZATIONS:
        raise InputError(normalization, "not a normalization", f"Choose from: {', '.join(NORMALIZATIONS)}.")
    check_range("bits", bits, 1, MOST_BITS)
    values, inside, starts, widths = _packed(regions, masks)
    method, top = NORMALIZATIONS.index(normalization), 2**bits
    if method == NONE:
        top = int(values[inside].max(initial=1))
        if top > 2**MOST_BITS or (values[inside] != np.rint(values[inside]).clip(1)).any():
            cause = f"they are not whole grey levels from 1 to {2**MOST_BITS}"
            raise InputError("regions", cause, "Use a normalization.")
    shift = 0 if method == NONE else max(bits - GRADIENT_BITS, 0)
    out = np.zeros((len(widths), len(FEATURES)))

    def work(first: int, last: int) -> None:
        part, own = slice(starts[first], starts[last]), starts[first : last + 1] - starts[first]
        ranked = np.where(inside[part], values[part], np.inf)
        for start, stop in pairwise(own.tolist()):
            ranked[start:stop].sort()  # NumPy's sort is ten times as fast as numba's
        _describe(values[part], inside[part], ranked, own, widths[first:last], method, top, shift, out[first:last])

    in_chunks(work, len(widths), 64)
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
    if not (((values < 1e30) & (values > -1e30)) | ~inside).all():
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
        out, first, last = table[region], starts[region], starts[region + 1]
        own, counted, size = values[first:last], inside[first:last], last - first
        ordered, levels = ranked[first : first + counted.sum()], np.empty((size // width, width), np.uint32)
        families.histogram(ordered, out)
        low, high = ordered[0], ordered[-1]
        if method == THREE_SD:
            low, high = out[0] - 3 * np.sqrt(out[1]), out[0] + 3 * np.sqrt(out[1])
        elif method == PERCENTILE:
            low, high = out[4], out[8]
        elif method == NONE:
            low, high = 0.5, top + 0.5
        step, flat = top / (high - low) if high > low else 0.0, levels.ravel()
        for pixel in range(size):
            flat[pixel] = 1 + int(min(max((own[pixel] - low) * step, 0.0), top - 1.0)) if counted[pixel] else 0
        families.gradient(levels, shift, out[GRADIENT:])
        for number, (dx, dy) in enumerate(RUN_DIRECTIONS):
            families.run_lengths(levels, top, dx, dy, out[RUNS + 5 * number :])
        visited, place = np.empty(size + 1, np.uint32), PAIRS
        for distance in range(1, DISTANCES + 1):
            for dx, dy in DIRECTIONS:
                families.cooccurrence(levels, top, distance * dx, distance * dy, cells, visited, out[place:])
                place += 11
        families.autoregressive(levels, out[AUTOREGRESSIVE:])
        families.wavelet(levels, out[WAVELET:])
