"""The genetic search for a small set of good features."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array

TOURNAMENT = 4  # candidates of which the best becomes a parent; more would narrow the search sooner


@dataclass(frozen=True)
class Evolution:
    """The settings of the search, as `spotcore.GeneticSVC` describes them."""

    population: int
    generations: int
    crossover: float
    mutation: float
    elite: int
    feature_cost: float
    first_features: int  # with too many, a Gaussian kernel of fixed width sees every sample as alone


def select_features(
    scores: Callable[[Sequence[Array]], Sequence[float]], features: int, evolution: Evolution, rng: np.random.Generator
) -> Array:
    """Search for the features that minimise 1 - F, plus the cost times the share of all that they are.

    Parameters
    ----------
    scores
        Gives the F-measure of each of a generation's new masks.
    features
        The number to choose from.
    evolution, rng
        The settings, and the source of randomness.

    Returns
    -------
    (features,) bool array
        The best mask seen.
    """
    density = min(evolution.first_features / features, 0.5)
    genes = rng.random((evolution.population, features)) < density
    costs: dict[bytes, float] = {}
    for _ in range(evolution.generations):
        empty = np.flatnonzero(~genes.any(axis=1))
        genes[empty, rng.integers(features, size=len(empty))] = True
        new = {mask.tobytes(): mask for mask in genes if mask.tobytes() not in costs}
        for (key, mask), score in zip(new.items(), scores(list(new.values())), strict=True):
            costs[key] = 1 - score + evolution.feature_cost * float(mask.mean())
        genes = _offspring(genes, np.array([costs[mask.tobytes()] for mask in genes]), density, evolution, rng)
    return np.frombuffer(min(costs, key=costs.__getitem__), bool).copy()


def _offspring(genes: Array, costs: Array, density: float, evolution: Evolution, rng: np.random.Generator) -> Array:
    """Tournament selection, scattered crossover and uniform mutation, which draws a gene anew."""
    rivals = rng.integers(len(genes), size=(2, len(genes), TOURNAMENT))
    mothers, fathers = genes[np.take_along_axis(rivals, costs[rivals].argmin(axis=2)[..., None], 2)[..., 0]]
    crossed = (rng.random((len(genes), 1)) < evolution.crossover) & (rng.random(genes.shape) < 0.5)
    mutated = rng.random(genes.shape) < evolution.mutation
    children = np.where(mutated, rng.random(genes.shape) < density, np.where(crossed, fathers, mothers))
    children[: evolution.elite] = genes[np.argsort(costs, kind="stable")[: evolution.elite]]
    return children
