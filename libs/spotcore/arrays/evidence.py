"""How strongly the blobs of a scan speak for a feature at each place.

Every score is the natural log of a likelihood ratio: of a printed feature there, against blobs that lie anywhere.
A blob counts for more the rarer such strong ones are, so no threshold of brightness is needed.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from spotcore.arrays.blobs import PITCH, Blobs, compressed, find_blobs, shrunk
from spotcore.arrays.plan import DARK, LIT
from spotcore.core.arrays import Array, robust_sd
from spotcore.imaging.filters import at, shrink

TOLERANCE = 0.25  # pitches that a spot may lie from its place
CATCHMENT = 0.886 * np.pi * TOLERANCE**2  # square pitches: the integral of `_closeness`
MOST_GAIN = 300.0  # the odds that a single blob can give
USUAL_LIT_SHARE = 0.3  # of the analytes
LIT_SHARES = (0.03, 0.1, USUAL_LIT_SHARE, 0.7)  # from a negative well to a dense slide
DARK_ANCHORS = 0.003  # the share of markers and positive controls that fail
LIT_BLANKS = 0.02  # the share of blanks that show a spot
DIM_ANCHOR = 0.15  # of the height of the brightest spots: a control this dim is half believed
CLEAR_WEIGHT = 0.4  # from which a blob is a spot to the eye
EDGE_PITCHES = 5  # a straight line this long is the edge of a slide or membrane
EDGE_HEIGHT = 0.7  # in `compressed` units: twice the noise


@dataclass(frozen=True, eq=False)
class Evidence:
    """The blobs of a scan at one scale, the strongest first. Places are in the scan's pixels.

    Attributes
    ----------
    blobs : Blobs
    rarity : ndarray
        For each blob, the scan's area over the number of those at least as strong, in square pixels.
    working : ndarray
        The scan, shrunk so that spots of this scale are `PITCH` pixels apart.
    pixel : ndarray, shape (2,)
        The width and height of a pixel of ``working``.
    nearest : ndarray of int
        For each of those pixels, the index of the nearest blob.
    """

    blobs: Blobs
    rarity: Array
    working: Array
    pixel: Array
    nearest: Array

    @classmethod
    def of(cls, working: Array, pixel: Array) -> "Evidence":
        """Find the blobs. One without weight is added, so that there always is a nearest."""
        found = find_blobs(working)
        blobs = Blobs(np.r_[found.xy, [[0, 0]]], np.r_[found.weights, 0], np.r_[found.heights, 0])
        columns, rows = np.rint(blobs.xy).astype(int).T
        is_free = np.ones(working.shape, np.uint8)
        is_free[rows, columns] = 0
        labels = cv2.distanceTransformWithLabels(is_free, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1].astype(int)
        blob_of_label = np.zeros(labels.max() + 1, np.int32)
        blob_of_label[labels[rows, columns]] = np.arange(len(rows))
        rarity = working.size * pixel.prod() / np.arange(1, len(rows) + 1)
        return cls(replace(blobs, xy=(blobs.xy + 0.5) * pixel - 0.5), rarity, working, pixel, blob_of_label[labels])

    @property
    def size(self) -> Array:
        """The scan's width and height."""
        return np.asarray(self.pixel * self.working.shape[::-1])

    @cached_property
    def noise(self) -> float:
        """The standard deviation of a pixel of ``working``."""
        rows = self.working[::4]
        # Next neighbours may share their noise, and farther ones differ by their spots.
        near, far = (robust_sd((rows[:, lag:] - rows[:, :-lag]).ravel()) for lag in (1, 2))
        return min(2 * near, far) / float(np.sqrt(2))

    def match(self, xy: Array, pitch: float) -> tuple[Array, Array]:
        """For (..., 2) places: the index of the nearest blob, and its distance in pitches."""
        index = self._at(self.nearest, xy)
        misses = self.blobs.xy.take(index, axis=0) - xy
        return index, np.sqrt(misses[..., 0] ** 2 + misses[..., 1] ** 2) / pitch

    def gains(self, xy: Array, pitch: float, anchors: int = 0) -> tuple[Array, Array]:
        """The odds for a spot at each place; and for one as bright as a layout's so many ``anchors`` should be."""
        index, distance = self.match(xy, pitch)
        odds = np.minimum(self.blobs.weights * self.rarity / (CATCHMENT * pitch**2), MOST_GAIN)
        gains = odds.take(index) * _closeness(distance)
        if not anchors:
            return gains, gains
        return gains, gains * self.brightness(anchors).take(index)

    def brightness(self, anchors: int) -> Array:
        """From 0 to 1 for each blob: whether it is high enough to be one of so many markers or positive controls."""
        heights = self.blobs.heights
        dim = DIM_ANCHOR * np.median(np.r_[heights[self.blobs.weights > 0], 0][:anchors])
        return np.asarray(heights**3 / np.maximum(heights**3 + dim**3, 1e-300))

    def scores(self, xy: Array, pitch: float, kinds: Array, lit_share: float = USUAL_LIT_SHARE) -> Array:
        """For features of these `Plan.kinds` at (..., n, 2) places."""
        return feature_scores(*self.gains(xy, pitch, int((kinds == LIT).sum())), kinds, lit_share)

    def support(self, xy: Array, pitch: float, kinds: Array) -> float:
        """The score of a whole layout, at the share of lit analytes that suits it best."""
        gains = self.gains(xy, pitch, int((kinds == LIT).sum()))
        return max(float(feature_scores(*gains, kinds, share).sum()) for share in LIT_SHARES)

    def shows_spot(self, xy: Array, pitch: float) -> Array:
        """Whether a clear blob lies at each place."""
        index, distance = self.match(xy, pitch)
        return np.asarray((distance < TOLERANCE) & (self.blobs.weights[index] > CLEAR_WEIGHT))

    def explained(self, xy: Array, pitch: float) -> Array:
        """Which blobs lie at one of the places."""
        index, distance = self.match(xy, pitch)
        return np.bincount(index[distance < TOLERANCE], minlength=len(self.rarity)) > 0

    def against_strays(self, xy: Array, pitch: float) -> "Evidence":
        """With each blob's rarity counted only among those that the places do not explain."""
        strays = np.cumsum(~self.explained(xy, pitch))
        return replace(self, rarity=self.size.prod() / (strays + 3))

    def without(self, is_taken: Array) -> "Evidence":
        """With these blobs of no weight."""
        return replace(self, blobs=replace(self.blobs, weights=np.where(is_taken, 0, self.blobs.weights)))

    def is_beyond(self, xy: Array, margin: float = 0) -> Array:
        """Whether each place is off the scan, or within ``margin`` pixels of its rim."""
        width, height = self.size - 0.5 - margin
        x = xy[..., 0]
        y = xy[..., 1]
        return np.asarray((x < margin - 0.5) | (y < margin - 0.5) | (x > width) | (y > height))

    def is_on_edge(self, xy: Array) -> Array:
        """Whether each place is within half a pitch of a long straight line."""
        return self._at(self._edges, xy) > 0

    @cached_property
    def _edges(self) -> Array:
        is_high = (compressed(self.working) > EDGE_HEIGHT).astype(np.uint8)
        line = np.ones((1, EDGE_PITCHES * PITCH), np.uint8)
        lines = np.maximum(*(cv2.morphologyEx(is_high, cv2.MORPH_OPEN, way) for way in (line, line.T)))
        return cv2.dilate(lines, np.ones((PITCH, PITCH), np.uint8))

    def _at(self, image: Array, xy: Array) -> Array:
        return at(image, (xy.reshape(-1, 2) + 0.5) / self.pixel - 0.5).reshape(xy.shape[:-1])


