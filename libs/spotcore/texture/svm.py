"""A trained support vector machine as plain arrays. It predicts without scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.special import expit

from spotcore.core.arrays import Array
from spotcore.core.threads import in_chunks

KERNELS = ("rbf", "linear", "quadratic", "polynomial")
FARTHEST = 1e4  # standard deviations; squares of more would overflow single precision in the kernel
ROWS_AT_A_TIME = 512  # their kernel values take 20 MB with the shipped model
LEAST_PROBABILITY = 1e-12  # so that its logarithm is finite


def similarities(first: Array, second: Array, kernel: str, sigma: float, degree: int) -> Array:
    """The kernel between each row of ``first`` and each row of ``second``."""
    if kernel == "rbf":
        # Two more columns make one product of -|a - b|^2 / (2 sigma^2).
        a = first / float(sigma)
        b = second / float(sigma)
        halves = [np.einsum("ij,ij->i", rows, rows) / -2 for rows in (a, b)]
        a = np.c_[a, halves[0], np.ones_like(halves[0])]
        b = np.c_[b, np.ones_like(halves[1]), halves[1]]
        exponents: Array = a @ b.T
        return np.asarray(np.exp(exponents, out=exponents))
    products: Array = first @ second.T
    if kernel == "linear":
        return products
    return np.asarray((1 + products / first.shape[1]) ** (2 if kernel == "quadratic" else degree))


@dataclass(frozen=True, eq=False)
class Svm:
    """A fitted classifier: one SVM for two classes; with more, one for each class against the rest."""

    chosen: Array  # the columns that it reads
    mean: Array
    scale: Array
    vectors: Array
    weights: Array  # (vectors, SVMs)
    intercepts: Array
    sigmoid: Array  # slope and offset, from a decision to log odds
    kernel: str
    sigma: float
    degree: int

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Svm":
        """From a mapping with an entry for each attribute; others are ignored."""
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def scaled(self, values: Array) -> Array:
        """The chosen columns, in the units of ``vectors``. A missing value counts as the training mean."""
        return np.asarray(np.nan_to_num((values[:, self.chosen] - self.mean) / self.scale))

    def probabilities(self, values: Array) -> Array:
        """The (samples, classes) probabilities for (samples, features) ``values``, which have all columns."""
        scaled = self.scaled(values)
        # Their order in memory changes the rounding, and a file may hold another than a message.
        vectors = np.ascontiguousarray(self.vectors)
        weights = np.ascontiguousarray(self.weights)
        decisions = np.empty((len(values), len(self.intercepts)))
        if self.vectors.dtype == np.float32:  # as a protein model is stored; twice as fast
            scaled = scaled.clip(-FARTHEST, FARTHEST).astype(np.float32)
            weights = weights.astype(np.float32)

        def work(first: int, last: int) -> None:
            kernel_rows = similarities(scaled[first:last], vectors, self.kernel, self.sigma, self.degree)
            decisions[first:last] = kernel_rows @ weights

        in_chunks(work, len(values), ROWS_AT_A_TIME)
        slope, offset = self.sigmoid
        chances = expit(slope * (decisions + self.intercepts) + offset).clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        return np.asarray(np.c_[1 - chances, chances] if chances.shape[1] == 1 else chances / chances.sum(1)[:, None])
