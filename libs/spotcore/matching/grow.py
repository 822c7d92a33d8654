"""From a foothold to all pairs: a smooth warp reaches as far as it is sure, and the pairs it finds extend it."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.matching.cloud import Cloud
from spotcore.matching.field import Field, Waves, left_out
from spotcore.matching.seeds import Seed

CANDIDATES = 4
MOST_ROUNDS = 60
STRAY = 9.0  # a few spots lie further off than the rest: their variance is this many times larger
# A spot teaches the warp only if few others are expected as near as its partner. The limit loosens as growth stalls.
CAUTION = (0.06, 0.15, 0.4, 1.0)


@dataclass(frozen=True, eq=False)
class Matches:
    reference: Array
    target: Array
    probability: Array
    evidence: float  # log likelihood ratio of the whole match against chance
    linear: Array
    expected: Array  # where each reference spot should lie on the target
    astray: Array  # the reference spots around which far fewer pairs were found than elsewhere


@dataclass(frozen=True, eq=False)
class _Rules:
    """What the two lists are like, as learnt so far."""

    noise: float  # the variance of a pair's position along one axis
    paired: float = 0.6  # the share of spots that have a partner
    strays: float = 0.03


class _Pairing:
    """Each reference spot's nearest target spots, and the probability that each is its partner.

    Lengths are in the reference's units. ``doubt`` is the variance of the warp at each spot.
    """

    def __init__(self, target: Cloud, scale: float, expected: Array, doubt: Array, rules: _Rules) -> None:
        self.expected, self.doubt, self.rules = expected, doubt, rules
        self.candidates = target.tree.query(expected, min(CANDIDATES, len(target)))[1]
        self.gaps = (target.xy[self.candidates] - expected[:, None]) / scale
        self.squares = (self.gaps**2).sum(axis=2)
        density = target.density[self.candidates] * scale**2
        self.rivals = 2 * np.pi * doubt * density[:, 0]
        sure = self.rivals < CAUTION[-1]
        self.on_target = sure & (self.squares[:, 0] * density[:, 0] < 2)

        usual, stray = (_normal(self.squares, doubt + factor * rules.noise) for factor in (1, STRAY))
        likelihood = (1 - rules.strays) * usual + rules.strays * stray
        ratio, paired = likelihood / density, rules.paired
        targets_in_reach = max(len(np.unique(self.candidates[self.on_target, :2])), 1)
        targets_alone = 1 - paired * min(self.on_target.sum() / targets_in_reach, 1)
        odds = ratio * (paired / (1 - paired) / targets_alone) * sure[:, None]
        self.probability = _one_to_one(odds, self.candidates, len(target))
        self.straying = self.probability * rules.strays * stray / (likelihood + 1e-300)
        self.evidence = float(np.log(1 - paired + paired * ratio[self.on_target].sum(axis=1)).sum())

    def learnt(self, least_noise: float) -> _Rules:
        noise, total = self.rules.noise, self.probability.sum()
        variance = (self.doubt + noise)[:, None]
        weight = (self.probability - self.straying) / variance
        change = ((weight * self.squares / variance).sum() / 2 + 1 / noise) / (weight.sum() + 1 / noise)
        return _Rules(
            noise=max(noise * change, least_noise),
            paired=float(np.clip((total + 1) / (self.on_target.sum() + 2), 0.05, 0.995)),
            strays=(self.straying.sum() + 0.1) / (total + 5),
        )

    def observations(self, mean: Array) -> tuple[Array, Array]:
        """The one shift and precision that tell the field what a spot's uncertain partners together tell it."""
        doubt, noise, usual = self.doubt, self.rules.noise, self.probability - self.straying
        near, far = ((doubt / (doubt + factor * noise))[:, None] for factor in (1, STRAY))
        gain = usual * near + self.straying * far
        move = (gain[..., None] * self.gaps).sum(axis=1)
        scatter = ((usual * near**2 + self.straying * far**2) * self.squares).sum(axis=1)
        after = np.maximum(doubt * (1 - gain.sum(axis=1)) + (scatter - (move**2).sum(axis=1)) / 2, 1e-9 * doubt)
        precision = 1 / after - 1 / doubt
        useful = precision > 0.02 / (doubt + noise)
        return mean + move * (useful / np.where(useful, after * precision, 1))[:, None], precision * useful

    def supported(self, neighbours: Array) -> Array:
        """Where the warp has gone astray few neighbours find partners; forgetting those pairs lets it grow in anew."""
        found = (self.probability.sum(axis=1) * self.on_target)[neighbours].sum(axis=1)
        return np.asarray(found >= 0.5 * self.rules.paired * self.on_target[neighbours].sum(axis=1) - 0.5)

    def matches(self, neighbours: Array, linear: Array) -> Matches:
        probability, best = self.probability.max(axis=1), self.probability.argmax(axis=1)
        partner, paired = self.candidates[np.arange(len(best)), best], probability > 0.5
        # Beliefs are approximate, so two spots can rarely both claim one partner.
        surest_first = np.argsort(-probability, kind="stable")[: paired.sum()]
        rows = np.sort(surest_first[np.unique(partner[surest_first], return_index=True)[1]])
        support = paired[neighbours].sum(axis=1) / np.maximum(self.on_target[neighbours].sum(axis=1), 1)
        usual = np.quantile(support, 0.75)
        # A few spots without partners lie together by chance; a lost warp leaves a wider gap.
        astray = self.on_target & (support < 0.7 * usual) & (support[neighbours].mean(axis=1) < 0.65 * usual)
        return Matches(rows, partner[rows], probability[rows], self.evidence, linear, self.expected, astray)


