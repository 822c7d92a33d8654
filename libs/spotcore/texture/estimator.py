"""Genetic feature selection around an SVM, as a scikit-learn estimator."""

import math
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
WORTH_THREADS = 200  # samples; with fewer, handing work to threads costs more than it saves
LEAST_VARIATION = 1e-12  # of a feature's SD over its mean; less is rounding
SIGMOID_SLOPES = (0.1, 50)  # log odds per unit of decision: never reversed, and finite for separable classes


class GeneticSVC(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn classifier: a support vector machine (SVM) on features that a genetic search chooses.

    The search minimises 1 - F, cross-validated, plus a cost for each feature. The defaults from ``population`` to
    ``sigma`` are those of Fernandez-Lozano et al. (2013); the rest are ours.

    Parameters
    ----------
    population : int
        Feature sets in each generation.
    elite : int
        How many of the best pass unchanged to the next generation.
    crossover : float
        The probability that a child mixes two parents.
    mutation : float
        The probability that each feature's use is drawn anew.
    kernel : {'rbf', 'linear', 'quadratic', 'polynomial'}
        The SVM's kernel.
    sigma : float
        The width of the 'rbf' kernel, in standard deviations of the features.
    degree : int
        Of the 'polynomial' kernel.
    C : float
        The SVM's penalty on errors. More fits the training samples more closely.
    generations : int
        The length of the search.
    feature_cost : float
        The loss of F that using all features would have to make up for.
    first_features : int
        About how many features each set starts with; at most half of all.
    folds : int
        Of the cross-validation within the search.
    random_state : int, numpy.random.RandomState or None
        The same seed gives the same model.

    Attributes
    ----------
    classes_ : (classes,) array
        The labels, sorted.
    support_ : (features,) bool array
        Which features were chosen.
    svm_ : Svm
        The fitted classifier, as plain arrays.

    Examples
    --------
    >>> import numpy as np
    >>> import spotcore
    >>> labels = np.arange(40) % 2
    >>> features = np.random.default_rng(0).normal(size=(40, 4))
    >>> features[:, 2] += 10 * labels
    >>> model = spotcore.GeneticSVC(population=20, generations=2).fit(features, labels)
    >>> model.support_.tolist()
    [False, False, True, False]
    >>> model.predict([[0, 0, 0, 0], [0, 0, 10, 0]]).tolist()
    [0, 1]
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
        self.population = population
        self.elite = elite
        self.crossover = crossover
        self.mutation = mutation
        self.kernel = kernel
        self.sigma = sigma
        self.degree = degree
        self.C = C
        self.generations = generations
        self.feature_cost = feature_cost
        self.folds = folds
        self.first_features = first_features
        self.random_state = random_state

    @serial_blas
    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> "GeneticSVC":
        """Choose features, and fit the SVM to them.

        Parameters
        ----------
        X : (samples, features) array
            In any units. NaN counts as the feature's mean.
        y : (samples,) array
            The class of each sample.
        groups : (samples,) array, optional
            Samples that share one, such as a gel, stay in one fold of the search.

        Returns
        -------
        GeneticSVC
            Itself.

        Raises
        ------
        InputError
            For a setting out of range, only one class, or more than 10,000 samples.
        """
        self._check_settings()
        values, class_names = validate_data(
            self, X, y, dtype=float, ensure_all_finite="allow-nan", ensure_min_samples=2
        )
        check_classification_targets(class_names)
        self.classes_, labels = np.unique(class_names, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("labels", "there is only one class", "Give examples of two or more.")
        if len(values) > MAX_SAMPLES:
            raise InputError("samples", f"{len(values):,} is past the limit of {MAX_SAMPLES:,}", "Give a part of them.")
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        subjects = np.arange(len(labels)) if groups is None else np.unique(np.asarray(groups), return_inverse=True)[1]
        known = np.ma.masked_invalid(values)
        mean = known.mean(axis=0).filled(0)
        scale = known.std(axis=0).filled(0)
        varies = scale > LEAST_VARIATION * np.abs(mean)
        candidates = np.flatnonzero(varies) if varies.any() else np.zeros(1, int)
        mean = mean[candidates]
        scale = np.maximum(scale[candidates], 1e-300)
        scaled = np.nan_to_num((values[:, candidates] - mean) / scale)
        subjects = subjects if subjects.max() else np.arange(len(labels))
        folds = stratified_folds(labels, subjects, self.folds, rng)
        problem = Problem(scaled, labels, folds, self.kernel, self.sigma, self.degree, self.C)

        evolution = Evolution(**{field.name: getattr(self, field.name) for field in fields(Evolution)})
        searched = stratified_folds(labels, np.arange(len(labels)), math.ceil(len(labels) / SEARCH_SAMPLES), rng) == 0
        search_problem = replace(problem, scaled=scaled[searched], labels=labels[searched], folds=folds[searched])
        mask = select_features(lambda masks: self._scores(search_problem, masks), len(candidates), evolution, rng)
        vectors, weights, intercepts = problem.train_on_all(mask)
        sigmoid = _sigmoid(problem.held_out_decisions(mask).T, problem.targets)
        self.support_ = np.isin(np.arange(values.shape[1]), candidates[mask])
        self.svm_ = Svm(
            chosen=candidates[mask],
            mean=mean[mask],
            scale=scale[mask],
            vectors=vectors,
            weights=weights,
            intercepts=intercepts,
            sigmoid=sigmoid,
            kernel=self.kernel,
            sigma=self.sigma,
            degree=self.degree,
        )
        return self

    def predict_proba(self, X: ArrayLike) -> Array:
        """The (samples, classes) probabilities for (samples, features) ``X``, in the order of ``classes_``."""
        check_is_fitted(self)
        values = validate_data(self, X, dtype=float, ensure_all_finite="allow-nan", reset=False)
        return self.svm_.probabilities(values)

    def predict(self, X: ArrayLike) -> Array:
        """The likeliest class of each row of ``X``."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _scores(self, problem: Problem, masks: Sequence[Array]) -> list[float]:
        if len(problem.labels) >= WORTH_THREADS:
            return list(in_parallel(problem.score, masks))
        return [problem.score(mask) for mask in masks]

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
    """Platt's scaling. The slope stays positive, so that a useless search cannot swap the classes."""
    decisions = decisions.ravel()
    positive = targets.ravel()
    wanted = np.where(positive, (positive.sum() + 1) / (positive.sum() + 2), 1 / ((~positive).sum() + 2))

    def loss(line: Array) -> float:
        odds = line[0] * decisions + line[1]
        return float(np.mean(np.logaddexp(0, odds) - wanted * odds))

    return np.asarray(minimize(loss, [1.0, 0.0], bounds=[SIGMOID_SLOPES, (None, None)]).x)
