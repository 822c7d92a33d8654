"""Classification of tables."""

from collections.abc import Iterator

import numpy as np

from benchmarks import peers
from benchmarks.tools import Row, timed
from spotcore.core.arrays import Array
from spotcore.stats.classification import Cohort, Method, discriminate


def _noise(seed: int, samples: int, variables: int) -> tuple[Array, Cohort]:
    cohort = Cohort.of(np.arange(samples) % 2, np.arange(samples), np.zeros(samples))
    return np.random.default_rng([4001, seed]).normal(size=(samples, variables)), cohort


def noise() -> Iterator[Row]:
    """100 tables of pure noise, 20 x 500, with 199 permutations each."""
    found = [discriminate(*_noise(seed, 20, 500), Method(permutations=199)) for seed in range(100)]
    yield {
        "mean accuracy": np.mean([result.accuracy for result in found]),
        "p < 0.05": sum(result.p_value < 0.05 for result in found),
        "mean fitted R2Y": np.mean([result.conventional.figures["r2y"] for result in found]),
    }


def permutations() -> Iterator[Row]:
    """1,000 permutations of the nested procedure on 40 x 2,000. The loop's time is the best of four, times 1,000."""
    values, cohort = _noise(0, 40, 2000)
    ours = timed(lambda: discriminate(values, cohort, Method()), 1)[1]
    theirs = 1000 * timed(lambda: peers.pls_permutation(values), 4)[1]
    yield {"seconds": ours, "PLSRegression": theirs, "ratio": theirs / ours}


BENCHMARKS = [noise, permutations]
