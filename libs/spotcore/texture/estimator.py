"""Genetic feature selection around an SVM, as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.threads import in_parallel, serial_blas
from spotcore.stats.folds import stratified_folds
from spotcore.texture.fitness import Problem
from spotcore.texture.genetic import Evolution, select_features
from spotcore.texture.svm import KERNELS, Svm

MAX_SAMPLES = 10_000  # the kernel matrix takes 8 bytes for every pair
SEARCH_SAMPLES = 2000  # the search takes at most so many, and the final fit all
WORTH_THREADS = 200


class GeneticSVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The defaults from ``population`` to ``sigma`` are those of Fernandez-Lozano et al. (2013); the rest are ours.

    After ``fit``, ``support_`` marks the chosen features and ``machine_`` holds the classifier as plain arrays.
    """

    def __init__(
        self,
        *,
        population: int = 250,
        elite: int = 0,
        crossover: float = 0.95,
        mutation: float = 0.02,
        kernel: str = "rbf",
        sigma: float = 2.0,
        degree: int = 3,
        C: float = 1.0,
        generations: int = 15,
        feature_cost: float = 0.1,
        first_features: int = 10,
        folds: int = 5,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.population, self.elite, self.crossover, self.mutation = population, elite, crossover, mutation
        self.kernel, self.sigma, self.degree, self.C = kernel, sigma, degree, C
        self.generations, self.feature_cost, self.folds = generations, feature_cost, folds
        self.first_features, self.random_state = first_features, random_state

    @serial_blas
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> "GeneticSVC":
        """Rows that share one of the ``groups``, such as a gel, stay in one fold of the search."""
        self._check_settings()
        values, named = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=2)
        check_classification_targets(named)
        self.classes_, labels = np.unique(named, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("labels", "there is only one class", "Give examples of two or more.")
        if len(values) > MAX_SAMPLES:
            raise InputError("samples", f"{len(values):,} is past the limit of {MAX_SAMPLES:,}", "Give a part of them.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        subjects = np.arange(len(labels)) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
        known = np.ma.masked_invalid(values)
        mean, scale = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
        varies = scale > 1e-12 * np.abs(mean)
        candidates = np.flatnonzero(varies) if varies.any() else np.zeros(1, int)
        mean, scale = mean[candidates], np.maximum(scale[candidates], 1e-300)
        scaled = np.nan_to_num((values[:, candidates] - mean) / scale)
        subjects = subjects if subjects.max() else np.arange(len(labels))
        folds = stratified_folds(labels, subjects, self.folds, rng)
        problem = Problem(scaled, labels, folds, self.kernel, self.sigma, self.degree, self.C)

        how = Evolution(**{field.name: getattr(self, field.name) for field in fields(Evolution)})
        part = stratified_folds(labels, np.arange(len(labels)), -(-len(labels) // SEARCH_SAMPLES), rng) == 0
        smaller = replace(problem, scaled=scaled[part], labels=labels[part], folds=folds[part])
        mask = select_features(lambda masks: self._scores(smaller, masks), len(candidates), how, rng)
        vectors, weights, intercepts = problem.train_on_all(mask)
        sigmoid = _sigmoid(problem.held_out_decisions(mask).T, problem.targets)
        self.support_ = np.isin(np.arange(values.shape[1]), candidates[mask])
        self.machine_ = Svm(
            *(candidates[mask], mean[mask], scale[mask], vectors, weights, intercepts),
            *(sigmoid, self.kernel, self.sigma, self.degree),
        )
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        return self.machine_.probabilities(values)

    def predict(self, X: ArrayLike) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _scores(self, problem: Problem, masks: Sequence[Array]) -> list[float]:
        return list((in_parallel if len(problem.labels) >= WORTH_THREADS else map)(problem.score, masks))

    def _check_settings(self) -> None:
        allowed = {
            "kernel": (self.kernel in KERNELS, f"one of {', '.join(KERNELS)}"),
            "population": (self.population >= 2, "2 or more"),
            "elite": (0 <= self.elite < self.population, "fewer than the population"),
            "folds": (self.folds >= 2, "2 or more"),
            **{
                name: (getattr(self, name) > 0, "more than 0")
                for name in ("sigma", "C", "degree", "generations", "first_features")
            },
            **{name: (0 <= getattr(self, name) <= 1, "0 to 1") for name in ("crossover", "mutation")},
        }
        for name, (fits, wanted) in allowed.items():
            if not fits:
                raise InputError(name, f"{getattr(self, name)!r} cannot be used", f"Give {wanted}.")


def _sigmoid(decisions: Array, targets: Array) -> Array:
    """Platt's scaling. The slope stays positive, so that a useless search cannot turn the machine round."""
    decisions, positive = decisions.ravel(), targets.ravel()
    wanted = np.where(positive, (positive.sum() + 1) / (positive.sum() + 2), 1 / ((~positive).sum() + 2))

    def loss(line: Array) -> float:
        odds = line[0] * decisions + line[1]
        return float(np.mean(np.logaddexp(0, odds) - wanted * odds))

    return np.asarray(minimize(loss, [1.0, 0.0], bounds=[(0.1, 50), (None, None)]).x)
