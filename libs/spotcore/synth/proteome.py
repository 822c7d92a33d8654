"""A set of proteins: where each runs, how much there is, and the shape of its spot."""

from dataclasses import dataclass

import numpy as np
from scipy.special import erfc

from spotcore.core.arrays import Array

HALF_HEIGHT = np.sqrt(2 * np.log(2))  # radius of a Gaussian's half maximum, in sigmas
TRAIN_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class Proteome:
    """One row for each protein. Lengths are pixels of an undistorted gel."""

    shape: tuple[int, int]
    sigma: float
    xy: Array
    volume: Array
    widths: Array  # sigma to the left, right, top and bottom
    angle: Array
    plateau: Array  # 0 for a Gaussian edge; towards 1 the top is flat, as from diffusion out of a disc
    tail: Array  # height of the smear that trails upwards, as a share of the peak

    def __len__(self) -> int:
        return len(self.xy)

    def draw(self, index: int, dx: Array, dy: Array) -> Array:
        """A spot's height at offsets from its centre, about 1 at the peak."""
        cos, sin = np.cos(self.angle[index]), np.sin(self.angle[index])
        along, across = cos * dx + sin * dy, cos * dy - sin * dx
        left, right, top, bottom = self.widths[index]
        u, v = along / np.where(along < 0, left, right), across / np.where(across < 0, top, bottom)
        radius = np.hypot(u, v)
        disc = erfc(1.25 * (radius - HALF_HEIGHT)) / erfc(-1.25 * HALF_HEIGHT)
        body = (1 - self.plateau[index]) * np.exp(-(radius**2) / 2) + self.plateau[index] * disc
        smear = np.exp(-(u**2) / 2 + np.minimum(v, 0) / 1.3) * erfc(v + 1) / 2
        return np.asarray(body + self.tail[index] * smear)


def make_proteome(
    rng: np.random.Generator, *, shape: tuple[int, int], spots: int, sigma: float, median_peak: float = 900.0
) -> Proteome:
    """Log-normal abundances, denser mid-gel, with charge trains; abundant and light proteins spread wider."""
    size = np.array(shape[::-1])
    xy = (0.05 + 0.9 * rng.beta(1.7, 1.7, (spots, 2))) * size
    log_amount = rng.normal(0, 1.2, spots)
    spread = np.exp(rng.normal(0, 0.12, (spots, 2))) * [1.08, 0.93]
    first = 0
    while first + 7 < TRAIN_SHARE * spots:
        steps = np.arange(rng.integers(3, 7))
        train = first + steps
        spread[train] = spread[first]
        pitch = sigma * spread[first, 0] * rng.uniform(2.6, 4)
        xy[train] = xy[first] + np.outer(steps - steps.mean(), [pitch, rng.normal(0, 0.05 * sigma)])
        log_amount[train] = log_amount[first] - 0.15 * (steps - steps.mean()) ** 2 + rng.normal(0, 0.2, len(steps))
        first += len(steps)
    spread *= sigma * np.exp(0.06 * log_amount + 0.35 * (xy[:, 1] / size[1] - 0.5))[:, None]
    widths = np.repeat(spread, 2, axis=1) * np.exp(rng.normal(0, 0.06, (spots, 4)))
    return Proteome(
        shape=shape,
        sigma=sigma,
        xy=xy,
        volume=median_peak * np.exp(log_amount) * 2 * np.pi * spread.prod(axis=1),
        widths=widths,
        angle=rng.normal(0, 0.15, spots),
        plateau=np.clip(rng.normal(0.2 + 0.2 * log_amount, 0.25), 0, 1),
        tail=np.where(rng.random(spots) < 0.3, rng.uniform(0.1, 0.5, spots), 0),
    )
