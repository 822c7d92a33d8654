"""The default matcher: neighbour voting finds sure pairs, and a smooth warp brings in the rest."""

from dataclasses import replace
from itertools import islice

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from spotcore.core.arrays import Array
from spotcore.matching.cloud import Cloud
from spotcore.matching.grow import Matches, grow
from spotcore.matching.seeds import SAME_PLACE, Ballot, Seed

MOST_SEEDS = 6  # that are grown; it bounds the time spent on unrelated lists
MOST_REPAIRS = 4  # new seeds that are sought where the warp seems lost
SHORT = 150  # in a list this short, further footholds are cheap to try
CONVINCING = 0.15  # evidence for each spot of a long list, at which no other foothold is tried
# A flexible warp finds a few pairs between any two lists, and with them up to this much evidence.
CHANCE_EVIDENCE = 25
CHANCE_EVIDENCE_PER_SPOT = 0.03
NEARLY_ALL = 0.7  # of a short list; with so many paired, pairing all is tried too
LEAST_ASTRAY = 6  # spots; fewer lack partners by chance
REPAIR_PROBES = 16  # spots at which a new seed is sought
LEAST_DISPUTED = 4  # pairs that a new seed must change, to be worth growing
LEAST_REPAIR_GAIN = 2  # in evidence: the new match must be seven times as likely


def vote_and_grow(reference: Cloud, target: Cloud) -> Matches | None:
    """The best match, or None where the lists agree no better than chance."""
    size = min(len(reference), len(target))
    best = None
    ballot = Ballot(reference, target)
    for seed in islice(ballot.seeds(), MOST_SEEDS):
        matches = grow(reference, target, seed)
        if max(len(reference), len(target)) <= SHORT and NEARLY_ALL * size < len(matches.reference) < size:
            completed = grow(reference, target, _all_paired(reference, target, matches, seed))
            matches = max(matches, completed, key=lambda result: result.evidence)
        if best is None or matches.evidence > best.evidence:
            best = matches
        if len(best.reference) == size or (size > SHORT and best.evidence > CONVINCING * size + 20):
            break
    chance_evidence = min(size, CHANCE_EVIDENCE + CHANCE_EVIDENCE_PER_SPOT * size)
    return _repaired(ballot, best) if best and best.evidence > chance_evidence else None


def _repaired(ballot: Ballot, matches: Matches) -> Matches:
    """Where few pairs were found the warp may have lost its way: look for a foothold there, and grow from both."""
    reference = ballot.reference
    for attempt in range(MOST_REPAIRS):
        astray = np.flatnonzero(matches.astray)
        if len(astray) < LEAST_ASTRAY:
            break
        probes = np.random.default_rng(attempt).permutation(astray)[:REPAIR_PROBES]
        seed = ballot.seed_near(probes, matches.expected, matches.linear)
        if seed is None:
            continue
        moved = np.hypot(*(ballot.target.xy[seed.target] - matches.expected[seed.reference]).T)
        disputed = seed.reference[moved > SAME_PLACE * ballot.target.spacing]
        if len(disputed) < LEAST_DISPUTED:
            continue
        doubted = np.r_[seed.reference, reference.neighbours[np.r_[astray, disputed]].ravel()]
        is_undisputed = ~np.isin(matches.reference, doubted)
        pairs = (
            np.r_[matches.reference[is_undisputed], seed.reference],
            np.r_[matches.target[is_undisputed], seed.target],
        )
        regrown = grow(reference, ballot.target, Seed(*pairs, matches.linear, seed.noise, seed.evidence))
        if regrown.evidence < matches.evidence + LEAST_REPAIR_GAIN:
            break
        matches = regrown
    return matches


def _all_paired(reference: Cloud, target: Cloud, matches: Matches, seed: Seed) -> Seed:
    """A charge train matched one spot along leaves a spot over at each end; pairing everything moves it back."""
    design = np.c_[reference.xy, np.ones(len(reference))]
    affine = np.linalg.lstsq(design[matches.reference], target.xy[matches.target])[0]
    rows, columns = linear_sum_assignment(cdist(design @ affine, target.xy, "sqeuclidean"))
    return replace(seed, reference=rows, target=columns)


class VotingMatcher:
    """The `Matcher` ``voting``. It has no options."""

    def match(self, reference: Array, target: Array) -> tuple[Array, Array, Array]:
        matches = vote_and_grow(Cloud(reference), Cloud(target))
        if matches is None:
            return np.zeros(0, int), np.zeros(0, int), np.zeros(0)
        return matches.reference, matches.target, matches.probability
