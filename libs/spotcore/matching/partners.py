"""Pairing spots through a warp that is known already, by their places and their strengths together.

Places alone cannot pair two gels that share few spots. But a strong spot seldom lies by chance where another is
expected, however many faint ones do.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.matching.grow import one_to_one, round_normal

CANDIDATES = 6  # nearest target spots that may be a spot's partner
CROWD = 24  # nearest spots, from which the density of spots of one strength is told
ALIKE_LOG = 0.7  # spots within about twofold are of one strength, for that density
LEAST_SPREAD_LOG = 0.35  # of the ratio of a pair's strengths; with less, a changed protein could not be paired
CHANGED_SHARE = 0.1  # of the pairs, whose strengths tell nothing
STRENGTH_CLASSES = 3  # each has its own share of paired spots, for gels differ most in their faint ones
ROUNDS = 12  # of pairing and learning in turn


@dataclass(frozen=True, eq=False)
class Partners:
    """The likeliest partner of each of n spots.

    Attributes
    ----------
    rows : ndarray of int, shape (n,)
        In the target's list.
    probability : ndarray, shape (n,)
    """

    rows: Array
    probability: Array


def find_partners(
    expected: Array,
    variances: tuple[Array, Array],
    strength: Array,
    target: Array,
    target_strength: Array,
    *,
    captured: float = 0,
) -> Partners:
    """Pair spots with those of the target, and learn meanwhile how many have partners and how their strengths relate.

    Parameters
    ----------
    expected : ndarray, shape (n, 2)
        Where each spot should lie on the target.
    variances : tuple of two ndarrays, shape (n,)
        Of that place along one axis: as a rule, and where the gel is bent more than the warp knows.
    strength : ndarray, shape (n,)
        Positive, in any unit.
    target : ndarray, shape (m, 2)
        At least two spots.
    target_strength : ndarray, shape (m,)
    captured : float
        The share of the spots without a partner that the warp was bent to lay on some spot all the same.

    Returns
    -------
    Partners
    """
    logs = np.log(strength)
    target_logs = np.log(target_strength)
    tree = KDTree(target)
    distances, candidates = tree.query(expected, min(CANDIDATES, len(target)))
    density, density_of_strength = (values[candidates] for values in _densities(tree, target_logs))
    usual, wider = variances
    near = round_normal(distances**2, usual)
    far = (1 + distances**2 / (2 * wider[:, None])) ** -2 / (2 * np.pi * wider[:, None])  # Student's t: long tails
    ratios = target_logs[candidates] - logs[:, None]
    classes = np.argsort(np.argsort(logs, kind="stable")) * STRENGTH_CLASSES // len(logs)

    paired = np.full(STRENGTH_CLASSES, 0.5)
    far_share = 0.1  # of the pairs, which need the wider variance
    offset = float(np.quantile(target_logs, 0.9) - np.quantile(logs, 0.9))
    spread = 2 * ALIKE_LOG
    for _ in range(ROUNDS):
        by_place = (1 - far_share) * near + far_share * far
        unchanged = (1 - CHANGED_SHARE) * _normal(ratios - offset, spread) / density_of_strength
        by_strength = unchanged + CHANGED_SHARE / density
        if_pair = (paired / (1 - paired))[classes, None] * by_place * by_strength
        if_captured = captured * near / density
        coinciding = one_to_one((if_pair + if_captured) / (1 - captured), candidates, len(target))
        probability = coinciding * if_pair / (if_pair + if_captured + 1e-300)

        paired = (np.bincount(classes, probability.sum(axis=1), STRENGTH_CLASSES) + 0.5) / (
            np.bincount(classes, minlength=STRENGTH_CLASSES) + 2
        )
        far_share = ((probability * far_share * far / (by_place + 1e-300)).sum() + 0.1) / (probability.sum() + 1)
        weights = probability * unchanged / by_strength + 1e-12
        offset = float(np.average(ratios, weights=weights))
        squares = (weights * (ratios - offset) ** 2).sum() + (2 * ALIKE_LOG) ** 2
        spread = max(float(np.sqrt(squares / (weights.sum() + 1))), LEAST_SPREAD_LOG)
    best = probability.argmax(axis=1)
    return Partners(candidates[np.arange(len(best)), best], probability.max(axis=1))


def _densities(tree: KDTree, logs: Array) -> tuple[Array, Array]:
    """Around each spot: the spots in a unit of area, and those in a unit of area and of log strength like its own."""
    distances, crowd = tree.query(tree.data, min(CROWD, tree.n))
    area = np.pi * distances[:, -1] ** 2 + 1e-9
    return crowd.shape[1] / area, _normal(logs[crowd] - logs[:, None], ALIKE_LOG).sum(axis=1) / area


def _normal(values: Array, sd: float) -> Array:
    return np.asarray(np.exp(-((values / sd) ** 2) / 2) / (np.sqrt(2 * np.pi) * sd))
