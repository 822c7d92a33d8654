"""Classification of tables."""

from collections.abc import Iterator

import numpy as np
from sklearn.cross_decomposition import PLSRegression

from benchmarks.tools import Row, timed
from spotcore.core.arrays import Array
from spotcore.stats.classification import Cohort, Method, discriminate

PEER_PERMUTATIONS = 4


def _noise(seed: int, samples: int, variables: int) -> tuple[Array, Cohort]:
    cohort = Cohort.of(np.arange(samples) % 2, np.arange(samples), np.zeros(samples))
    return np.random.default_rng([4001, seed]).normal(size=(samples, variables)), cohort


def noise() -> Iterator[Row]:
    """100 tables of pure noise, 20 x 500, with 199 permutations each."""
    found = [discriminate(*_noise(seed, 20, 500), Method(permutations=199)) for seed in range(100)]
    yield {
        "mean accuracy": np.mean([own.accuracy for own in found]),
        "p < 0.05": sum(own.p_value < 0.05 for own in found),
        "mean fitted R2Y": np.mean([own.conventional.figures["r2y"] for own in found]),
    }


def _with_pls_regression(values: Array, labels: Array, rng: np.random.Generator) -> None:
    """The fits of one permutation. As in ours, one fit of ten components serves every smaller number, and two folds."""
    for _ in range(5):
        folds = rng.permutation(len(labels)) % 5
        for first, second in zip(*np.triu_indices(5), strict=True):
            held = (folds == first) | (folds == second)
            PLSRegression(10).fit(values[~held], labels[~held]).transform(values[held])


def permutations() -> Iterator[Row]:
    """1,000 permutations of the nested procedure on 40 x 2,000. The loop's time is that of four, scaled up."""
    (values, cohort), rng = _noise(0, 40, 2000), np.random.default_rng(0)
    ours = timed(lambda: discriminate(values, cohort, Method()), 1)[1]
    some = timed(
        lambda: [_with_pls_regression(values, rng.permutation(cohort.labels), rng) for _ in range(PEER_PERMUTATIONS)], 1
    )[1]
    theirs = some * 1000 / PEER_PERMUTATIONS
    yield {"seconds": ours, "PLSRegression": theirs, "ratio": theirs / ours}


BENCHMARKS = [noise, permutations]
