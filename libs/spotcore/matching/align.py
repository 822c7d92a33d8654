"""Aligning two gels: match their clear spots, then refine on the images."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.core.errors import AlignmentError
from spotcore.core.threads import serial_blas
from spotcore.imaging.resampling import resample
from spotcore.matching.agreement import Verdict, judge
from spotcore.matching.cloud import Cloud
from spotcore.matching.landmarks import grow_from, honour, linear_map
from spotcore.matching.mending import slipped, wide_shifts
from spotcore.matching.patches import measure_offsets
from spotcore.matching.pattern import Pattern
from spotcore.matching.strays import catch_strays
from spotcore.matching.surface import Surface
from spotcore.matching.voting import vote_and_grow
from spotcore.matching.warp import NO_LANDMARKS, Warp

FEWEST_SPOTS = 6
SPOTS_TRIED = (500, 200, 1500)  # of the strongest; gels differ most in their faint spots
REFINEMENTS, MENDINGS, FEWEST_MENDED = 2, 3, 5
GOOD_ENOUGH, ACCEPTABLE = 0.96, 0.4  # shares of the spots at which the warp is trusted


@serial_blas
def align_patterns(
    reference: Pattern, target: Pattern, *, start: Warp | None = None, landmarks: Array = NO_LANDMARKS
) -> Warp:
    """Refine ``start``, then one set of matched spots after another, until a warp holds all over the gel."""
    for pattern in (target, reference):
        if len(pattern.peaks) < FEWEST_SPOTS:
            cause = f"it has only {len(pattern.peaks)} clear spots, too few to align"
            raise AlignmentError(pattern.name, cause, "Check the scan and its stain, or leave it out.")
    best = None
    for surface, warp in _beginnings(reference, target, start, landmarks):
        verdict = _refined(reference, target, surface, warp)
        if best is None or verdict.surplus > best.surplus:
            best = verdict
        if best.trusted >= GOOD_ENOUGH:
            break
    # Landmarks that span the gels are the user's word that they are related; the confidence says where that holds.
    if best is None or (best.trusted < ACCEPTABLE and linear_map(landmarks) is None):
        cause = f"its spot pattern does not match that of {reference.name}"
        remedy = "Check that it is the same kind of sample and run, or leave it out."
        raise AlignmentError(target.name, cause, remedy)
    best = _mended(reference, target, best)
    best = replace(best, warp=catch_strays(reference, target, best))
    return _through(reference, target, best, landmarks) if len(landmarks) else best.warp


def positions_on(target: Pattern, warp: Warp, reference: Pattern) -> Array:
    """Where each working pixel of the reference lies among the working pixels of the target."""
    return target.frame.from_scan(warp.on_grid(*reference.frame.axes))


def _beginnings(
    reference: Pattern, target: Pattern, start: Warp | None, landmarks: Array
) -> Iterator[tuple[Surface, Warp]]:
    def through(pairs: Array, linear: Array) -> tuple[Surface, Warp]:
        surface = Surface(reference, linear)
        return surface, surface.fit(pairs[:, :2], pairs[:, 2:], np.zeros((len(pairs), 2)))

    if start is not None:
        yield Surface(reference, start.linear), start
    if grown := grow_from(landmarks, reference.peaks[: SPOTS_TRIED[0]], target.peaks[: SPOTS_TRIED[0]]):
        yield through(*grown)
    for count in dict.fromkeys(min(count, max(len(reference.peaks), len(target.peaks))) for count in SPOTS_TRIED):
        first, second = Cloud(reference.peaks[:count]), Cloud(target.peaks[:count])
        if matches := vote_and_grow(first, second):
            pairs = np.c_[first.xy[matches.reference], second.xy[matches.target]]
            yield through(pairs, matches.linear)


def _through(reference: Pattern, target: Pattern, found: Verdict, landmarks: Array) -> Warp:
    """Bend a warp through the landmarks, let the images settle the rest, and doubt it where they then agree less."""
    surface = Surface(reference, found.warp.linear)
    bent = honour(found.warp, landmarks)
    if np.hypot(*(found.warp(landmarks[:, :2]) - landmarks[:, 2:]).T).max() < surface.sigma / 2:
        return bent

    settled = _refined(reference, target, surface, bent).warp
    bent = honour(settled, landmarks)
    judged = judge(bent, reference, resample(target.detail, positions_on(target, bent, reference)))
    shifted = np.hypot(*(bent(reference.peaks) - found.warp(reference.peaks)).T) > surface.sigma / 2
    # Each landmark answers for the spots that are nearest to it.
    owners = KDTree(landmarks[:, :2]).query(reference.peaks[shifted])[1]
    lost = judged.unlike[shifted].astype(int) - found.unlike[shifted]
    contradicted = np.bincount(owners, lost, len(landmarks)) > 0

    nodes = np.stack(np.meshgrid(bent.x, bent.y), axis=2)
    moves = np.linalg.norm(bent.positions - found.warp.positions, axis=2) / surface.sigma
    doubt = np.where(contradicted[KDTree(landmarks[:, :2]).query(nodes)[1]], np.exp(-2 * moves**2), 1)
    return replace(bent, confidences=bent.confidences * doubt, score=judged.warp.score)


def _mended(reference: Pattern, target: Pattern, verdict: Verdict) -> Verdict:
    peaks = reference.peaks
    for _ in range(MENDINGS):
        if not (lost := slipped(peaks, verdict.unlike)).any():
            break
        moved, xy = resample(target.detail, positions_on(target, verdict.warp, reference)), peaks.copy()
        xy[lost] += reference.frame.binning * wide_shifts(reference, moved, reference.frame.from_scan(peaks[lost]))
        surface, used = Surface(reference, verdict.warp.linear), lost | ~verdict.unlike
        variance = np.outer(lost, np.full(2, (0.4 * surface.sigma) ** 2))[used]
        other = _refined(reference, target, surface, surface.fit(peaks[used], verdict.warp(xy[used]), variance))
        # Spots that one gel lacks are unlike too, and some shift always suits a few. A true mend suits nearly all.
        shifted = np.hypot(*(other.warp(peaks) - verdict.warp(peaks)).T) > surface.sigma
        before, after = verdict.unlike[shifted].sum(), other.unlike[shifted].sum()
        if before < FEWEST_MENDED or after > before / 4 or other.unlike.sum() >= verdict.unlike.sum():
            break
        verdict = other
    return verdict


def _refined(reference: Pattern, target: Pattern, surface: Surface, warp: Warp) -> Verdict:
    for _ in range(REFINEMENTS):
        moved = resample(target.detail, positions_on(target, warp, reference))
        offsets = measure_offsets(reference.detail, moved, reference.frame.from_scan(reference.peaks), reference.sigma)
        useful = np.isfinite(offsets.variance[:, 0])
        if useful.sum() < FEWEST_SPOTS:
            return Verdict.hopeless(warp, reference)
        xy, shift = reference.peaks[useful], reference.frame.binning * offsets.shift[useful]
        warp = surface.fit(xy, warp(xy + shift), reference.frame.binning**2 * offsets.variance[useful])
    return judge(warp, reference, resample(target.detail, positions_on(target, warp, reference)))
