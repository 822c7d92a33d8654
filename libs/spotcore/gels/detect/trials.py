"""Trying a neighbourhood with one spot more or one spot fewer."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.model.fit import Groups
from spotcore.gels.model.neighbours import Neighbours
from spotcore.gels.model.scene import Scene
from spotcore.gels.model.shape import CENTRE, FORM, LOG_SIGMAS, PEAK, TILT, sigmas
from spotcore.gels.model.shape_prior import ShapePrior

COMPANY = 3  # neighbours that are refitted in a trial
STEPS = 6
CLOSE = 0.35  # the overlap from which a removed spot's volume starts out in its neighbour


def try_without(scene: Scene, norms: ShapePrior, near: Neighbours, chosen: Array, most_loss: Array) -> None:
    """Remove each chosen spot whose removal raises chi-squared by less than ``most_loss``."""
    members = near.surroundings(chosen, COMPANY)
    rest = scene.spots[members[:, 1:]]
    close = near.overlap[chosen, 0] > CLOSE
    rest[close, 0] = _merged(scene.spots[chosen[close]], rest[close, 0])
    _try(scene, norms, members, rest, members[:, 1:] >= 0, -most_loss)


def try_halved(scene: Scene, norms: ShapePrior, chosen: Array, least_gain: Array) -> None:
    """Make two of each chosen spot, along the direction in which it is oddly long, if chi-squared falls enough."""
    parents, members = scene.spots[chosen], Neighbours.of(scene.spots).surroundings(chosen, COMPANY)
    usual = norms.usual(parents)
    wide, tall = np.exp(2 * (parents[:, LOG_SIGMAS] - usual[:, :2])).T
    angle = 0.5 * np.arctan2(2 * parents[:, TILT] * np.sqrt(wide * tall), wide - tall)
    direction = np.c_[np.cos(angle), np.sin(angle)]
    halves = np.stack([parents, parents], axis=1)
    halves[:, :, CENTRE] += (0.65 * direction * sigmas(parents))[:, None] * np.array([[-1], [1]])
    halves[:, :, FORM] = usual[:, None]
    halves[:, :, LOG_SIGMAS] = (parents[:, LOG_SIGMAS] - 0.3 * direction**2)[:, None]
    halves[:, :, PEAK] *= 0.7
    proposed = np.concatenate([halves, scene.spots[members[:, 1:]]], axis=1)
    _try(scene, norms, members, proposed, np.c_[members[:, 0], members] >= 0, least_gain)


def _merged(first: Array, second: Array) -> Array:
    """One spot with the volume, centre and spread of each pair."""
    pair = np.stack([first, second])
    variance = np.exp(2 * pair[..., LOG_SIGMAS])
    volume = np.maximum(pair[..., [PEAK]], 1e-9) * np.sqrt(variance.prod(axis=2, keepdims=True))
    share = volume / volume.sum(axis=0)
    merged = (share * pair).sum(axis=0)
    variance = (share * (variance + (pair[..., CENTRE] - merged[:, CENTRE]) ** 2)).sum(axis=0)
    merged[:, LOG_SIGMAS] = np.log(variance) / 2
    merged[:, PEAK] = volume.sum(axis=0)[:, 0] / np.sqrt(variance.prod(axis=1))
    return np.asarray(merged)


def _try(scene: Scene, norms: ShapePrior, members: Array, proposed: Array, used: Array, least_gain: Array) -> None:
    """Fit each row of ``proposed`` in place of that row of ``members``; keep the best changes that share no spot."""
    if not len(members):
        return
    spots, present = scene.spots, members >= 0
    drawn = Groups(spots[members[present]], np.r_[0, present.sum(axis=1).cumsum()])
    start = Groups(proposed[used], np.r_[0, used.sum(axis=1).cumsum()])
    changed = scene.trial(drawn, start, norms.prior(start.spots), STEPS)
    gain = scene.trial(drawn, drawn, norms.prior(drawn.spots), 1).cost - changed.cost - least_gain
    replaced, added = np.zeros(len(spots), bool), []
    for row in np.argsort(-gain, kind="stable")[: (gain > 0).sum()]:
        group = members[row, present[row]]
        if not replaced[group].any():
            replaced[group] = True
            added.append(changed.spots[start.starts[row] : start.starts[row + 1]])
    scene.exchange(replaced, np.concatenate([spots[:0], *added]))