def grow(reference: Cloud, target: Cloud, seed: Seed) -> Matches:
    waves = Waves(reference.xy.min(axis=0), reference.xy.max(axis=0), int(np.clip(5 * len(reference) ** 0.5, 30, 300)))
    basis = waves(reference.xy)
    # The field holds what the seed's linear map leaves unexplained.
    scale = np.sqrt(abs(np.linalg.det(seed.linear)))
    rigid = reference.xy @ seed.linear.T
    rigid += (target.xy[seed.target] - rigid[seed.reference]).mean(axis=0)
    rules, power = _Rules((seed.noise / scale) ** 2), None
    shifts, precision = np.zeros_like(rigid), np.zeros(len(rigid))
    shifts[seed.reference] = (target.xy[seed.target] - rigid[seed.reference]) / scale
    precision[seed.reference] = 0.5 / rules.noise
    stage, most_used, last_evidence = 0, 0, -np.inf

    for _ in range(MOST_ROUNDS):
        used = precision > 0
        field = Field.fit(waves, basis[used], shifts[used], precision[used], power)
        mean, doubt = left_out(*field.predict(basis), shifts, precision)
        pairing = _Pairing(target, scale, rigid + scale * mean, doubt, rules)
        shifts, precision = pairing.observations(mean)
        precision *= pairing.supported(reference.neighbours) & (
            (pairing.rivals < CAUTION[stage]) | (doubt < rules.noise)
        )
        rules, power = pairing.learnt(least_noise=(2e-3 * reference.spacing) ** 2), field.power
        if stage < len(CAUTION) - 1:
            power = np.maximum(power, 1)  # what is not yet seen may bend more than what is
            teaching = int((precision > 0).sum())
            stage, most_used = stage + (teaching <= 1.01 * most_used), max(most_used, teaching)
        elif pairing.evidence < last_evidence + 0.003 * abs(pairing.evidence):
            break
        else:
            last_evidence = pairing.evidence
        hopeless = stage > 1 and pairing.evidence < 10 and len(reference) > 100
        if hopeless or pairing.probability.sum() < 2:
            break
    return pairing.matches(reference.neighbours, seed.linear)


def _normal(squares: Array, variance: Array) -> Array:
    return np.asarray(np.exp(-squares / (2 * variance[:, None])) / (2 * np.pi * variance[:, None]))


def _one_to_one(odds: Array, candidates: Array, targets: int) -> Array:
    """The probability of each pair when no spot may be in two, by belief propagation."""
    free = np.ones_like(odds)
    for _ in range(6):
        wanted = odds * free
        claims = odds / (1 + np.maximum(wanted.sum(axis=1, keepdims=True) - wanted, 0))
        free = 1 / (1 + np.maximum(np.bincount(candidates.ravel(), claims.ravel(), targets)[candidates] - claims, 0))
    wanted = odds * free
    return np.asarray(wanted / (1 + wanted.sum(axis=1, keepdims=True)))
