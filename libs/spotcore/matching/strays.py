"""Strong spots that a smooth warp has missed: it is bent to those that are sure, and doubted near the others.

A warp is fitted to the spots that it nearly hit, so it knows nothing of those that it missed by a spot or more. Real
gels bend that far wherever no matched spot holds them, as at the rim of the pattern.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from spotcore.core.arrays import Array
from spotcore.imaging.filters import at
from spotcore.matching.agreement import Verdict
from spotcore.matching.partners import find_partners
from spotcore.matching.pattern import Pattern
from spotcore.matching.surface import LEAST_AREA
from spotcore.matching.warp import Warp, confidence_of

STRONG_SPOTS = 300  # of the reference; twice as many of the target may be their partners
FEWEST_WITNESSES = 12  # matched spots; the nearest so many hold a place
# What a smooth warp leaves out is taken for a random bend of this size, which changes over this distance.
BEND_SIGMAS = 3.0
BEND_LENGTH_SIGMAS = 30.0
# On real gels of different patients, strong spots stray from the warp by this share of their distance from a matched
# spot, beyond what the warp itself expects.
DRIFT = 0.015
SCATTER_SIGMAS = 0.4  # of a spot's own place, along one axis
MISSED_SIGMAS = 1.3  # a partner this far from its place was missed
FREE_SIGMAS = 9  # nearer to a matched spot than this, a missed partner may be a protein that ran differently
SURE = 0.6  # the probability from which the warp is bent to a missed partner
WORTH_A_DOUBT = 0.25  # and from which it is doubted there
HELD_SIGMAS = 5  # this near to a spot that was caught, the bend is right to half a sigma


def catch_strays(reference: Pattern, target: Pattern, verdict: Verdict) -> Warp:
    """The verdict's warp, bent to the strong spots that it surely missed, with a confidence that allows for others."""
    warp = verdict.warp
    sigma = reference.sigma * reference.frame.binning
    rows, heights = _strongest(reference, STRONG_SPOTS, target.frame.contains(warp(reference.peaks)))
    target_rows, target_heights = _strongest(target, 2 * STRONG_SPOTS, True)
    is_witness = verdict.alike & (KDTree(target.peaks).query(warp(reference.peaks))[0] < _scale(warp) * sigma)
    if min(is_witness.sum(), len(rows), len(target_rows)) <= FEWEST_WITNESSES:
        return warp
    xy = reference.peaks[rows]
    witnesses = reference.peaks[is_witness]

    # On the target, but turned and scaled as the reference is.
    back = np.linalg.inv(warp.linear).T
    expected = warp(xy) @ back
    found = target.peaks[target_rows] @ back
    usual = warp.variance(xy, sigma) + (SCATTER_SIGMAS * sigma) ** 2
    partners = find_partners(expected, (usual, usual + _slack(xy, witnesses, sigma)), heights, found, target_heights)
    gaps = found[partners.rows] - expected
    chance = partners.probability * (np.hypot(*gaps.T) > MISSED_SIGMAS * sigma) * ~is_witness[rows]

    nodes = np.stack(np.meshgrid(warp.x, warp.y), axis=2).reshape(-1, 2)
    freedom = KDTree(witnesses).query(xy)[0]
    is_caught = (chance > SURE) & (freedom > FREE_SIGMAS * sigma)
    moves = _bend(nodes, xy[is_caught], gaps[is_caught], witnesses, sigma)
    bent = warp.at(warp.positions.reshape(-1, 2) + moves @ warp.linear.T)
    if bent.least_area < LEAST_AREA:
        bent = warp
        is_caught[:] = False

    cell = np.ptp(warp.x[:2])
    is_stray = chance > WORTH_A_DOUBT
    # A stray casts doubt out to its nearest witness. If it was caught, it vouches for its own surroundings.
    doubts = _nearness(nodes, xy[is_stray], np.maximum(freedom[is_stray], cell)) * chance[is_stray]
    vouched = _nearness(nodes, xy[is_caught], max(HELD_SIGMAS * sigma, cell)) * chance[is_caught]
    drift = (DRIFT * KDTree(witnesses).query(nodes)[0]) ** 2
    held = np.minimum(confidence_of(warp.variance(nodes, sigma) + drift, sigma), warp.confidences.ravel())
    confidence = np.maximum(held * (1 - doubts).prod(axis=1), vouched.max(axis=1, initial=0))
    return replace(bent, confidences=confidence.reshape(warp.confidences.shape))


def _nearness(nodes: Array, places: Array, reach: Array | float) -> Array:
    """Nodes x places: near 1 within the reach, and near 0 beyond."""
    return np.asarray(np.exp(-((cdist(nodes, places) / reach) ** 4)))


def _strongest(pattern: Pattern, count: int, is_usable: Array | bool) -> tuple[Array, Array]:
    """The rows of the highest peaks, and their heights."""
    heights = np.nan_to_num(at(pattern.detail, pattern.frame.from_scan(pattern.peaks))) * is_usable
    rows = np.argsort(-heights, kind="stable")[: min(count, (heights > 0).sum())]
    return rows, heights[rows]


def _scale(warp: Warp) -> float:
    return float(np.sqrt(abs(np.linalg.det(warp.linear))))


def _covariance(distances: Array, sigma: float) -> Array:
    """Matern's, of order 3/2: the bend is smooth, but no smoother than it must be."""
    scaled = np.sqrt(3) * distances / (BEND_LENGTH_SIGMAS * sigma)
    return np.asarray((BEND_SIGMAS * sigma) ** 2 * (1 + scaled) * np.exp(-scaled))


def _slack(places: Array, witnesses: Array, sigma: float) -> Array:
    """The variance of the bend at each place, given that it is nil at the nearest witnesses."""
    distances, nearest = KDTree(witnesses).query(places, FEWEST_WITNESSES)
    points = witnesses[nearest] @ [1, 1j]
    among = _covariance(np.abs(points[:, :, None] - points[:, None]), sigma)
    among += (SCATTER_SIGMAS * sigma) ** 2 * np.eye(FEWEST_WITNESSES)
    towards = _covariance(distances, sigma)
    explained = (towards * np.linalg.solve(among, towards[..., None])[..., 0]).sum(axis=1)
    return np.asarray((BEND_SIGMAS * sigma) ** 2 - explained)


def _bend(nodes: Array, strays: Array, gaps: Array, witnesses: Array, sigma: float) -> Array:
    """How far each node moves, so that the strays close their gaps and the witnesses stay."""
    if not len(strays):
        return np.zeros_like(nodes)
    is_near = KDTree(strays).query(witnesses)[0] < 3 * BEND_LENGTH_SIGMAS * sigma
    points = np.r_[strays, witnesses[is_near]]
    among = _covariance(cdist(points, points), sigma) + (SCATTER_SIGMAS * sigma) ** 2 * np.eye(len(points))
    pulls = np.linalg.solve(among, np.r_[gaps, np.zeros((is_near.sum(), 2))])
    return np.asarray(_covariance(cdist(nodes, points), sigma) @ pulls)
