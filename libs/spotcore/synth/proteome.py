"""A set of proteins: where each runs, how much there is, and the shape of its spot."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.synth.shapes import LIFELIKE_NUMBERS, Shapes, add_shape, lifelike_shapes

TRAIN_SHARE = 0.2  # of the spots lie in charge trains


@dataclass(frozen=True, eq=False)
class Proteome:
    """One row for each protein. Lengths are pixels of an undistorted gel."""

    shape: tuple[int, int]
    sigma: float
    xy: Array
    volume: Array
    shapes: Shapes
    angle: Array

    def __len__(self) -> int:
        return len(self.xy)

    def draw(self, index: int, dx: Array, dy: Array) -> Array:
        """A spot's height at offsets from its centre, 1 at the peak."""
        cos = np.cos(self.angle[index])
        sin = np.sin(self.angle[index])
        along = cos * dx + sin * dy
        across = cos * dy - sin * dx
        height = np.zeros(along.size, np.float32)
        add_shape(self.shapes.radii[index], self.shapes.boxiness[index], 1.0, along.ravel(), across.ravel(), height)
        return height.reshape(along.shape)


def make_proteome(
    rng: np.random.Generator, *, shape: tuple[int, int], spots: int, sigma: float, median_peak: float = 900.0
) -> Proteome:
    """Log-normal abundances, denser mid-gel, with charge trains; abundant and light proteins spread wider.

    Parameters
    ----------
    rng : Generator
    shape : tuple of int
        The gel's rows and columns.
    spots : int
        The number of proteins.
    sigma : float
        That of a typical spot, in pixels.
    median_peak : float
        The height of a typical spot, in counts.

    Returns
    -------
    Proteome
    """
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
    return Proteome(
        shape=shape,
        sigma=sigma,
        xy=xy,
        volume=median_peak * np.exp(log_amount) * 2 * np.pi * spread.prod(axis=1),
        shapes=lifelike_shapes(rng.random((spots, LIFELIKE_NUMBERS)), spread),
        angle=rng.normal(0, 0.15, spots),
    )
