"""From a foothold to all pairs: a smooth warp reaches as far as it is sure, and the pairs it finds extend it."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.matching.cloud import Cloud
from spotcore.matching.field import Field, Waves, left_out
from spotcore.matching.seeds import Seed

CANDIDATES = 5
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


def grow(reference: Cloud, target: Cloud, seed: Seed) -> Matches:
    waves = Waves(reference.xy.min(axis=0), reference.xy.max(axis=0), int(np.clip(5 * len(reference) ** 0.5, 30, 300)))
    basis = waves(reference.xy)
    # The field works in the reference's units; the seed's map only sets the turn and scale.
    scale = np.sqrt(abs(np.linalg.det(seed.linear)))
    rigid = reference.xy @ seed.linear.T
    rigid += (target.xy[seed.target] - rigid[seed.reference]).mean(axis=0)
    shifts, precision = np.zeros_like(rigid), np.zeros(len(rigid))
    shifts[seed.reference] = (target.xy[seed.target] - rigid[seed.reference]) / scale
    noise, least_noise = (seed.noise / scale) ** 2, (2e-3 * reference.spacing) ** 2
    precision[seed.reference] = 0.5 / noise
    density = target.density * scale**2
    paired, strays, power = 0.6, 0.03, None
    stage, most_used, last_evidence = 0, 0, -np.inf

    for _ in range(MOST_ROUNDS):
        used = precision > 0
        field = Field.fit(waves, basis[used], shifts[used], precision[used], power)
        mean, doubt = left_out(*field.predict(basis), shifts, precision)
        expected = rigid + scale * mean
        candidates = target.tree.query(expected, min(CANDIDATES, len(target)))[1]
        gaps = (target.xy[candidates] - expected[:, None]) / scale
        squares = (gaps**2).sum(axis=2)
        usual, stray = (_normal(squares, doubt + factor * noise) for factor in (1, STRAY))
        likelihood = (1 - strays) * usual + strays * stray
        rivals = 2 * np.pi * doubt * density[candidates[:, 0]]
        sure = rivals < CAUTION[-1]
        on_target = sure & (squares[:, 0] * density[candidates[:, 0]] < 2)

        alone = 1 - paired * min(on_target.sum() / max(len(np.unique(candidates[on_target, :2])), 1), 1)
        ratio = likelihood / density[candidates]
        probability = _one_to_one(ratio * (paired / (1 - paired) / alone) * sure[:, None], candidates, len(target))
        evidence = float(np.log(1 - paired + paired * ratio[on_target].sum(axis=1)).sum())

        straying = probability * strays * stray / (likelihood + 1e-300)
        shifts, precision = _as_observation(mean, doubt, noise, gaps, probability - straying, straying)
        precision *= (rivals < CAUTION[stage]) | (doubt < noise)
        # Where the warp has gone astray few neighbours find partners; forgetting those pairs lets it grow in anew.
        found = (probability.sum(axis=1) * on_target)[reference.neighbours].sum(axis=1)
        precision *= found >= 0.5 * paired * on_target[reference.neighbours].sum(axis=1) - 0.5
        weight = (probability - straying) / (doubt + noise)[:, None]
        seen = (weight * squares / (doubt + noise)[:, None]).sum() / 2
        prior = 1 / noise
        noise = max(noise * (seen + prior) / (weight.sum() + prior), least_noise)
        total = probability.sum()
        paired = float(np.clip((total + 1) / (on_target.sum() + 2), 0.05, 0.995))
        strays, power = (straying.sum() + 0.1) / (total + 5), field.power
        if stage < len(CAUTION) - 1:
            power = np.maximum(power, 1)  # what is not yet seen may bend more than what is
            stage += int((precision > 0).sum()) <= 1.01 * most_used
            most_used = max(most_used, int((precision > 0).sum()))
        elif evidence < last_evidence + 0.003 * abs(evidence):
            break
        else:
            last_evidence = evidence
        if total < 2 or (stage > 1 and evidence < 10 < len(reference) / 10):
            break

    rows = np.flatnonzero(probability.max(axis=1) > 0.5)
    best = probability[rows].argmax(axis=1)
    # Beliefs are approximate, so two spots can rarely both claim one partner.
    order = np.argsort(-probability[rows, best], kind="stable")
    keep = np.sort(order[np.unique(candidates[rows, best][order], return_index=True)[1]])
    rows, best = rows[keep], best[keep]
    near = reference.neighbours
    support = (probability.max(axis=1) > 0.5)[near].sum(axis=1) / np.maximum(on_target[near].sum(axis=1), 1)
    astray = on_target & (support < 0.7 * np.quantile(support, 0.75))
    return Matches(rows, candidates[rows, best], probability[rows, best], evidence, seed.linear, expected, astray)


def _normal(squares: Array, variance: Array) -> Array:
    return np.asarray(np.exp(-squares / (2 * variance[:, None])) / (2 * np.pi * variance[:, None]))


def _one_to_one(odds: Array, candidates: Array, targets: int) -> Array:
    """The probability of each pair when no spot may be in two, by belief propagation."""
    free = np.ones_like(odds)
    for _ in range(12):
        wanted = odds * free
        claims = odds / (1 + np.maximum(wanted.sum(axis=1, keepdims=True) - wanted, 0))
        free = 1 / (1 + np.maximum(np.bincount(candidates.ravel(), claims.ravel(), targets)[candidates] - claims, 0))
    wanted = odds * free
    return np.asarray(wanted / (1 + wanted.sum(axis=1, keepdims=True)))


def _as_observation(
    mean: Array, doubt: Array, noise: float, gaps: Array, usual: Array, straying: Array
) -> tuple[Array, Array]:
    """The one shift and precision that tell the field what a spot's uncertain partners together tell it."""
    near, far = (doubt / (doubt + factor * noise) for factor in (1, STRAY))
    gain = usual * near[:, None] + straying * far[:, None]
    move = (gain[..., None] * gaps).sum(axis=1)
    scatter = ((usual * near[:, None] ** 2 + straying * far[:, None] ** 2) * (gaps**2).sum(axis=2)).sum(axis=1)
    after = np.maximum(doubt * (1 - gain.sum(axis=1)) + (scatter - (move**2).sum(axis=1)) / 2, 1e-9 * doubt)
    precision = 1 / after - 1 / doubt
    useful = precision > 0.02 / (doubt + noise)
    return mean + move * (useful / np.where(useful, after * precision, 1))[:, None], precision * useful
