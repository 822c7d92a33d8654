"""The genetic search for a small set of good features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array

TOURNAMENT = 4


@dataclass(frozen=True)
class Evolution:
    population: int
    generations: int
    crossover: float
    mutation: float
    elite: int
    feature_cost: float
    first_features: int  # with too many, a Gaussian kernel of fixed width sees every sample as alone


def select_features(
    scores: Callable[[Sequence[Array]], Sequence[float]], features: int, how: Evolution, rng: np.random.Generator
) -> Array:
    """The best mask seen: it minimises 1 - F, plus the cost times the share of the features that it uses.

    ``scores`` gives the F-measure of each of a generation's new masks.
    """
    density = min(how.first_features / features, 0.5)
    genes = rng.random((how.population, features)) < density
    known: dict[bytes, float] = {}
    for _ in range(how.generations):
        empty = np.flatnonzero(~genes.any(axis=1))
        genes[empty, rng.integers(features, size=len(empty))] = True
        new = {mask.tobytes(): mask for mask in genes if mask.tobytes() not in known}
        for (key, mask), score in zip(new.items(), scores(list(new.values())), strict=True):
            known[key] = 1 - score + how.feature_cost * float(mask.mean())
        genes = _offspring(genes, np.array([known[mask.tobytes()] for mask in genes]), density, how, rng)
    return np.frombuffer(min(known, key=known.__getitem__), bool).copy()


def _offspring(genes: Array, costs: Array, density: float, how: Evolution, rng: np.random.Generator) -> Array:
    """Tournament selection, scattered crossover and uniform mutation, which draws a gene anew."""
    rivals = rng.integers(len(genes), size=(2, len(genes), TOURNAMENT))
    mothers, fathers = genes[np.take_along_axis(rivals, costs[rivals].argmin(axis=2)[..., None], 2)[..., 0]]
    crossed = (rng.random((len(genes), 1)) < how.crossover) & (rng.random(genes.shape) < 0.5)
    mutated = rng.random(genes.shape) < how.mutation
    children = np.where(mutated, rng.random(genes.shape) < density, np.where(crossed, fathers, mothers))
    children[: how.elite] = genes[np.argsort(costs, kind="stable")[: how.elite]]
    return children
