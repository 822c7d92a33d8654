"""Choosing among placements that fit nearly alike, and saying how far off the chosen one may be."""

from dataclasses import replace

import numpy as np

from spotcore.arrays.evidence import Evidence
from spotcore.arrays.placing import DECISIVE, Placement
from spotcore.arrays.plan import LIT, MAYBE_LIT
from spotcore.core.arrays import Array

MOST_LINES = 12  # of shift that are tried along each axis
LONE_SPOT = 0.2  # in score: what a spot can count for if its replicate is dark
CHANCE_SDS = 2.0  # of the score that dust gives to blank lines
BLANKS_LAST = 1.5  # in score: a print run that ends early leaves its last lines blank
BLANKS_FIRST = 1.0  # the same, on a scan that is upside down
OUTSIDE_COST = 0.3  # in score, for each position on the slide's edge or beyond the scan
MOST_OUTSIDE_COST = 3.0  # less than decisive, as a scan may be cropped
FAINT_BEAD = 0.4  # of the usual spot's height
SCORE_SHARE = 0.15  # of a lead that is not decisive, and so largely chance
LEAST_EXPLAINED = 0.55  # of the strongest blobs on a layout; comets and dust make up less
LEAST_EXPLAINED_IF_ANCHORED = 0.42  # a negative sample may show more specks than spots
LEAST_EXPLAINED_IF_MANY = 0.65
MANY_FOR_DUST = 80  # spots, which specks do not outnumber
LEAST_LIT_ANCHORS = 0.6
FULL_SHARE = 0.5  # of the analytes; with fewer lit, blanks that glow could be taken for them
ELSEWHERE = 0.5  # pitches, from which a position is on another spot


def settled(placement: Placement) -> tuple[Placement, str]:
    """Shifted as a whole to where it fits best, with words for the shifts that the spots cannot rule out."""
    plan = placement.plan
    evidence = placement.evidence.against_strays(placement.xy, placement.pitch)
    evidence = evidence.without(_on_edges(placement))
    for _ in range(3):
        shifts = _shifts(placement)
        scores = np.array([_score(placement, evidence, shift) for shift in shifts])
        lines = (shifts - shifts[scores.argmax()]) @ np.linalg.inv(placement.steps).T / plan.step
        is_possible = scores >= scores.max() - DECISIVE - _chance(placement, evidence, lines)
        possible = shifts[is_possible]
        merits = SCORE_SHARE * scores[is_possible]
        if len(possible) > 1:
            merits += _likelihoods(placement, possible)
        best = possible[merits.argmax()]
        if not best.any():
            break
        rival_shifts = np.r_[placement.rival_shifts, [[0, 0]]] - best
        placement = replace(placement, xy=placement.xy + best, rival_shifts=rival_shifts)
    columns, rows = np.abs((possible - best) @ np.linalg.inv(placement.steps).T / plan.step).max(axis=0)
    distances = [_counted(count, noun) for count, noun in ((rows, "row"), (columns, "column")) if count > ELSEWHERE / 2]
    return placement, f"could be up to {' and '.join(distances)} off" if distances else ""


def misfit(placement: Placement) -> str:
    """Words for a layout that is not this array's, or nothing."""
    if placement.lit_anchors < LEAST_LIT_ANCHORS:
        return f"may be wholly wrong: only {placement.lit_anchors:.0%} of its markers and positive controls show"
    is_anchored = LIT in placement.plan.kinds and placement.lit_anchors == 1
    least = LEAST_EXPLAINED_IF_ANCHORED if is_anchored else LEAST_EXPLAINED
    if placement.shows_spot.sum() > MANY_FOR_DUST:
        least = LEAST_EXPLAINED_IF_MANY
    if placement.explained_share < least:
        return f"may be wholly wrong: only {placement.explained_share:.0%} of the clearest spots lie on it"
    return ""


