"""Laying a plan on a scan: first as one stiff body, and then each block as far as its spots ask."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from spotcore.arrays.evidence import CLEAR_WEIGHT, TOLERANCE, Evidence, feature_scores, is_inside
from spotcore.arrays.frames import pitch_of
from spotcore.arrays.plan import DARK, LIT, MAYBE_LIT, Plan
from spotcore.core.arrays import Array

UPRIGHT = np.eye(2, dtype=int)
FLIPS = [np.diag(signs) for signs in ((1, 1), (-1, -1), (-1, 1), (1, -1))]
ORIENTATIONS = [*FLIPS, *(flip[::-1] for flip in FLIPS)]  # upright first; the last four lie on their side
CELLS = 6  # of a score map, in a pitch
MOST_OVERHANG = 0.25  # of the plan's width or height, beyond the scan
OFF_SCAN = -0.7  # added to the score of a place beyond the scan
DECISIVE = 4.0  # a lead in score, about 50 to 1, that settles a question
MOVE_COST = 4.0  # in score, for a block to leave its place at all
MOVE_COST_PER_PITCH = 8.0
BLOCK_REACH = 3.0  # pitches that a block may move, if no other is in its way
BLOCK_ROUNDS = 8  # a slide settles in fewer
FEWEST_FOR_FORMATION = 8  # blocks
FULL_ENOUGH = 0.15  # of the positions on spots before any block has moved; chance gives about half of it
ANCHOR_WEIGHT = 3.0  # in a fit, as an anchor's blob is seldom a stray
NOISE_HEIGHT = 4.0  # standard deviations of a pixel, which no blob of noise reaches
FEWEST_TO_BEND = 40  # spots of a block
# As if by so many spots, a block is held where it is, unturned and straight.
STIFFNESS = np.array([1.0, 1, 1, 6, 10, 10])


@dataclass(frozen=True, eq=False)
class Placement:
    """A plan on a scan.

    Attributes
    ----------
    plan : Plan
    evidence : Evidence
    steps : ndarray, shape (2, 2)
        Its columns are the plan's unit steps in x and in y, in pixels.
    xy : ndarray, shape (n, 2)
        Each position, in pixels.
    rival_shifts : ndarray, shape (m, 2)
        Moves of the whole, in pixels, that also put many positions on spots.
    loose_blocks : tuple of int
        Those that fit about as well a line further on.
    cost : float
        What its score is lowered by, for gaps that the layout does not state.
    """

    plan: Plan
    evidence: Evidence
    steps: Array
    xy: Array
    rival_shifts: Array
    loose_blocks: tuple[int, ...] = ()
    cost: float = 0.0

    @property
    def pitch(self) -> float:
        """The smaller of the two, in pixels."""
        return pitch_of(self.steps)

    @property
    def orientation(self) -> Array:
        """The one of `ORIENTATIONS` that it is nearest to."""
        return orientation_of(self.steps)

    @cached_property
    def support(self) -> float:
        """The log of its odds against chance."""
        return self.evidence.support(self.xy, self.pitch, self.plan.kinds) - self.cost

    @cached_property
    def shows_spot(self) -> Array:
        """For each position."""
        return self.evidence.shows_spot(self.xy, self.pitch)

    @cached_property
    def lit_anchors(self) -> float:
        """The share of the anchors that lie on a bright spot; 1 if there are none."""
        anchors = self.xy[self.plan.kinds == LIT]
        if not len(anchors):
            return 1.0
        index, distance = self.evidence.match(anchors, self.pitch)
        is_bright = self.evidence.brightness(len(anchors))[index] * self.evidence.blobs.weights[index] > 0.2
        return float((is_bright & (distance < 1.4 * TOLERANCE)).mean())

    @cached_property
    def explained_share(self) -> float:
        """Of the strongest blobs in and around it, as many as it has spots: the share, by height, on its positions."""
        blobs = self.evidence.blobs
        is_near = is_inside(blobs.xy, self.outline(1.6)) & (blobs.weights > CLEAR_WEIGHT)
        strongest = np.flatnonzero(is_near)[: self.shows_spot.sum()]
        if not len(strongest):
            return 0.0
        heights = np.minimum(blobs.heights[strongest], np.quantile(blobs.heights[strongest], 0.8)) + 1e-30
        return float(np.average(self.evidence.explained(self.xy, self.pitch)[strongest], weights=heights))

    @property
    def is_noise(self) -> bool:
        """Whether it rests on blobs that noise alone would make. Faint ones count if many lie on it, and few off."""
        if self.shows_spot.sum() >= FEWEST_TO_BEND and self.explained_share > 0.7:
            return False
        heights = self.evidence.blobs.heights[self.evidence.explained(self.xy, self.pitch)]
        return bool((heights > NOISE_HEIGHT * self.evidence.noise).sum() < 3)

    @property
    def usual_miss(self) -> float:
        """The median distance from a position to its spot, in pitches."""
        misses = self.evidence.match(self.xy[self.shows_spot], self.pitch)[1]
        return float(np.median(misses)) if len(misses) else np.inf

    @property
    def roles_agree(self) -> bool:
        """Whether all anchors are lit, and hardly any blanks."""
        is_dark = self.plan.kinds == DARK
        return self.lit_anchors == 1 and self.shows_spot[is_dark].sum() <= 0.1 * is_dark.sum()

    def outline(self, margin: float) -> Array:
        """The parallelogram around it, widened by ``margin`` pitches, as `is_inside` takes it."""
        places = self.xy @ np.linalg.inv(self.steps).T
        corner = places.min(axis=0) - margin
        return np.asarray(np.r_[[corner], np.diag(places.max(axis=0) + margin - corner)] @ self.steps.T)


def orientation_of(steps: Array) -> Array:
    """The one of `ORIENTATIONS` that a 2 x 2 matrix of steps is nearest to."""
    return max(ORIENTATIONS, key=lambda orientation: float((orientation * steps).sum()))


class ScoreMaps:
    """For each kind of feature, its score at every place of a scan, drawn upright in one frame."""

    def __init__(self, evidence: Evidence, frame: Array, plan: Plan) -> None:
        self.evidence = evidence
        self.frame = frame
        corners = evidence.size * [[0, 0], [1, 0], [0, 1], [1, 1]] @ np.linalg.inv(frame).T
        margin = np.minimum(MOST_OVERHANG * plan.extent.max(), BLOCK_REACH) + 1
        self.origin = corners.min(axis=0) - margin
        x, y = (np.arange(side * CELLS) / CELLS for side in np.ptp(corners, axis=0) + 2 * margin)
        xy = (x[None, :, None] * frame[:, 0] + y[:, None, None] * frame[:, 1] + frame @ self.origin).astype(np.float32)
        gains = evidence.gains(xy, pitch_of(frame), int((plan.kinds == LIT).sum()))
        off_scan = OFF_SCAN * evidence.is_beyond(xy)
        self.maps = {
            kind: (feature_scores(*gains, kind) + off_scan).astype(np.float32)
            for kind in (MAYBE_LIT, LIT, DARK)
            if kind in plan.kinds
        }

    @property
    def size(self) -> Array:
        """The width and height, in pitches."""
        return np.asarray((np.array(next(iter(self.maps.values())).shape[::-1]) - 2) / CELLS)

    def slide(self, places: Array, kinds: Array, reach: float = np.inf) -> tuple[Array, Array]:
        """Score these upright places under every shift within ``reach`` pitches.

        Returns
        -------
        scores : ndarray
            A map with `CELLS` pixels to a pitch. It is empty if the places do not fit on the scan.
        first_shift : ndarray, shape (2,)
            The shift that its first pixel stands for.
        """
        corner = places.min(axis=0)
        columns, rows = np.rint((places - corner) * CELLS).astype(int).T
        span = np.array([columns.max(), rows.max()]) + 1
        low = np.maximum(np.rint((corner - self.origin - reach) * CELLS), 0).astype(int)
        high = np.minimum(np.rint((corner - self.origin + reach) * CELLS) + span, self.size * CELLS + 2).astype(int)
        if (high - low < span).any():
            return np.zeros((0, 0)), corner
        total = np.zeros((high - low - span + 1)[::-1], np.float32)
        for kind, scores in self.maps.items():
            template = np.zeros(span[::-1], np.float32)
            template[rows[kinds == kind], columns[kinds == kind]] = 1
            if template.any():
                total += cv2.matchTemplate(scores[low[1] : high[1], low[0] : high[0]], template, cv2.TM_CCORR)
        return total, self.origin + low / CELLS - corner


def peaks(scores: Array, count: int) -> tuple[Array, Array]:
    """The highest local maxima of a score map: their places in pitches, and their scores."""
    rows, columns = np.nonzero(scores == cv2.dilate(scores, np.ones((CELLS - 1, CELLS - 1), np.uint8)))
    best = np.argsort(-scores[rows, columns], kind="stable")[:count]
    return np.c_[columns, rows][best] / CELLS, scores[rows, columns][best]


def place_stiffly(maps: ScoreMaps, plan: Plan, orientation: Array) -> Placement | None:
    """Where the whole plan scores best in this frame and orientation; None if it does not fit on the scan."""
    places = plan.places @ orientation.T
    scores, first_shift = maps.slide(places, plan.kinds)
    if not scores.size:
        return None
    shifts = peaks(scores, 16)[0]
    xy = (places + first_shift + shifts[0]) @ maps.frame.T
    return Placement(plan, maps.evidence, maps.frame @ orientation, xy, (shifts[1:] - shifts[0]) @ maps.frame.T)


def refined(placement: Placement) -> Placement:
    """Still as one body, stretched and turned to fit the blobs that are near its positions."""
    plan = placement.plan
    centred = plan.places - plan.places.mean(axis=0)
    terms = np.c_[np.ones(len(centred)), centred]
    moves = _fitted_moves(placement, slice(None), terms, np.array([0.01, 1, 1]), (0.3, 0.25, 0.2, 0.15, 0.12))
    return replace(placement, xy=placement.xy + terms @ moves, steps=placement.steps + moves[1:].T)


def with_blocks_moved(placement: Placement, maps: ScoreMaps) -> Placement:
    """Each block is moved where its spots outweigh the layout's word, and a full one may turn and bend."""
    plan = placement.plan
    if len(plan.members) == 1:
        return bent(placement)
    reaches = _free_reaches(plan)
    is_free = _free_axes(plan)
    # Full blocks may have drifted farther than one reach, as when their rows are sheared.
    for _ in range(BLOCK_ROUNDS if placement.shows_spot.mean() > FULL_ENOUGH else 1):
        places = placement.xy @ np.linalg.inv(maps.frame).T
        slid = [
            maps.slide(places[rows], plan.kinds[rows], reach) for rows, reach in zip(plan.members, reaches, strict=True)
        ]
        shifts, _ = _block_shifts(slid, np.zeros(2), is_free)
        shifts, is_loose = _block_shifts(slid, np.median(shifts, axis=0), is_free)
        xy = placement.xy + shifts[plan.blocks] @ maps.frame.T
        placement = replace(placement, xy=xy)
        if (np.abs(shifts).max(axis=1) < np.maximum(reaches - 1, 0.3)).all():
            break
        placement = _in_formation(placement)
    is_loose |= _collisions(placement)
    return bent(replace(placement, loose_blocks=tuple(np.flatnonzero(is_loose).tolist())))


