"""Stretches of a file that hold no image: noise, swapped bytes, one repeated value or one repeated row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage

from spotcore.core.arrays import Array, thinned
from spotcore.scans.stored import LARGEST, StoredImage

RUN_PX = 16  # files are written row by row, so the unit that is judged is a short run along a row
LEAST_WIDTH_PX = 32  # anything narrower could be a speck or the clipped top of a spot
LEAST_AREA_PX = 256  # and so could anything smaller
QUIET_QUANTILE = 0.15  # of the runs' roughness: the scan's own noise, even if most of the file is garbled
# Garbled is far rougher than the scan's noise, and spans much of its range; a label's paper does only the first.
GARBLED_NOISES = 6.0
GARBLED_RANGE_SHARE = 0.1
# Where a ground is partly clipped, the quiet runs understate the noise, so the file's range sets a floor too.
GARBLED_SCALE_SHARE = 0.07
SWAPPED_NOISES = 100.0  # swapping bytes multiplies noise by 256, however small the range
WHITE_LAG_PX = 4  # in white noise, pixels this far apart differ hardly more than neighbours:
WHITE_RATIO = 1.4  # at most this many times as much
WHITE_SHARE = 0.5  # of the runs of a garbled stretch, at least
LEAST_GARBLED_ROWS = 12  # unless it crosses the image; a row of small array spots is lower
SLACK_ROWS = 3  # that may fail the test by chance, at a garbled stretch's ends or within it
STRAIGHT_SHARE = 0.9  # of a blank's outline that is long and straight; a clipped spot or ground is ragged
ABRUPT_RANGE_SHARE = 0.15  # the step that tells a blank where the image has flat patches of its own, as in a JPEG
STRAY_SHARE = 0.03  # of the pixels around a blank that may have its value
MARGIN_SHARE = 0.05  # of a side: a blank within it that is level with the ground is the scan's border
THINNEST_PX = 4  # of a blank that does not cross the image; thinner ones are clipped lines
FLOAT_RANGE = 1e5  # times a float image's median, beyond which values are alike here
MOST_FILL_VALUES = 3  # that are tried, the commonest first; each takes a pass over the image
LEAST_REPEATED_ROWS = 8  # enlarging an image repeats each row fewer times
MOST_NAMED = 4  # stretches in a message
CROSSING_SHARE = 0.9  # of the width, from which a stretch counts as whole rows
MOST_STRAY_REPEATS = 0.1  # the share of the other rows that repeat, above which the image was enlarged
MOST_STALLED_SHARE = 0.8  # of the rows, above which the image was drawn


@dataclass(frozen=True)
class _ScanLevels:
    """What most of a scan is like, in grey levels."""

    noise: float  # the mean step between neighbours
    ground: float
    span: float
    lossy: bool
    full_scale: float  # 0 for floats, which have none


def mask_damage(image: StoredImage) -> StoredImage:
    """Find what is garbled or blank, and paint it over, so that it sways neither the full scale nor the stain.

    Parameters
    ----------
    image : StoredImage
        One plane of a file.

    Returns
    -------
    StoredImage
        With the mask in ``damaged``; ``image`` itself if nothing is damaged.
    """
    values = image.values
    if values.shape[1] < 2 * LEAST_WIDTH_PX:
        return image
    levels = _as_levels(values)
    roughness = _run_means(cv2.absdiff(levels[:, 1:], levels[:, :-1]))
    sample = roughness.ravel()[:: max(roughness.size // 50_000, 1) | 1]
    if not sample.any():
        return image
    noise = float(np.quantile(sample[sample > 0], QUIET_QUANTILE))
    low, ground, high = np.quantile(thinned(levels, 20_000).astype(float), [0.001, 0.5, 0.999])
    usual = _ScanLevels(noise, ground, high - low, image.lossy, 0.0 if values.dtype.kind == "f" else image.full_scale)
    masks = [*_garbled(levels, roughness, usual), *_blank(levels, roughness, usual), *_repeated(levels, roughness)]
    if not masks:
        return image
    damaged = np.logical_or.reduce(masks)
    intact = thinned(values)[~thinned(damaged)]
    if not intact.size:
        return image
    paint = np.nanmedian(intact).astype(values.dtype)
    return replace(image, values=np.where(damaged, paint, values), damaged=damaged)


def damaged_pixels(planes: Sequence[StoredImage]) -> Array | None:
    """The pixels that are damaged in any of the planes; None if there are none."""
    masks = [plane.damaged for plane in planes if plane.damaged is not None]
    return np.logical_or.reduce(masks) if masks else None


def describe_damage(damaged: Array) -> str:
    """Say where a mask of rows x columns lies, as in 'y 110 to 129', the largest stretches first."""
    _, _, boxes, _ = cv2.connectedComponentsWithStats(damaged.view(np.uint8))
    places = []
    for left, top, width, height, _ in sorted(boxes[1:].tolist(), key=lambda box: -box[cv2.CC_STAT_AREA]):
        rows = f"y {top} to {top + height - 1}"
        places.append(rows if width == damaged.shape[1] else f"x {left} to {left + width - 1}, {rows}")
    if len(places) > MOST_NAMED:
        places[MOST_NAMED:] = [f"and {len(places) - MOST_NAMED:,} more"]
    return "; ".join(places)


def _as_levels(values: Array) -> Array:
    """In a type that OpenCV takes. Garbled floats reach any size, so they are bounded."""
    if values.dtype in (np.uint8, np.uint16):
        return np.ascontiguousarray(values)
    with np.errstate(all="ignore"):
        levels = values.astype(np.float32)
        levels[~(np.abs(levels) > 1 / LARGEST)] = 0
    sizes = np.abs(thinned(levels, 20_000))
    sizes = sizes[(sizes > 0) & (sizes < LARGEST)]
    bound = FLOAT_RANGE * np.median(sizes) if sizes.size else 0
    return np.asarray(levels.clip(-bound, bound))


def _run_means(image: Array) -> Array:
    """Rows x runs. A last, partial run is left out."""
    runs = image.shape[1] // RUN_PX
    whole = image[:, : runs * RUN_PX].reshape(len(image), runs, RUN_PX)
    return np.asarray(np.einsum("yrx->yr", whole, dtype=np.float32) / RUN_PX)


def _garbled(levels: Array, roughness: Array, usual: _ScanLevels) -> Iterator[Array]:
    """Far rougher than the scan's noise; and either white noise, or smooth once its bytes are swapped back."""
    least = max(GARBLED_NOISES * usual.noise, GARBLED_RANGE_SHARE * usual.span, GARBLED_SCALE_SHARE * usual.full_scale)
    rough = roughness > (min(least, SWAPPED_NOISES * usual.noise) if levels.dtype == np.uint16 else least)
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(rough.view(np.uint8), connectivity=4)
    large = (boxes[:, cv2.CC_STAT_AREA] * RUN_PX >= LEAST_AREA_PX) & (
        boxes[:, cv2.CC_STAT_WIDTH] * RUN_PX >= LEAST_WIDTH_PX
    )
    damaged = None
    for label in np.flatnonzero(large[1:]) + 1:
        left, top, width, height, _ = boxes[label]
        rows = slice(top, top + height)
        runs = slice(left, left + width)
        columns = np.arange(left * RUN_PX, (left + width) * RUN_PX)
        block = levels[rows, columns].astype(np.float32)
        farther = _run_means(np.abs(block - levels[rows][:, np.abs(columns - WHITE_LAG_PX)]))
        above = _run_means(np.abs(block - levels[np.abs(np.arange(top, top + height) - 1)][:, columns]))
        in_region = labels[rows, runs] == label
        # A line or an edge that runs down the image is rough along the rows only.
        white = (
            in_region & (farther < WHITE_RATIO * roughness[rows, runs]) & (WHITE_RATIO * above > roughness[rows, runs])
        )
        white &= roughness[rows, runs] > least
        if levels.dtype == np.uint16:
            restored = levels[rows, columns].byteswap().astype(np.float32)
            steps = _run_means(np.abs(np.diff(restored, append=restored[:, -1:])))
            white |= in_region & (GARBLED_NOISES * steps < roughness[rows, runs])
        for stretch in _white_stretches(white, in_region, roughness.shape[1]):
            damaged = np.zeros(roughness.shape, np.uint8) if damaged is None else damaged
            damaged[rows, runs] |= stretch
    if damaged is not None:
        # The runs at either end are garbled in part.
        wider = np.repeat(cv2.dilate(damaged, np.ones((1, 3), np.uint8)), RUN_PX, axis=1)
        yield np.pad(wider, ((0, 0), (0, levels.shape[1] - wider.shape[1])), "edge").view(bool)


