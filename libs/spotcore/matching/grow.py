"""From a foothold to all pairs: a smooth warp reaches as far as it is sure, and the pairs it finds extend it."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.matching.cloud import Cloud
from spotcore.matching.field import Field, Waves, left_out
from spotcore.matching.seeds import Seed

CANDIDATES = 4  # nearest target spots that may be a spot's partner
MOST_ROUNDS = 60  # a bound on the time; growth normally stops by itself
OUTLIER_VARIANCE = 9.0  # a few spots lie further off than the rest: their variance is this many times larger
# A spot is used for the warp only if few others are expected as near as its partner.
# The limit loosens as growth stalls.
MOST_RIVALS = (0.06, 0.15, 0.4, 1.0)
LEAST_USEFUL_SHARE = 0.02  # of a sure pair's precision; a pair that tells less is left out
LEAST_SUPPORT = 0.5  # of the usual share of paired neighbours, for a pair to be kept
ASTRAY_SUPPORT = 0.7  # of the usual support; with less, the warp may be lost at a spot
ASTRAY_AREA_SUPPORT = 0.65  # the same, for the mean over its neighbours
LEAST_NOISE = 2e-3  # in spot spacings; exact copies must not make every other pair impossible
STALLED_GROWTH = 1.01  # a round that uses no more than this many times the pairs has stalled
SETTLED_GAIN = 0.003  # of the evidence; a round that adds less is the last
HOPELESS_EVIDENCE = 10  # a long list with less after two stages will not grow
LONG_LIST = 100  # spots; a shorter list can be right with little evidence
BELIEF_ROUNDS = 6  # rivals are close neighbours, so beliefs settle quickly


@dataclass(frozen=True, eq=False)
class Matches:
    """The pairs that grew from one seed.

    Attributes
    ----------
    reference, target : ndarray of int
        The rows of each pair's spots.
    probability : ndarray
        That each pair is right.
    evidence : float
        The log likelihood ratio of the whole match against chance.
    linear : ndarray, shape (2, 2)
        The seed's linear map.
    expected : ndarray, shape (n, 2)
        Where each reference spot should lie on the target.
    astray : ndarray of bool, shape (n,)
        The reference spots around which far fewer pairs were found than elsewhere.
    """

    reference: Array
    target: Array
    probability: Array
    evidence: float
    linear: Array
    expected: Array
    astray: Array


@dataclass(frozen=True, eq=False)
class _PairStatistics:
    """What the two lists are like, as learnt so far."""

    noise: float  # the variance of a pair's position along one axis
    paired: float = 0.6  # the share of spots that have a partner
    outlier_share: float = 0.03


class _Correspondence:
    """Each reference spot's nearest target spots, and the probability that each is its partner.

    Lengths are in the reference's units. ``warp_variance`` is the variance of the warp at each spot.
    """

    def __init__(
        self, target: Cloud, scale: float, expected: Array, warp_variance: Array, statistics: _PairStatistics
    ) -> None:
        self.expected = expected
        self.warp_variance = warp_variance
        self.statistics = statistics
        self.candidates = target.tree.query(expected, min(CANDIDATES, len(target)))[1]
        self.gaps = (target.xy[self.candidates] - expected[:, None]) / scale
        self.squares = (self.gaps**2).sum(axis=2)
        density = target.density[self.candidates] * scale**2
        self.rivals = 2 * np.pi * warp_variance * density[:, 0]
        sure = self.rivals < MOST_RIVALS[-1]
        self.on_target = sure & (self.squares[:, 0] * density[:, 0] < 2)

        usual, outlying = (
            round_normal(self.squares, warp_variance + factor * statistics.noise) for factor in (1, OUTLIER_VARIANCE)
        )
        likelihood = (1 - statistics.outlier_share) * usual + statistics.outlier_share * outlying
        ratio = likelihood / density
        paired = statistics.paired
        targets_in_reach = max(len(np.unique(self.candidates[self.on_target, :2])), 1)
        targets_alone = 1 - paired * min(self.on_target.sum() / targets_in_reach, 1)
        odds = ratio * (paired / (1 - paired) / targets_alone) * sure[:, None]
        self.probability = one_to_one(odds, self.candidates, len(target))
        self.outlier_probability = self.probability * statistics.outlier_share * outlying / (likelihood + 1e-300)
        self.evidence = float(np.log(1 - paired + paired * ratio[self.on_target].sum(axis=1)).sum())

    def learnt(self, least_noise: float) -> _PairStatistics:
        noise = self.statistics.noise
        total = self.probability.sum()
        variance = (self.warp_variance + noise)[:, None]
        weight = (self.probability - self.outlier_probability) / variance
        change = ((weight * self.squares / variance).sum() / 2 + 1 / noise) / (weight.sum() + 1 / noise)
        return _PairStatistics(
            noise=max(noise * change, least_noise),
            paired=float(np.clip((total + 1) / (self.on_target.sum() + 2), 0.05, 0.995)),
            outlier_share=(self.outlier_probability.sum() + 0.1) / (total + 5),
        )

    def observations(self, mean: Array) -> tuple[Array, Array]:
        """The one shift and precision that tell the field what a spot's uncertain partners together tell it."""
        warp_variance = self.warp_variance
        noise = self.statistics.noise
        usual = self.probability - self.outlier_probability
        near, far = ((warp_variance / (warp_variance + factor * noise))[:, None] for factor in (1, OUTLIER_VARIANCE))
        gain = usual * near + self.outlier_probability * far
        move = (gain[..., None] * self.gaps).sum(axis=1)
        scatter = ((usual * near**2 + self.outlier_probability * far**2) * self.squares).sum(axis=1)
        after = np.maximum(
            warp_variance * (1 - gain.sum(axis=1)) + (scatter - (move**2).sum(axis=1)) / 2, 1e-9 * warp_variance
        )
        precision = 1 / after - 1 / warp_variance
        useful = precision > LEAST_USEFUL_SHARE / (warp_variance + noise)
        return mean + move * (useful / np.where(useful, after * precision, 1))[:, None], precision * useful

    def supported(self, neighbours: Array) -> Array:
        """Where the warp has gone astray few neighbours find partners; forgetting those pairs lets it grow in anew."""
        found = (self.probability.sum(axis=1) * self.on_target)[neighbours].sum(axis=1)
        return np.asarray(
            found >= LEAST_SUPPORT * self.statistics.paired * self.on_target[neighbours].sum(axis=1) - 0.5
        )

    def matches(self, neighbours: Array, linear: Array) -> Matches:
        probability = self.probability.max(axis=1)
        best = self.probability.argmax(axis=1)
        partner = self.candidates[np.arange(len(best)), best]
        paired = probability > 0.5
        # Beliefs are approximate, so two spots can rarely both claim one partner.
        surest_first = np.argsort(-probability, kind="stable")[: paired.sum()]
        rows = np.sort(surest_first[np.unique(partner[surest_first], return_index=True)[1]])
        support = paired[neighbours].sum(axis=1) / np.maximum(self.on_target[neighbours].sum(axis=1), 1)
        usual = np.quantile(support, 0.75)
        # A few spots without partners lie together by chance; a lost warp leaves a wider gap.
        astray = (
            self.on_target
            & (support < ASTRAY_SUPPORT * usual)
            & (support[neighbours].mean(axis=1) < ASTRAY_AREA_SUPPORT * usual)
        )
        return Matches(rows, partner[rows], probability[rows], self.evidence, linear, self.expected, astray)