def _in_formation(placement: Placement) -> Placement:
    """With each block that is far from where most of the others put it, put there."""
    plan = placement.plan
    firsts = [rows.start for rows in plan.members]
    planned = plan.places[firsts]
    reach = BLOCK_REACH / 2 * placement.pitch
    if len(firsts) < FEWEST_FOR_FORMATION or not plan.is_to_scale:
        return placement
    matrix, agrees = cv2.estimateAffine2D(planned, placement.xy[firsts], ransacReprojThreshold=reach)
    if matrix is None:
        return placement
    moves = np.where(agrees, 0, planned @ matrix[:, :2].T + matrix[:, 2] - placement.xy[firsts])
    return replace(placement, xy=placement.xy + moves[plan.blocks])


def _collisions(placement: Placement) -> Array:
    """For each block, whether it has come to claim the spots of another."""
    index, distance = placement.evidence.match(placement.xy, placement.pitch)
    claims = np.bincount(index[distance < TOLERANCE], minlength=len(placement.evidence.rarity))
    return np.bincount(placement.plan.blocks, (distance < TOLERANCE) & (claims[index] > 1)) > 2


def bent(placement: Placement) -> Placement:
    """Each block follows its spots by a fraction of a pitch."""
    plan = placement.plan
    xy = placement.xy.copy()
    for rows in plan.members:
        lines = plan.lines[rows]
        x, y = (2 * (lines + 0.5) / (lines.max(axis=0) + 1) - 1).T
        terms = np.c_[np.ones_like(x), x, y, x * y, x * x - 1 / 3, y * y - 1 / 3]
        if placement.shows_spot[rows].sum() < FEWEST_TO_BEND:
            terms = terms[:, :1]
        xy[rows] += terms @ _fitted_moves(placement, rows, terms, STIFFNESS[: terms.shape[1]], (0.2, 0.16, 0.12))
    return replace(placement, xy=xy)


