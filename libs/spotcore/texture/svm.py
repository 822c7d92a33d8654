"""A trained support vector machine as plain arrays. It predicts without scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import expit

from spotcore.core.arrays import Array
from spotcore.core.threads import in_chunks

KERNELS = ("rbf", "linear", "quadratic", "polynomial")
FARTHEST = 1e4  # standard deviations
ROWS_AT_A_TIME = 512


def similarities(first: Array, second: Array, kernel: str, sigma: float, degree: int) -> Array:
    """The kernel between each row of ``first`` and each row of ``second``."""
    if kernel == "rbf":
        # Two more columns make one product of -|a - b|^2 / (2 sigma^2).
        a, b = first / float(sigma), second / float(sigma)
        halves = [np.einsum("ij,ij->i", own, own) / -2 for own in (a, b)]
        a, b = np.c_[a, halves[0], np.ones_like(halves[0])], np.c_[b, np.ones_like(halves[1]), halves[1]]
        exponents: Array = a @ b.T
        return np.asarray(np.exp(exponents, out=exponents))
    products: Array = first @ second.T
    if kernel == "linear":
        return products
    return np.asarray((1 + products / first.shape[1]) ** (2 if kernel == "quadratic" else degree))


@dataclass(frozen=True, eq=False)
class Svm:
    """One machine for two classes; with more, one for each class against the rest."""

    chosen: Array  # the columns that it reads
    mean: Array
    scale: Array
    vectors: Array
    weights: Array  # vectors x machines
    intercepts: Array
    sigmoid: Array  # slope and offset, from a decision to log odds
    kernel: str
    sigma: float
    degree: int

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Svm":
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def scaled(self, values: Array) -> Array:
        """The chosen columns, in the units of ``vectors``. A missing value counts as the training mean."""
        return np.asarray(np.nan_to_num((values[:, self.chosen] - self.mean) / self.scale))

    def probabilities(self, values: Array) -> Array:
        """Rows x classes."""
        scaled = self.scaled(values)
        weights, decisions = self.weights, np.empty((len(values), len(self.intercepts)))
        if self.vectors.dtype == np.float32:  # as a protein model is stored; twice as fast
            scaled, weights = scaled.clip(-FARTHEST, FARTHEST).astype(np.float32), weights.astype(np.float32)

        def work(first: int, last: int) -> None:
            alike = similarities(scaled[first:last], self.vectors, self.kernel, self.sigma, self.degree)
            decisions[first:last] = alike @ weights

        in_chunks(work, len(values), ROWS_AT_A_TIME)
        chances = expit(self.sigmoid[0] * (decisions + self.intercepts) + self.sigmoid[1]).clip(1e-12, 1 - 1e-12)
        return np.asarray(np.c_[1 - chances, chances] if chances.shape[1] == 1 else chances / chances.sum(1)[:, None])
