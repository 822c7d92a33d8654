"""Finding a first foothold between two spot lists, with no guess at where one lies on the other.

A hypothesis pairs one spot of each list under a linear map. The spot's neighbours then vote, from the nearest
outwards, each correcting the map for the next. The votes sum to a log likelihood ratio against chance, so a sum far
above the log of the number of hypotheses tried cannot be luck.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.ndimage import distance_transform_edt

from spotcore.core.arrays import Array
from spotcore.core.kernels import kernel
from spotcore.core.threads import in_parallel
from spotcore.matching.cloud import Cloud

VOTERS = 200  # nearest neighbours; farther out, no linear map holds
PAIRED_SHARE = 0.55  # of the spots that are assumed to have a partner; low, so that a missing one costs little
LOCAL_BEND = 0.035  # a neighbour strays from the linear map by this share of its distance
STRETCH = 0.09  # how far the true local map is from a hypothesis
HOPELESS = -3.5  # the log likelihood ratio at which a hypothesis is dropped; most reach it in a few votes
# position noise, as a share of the spacing between spots
PRECISE = 0.05
ROUGH = 0.15
PROBES_AT_ONCE = 4  # reference spots that are tried together; fixed, so that threads cannot change the result
NEARBY = 40  # target spots that are tried around an expected position
SAME_PLACE = 0.4  # in spot spacings; a nearer spot agrees with the warp
DOUBTFUL_MARGIN = 2  # a seed this far below the log of the hypotheses tried is still worth growing
TURN = np.array([[0.0, -1.0], [1.0, 0.0]])
MIRROR = np.diag([-1.0, 1.0])

Hypotheses = tuple[Array, Array, Array]  # target spots, linear maps, and each map's uncertainty
Proposer = Callable[[int, float], Hypotheses]
SURE_MARGIN = 5.0  # above the log of the hypotheses tried; luck gets there once in 150 searches
MOST_SURPRISE = 8  # half a squared distance in variances: four standard deviations
LEAST_AREA_CHANGE = 0.6  # a map that shrinks more while it is followed is collapsing
MOST_AREA_CHANGE = 1.7  # and one that swells more is running away
FADED_SHARE = 1e-4  # of its best likelihood ratio, at which a hypothesis is followed no further
MOST_LOG_SCALE = 0.6  # from the scale that the lists' spacings suggest


@dataclass(frozen=True, eq=False)
class Seed:
    """A few neighbouring pairs, from which a match can grow.

    Attributes
    ----------
    reference, target : ndarray of int
        The rows of each pair's spots.
    linear : ndarray, shape (2, 2)
        The local map from the reference to the target.
    noise : float
        The standard deviation of a position, in the target's units.
    evidence : float
        The log likelihood ratio against chance.
    """

    reference: Array
    target: Array
    linear: Array
    noise: float
    evidence: float


class Ballot:
    """Puts hypotheses about two lists to the vote."""

    def __init__(self, reference: Cloud, target: Cloud) -> None:
        self.reference = reference
        self.target = target
        self._lookup = _nearest_lookup(target)

    def seeds(self) -> Iterator[Seed]:
        """Footholds that chance cannot explain. The ways in which gels usually lie are tried first."""
        scale = self.target.spacing / self.reference.spacing
        upright = [np.eye(2) * factor for factor in ([1, scale] if 0.1 < abs(np.log(scale)) < 0.7 else [scale])]
        square = [scale * np.linalg.matrix_power(TURN, n) @ flip for flip in (np.eye(2), MIRROR) for n in range(4)]
        stages: list[tuple[Proposer, float, int]] = [
            (partial(self._anywhere, upright), PRECISE, 24),
            (partial(self._anywhere, upright), ROUGH, 64),
            (partial(self._anywhere, square[1:]), PRECISE, 12),
            (partial(self._pivoted, 1), PRECISE, 48),
            (partial(self._anywhere, square), ROUGH, 24),
            (partial(self._pivoted, -1), PRECISE, 20),
            (partial(self._pivoted, 1), ROUGH, 20),
        ]
        probes = np.random.default_rng(0).permutation(len(self.reference))
        margin = min(SURE_MARGIN, min(len(self.reference), len(self.target)) / 2)
        tried = 1
        for number, (propose, noise, count) in enumerate(stages):
            chosen = np.roll(probes, -24 * number)[:count]
            doubtful = []
            for first in range(0, len(chosen), PROBES_AT_ONCE):
                seed, hypotheses = self._best(propose, noise, chosen[first : first + PROBES_AT_ONCE])
                tried += hypotheses
                if seed.evidence > np.log(tried) + margin:
                    yield seed
                elif seed.evidence > np.log(tried) - DOUBTFUL_MARGIN and len(self.reference) > VOTERS:
                    doubtful.append(seed)
            if doubtful:  # where positions are rough, only the whole list can settle the matter
                yield max(doubtful, key=lambda seed: seed.evidence)

    def seed_near(self, probes: Array, expected: Array, linear: Array) -> Seed | None:
        """A foothold at one of ``probes``, not far from where each reference spot is ``expected`` on the target."""

        def propose(probe: int, noise: float) -> Hypotheses:
            starts = self.target.tree.query(expected[probe], min(NEARBY, len(self.target)))[1]
            # What agrees with the present warp would win the vote with the help of the spots further off.
            starts = starts[np.hypot(*(self.target.xy[starts] - expected[probe]).T) > SAME_PLACE * self.target.spacing]
            return starts, np.tile(linear, (len(starts), 1, 1)), np.full(len(starts), 1.5 * STRETCH)

        seed, tried = self._best(propose, PRECISE, probes, map)  # too little work to be worth the threads
        return seed if seed.evidence > np.log(tried + 1) - DOUBTFUL_MARGIN else None

    def _best(
        self, propose: Proposer, noise: float, probes: Array, run: Callable[..., Any] = in_parallel
    ) -> tuple[Seed, int]:
        """The best hypothesis about any of the probes, and the number tried."""
        results = list(run(lambda probe: self._poll(probe, propose(probe, noise), noise), probes))
        return max((seed for seed, _ in results), key=lambda seed: seed.evidence), sum(count for _, count in results)

    def _poll(self, probe: int, hypotheses: Hypotheses, noise: float) -> tuple[Seed, int]:
        reference = self.reference
        target = self.target
        voters = reference.tree.query(reference.xy[probe], min(VOTERS + 1, len(reference)))[1]
        voters = voters[voters != probe]
        offsets = reference.xy[voters] - reference.xy[probe]
        partners = np.full(len(voters), -1)
        linear = np.eye(2)
        noise *= target.spacing
        evidence, start = _vote(offsets, *hypotheses, noise, target.xy, target.density, *self._lookup, partners, linear)
        pairs = np.r_[probe, voters[partners >= 0]], np.r_[start, partners[partners >= 0]]
        return Seed(*pairs, linear, noise, evidence), len(hypotheses[0])

    def _anywhere(self, maps: list[Array], probe: int, noise: float) -> Hypotheses:
        """The probe on every target spot, under each of the given maps."""
        starts = np.repeat(np.arange(len(self.target)), len(maps))
        return starts, np.tile(np.array(maps), (len(self.target), 1, 1)), np.full(len(starts), STRETCH)

    def _pivoted(self, handedness: int, probe: int, noise: float) -> Hypotheses:
        """The probe on every target spot, turned and scaled so that a neighbour of each coincides."""
        reference = self.reference
        target = self.target
        pivots = (reference.xy[reference.neighbours[probe, 1:4]] - reference.xy[probe]) @ [handedness, 1j]
        target_offsets = (target.xy[target.neighbours[:, :8]] - target.xy[:, None]) @ [1, 1j]
        turns = target_offsets[:, :, None] / pivots[pivots != 0]
        plausible = np.abs(np.log(np.abs(turns) * reference.spacing / target.spacing + 1e-9)) < MOST_LOG_SCALE
        plausible &= np.abs(target_offsets[:, :, None]) > 0.5 * target.spacing
        (starts, neighbour, _) = np.nonzero(plausible)
        turn = turns[plausible]
        maps = np.stack([handedness * turn.real, -turn.imag, handedness * turn.imag, turn.real], axis=1)
        map_sds = np.hypot(STRETCH, 1.4 * noise * target.spacing / np.abs(target_offsets[starts, neighbour]))
        return starts.copy(), maps.reshape(-1, 2, 2), map_sds


def _nearest_lookup(target: Cloud) -> tuple[Array, Array, float]:
    """A raster of the nearest target spot, its origin, and its step."""
    origin = target.xy.min(axis=0) - target.spacing
    sides = target.xy.max(axis=0) + target.spacing - origin
    step = max(target.spacing / 8, float(np.sqrt(sides.prod() / (400 * len(target)))))
    raster = np.full((sides[::-1] / step).astype(int) + 1, -1, np.int32)
    raster[tuple(((target.xy - origin) / step).astype(int).T[::-1])] = np.arange(len(target))
    return raster[tuple(distance_transform_edt(raster < 0, return_distances=False, return_indices=True))], origin, step


@kernel
def _vote(
    offsets: Array,
    starts: Array,
    maps: Array,
    map_sds: Array,
    noise: float,
    xy: Array,
    density: Array,
    raster: Array,
    origin: Array,
    step: float,
    best_partners: Array,
    best_map: Array,
) -> tuple[float, int]:
    """The highest evidence and its target spot. A Kalman filter follows each hypothesis's shift and linear map."""
    best = -np.inf
    best_start = 0
    partners = np.empty(len(offsets), np.int64)
    taken_by = np.full(len(xy), -1)
    for hypothesis in range(len(starts)):
        start = starts[hypothesis]
        taken_by[start] = hypothesis
        x0 = xy[start, 0]
        y0 = xy[start, 1]
        xx = maps[hypothesis, 0, 0]
        xy_ = maps[hypothesis, 0, 1]
        yx = maps[hypothesis, 1, 0]
        yy = maps[hypothesis, 1, 1]
        area = abs(xx * yy - xy_ * yx)
        # Covariance of (shift, slope along u, slope along v); it is the same for both target axes.
        c00 = noise * noise
        c01 = 0.0
        c02 = 0.0
        c12 = 0.0
        c11 = c22 = map_sds[hypothesis] ** 2 * area
        ratio = 1.0
        highest = 0.0
        reached = 0
        for voter in range(len(offsets)):
            u, v = offsets[voter, 0], offsets[voter, 1]
            x, y = x0 + xx * u + xy_ * v, y0 + yx * u + yy * v
            column, row = (x - origin[0]) / step, (y - origin[1]) / step
            partners[voter] = -1
            vote = 1 - PAIRED_SHARE
            if 0 <= row < raster.shape[0] and 0 <= column < raster.shape[1]:
                other = raster[int(row), int(column)]
                k0 = c00 + c01 * u + c02 * v
                k1 = c01 + c11 * u + c12 * v
                k2 = c02 + c12 * u + c22 * v
                variance = k0 + k1 * u + k2 * v + noise * noise + LOCAL_BEND**2 * area * (u * u + v * v)
                dx, dy = xy[other, 0] - x, xy[other, 1] - y
                surprise = (dx * dx + dy * dy) / (2 * variance)
                if surprise < MOST_SURPRISE and taken_by[other] != hypothesis:
                    match = PAIRED_SHARE * np.exp(-surprise) / (2 * np.pi * variance * density[other])
                    vote += match
                    belief = match / vote
                    if belief > 0.5:
                        partners[voter] = other
                        taken_by[other] = hypothesis
                    dx, dy = dx * belief / variance, dy * belief / variance
                    x0 = x0 + k0 * dx
                    xx = xx + k1 * dx
                    xy_ = xy_ + k2 * dx
                    y0 = y0 + k0 * dy
                    yx = yx + k1 * dy
                    yy = yy + k2 * dy
                    gain = belief * (1 - (1 - belief) * surprise) / variance
                    c00 = c00 - gain * k0 * k0
                    c01 = c01 - gain * k0 * k1
                    c02 = c02 - gain * k0 * k2
                    c11 = c11 - gain * k1 * k1
                    c12 = c12 - gain * k1 * k2
                    c22 = c22 - gain * k2 * k2
            ratio *= vote
            if not LEAST_AREA_CHANGE * area < abs(xx * yy - xy_ * yx) < MOST_AREA_CHANGE * area:
                break  # a map that collapses finds a neighbour for everything
            if ratio > highest:
                highest = ratio
                reached = voter + 1
            if ratio < np.exp(HOPELESS) or ratio < FADED_SHARE * highest:
                break
        if highest > best:
            best = highest
            best_start = start
            for voter in range(len(offsets)):
                best_partners[voter] = partners[voter] if voter < reached else -1
            best_map[0, 0] = xx
            best_map[0, 1] = xy_
            best_map[1, 0] = yx
            best_map[1, 1] = yy
    return np.log(max(best, 1e-9)), best_start