def _fitted_moves(
    placement: Placement, rows: slice, terms: Array, stiffness: Array, tolerances: tuple[float, ...]
) -> Array:
    """The pixels of x and y for each of the ``terms`` that bring these positions onto their blobs."""
    blobs = placement.evidence.blobs
    start = placement.xy[rows]
    trust = np.array([1, ANCHOR_WEIGHT, 0.1])[placement.plan.kinds[rows]]
    leeway = np.where(placement.plan.kinds[rows] == LIT, 1.5, 1)  # an anchor is there, even if comets pull elsewhere
    moves = np.zeros((terms.shape[1], 2))
    for tolerance in tolerances:
        index, distance = placement.evidence.match(start + terms @ moves, placement.pitch)
        weighted = terms.T * (
            trust * blobs.weights[index] * np.exp(-0.5 * np.minimum(distance / (tolerance * leeway), 9) ** 2)
        )
        moves = np.linalg.solve(weighted @ terms + np.diag(stiffness), weighted @ (blobs.xy[index] - start))
    return moves


def _free_reaches(plan: Plan) -> Array:
    """How far each block can move without taking a neighbour's spots."""
    lows = np.array([plan.places[rows].min(axis=0) for rows in plan.members])
    highs = np.array([plan.places[rows].max(axis=0) for rows in plan.members])
    gaps = np.maximum(lows[:, None] - highs, lows - highs[:, None]).max(axis=2)
    np.fill_diagonal(gaps, np.inf)
    return np.asarray(np.clip(gaps.min(axis=1) - 0.6, 0.3, BLOCK_REACH))


