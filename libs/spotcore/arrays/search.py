"""The search for a plan on a scan, over pitches, angles and orientations, and for further copies of it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from spotcore.arrays.doubt import misfit, rivalry, settled
from spotcore.arrays.evidence import CLEAR_WEIGHT, Evidence, Scales, is_inside
from spotcore.arrays.frames import anchor_frames, comb_frames, is_like, pitch_of, possible_pitches
from spotcore.arrays.lattice import find_lattice
from spotcore.arrays.placing import (
    DECISIVE,
    ORIENTATIONS,
    UPRIGHT,
    Placement,
    ScoreMaps,
    orientation_of,
    place_stiffly,
    refined,
    with_blocks_moved,
)
from spotcore.arrays.plan import LIT, Plan
from spotcore.arrays.spacing import gapped_plans, with_blocks_found
from spotcore.core.arrays import Array
from spotcore.core.deadline import stop_if_abandoned

LEAST_SUPPORT = 10.0  # in score: about what three spots give
COPY_SUPPORT = 0.1  # of the first copy's, for a further one without anchors
COPY_ANCHORS = 0.65  # the share of its anchors that a further copy must show
MOST_COPIES = 96  # a plate
SAME_PITCH = 0.04  # the share within which copies agree in pitch
TURN_LEAD = 2.0  # in score, that another orientation needs over the expected one
RUN_LEAD = 8.0  # the same, where the run's other scans show what to expect
MANY_SPOTS = 400  # that no wrong frame catches
FEWEST_FULL = 20  # spots, for a frame to be taken without anchors and without trying others
CHANCE_FIT = 0.35  # the share of the strongest blobs that any layout can be made to explain
FULL_FIT = 0.85  # the share of the strongest blobs that a right frame explains, unless they have comets
MISFIT_SHARE = 0.2  # of its support, that counts for a placement that does not fit
CLOSE_FIT = 0.07  # pitches: the usual miss of a layout whose spacings are right
OBLIQUE = 0.26  # the sine of 15 degrees; few scans lie so far off their axes
OBLIQUE_COST = 12.0  # in score, as every lattice holds a diagonal one
FEWEST_ANCHORS = 4  # that show a frame to be right when all are lit


def find_copies(scales: Scales, plan: Plan, expected: Array | None) -> list[tuple[Placement, str]]:
    """Every copy of a plan on a scan, each with words for its doubt, if any.

    Parameters
    ----------
    scales : Scales
        The scan. The blobs of the copies are taken from it.
    plan : Plan
    expected : ndarray, shape (2, 2), or None
        The `Placement.steps` on another scan of the run.

    Returns
    -------
    list of (Placement, str)
        The clearest first; empty if the plan fits nowhere.
    """
    pitches = possible_pitches(plan, scales.image.shape)
    if len(plan.members) > 1 and not plan.places[plan.members[1]].min(axis=0).any() and not plan.is_to_scale:
        block = _best(scales, plan.block(0), expected, possible_pitches(plan.block(0), scales.image.shape))
        if block is None:
            return []
        expected = block[0].steps @ block[0].orientation.T
        plan = with_blocks_found(plan, ScoreMaps(block[0].evidence, expected, plan.block(0)))
    first = _best(scales, plan, expected, pitches)
    if first is None:
        return []
    copies = [first]
    while len(copies) < MOST_COPIES and not misfit(first[0]):
        scales.take(copies[-1][0].outline(1.0))
        copy = _further_copy(scales, [placement for placement, _ in copies])
        if copy is None:
            break
        copies.append(copy)
    return copies


def _further_copy(scales: Scales, found: list[Placement]) -> tuple[Placement, str] | None:
    first = found[0]
    plan = first.plan
    blobs = scales.at(first.pitch).blobs
    has_anchors = (plan.kinds == LIT).sum() >= 3
    fewest = 0.6 * (plan.kinds == LIT).sum() if has_anchors else max(0.2 * first.shows_spot.sum(), 5)
    has_room = first.evidence.size.prod() > (len(found) + 1) * abs(np.linalg.det(first.outline(0.5)[1:]))
    has_room &= bool(
        (first.evidence.size > 1.9 * np.ptp(first.xy, axis=0)).any()
    )  # side by side, or one above the other
    if not has_room or (blobs.weights > CLEAR_WEIGHT).sum() < fewest:
        return None
    copy = _best(scales, plan, first.steps, np.array([first.pitch]), is_copy=True)
    if copy is None or any(_overlap(copy[0], other) for other in found):
        return None
    if has_anchors:
        return copy if copy[0].lit_anchors > COPY_ANCHORS else None
    return copy if not misfit(copy[0]) and copy[0].support > COPY_SUPPORT * first.support else None


def _merit(placement: Placement) -> float:
    """A frame far too fine finds many blobs on a few large spots, and leaves as many unexplained."""
    return min(placement.support, MISFIT_SHARE * placement.support) if misfit(placement) else placement.support


def _overlap(placement: Placement, other: Placement) -> bool:
    return bool(is_inside(placement.xy, other.outline(0.5)).any())


def _best(
    scales: Scales, plan: Plan, expected: Array | None, pitches: Array, *, is_copy: bool = False
) -> tuple[Placement, str] | None:
    usual = UPRIGHT if expected is None else orientation_of(expected)
    found: list[Placement] = []
    tried: list[Array] = []
    for frame in _frames(scales, plan, expected, pitches, is_copy):
        stop_if_abandoned()
        if any(is_like(frame, other, 0.1 / (plan.extent.max() + 1)) for other in tried):
            continue
        tried.append(frame)
        in_frame = _in_frame(scales.at(pitch_of(frame)), plan, frame, usual)
        found += [placement for placement in in_frame if not placement.is_noise]
        if found and _is_convincing(max(found, key=_merit)):
            break
    if is_copy:
        found = [placement for placement in found if abs(placement.pitch / pitches[0] - 1) < SAME_PITCH]
    if not found:
        return None
    best = max(found, key=_merit)
    if not (plan.is_to_scale or is_copy or len(plan.members) > 1 or _has_no_gaps(best)):
        found += _with_gaps(found, usual)
        best = max(found, key=_merit)
    if best.support < LEAST_SUPPORT or best.is_noise or best.explained_share < CHANCE_FIT:
        return None
    found = [placement for placement in found if _overlap(placement, best)]
    as_usual = [placement for placement in found if np.array_equal(placement.orientation, usual)]
    lead = best.support - max((placement.support for placement in as_usual), default=-np.inf)
    if lead < TURN_LEAD:  # nothing says that it is turned
        found = as_usual
        best = max(found, key=_merit)
    rivals = [placement for placement in found if placement is not best and not misfit(placement)]
    best, shifts = settled(best)
    doubt = misfit(best) or shifts or rivalry(best, rivals)
    if not doubt and expected is not None and TURN_LEAD <= lead < RUN_LEAD:
        doubt = "may be the wrong way round: it seems to lie otherwise than the others"
    return best, doubt


def _frames(scales: Scales, plan: Plan, expected: Array | None, pitches: Array, is_copy: bool) -> Iterator[Array]:
    """The cheap and likely ones first."""
    if expected is not None:
        yield expected @ orientation_of(expected).T
    is_large = len(plan.places) > MANY_SPOTS
    if not is_large:
        yield from anchor_frames(scales, plan, pitches)
    is_square = plan.step.max() < 1.05
    lattice = None if is_copy else find_lattice(scales.image, 1.0 if plan.is_to_scale and is_square else None)
    if lattice is not None:
        yield lattice.steps if is_square else lattice.steps * lattice.pitch.min() / lattice.pitch
    if is_large:
        yield from anchor_frames(scales, plan, pitches)
    yield from comb_frames(scales, plan, pitches)


def _in_frame(evidence: Evidence, plan: Plan, frame: Array, usual: Array, cost: float = 0.0) -> list[Placement]:
    """The best placement in each orientation that comes near the best of all."""
    maps = ScoreMaps(evidence, frame, plan)
    if abs(frame[1, 0]) > OBLIQUE * pitch_of(frame):
        cost += OBLIQUE_COST
    found: list[Placement] = []
    for orientation in sorted(ORIENTATIONS, key=lambda orientation: not np.array_equal(orientation, usual)):
        stiff = place_stiffly(maps, plan, orientation)
        if stiff is None:
            continue
        stiff = replace(stiff, cost=cost)
        lead = max((placement.support for placement in found), default=0.0)
        if len(plan.members) == 1 and stiff.support < 0.4 * lead - 3 * DECISIVE:
            continue
        # Where blocks are full, their own spots give the pitch better than their places do.
        has_full_blocks = len(plan.members) > 1 and (evidence.blobs.weights > CLEAR_WEIGHT).sum() > max(
            FEWEST_FULL * len(plan.members), 0.5 * len(plan.places)
        )
        found.append(with_blocks_moved(stiff if has_full_blocks else refined(stiff), maps))
        is_plain = found[0].explained_share > 0.97 or LIT in plan.kinds
        if np.array_equal(orientation, usual) and is_plain and found[0].roles_agree and _is_convincing(found[0]):
            break
    return found


def _is_convincing(placement: Placement) -> bool:
    """Whether no other frame could be better."""
    spots = placement.shows_spot.sum()
    if spots > MANY_SPOTS:
        return placement.explained_share > FULL_FIT
    if placement.cost:
        return False
    if (placement.plan.kinds == LIT).sum() >= FEWEST_ANCHORS:
        misses = placement.evidence.match(placement.xy[placement.plan.kinds == LIT], placement.pitch)[1]
        is_anchored = placement.lit_anchors == 1 and misses.max() < 2 * CLOSE_FIT
        return bool(is_anchored and not misfit(placement) and placement.support > 2 * LEAST_SUPPORT)
    clear_blobs = (placement.evidence.blobs.weights > CLEAR_WEIGHT).sum()
    return bool(spots >= max(FEWEST_FULL, 0.7 * clear_blobs) and placement.explained_share > FULL_FIT)


def _has_no_gaps(placement: Placement) -> bool:
    return placement.explained_share > 0.7 and placement.lit_anchors == 1 and placement.usual_miss < CLOSE_FIT


def _with_gaps(found: list[Placement], usual: Array) -> Iterator[Placement]:
    """From the best placement that stands upright, and the best that lies on its side."""
    ranked = sorted(found, key=_merit)
    for start in {bool(placement.orientation[0, 0]): placement for placement in ranked}.values():
        if _merit(start) < 0.5 * _merit(ranked[-1]):
            continue
        for plan, steps, cost in gapped_plans(start):
            if cost:
                yield from _in_frame(start.evidence, plan, steps @ start.orientation.T, usual, cost)
