"""Cross-validating an SVM on many subsets of the same features, quickly."""

from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.deadline import stop_if_abandoned
from spotcore.texture.margin import widest_margin
from spotcore.texture.svm import similarities

TOLERANCE = 1e-3  # in units of the decision; libsvm's default
SEARCH_TOLERANCE = 0.1  # ranks subsets as well, in fewer steps


@dataclass(frozen=True, eq=False)
class Problem:
    """Samples to classify, and the SVM's settings. A ``mask`` marks the features to use.

    Attributes
    ----------
    scaled : (samples, features) array
        At zero mean and unit variance.
    labels, folds : (samples,) arrays
        Each sample's class, from 0, and its fold.
    kernel, sigma, degree, cost
        As in `spotcore.GeneticSVC`, where the cost is ``C``.
    """

    scaled: Array
    labels: Array  # from 0
    folds: Array
    kernel: str
    sigma: float
    degree: int
    cost: float

    @property
    def targets(self) -> Array:
        """Whether each sample is in each SVM's positive class, as (SVMs, samples)."""
        members = self.labels == np.arange(self.labels.max() + 1)[:, None]
        return np.asarray(members[1:] if len(members) == 2 else members)

    def matrix(self, mask: Array) -> Array:
        """The kernel between each pair of samples."""
        chosen = self.scaled[:, mask]
        return similarities(chosen, chosen, self.kernel, self.sigma, self.degree)

    def train(self, matrix: Array, used: Array, tolerance: float = TOLERANCE) -> tuple[Array, Array]:
        """The weight of every sample in each SVM, and the intercepts, from the ``used`` samples alone."""
        targets = self.targets
        rows = np.flatnonzero(used)
        weights = np.zeros((len(used), len(targets)))
        intercepts = np.zeros(len(targets))
        for number, target in enumerate(targets):
            if target[rows].all() or not target[rows].any():
                intercepts[number] = 1 if target[rows].all() else -1
                continue
            signs = np.where(target, 1.0, -1.0) * used
            weights[:, number], intercepts[number] = widest_margin(matrix, signs, float(self.cost), tolerance)
        return weights, intercepts

    def train_on_all(self, mask: Array) -> tuple[Array, Array, Array]:
        """The support vectors, their weights, and the intercepts."""
        weights, intercepts = self.train(self.matrix(mask), np.ones(len(self.labels), bool))
        support = weights.any(axis=1)
        return self.scaled[support][:, mask], weights[support], intercepts

    def held_out_decisions(self, mask: Array, tolerance: float = TOLERANCE) -> Array:
        """Each fold's, from the other folds. The kernel is computed once for all."""
        matrix = self.matrix(mask)
        decisions = np.zeros(self.targets.shape[::-1])
        for fold in np.unique(self.folds):
            held = self.folds == fold
            weights, intercepts = self.train(matrix, ~held, tolerance)
            decisions[held] = matrix[held] @ weights + intercepts
        return decisions

    def score(self, mask: Array) -> float:
        """The cross-validated F-measure, from 0 to 1."""
        stop_if_abandoned()
        decisions = self.held_out_decisions(mask, SEARCH_TOLERANCE)
        return f_measure(self.targets, decisions.T > 0 if decisions.shape[1] == 1 else _winners(decisions))


def f_measure(true: Array, called: Array) -> float:
    """The mean over rows of the harmonic mean of precision and recall."""
    return float(np.mean(2 * (true & called).sum(axis=-1) / np.maximum(true.sum(axis=-1) + called.sum(axis=-1), 1)))


def _winners(decisions: Array) -> Array:
    return np.asarray(decisions.argmax(axis=1) == np.arange(decisions.shape[1])[:, None])
