"""Folds and permutations that respect subjects."""

import numpy as np

from spotcore.core.arrays import Array


def stratified_folds(labels: Array, subjects: Array, count: int, rng: np.random.Generator) -> Array:
    """A fold for each sample. Subjects, numbered from 0, stay whole, and are dealt out class by class."""
    classes = np.zeros((subjects.max() + 1, labels.max() + 1), bool)
    classes[subjects, labels] = True
    order = np.lexsort([rng.random(len(classes)), *classes.T])
    return np.asarray((np.argsort(order) % count)[subjects])


class Shuffler:
    """Draws the rearrangements of samples that are equally likely if the classes do not differ.

    Samples change places within a subject, and whole subjects with others that have as many in the same batches.
    """

    def __init__(self, subjects: Array, batches: Array) -> None:
        self.subjects = subjects
        self.batches = batches
        patterns = [tuple(sorted(batches[subjects == subject])) for subject in range(subjects.max() + 1)]
        kinds = {pattern: number for number, pattern in enumerate(dict.fromkeys(patterns))}
        self.kinds = np.array([kinds[pattern] for pattern in patterns])[subjects]
        self.places = np.lexsort([batches, subjects, self.kinds])

    def draw(self, rng: np.random.Generator) -> Array:
        """For each sample, the one whose label and fold it takes."""
        ranks = rng.permutation(self.subjects.max() + 1)[self.subjects]
        source = np.empty(len(ranks), int)
        source[np.lexsort([rng.random(len(ranks)), self.batches, ranks, self.kinds])] = self.places
        return source
