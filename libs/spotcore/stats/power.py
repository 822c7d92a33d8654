"""How many samples a change of a given size needs, from a study's own variance."""

from bisect import bisect_left
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtridf, stdtrit

from spotcore.core.arrays import Array
from spotcore.stats.comparison import Comparison
from spotcore.stats.differential import INTERVAL_QUANTILE, standard_errors
from spotcore.stats.hits import HitCriteria

CHANGED_SHARE = 0.1  # of the spots; assumed, since what a limit on q asks of p depends on how many truly change
WANTED_POWER = 0.8  # the usual aim
MOST_SAMPLES = 200  # in a group
QUANTILES = 50  # of the spots' standard errors, which stand in for all spots
MOST_FREEDOM = 1000  # beyond this, t is as good as normal
ROUNDS = 30  # of solving for the p-value that the limit on q comes to


@dataclass(frozen=True, eq=False)
class Precision:
    """How well a study measures one contrast.

    Attributes
    ----------
    errors : ndarray
        Even quantiles of the standard errors of the spots' log2 changes.
    samples : float
        The study's samples per group: the harmonic mean over the groups that the contrast weighs.
    freedom, residual_freedom : float
        The degrees of freedom of its tests, and the part of them that is not the prior's.
    """

    errors: Array
    samples: float
    freedom: float
    residual_freedom: float

    @classmethod
    def of(cls, comparison: Comparison, contrast: str) -> "Precision | None":
        """None where the contrast has no p-values. The errors are those of its model, with its pairs and blocks."""
        design = comparison.design
        tests = comparison.differential
        tests = tests[(tests["contrast"] == contrast) & tests["ci_high"].notna()]
        if tests.empty:
            return None
        tests = tests[tests["samples"] == tests["samples"].max()]
        errors = standard_errors(tests)
        quantile = np.median((tests["ci_high"] - tests["ci_low"]) / 2 / errors)
        freedom = min(float(stdtridf(INTERVAL_QUANTILE, quantile)), MOST_FREEDOM)
        model, test = next(
            (model, test) for model in design.models for test in model.contrasts if test.name == contrast
        )
        is_weighed = test.weights.reshape(len(design.groups), -1).any(axis=1)
        samples = float(1 / np.mean(1 / design.sizes[is_weighed]))
        residual_freedom = len(model.matrix) - int(np.linalg.matrix_rank(model.matrix))
        return cls(np.quantile(errors, (np.arange(QUANTILES) + 0.5) / QUANTILES), samples, freedom, residual_freedom)

    def power(self, fold: float, samples: Array, criteria: HitCriteria) -> Array:
        """For each number of samples per group, the share of the spots with a true ``fold`` change that become hits."""
        sizes = np.asarray(samples, float)[:, None]
        errors = self.errors * np.sqrt(self.samples / sizes)
        gained = self.residual_freedom * (sizes - self.samples) / max(self.samples - 1, 1)
        freedom = np.maximum(self.freedom + gained, 1)
        change = np.log2(fold)

        def passing(p: Array, least_change: float) -> Array:
            needed = np.maximum(-stdtrit(freedom, p / 2), least_change / errors)
            chances = stdtr(freedom, change / errors - needed) + stdtr(freedom, -change / errors - needed)
            return np.asarray(chances.mean(axis=1, keepdims=True))

        p = np.ones(sizes.shape)
        if rate := criteria.limits.get("q_value"):
            # Benjamini and Hochberg's limit on p is the rate times the share of all spots that pass it.
            p *= rate
            for _ in range(ROUNDS):
                p = rate * CHANGED_SHARE * passing(p, 0) / (1 - rate * (1 - CHANGED_SHARE))
        return passing(np.minimum(p, criteria.limits.get("p_value", 1)), np.log2(criteria.min_fold))[:, 0]

    def samples_needed(self, fold: float, criteria: HitCriteria) -> int | None:
        """The fewest per group for `WANTED_POWER`; None if `MOST_SAMPLES` would not do."""
        sizes = range(2, MOST_SAMPLES + 1)
        place = bisect_left(sizes, WANTED_POWER, key=lambda size: self.power(fold, np.array([size]), criteria)[0])
        return sizes[place] if place < len(sizes) else None
