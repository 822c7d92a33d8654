"""Guesses at a layout's pitch and angle on a scan that shows too few spots for a lattice.

A frame is a 2 x 2 matrix that takes a plan's units to pixels, and is turned by 45 degrees at most.
"""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import maximum_filter

from spotcore.arrays.blobs import PITCH
from spotcore.arrays.evidence import Evidence, Scales
from spotcore.arrays.plan import LIT, Plan
from spotcore.core.arrays import Array

LEAST_PITCH = 5.0  # px
LEAST_COVER = 1 / 14  # of the scan's longer side, for the layout's
SCALE_REACH = 1.3  # blobs of one scale serve pitches within this factor
ANCHOR_BLOBS = 28  # the strongest so many are tried as anchors
MOST_ANCHORS = 40  # that a guess is judged by
COMB_BLOBS = (10, 40)  # the strongest so many are tried together, for a sparse array and for a fuller one
COMB_REACH = 14.0  # pitches; farther pairs would need a finer search
COMB_DEGREES = np.arange(-9, 9.1, 1.0)
COMB_FACTORS = np.geomspace(1 / SCALE_REACH, SCALE_REACH, 33)
LARGER_FRAME = 5.0  # in score, for e times the pitch: specks offer a small frame many more chances
BEST_OF_EACH = 3  # guesses that each method hands on


def turned(radians: float | Array) -> Array:
    """The matrices, (..., 2, 2), that turn x towards y."""
    cos = np.cos(radians)
    sin = np.sin(radians)
    return np.moveaxis(np.array([[cos, -sin], [sin, cos]]), (0, 1), (-2, -1))


def pitch_of(frame: Array) -> float:
    """The shorter of its two steps, in pixels."""
    return float(np.hypot(*frame).min())


def possible_pitches(plan: Plan, shape: tuple[int, ...]) -> Array:
    """In half octaves, up to that at which the plan just fits on a scan of this shape."""
    largest = (np.sort(shape) / (np.sort(plan.extent) + 0.5)).min()
    smallest = max(LEAST_COVER * max(shape) / (plan.extent.max() + 1), LEAST_PITCH)
    first, last = np.rint(2 * np.log2(np.array([smallest, largest]) / PITCH))
    return np.asarray(PITCH * 2 ** (np.arange(first, last + 1) / 2))