def rivalry(placement: Placement, rivals: list[Placement]) -> str:
    """Words for the best of the other placements of the same array, if it is about as good; or nothing."""
    kinds = placement.plan.kinds
    is_turned = not np.array_equal(placement.orientation, np.eye(2))
    if is_turned and LIT not in kinds and placement.shows_spot[kinds == MAYBE_LIT].mean() < FULL_SHARE:
        return "may be the wrong way round: the layout has no markers to tell by"
    for rival in sorted(rivals, key=lambda rival: -rival.support):
        distance = np.quantile(np.hypot(*(rival.xy - placement.xy).T), 0.95) / placement.pitch
        if rival.support < placement.support - DECISIVE or distance < ELSEWHERE:
            continue
        if not np.array_equal(rival.orientation, placement.orientation):
            return "may be the wrong way round: it fits as well turned or mirrored"
        if rival.plan is not placement.plan or abs(rival.pitch / placement.pitch - 1) > 0.05:
            return f"could be up to {_counted(distance, 'spot')} off: it fits as well with other spacings"
    return ""


def _on_edges(placement: Placement) -> Array:
    """Which blobs are faint beads on a long straight line, that could pass for a row of spots."""
    evidence = placement.evidence
    heights = evidence.blobs.heights
    spots = evidence.match(placement.xy[placement.shows_spot], placement.pitch)[0]
    is_faint = heights < FAINT_BEAD * np.median(heights[spots] if len(spots) else heights)
    return np.asarray(is_faint & evidence.is_on_edge(evidence.blobs.xy))


def _counted(count: float, noun: str) -> str:
    whole = max(round(count), 1)
    return f"{whole} {noun}" if whole == 1 else f"{whole} {noun}s"


def _shifts(placement: Placement) -> Array:
    """In pixels: none, whole lines along each axis, and the rivals that still overlap it."""
    plan = placement.plan
    columns, rows = np.minimum(plan.lines.max(axis=0), MOST_LINES)
    lines = [(0, 0), (1, 1), (1, -1), (-1, 1), (-1, -1)]
    lines += [(count, 0) for count in range(-columns, columns + 1) if count]
    lines += [(0, count) for count in range(-rows, rows + 1) if count]
    shifts = list(np.array(lines) * plan.step)
    for rival in placement.rival_shifts @ np.linalg.inv(placement.steps).T:
        overlaps = (np.abs(rival) < plan.extent + 0.5).all()
        if overlaps and np.abs(shifts - rival).max(axis=1).min() > 0.4:
            shifts.append(rival)
    return np.asarray(np.array(shifts) @ placement.steps.T)


def _score(placement: Placement, evidence: Evidence, shift: Array) -> float:
    scores = evidence.scores(placement.xy + shift, placement.pitch, placement.plan.kinds)
    return float(np.minimum(scores, scores[placement.plan.partners] + LONE_SPOT).sum())


def _chance(placement: Placement, evidence: Evidence, lines: Array) -> Array:
    """The lead that dust could give, over the positions that a shift by so many lines brings onto new ground."""
    plan = placement.plan
    between = placement.xy + placement.steps @ (plan.step / 2)
    scores = evidence.scores(between, placement.pitch, np.full(len(between), MAYBE_LIT))
    scores = np.minimum(scores, scores[plan.partners] + LONE_SPOT)
    share = np.minimum(np.abs(lines) / (plan.lines.max(axis=0) + 1), 1).sum(axis=1)
    return np.asarray(CHANCE_SDS * scores.std() * np.sqrt(2 * share * len(between)))


def _likelihoods(placement: Placement, shifts: Array) -> Array:
    """What speaks for each shift where the spots do not: blank lines lie at one end, and on the slide."""
    evidence = placement.evidence
    lines = placement.plan.lines
    merits = np.zeros(len(shifts))
    outside = np.zeros(len(shifts))
    for number, shift in enumerate(shifts):
        xy = placement.xy + shift
        shows_spot = evidence.shows_spot(xy, placement.pitch)
        outside[number] = (~shows_spot & (evidence.is_beyond(xy, placement.pitch / 2) | evidence.is_on_edge(xy))).sum()
        for line in lines.T:
            counts = np.bincount(line, shows_spot)
            is_full = counts > 0.3 * counts.max()
            merits[number] += BLANKS_LAST if is_full[0] else BLANKS_FIRST * is_full[-1]
    return np.asarray(merits - np.minimum(OUTSIDE_COST * (outside - outside.min()), MOST_OUTSIDE_COST))
