"""The genetic SVM as a classifier of samples."""

from collections.abc import Mapping
from dataclasses import asdict

import numpy as np

from spotcore.core.arrays import Array
from spotcore.texture.svm import Svm


class GeneticClassifier:
    """`spotcore.GeneticSVC` as the plugin 'ga-svm'. See `spotcore.stats.classification.Classifier`."""

    # A fit takes seconds, so by default there is no permutation test, and cross-validation runs only twice.
    permutations = 0
    repeats = 2

    def __init__(self, generations: int = 8, population: int = 250) -> None:
        self.generations = generations
        self.population = population

    def fit(self, values: Array, labels: Array, folds: Array, classes: int) -> dict[str, Array]:
        """The model, as plain arrays, for (samples, variables) ``values`` and ``labels`` below ``classes``."""
        from spotcore.texture.estimator import GeneticSVC

        search = GeneticSVC(generations=self.generations, population=self.population).fit(values, labels, folds)
        arrays = {name: np.asarray(value) for name, value in asdict(search.svm_).items()}
        return {**arrays, "classes": np.eye(classes)[search.classes_]}

    def predict(self, model: Mapping[str, Array], values: Array) -> Array:
        """The (samples, classes) probabilities under a model from `fit`."""
        return np.asarray(Svm.from_arrays(model).probabilities(values) @ model["classes"])