def anchor_frames(scales: Scales, plan: Plan, pitches: Array) -> list[Array]:
    """Put two far-apart anchors on each pair of strong blobs, and see where the other anchors fall."""
    anchors = plan.places[plan.kinds == LIT]
    anchors = anchors[:: max(len(anchors) // MOST_ANCHORS, 1)] @ [1, 1j]
    if len(anchors) < 3:
        return []
    guesses = [guess for pitch in pitches for guess in _on_anchors(scales.at(pitch), anchors, pitch, plan.is_to_scale)]
    return _best_distinct([(score + LARGER_FRAME * np.log(pitch_of(frame)), frame) for score, frame in guesses])


def comb_frames(scales: Scales, plan: Plan, pitches: Array) -> list[Array]:
    """The frames in which the strongest blobs lie whole or half steps apart, as the plan's positions do."""
    teeth = 1 if np.abs(plan.places - plan.places.round()).mean() < 0.05 else 2
    guesses = []
    for pitch in pitches:
        blobs = scales.at(pitch).blobs
        strongest = blobs.xy[blobs.weights > 0]
        for count in COMB_BLOBS:
            guesses += _on_comb(strongest[:count], pitch, plan, teeth)
    return _best_distinct(guesses)


def is_like(frame: Array, other: Array, tolerance: float = 0.02) -> bool:
    """Whether two frames differ by less than this share of a pitch in each step."""
    return bool(np.abs(frame - other).max() < tolerance * pitch_of(frame))


def _best_distinct(guesses: list[tuple[float, Array]]) -> list[Array]:
    frames: list[Array] = []
    for _, frame in sorted(guesses, key=lambda guess: -guess[0]):
        if len(frames) < BEST_OF_EACH and not any(is_like(frame, other) for other in frames):
            frames.append(frame)
    return frames


def _on_anchors(evidence: Evidence, anchors: Array, pitch: float, is_to_scale: bool) -> Iterator[tuple[float, Array]]:
    """Points are complex numbers here, so that one factor both scales and turns."""
    blobs = (evidence.blobs.xy[evidence.blobs.weights > 0] @ [1, 1j])[:ANCHOR_BLOBS]
    starts, ends = (points.ravel() for points in np.meshgrid(blobs, blobs))
    kinds = np.full(len(anchors), LIT)
    for points in (anchors, anchors.conj()):
        for first, second in _far_pairs(points):
            span = points[second] - points[first]
            factors = (ends - starts) / span
            fits = np.abs(np.log(np.abs(factors) / pitch + 1e-9)) < np.log(SCALE_REACH)
            placed = starts[fits, None] + factors[fits, None] * (points - points[first])
            scores = evidence.scores(np.stack([placed.real, placed.imag], axis=-1), pitch, kinds).sum(axis=1)
            for best in np.argsort(-scores)[:2]:
                factor = factors[fits][best]
                yield scores[best], abs(factor) * turned((np.angle(factor) + np.pi / 4) % (np.pi / 2) - np.pi / 4)
            if not is_to_scale and min(abs(span.real), abs(span.imag)) > 1:
                yield from _stretched(evidence, points - points[first], span, starts, ends, pitch)


def _stretched(
    evidence: Evidence, points: Array, span: complex, starts: Array, ends: Array, pitch: float
) -> Iterator[tuple[float, Array]]:
    """Upright, with one pitch for the columns and another for the rows."""
    steps = np.c_[(ends - starts).real / span.real, (ends - starts).imag / span.imag]
    sizes = np.abs(steps) / pitch
    fits = (np.abs(np.log(sizes.min(axis=1) + 1e-9)) < np.log(SCALE_REACH)) & (sizes.max(axis=1) < 2.5)
    if fits.any():
        placed = np.c_[starts.real, starts.imag][fits, None] + steps[fits, None] * np.c_[points.real, points.imag]
        scores = evidence.scores(placed, pitch, np.full(len(points), LIT)).sum(axis=1)
        yield scores.max() - 1, np.diag(np.abs(steps[fits][scores.argmax()]))


def _far_pairs(points: Array) -> set[tuple[int, int]]:
    """The two ends along each diagonal and along x, so that one anchor may fail."""
    reaches = [(points * direction).real for direction in (1 + 1j, 1 - 1j, 1 + 0.01j)]
    return {(int(reach.argmin()), int(reach.argmax())) for reach in reaches if np.ptp(reach) > 0}


def _on_comb(xy: Array, pitch: float, plan: Plan, teeth: int) -> list[tuple[float, Array]]:
    first, second = np.triu_indices(len(xy), 1)
    gaps = xy[second] - xy[first]
    gaps = gaps[np.hypot(*gaps.T) < pitch * min(COMB_REACH, float(np.hypot(*plan.extent)) * SCALE_REACH)]
    if len(gaps) < 3:
        return []
    upright = (gaps @ turned(np.radians(COMB_DEGREES))).astype(np.float32)
    steps = upright[:, None] / (pitch * COMB_FACTORS[:, None, None]).astype(np.float32)
    if plan.step.max() > 1.05:
        steps = steps / plan.step.astype(np.float32)
    # Neighbours are a whole step apart, even where groups of them are set off by half a step.
    waves = np.cos(np.float32(2 * np.pi) * steps * np.where(np.abs(steps) < 1.25, 1, teeth).astype(np.float32))
    scores = ((1 + waves[..., 0]) * (1 + waves[..., 1]) - 1).sum(axis=2) / np.sqrt(len(gaps))
    turns, factors = np.nonzero(scores == maximum_filter(scores, 5))
    return [
        (scores[turn, factor], pitch * COMB_FACTORS[factor] * turned(np.radians(COMB_DEGREES[turn])))
        for turn, factor in zip(turns, factors, strict=True)
    ]