def _white_stretches(white: Array, rough: Array, runs_across: int) -> Iterator[Array]:
    """Within one rough region, each box that is mostly white. Spots that touch it are left out."""
    mostly_white = white.sum(axis=1) >= np.maximum(WHITE_SHARE * rough.sum(axis=1), 1)
    joined, _ = ndimage.label(ndimage.binary_dilation(mostly_white, iterations=SLACK_ROWS))
    for (loose,) in ndimage.find_objects(joined):
        first, last = loose.start + np.flatnonzero(mostly_white[loose])[[0, -1]]
        rows = slice(first, last + 1)
        columns = rough[rows].mean(axis=0) >= 0.5
        is_large = last - first + 1 >= LEAST_GARBLED_ROWS or columns.sum() >= CROSSING_SHARE * runs_across
        if is_large and columns.sum() * RUN_PX >= LEAST_WIDTH_PX and white[rows, columns].mean() >= WHITE_SHARE:
            stretch = np.zeros_like(rough)
            stretch[loose] = rough[loose]
            stretch[rows, columns] = True
            yield stretch


def _blank(levels: Array, roughness: Array, usual: _ScanLevels) -> Iterator[Array]:
    """One value, within a straight outline at which the image stops abruptly."""
    flat = roughness == 0
    firsts = levels[:, : roughness.shape[1] * RUN_PX : RUN_PX]
    step = cv2.absdiff(firsts[1:].copy(), firsts[:-1].copy()) > usual.noise
    at_rim = np.r_[firsts[1:][flat[1:] & step], firsts[:-1][flat[:-1] & step]]
    dead_columns = np.ptp(levels[:: max(len(levels) // 32, 1)], axis=0) == 0
    fills, counts = np.unique(np.r_[at_rim, np.repeat(levels[0, dead_columns], 2)], return_counts=True)
    for place in np.argsort(-counts, kind="stable")[:MOST_FILL_VALUES]:
        if counts[place] * RUN_PX >= LEAST_WIDTH_PX:
            yield from _filled_with(levels, float(fills[place]), usual)


def _filled_with(levels: Array, fill: float, usual: _ScanLevels) -> Iterator[Array]:
    same = (levels == levels.dtype.type(fill)).view(np.uint8)
    across: Array = cv2.morphologyEx(same, cv2.MORPH_OPEN, np.ones((1, LEAST_WIDTH_PX - 1), np.uint8))
    across |= same.min(axis=0)
    # Whole rows are also judged alone, since they may run into a clipped margin of the same value.
    whole_rows = np.repeat(same.min(axis=1, keepdims=True), same.shape[1], axis=1)
    outlines = [
        outline
        for mask in (across, whole_rows)
        for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    ]
    damaged = None
    for outline in outlines:
        left, top, width, height = cv2.boundingRect(outline)
        crosses = width == levels.shape[1] or height == levels.shape[0]
        if not crosses and (width * height < LEAST_AREA_PX or min(width, height) < THINNEST_PX):
            continue
        is_level = abs(fill - usual.ground) < ABRUPT_RANGE_SHARE * usual.span
        if not _is_straight(outline[:, 0], levels.shape) or (is_level and _in_margin(outline[:, 0], levels.shape)):
            continue
        window = slice(max(top - 1, 0), top + height + 1), slice(max(left - 1, 0), left + width + 1)
        inside = np.zeros_like(across[window])
        cv2.drawContours(inside, [outline], 0, 1, cv2.FILLED, offset=(-window[1].start, -window[0].start))
        rim = levels[window][cv2.dilate(inside, np.ones((3, 3), np.uint8)) > inside].astype(float)
        # A frame around the image, or a label's box, has something in it.
        is_solid = same[window][inside > 0].all()
        # Where the signal only dips into the clip, that value lies all along the rim too.
        is_sharp = crosses or (rim == fill).mean() < STRAY_SHARE
        if is_solid and is_sharp and _is_abrupt(rim, fill, usual, blocky=usual.lossy and not crosses):
            damaged = np.zeros(levels.shape, bool) if damaged is None else damaged
            damaged[window] |= inside > 0
    if damaged is not None:
        yield damaged


def _is_abrupt(rim: Array, fill: float, usual: _ScanLevels, *, blocky: bool) -> bool:
    """Whether the pixels around a blank are noisy, or else far from its value. ``blocky`` noise is no sign."""
    if rim.size < 2 or np.ptp(rim) == 0:
        return False
    step = np.median(np.abs(rim - fill))
    is_noisy = not blocky and (np.diff(rim) != 0).mean() > 0.5 and step > usual.noise / 2
    return bool(is_noisy or step > ABRUPT_RANGE_SHARE * usual.span)


def _in_margin(corners: Array, shape: tuple[int, ...]) -> bool:
    shares = corners / np.array(shape[::-1])
    return bool((shares.max(axis=0) < MARGIN_SHARE).any() or (shares.min(axis=0) > 1 - MARGIN_SHARE).any())


def _is_straight(corners: Array, shape: tuple[int, ...]) -> bool:
    """Whether the outline runs along rows and columns, where it is not the image's own border."""
    ends = np.roll(corners, 1, axis=0)
    sides = np.abs(corners - ends)
    on_border = ((sides == 0) & ((corners == 0) | (corners == np.array(shape[::-1]) - 1))).any(axis=1)
    lengths = sides.max(axis=1)[~on_border]
    straight = (sides.min(axis=1)[~on_border] == 0) & (lengths >= RUN_PX - 2)
    return bool(lengths[straight].sum() >= STRAIGHT_SHARE * lengths.sum() > 0)


def _repeated(levels: Array, roughness: Array) -> Iterator[Array]:
    """A scanner that stalls writes one row again and again, noise and all."""
    is_repeat = np.r_[False, (roughness[1:] == roughness[:-1]).all(axis=1)]
    is_repeat[is_repeat] = (roughness[is_repeat] > 0).mean(axis=1) > 0.5
    rows = ndimage.binary_opening(is_repeat, np.ones(LEAST_REPEATED_ROWS - 1, bool))
    # Where most rows are repeated, the image was enlarged or drawn.
    if rows.any() and is_repeat[~rows].mean() < MOST_STRAY_REPEATS and rows.mean() < MOST_STALLED_SHARE:
        yield np.repeat(rows[:, None], levels.shape[1], axis=1)