def grow(reference: Cloud, target: Cloud, seed: Seed) -> Matches:
    """Extend the seed's pairs over both lists, by fitting a warp and pairing through it in turn."""
    waves = Waves(reference.xy.min(axis=0), reference.xy.max(axis=0), int(np.clip(5 * len(reference) ** 0.5, 30, 300)))
    basis = waves(reference.xy)
    # The field holds what the seed's linear map leaves unexplained.
    scale = np.sqrt(abs(np.linalg.det(seed.linear)))
    rigid = reference.xy @ seed.linear.T
    rigid += (target.xy[seed.target] - rigid[seed.reference]).mean(axis=0)
    statistics = _PairStatistics((seed.noise / scale) ** 2)
    power = None
    shifts = np.zeros_like(rigid)
    precision = np.zeros(len(rigid))
    shifts[seed.reference] = (target.xy[seed.target] - rigid[seed.reference]) / scale
    precision[seed.reference] = 0.5 / statistics.noise
    stage = 0
    most_used = 0
    last_evidence = -np.inf

    for _ in range(MOST_ROUNDS):
        used = precision > 0
        field = Field.fit(waves, basis[used], shifts[used], precision[used], power)
        mean, warp_variance = left_out(*field.predict(basis), shifts, precision)
        correspondence = _Correspondence(target, scale, rigid + scale * mean, warp_variance, statistics)
        shifts, precision = correspondence.observations(mean)
        precision *= correspondence.supported(reference.neighbours) & (
            (correspondence.rivals < MOST_RIVALS[stage]) | (warp_variance < statistics.noise)
        )
        statistics = correspondence.learnt(least_noise=(LEAST_NOISE * reference.spacing) ** 2)
        power = field.power
        if stage < len(MOST_RIVALS) - 1:
            power = np.maximum(power, 1)  # what is not yet seen may bend more than what is
            used_count = int((precision > 0).sum())
            stage = stage + (used_count <= STALLED_GROWTH * most_used)
            most_used = max(most_used, used_count)
        elif correspondence.evidence < last_evidence + SETTLED_GAIN * abs(correspondence.evidence):
            break
        else:
            last_evidence = correspondence.evidence
        hopeless = stage > 1 and correspondence.evidence < HOPELESS_EVIDENCE and len(reference) > LONG_LIST
        if hopeless or correspondence.probability.sum() < 2:
            break
    return correspondence.matches(reference.neighbours, seed.linear)


def round_normal(squares: Array, variance: Array) -> Array:
    """The density in the plane at (n, k) squared distances, for each of n variances along one axis."""
    return np.asarray(np.exp(-squares / (2 * variance[:, None])) / (2 * np.pi * variance[:, None]))


def one_to_one(odds: Array, candidates: Array, targets: int) -> Array:
    """The probability of each pair when no spot may be in two, by belief propagation."""
    free = np.ones_like(odds)
    for _ in range(BELIEF_ROUNDS):
        wanted = odds * free
        claims = odds / (1 + np.maximum(wanted.sum(axis=1, keepdims=True) - wanted, 0))
        free = 1 / (1 + np.maximum(np.bincount(candidates.ravel(), claims.ravel(), targets)[candidates] - claims, 0))
    wanted = odds * free
    return np.asarray(wanted / (1 + wanted.sum(axis=1, keepdims=True)))