class Scales:
    """A scan's evidence at whatever pitch is asked for, to the nearest half octave."""

    def __init__(self, image: Array) -> None:
        self.image = image
        self._pyramid = [image]
        self._found: dict[int, Evidence] = {}
        self._taken: list[Array] = []

    def at(self, pitch: float) -> Evidence:
        """For spots that are about ``pitch`` pixels apart."""
        half_octaves = round(2 * np.log2(pitch / PITCH))
        if half_octaves not in self._found:
            level = max(half_octaves // 2, 0)
            while len(self._pyramid) <= level:
                self._pyramid.append(shrink(self._pyramid[-1], 2))
            step = 2 ** (half_octaves / 2 - level)
            working, pixel = shrunk(self._pyramid[level], step, step)
            self._found[half_octaves] = Evidence.of(working, pixel * 2**level)
        evidence = self._found[half_octaves]
        for outline in self._taken:
            evidence = evidence.without(is_inside(evidence.blobs.xy, outline))
        return evidence

    def take(self, outline: Array) -> None:
        """From now on, leave out the blobs within a parallelogram, as `is_inside` takes it."""
        self._taken.append(outline)


def is_inside(xy: Array, outline: Array) -> Array:
    """Which places lie in a parallelogram. ``outline`` has three rows: a corner and the two sides from it."""
    shares = (xy - outline[0]) @ np.linalg.inv(outline[1:])
    return np.asarray((np.abs(shares - 0.5) < 0.5).all(axis=1))


def feature_scores(gains: Array, anchor_gains: Array, kinds: Array | int, lit_share: float = USUAL_LIT_SHARE) -> Array:
    """From the two results of `Evidence.gains`, for features of these `Plan.kinds`."""
    shares = np.where(kinds == LIT, 1 - DARK_ANCHORS, np.where(kinds == DARK, lit_share * LIT_BLANKS, lit_share))
    return np.asarray(np.log(1 - shares + shares * np.where(kinds == LIT, anchor_gains, gains)))


def _closeness(distance: Array) -> Array:
    """Flat on top, so that a better fit of the same spots does not pass for more spots."""
    square = np.minimum(distance / TOLERANCE, 3) ** 2
    return np.asarray(np.exp(-square * square))