def _free_axes(plan: Plan) -> Array:
    """Blocks x 2: along which axes nothing but its own spots places a block, neither the layout nor one in line."""
    corners = np.array([plan.places[rows].min(axis=0) for rows in plan.members])
    in_line = (np.abs(corners[:, None] - corners) < 1).sum(axis=1)
    return np.asarray((in_line == 1) & (not plan.is_to_scale))


def _block_shifts(slid: list[tuple[Array, Array]], usual: Array, is_free: Array) -> tuple[Array, Array]:
    """Each block's best shift, in pitches, if leaving the ``usual`` one has its cost; and whether another is near."""
    shifts = np.tile(usual, (len(slid), 1))
    is_loose = np.zeros(len(slid), bool)
    for block, (scores, first_shift) in enumerate(slid):
        if not scores.size:
            continue
        tried = np.indices(scores.shape)[::-1].reshape(2, -1).T / CELLS + first_shift
        distance = np.hypot(*(tried - usual).T)
        is_in_place = distance < 1 / CELLS
        merits = scores.ravel() - np.where(is_in_place, 0, MOVE_COST + MOVE_COST_PER_PITCH * distance)
        best = merits.argmax()
        if not is_in_place[best]:
            shifts[block] = tried[best]
        is_elsewhere = np.hypot(*(tried - tried[best]).T) > 0.7
        is_loose[block] = (merits[is_elsewhere] > merits[best] - DECISIVE / 2).any()
        is_along_free = (np.abs(tried - tried[best]) < 0.3)[:, ~is_free[block]].all(axis=1)
        is_loose[block] |= (scores.ravel()[is_elsewhere & is_along_free] > scores.ravel()[best] - DECISIVE / 2).any()
    return shifts, is_loose
