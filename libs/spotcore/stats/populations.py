"""Where the log fold changes of one contrast gather, once their measurement error is taken out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.stats.normalize import biweight_centre

FEWEST_SPOTS = 10  # fewer cannot show more than one population
MOST_COMPONENTS = 3  # unchanged, up and down
MOST_STEPS = 150  # of one fit; it bounds the time where components overlap
SETTLED = 2e-5  # gain in log likelihood per spot at which a fit ends
STRAY_SHARE = 0.02  # at the start of a fit: the spots that belong to no population
LEAST_ERROR = 0.02  # log2; keeps a few very precise spots from deciding alone
RESOLUTION = 0.7  # in standard errors: closer populations are one
LEAST_RESOLUTION = 0.05  # log2
# The quantiles of the changes at which components start, for each number of components.
STARTS: dict[int, list[tuple[float, ...]]] = {
    1: [(0.5,)],
    2: [(0.25, 0.8), (0.03, 0.55), (0.45, 0.97)],
    3: [(0.15, 0.5, 0.85), (0.03, 0.5, 0.97)],
}


@dataclass(frozen=True)
class Population:
    """Spots that changed alike. ``centre`` is in log2; ``size`` is its density relative to the largest's."""

    centre: float
    size: float


@dataclass(frozen=True, eq=False)
class Mixture:
    """Normal components of the true changes, and the Bayesian information criterion of their fit."""

    weights: Array
    means: Array
    variances: Array
    criterion: float


def populations(changes: Array, errors: Array) -> list[Population]:
    """Find the peaks of the true changes' distribution.

    Parameters
    ----------
    changes, errors : array of shape (spots,)
        Finite log2 fold changes and their standard errors.

    Returns
    -------
    list of Population
        At least one, the densest first.
    """
    if len(changes) < FEWEST_SPOTS:
        return [Population(biweight_centre(changes), 1.0)]
    errors = np.maximum(errors, LEAST_ERROR)
    mixture = _best_mixture(changes, errors**2)
    variances = mixture.variances + (RESOLUTION * np.median(errors)) ** 2 + LEAST_RESOLUTION**2
    places = np.linspace(mixture.means.min() - LEAST_RESOLUTION, mixture.means.max() + LEAST_RESOLUTION, 4001)
    density = mixture.weights @ _normal(places - mixture.means[:, None], variances[:, None])
    padded = np.r_[-1, density, -1]
    peaks = np.flatnonzero((density > padded[:-2]) & (density >= padded[2:]))
    candidates = [Population(float(places[peak]), float(density[peak] / density.max())) for peak in peaks]
    return sorted(candidates, key=lambda population: -population.size)


def _best_mixture(changes: Array, noise: Array) -> Mixture:
    def fits(count: int) -> Iterator[Mixture]:
        for quantiles in STARTS[count]:
            for has_spread in (False, True):
                yield _fit(changes, noise, np.quantile(changes, quantiles), has_spread)

    tried: list[Mixture] = []
    for count in range(1, MOST_COMPONENTS + 1):
        tried.extend(fits(count))
        best = min(tried, key=lambda mixture: mixture.criterion)
        if count > 1 and len(best.means) == 1 and not best.variances.any():
            break  # noise alone explains the changes
    return best


def _fit(changes: Array, noise: Array, means: Array, has_spread: bool) -> Mixture:
    """Expectation maximisation. Without ``has_spread``, the spots of a component all have the same true change."""
    count = len(means)
    weights = np.full(count, (1 - STRAY_SHARE) / count)
    variances = np.full(count, changes.var() / count**2 / 2 if has_spread else 0.0)
    stray_density = 1 / (np.ptp(changes) + 6 * np.sqrt(np.median(noise)))
    likelihood = -np.inf
    for _ in range(MOST_STEPS):
        totals = noise + variances[:, None]
        gaps = changes - means[:, None]
        members = weights[:, None] * _normal(gaps, totals)
        density = members.sum(axis=0) + max(1 - weights.sum(), 1e-9) * stray_density
        previous = likelihood
        likelihood = np.log(density).sum()
        if abs(likelihood - previous) < SETTLED * len(changes):
            break
        members /= density
        weights = members.mean(axis=1)
        precision = members / totals + 1e-300
        means = (precision * changes).sum(axis=1) / precision.sum(axis=1)
        if has_spread:
            squared = precision / totals
            variances = np.maximum((squared * (gaps**2 - noise)).sum(axis=1) / squared.sum(axis=1), 0)
    parameters = count * (3 if has_spread else 2)
    return Mixture(weights, means, variances, parameters * np.log(len(changes)) - 2 * likelihood)


def _normal(gaps: Array, variances: Array) -> Array:
    return np.asarray(np.exp(-0.5 * gaps**2 / variances) / np.sqrt(2 * np.pi * variances))
