"""Which colours of a scan show its stain, and their signals as one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import median_filter

from spotcore.core.arrays import Array, thinned
from spotcore.core.errors import InputError, ScanError
from spotcore.scans.damage import mask_damage
from spotcore.scans.stored import COLOURS, StoredImage, is_colour, read_planes

GROUND_CELLS = 48  # along the shorter side; the ground is smooth, so it is found on a shrunken copy
GROUND_WINDOW = 11  # cells: a median over a quarter of the shorter side
LEAST_CONTRAST = 0.02  # of the strongest colour's: with less, a colour holds no more than rounding
OWN_CONTRAST = 0.3  # of the strongest colour's: with more, a colour that shows another pattern is another dye
ALIKE = 0.7  # the least correlation between two colours of one stain
STRONG_QUANTILE = 0.98  # of the pixels: those above it are on spots
DYE_SCATTER = 0.1  # of the ratio of two colours from spot to spot; one dye has one hue
CUT_GROUND_SHARE = 0.1  # of the pixels at the no-signal end of the range, from which faint spots are cut short
NEAR_CEILING = 0.9  # of a colour's range; above it, a pixel may be clipped, as the ground varies
CLEAR_OF_CUT = 0.02  # of a colour's span: above this, noise no longer reaches the cut
LEVEL_BINS = 24  # of height, in which two colours are compared
FULL_BIN_PX = 100  # from which a level's mean counts in full
FADE_SHARE = 0.4  # of a colour's trusted range, over which it gives way to the others
LOSSY_WEIGHT = 0.01  # of a weaker colour in a JPEG
LAST_RESORT = 1e-4  # a weight that tells only where all others have faded


def read_colours(path: Path, colour: str | None = None) -> list[StoredImage]:
    """Read the planes of a gel's file that show its stain, with their damage masked.

    Parameters
    ----------
    path : Path
        The file.
    colour : {"red", "green", "blue"}, optional
        Read only this one of a colour scan. It has no effect on a grey scan.

    Returns
    -------
    list of StoredImage
        The one with the most contrast first. A grey scan has one, without a name.

    Raises
    ------
    ScanError
        If the file cannot be read, or holds several images or dyes.
    """
    if colour is not None and colour.lower() not in COLOURS:
        raise InputError(colour, "not a colour", f"Choose from: {', '.join(COLOURS)}.")
    planes = read_planes(path)
    if len(planes) > 1 and not is_colour(planes):
        raise ScanError(path, f"it holds {len(planes)} images", "Save each channel as its own file.")
    if all(np.array_equal(plane.values, planes[0].values) for plane in planes[1:]):
        return [mask_damage(replace(planes[0], values=np.ascontiguousarray(planes[0].values), name=""))]
    planes = [mask_damage(plane) for plane in planes if colour is None or plane.name == colour.lower()]
    stained, other_dyes = stained_colours(planes)
    if other_dyes:
        remedy = "Choose one with --colour, or save each dye as its own greyscale file."
        raise ScanError(path, "its colours show different patterns", remedy)
    return stained


def stained_colours(planes: Sequence[StoredImage]) -> tuple[list[StoredImage], bool]:
    """The colour with the most contrast, then those that show the same pattern; and whether any shows another."""
    samples = [np.nan_to_num(thinned(plane.values).astype(np.float32)) for plane in planes]
    heights = [cv2.blur(sample - _ground(sample), (3, 3)) for sample in samples]
    contrasts = np.array([height.std() for height in heights])
    first, *others = np.argsort(-contrasts, kind="stable")
    stained = [planes[first]]
    other_dyes = False
    for place in others:
        if contrasts[place] <= LEAST_CONTRAST * contrasts[first]:
            continue
        unclipped = _unclipped(samples[first], heights[first]) & _unclipped(samples[place], heights[place])
        is_strong = contrasts[place] > OWN_CONTRAST * contrasts[first]
        pair = heights[first][unclipped], heights[place][unclipped]
        correlations = np.corrcoef(*pair)[0, 1], np.corrcoef(heights[first].ravel(), heights[place].ravel())[0, 1]
        if np.nanmax(correlations) > ALIKE and not (is_strong and _hue_varies(*pair)):
            stained.append(planes[place])
        elif is_strong:
            other_dyes = True
    return stained, other_dyes


def _unclipped(sample: Array, heights: Array) -> Array:
    extreme = sample.max() if _has_bright_spots(heights) else sample.min()
    return np.asarray(cv2.dilate((sample == extreme).view(np.uint8), np.ones((3, 3), np.uint8)) == 0)


def _has_bright_spots(heights: Array) -> bool:
    return bool(np.mean(heights.astype(float) ** 3) > 0)


def _hue_varies(first: Array, second: Array) -> bool:
    """As in an overlay of two dyes. Dark spots are not judged, as silver gives proteins hues of their own."""
    if not first.size or not _has_bright_spots(first):
        return False
    total = first + second
    strong = total > max(np.quantile(total, STRONG_QUANTILE), 0)
    ratios = second[strong] / np.maximum(first[strong], 1e-30)
    return bool(ratios.size and np.median(np.abs(ratios - np.median(ratios))) > DYE_SCATTER * np.median(ratios))


def _ground(signal: Array) -> Array:
    """The light and the gel have other hues than the stain, so colours are compared above their own grounds."""
    shrinking = min(GROUND_CELLS / min(signal.shape), 1.0)
    small = cv2.resize(signal, None, fx=shrinking, fy=shrinking, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(median_filter(small, GROUND_WINDOW, mode="nearest"), (0, 0), GROUND_WINDOW / 4)
    return np.asarray(cv2.resize(smooth, signal.shape[::-1]))


@dataclass(frozen=True, eq=False)
class ColourSignal:
    """The signal of one colour, and how far it can be trusted."""

    ground: Array
    heights: Array  # above the ground
    headroom: float  # the height at which it saturates
    trusted: float  # the height up to which it is used while another colour has more headroom
    cut_ground: bool  # whether the ground lies beyond the file's range, so that faint spots are cut short

    @classmethod
    def of(cls, signal: Array, ceiling: float, trusted_share: float) -> "ColourSignal":
        """From a signal without gaps. ``trusted_share`` is of the range from its ground to its ``ceiling``."""
        ground = _ground(signal)
        sample = thinned(signal)
        headroom = ceiling - float(np.median(thinned(ground)))
        cut_ground = bool((sample == sample.min()).mean() > CUT_GROUND_SHARE)
        return cls(ground, signal - ground, headroom, trusted_share * headroom, cut_ground)

    @property
    def noise(self) -> float:
        """The mean size of a second difference along the rows, which is proportional to the noise."""
        rows = self.heights[:: max(len(self.heights) // 100, 1)]
        return max(float(np.abs(np.diff(rows, 2)).mean()), 1e-30)

    @property
    def fading(self) -> Array | float:
        """The weight of each pixel: 1 for faint ones, falling to 0 at the trusted height."""
        if np.isinf(self.trusted):
            return 1.0
        return np.asarray(((self.trusted - self.heights) / max(FADE_SHARE * self.trusted, 1e-30)).clip(0, 1))


def merge_colours(colours: Sequence[ColourSignal], *, lossy: bool) -> tuple[Array, int, float]:
    """Average the colours of one stain by their precision, each giving way as it nears its ceiling.

    The colour that is farthest from its ceiling is taken as linear, and the others are straightened to it. The unit is
    that of the colour that responds most to faint spots, so it does not depend on what is clipped on this scan.

    Parameters
    ----------
    colours : sequence of ColourSignal
        The one with the most contrast first.
    lossy : bool
        JPEG stores one pattern and a coarse hue, so its weaker colours add only noise until the first gives way.

    Returns
    -------
    signal : ndarray of float32, rows x columns
    last : int
        The place of the colour that saturates last.
    ceiling : float
        The signal at which it does.
    """
    first = colours[0]
    gains = [1.0, *(_gain(first, colour) for colour in colours[1:])]
    gains = [gain / max(gains) for gain in gains]
    used = [place for place, gain in enumerate(gains) if gain > 0]
    used.sort(key=lambda place: (colours[place].headroom / gains[place], -gains[place]), reverse=True)
    last = used[0]
    linear = next((place for place in used if not colours[place].cut_ground), 0)
    total: Array = np.zeros_like(first.heights)
    weights: Array = np.zeros_like(first.heights)
    for place in used:
        colour = colours[place]
        precision = (gains[place] * first.noise / colour.noise) ** 2
        if lossy and place:
            precision *= LOSSY_WEIGHT
        if place == linear:
            heights = colour.heights / gains[linear]
        elif colour.cut_ground:
            heights = _joined(colour, gains[place], colours[linear], gains[linear])
            precision = 0.0
        else:
            slope, bend = _curve(colour, colours[linear])
            heights = colour.heights * (slope + bend * colour.heights) / gains[linear]
        weight = max(precision, LAST_RESORT) if place == last else precision * colour.fading
        total += weight * heights
        weights += weight
    ceiling = colours[last].headroom / gains[last]
    return first.ground + total / weights, last, ceiling + float(np.median(thinned(first.ground)))


def _gain(first: ColourSignal, colour: ColourSignal) -> float:
    """The height of a faint spot in ``colour`` over that in ``first``; of a strong one, if the ground is cut."""
    if not colour.cut_ground:
        return _curve(first, colour)[0]
    # How far the ground lies beyond the range is unknown, so the slopes of the flanks are compared.
    shared = _in_range(first, colour)
    slopes, first_slopes = (
        cv2.Sobel(heights, -1, 1, 0)[shared].astype(float) for heights in (colour.heights, first.heights)
    )
    return float(slopes @ first_slopes / max(first_slopes @ first_slopes, 1e-30))


def _in_range(source: ColourSignal, target: ColourSignal) -> Array:
    """The pixels around which neither colour is clipped, nor the target cut."""
    square = np.ones((3, 3), np.uint8)
    shared = cv2.dilate(source.heights, square) < source.trusted
    shared &= cv2.dilate(target.heights, square) < NEAR_CEILING * target.headroom
    if target.cut_ground:
        signal = target.ground + target.heights
        shared &= cv2.erode(signal, square) > signal.min() + CLEAR_OF_CUT * np.ptp(signal)
    return np.asarray(shared)


def _joined(colour: ColourSignal, gain: float, linear: ColourSignal, linear_gain: float) -> Array:
    """The heights of a colour whose ground is cut, raised to meet those of the linear one on the nearby flanks."""
    heights = colour.heights / gain
    shared = _in_range(linear, colour).astype(np.float32)
    gaps = (linear.heights / linear_gain - heights) * shared
    side = max(min(heights.shape) // GROUND_WINDOW, 1)
    window = (side, side)
    prior = 1 / np.prod(window)  # one pixel's worth of the mean gap, for where there is no flank
    mean_gap = gaps.sum() / max(shared.sum(), 1)
    return np.asarray(heights + (cv2.blur(gaps, window) + prior * mean_gap) / (cv2.blur(shared, window) + prior))


def _curve(source: ColourSignal, target: ColourSignal) -> tuple[float, float]:
    """The slope and the bend of a parabola through zero, from the heights of ``source`` to those of ``target``."""
    x, y = (thinned(cv2.blur(colour.heights, (3, 3))).astype(float) for colour in (source, target))
    shared = (x > 0) & thinned(_in_range(source, target))
    if not shared.any():
        return 0.0, 0.0
    x = x[shared]
    y = y[shared]
    bins = (x * (LEVEL_BINS / x.max())).astype(int)
    counts = np.bincount(bins)
    # Most pixels are ground. By level, the spots count too.
    mean_x, mean_y = (np.bincount(bins, values)[counts > 0] / counts[counts > 0] for values in (x, y))
    weights = np.minimum(counts[counts > 0], FULL_BIN_PX) ** 0.5
    slope, bend = np.linalg.lstsq(np.c_[mean_x, mean_x**2] * weights[:, None], mean_y * weights)[0]
    return float(slope), float(bend)
