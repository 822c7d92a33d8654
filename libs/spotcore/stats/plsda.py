"""PLS-DA as a classifier, with the number of components chosen by cross-validation."""

from collections.abc import Iterator, Mapping
from itertools import combinations_with_replacement

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.threads import in_chunks
from spotcore.stats.pls import MOST_COMPONENTS, Centred, Responses, TrainingSets, class_scores, components, indicators

NUMBERS_AT_A_TIME = 400_000  # of each working array, so that it stays in the processor's cache

ERROR_TOLERANCE = 1.01  # fewer components are preferred while their error is within 1% of the least


class PlsDa:
    """Partial least squares discriminant analysis: the default `spotcore.stats.classification.Classifier`."""

    permutations = 1000
    repeats = 5

    def __init__(self, scaling: str = "standard") -> None:
        self.scaling = scaling

    def fit(self, values: Array, labels: Array, folds: Array, classes: int) -> dict[str, Array]:
        """The regression coefficients, with as many components as predict the ``folds`` best."""
        table = Centred(values, self.scaling)
        count = 1
        fold_numbers = np.unique(folds)
        if len(fold_numbers) > 1:
            held = folds == fold_numbers[:, None]
            predicted = _predictions(table, ~held, np.tile(labels, (len(held), 1)), classes)
            errors = predicted - indicators(labels[None], classes)
            count = int(_best_count((errors**2 * held[:, None]).sum(axis=(1, 2, 3)))) + 1
        sets = TrainingSets(table, np.ones((1, len(values))))
        responses = Responses.of(labels[None], classes, sets.masks)
        duals = np.sum([part.loadings.T * part.dual for part in components(sets, responses.scaled, count)], axis=0)
        coefficients = sets.directions(duals[None])[0] * responses.spread[0] / table.unit
        return {
            "centre": table.centre,
            "coefficients": coefficients,
            "intercepts": responses.mean[0],
            "components": np.array(count),
        }

    def predict(self, model: Mapping[str, Array], values: Array) -> Array:
        """The scores, samples x classes. A missing value counts as its variable's mean."""
        return class_scores(model["intercepts"] + model["coefficients"] @ np.nan_to_num(values - model["centre"]).T)

    def held_out(self, values: Array, labels: Array, folds: Array, classes: int) -> Array:
        """What ``fit`` and ``predict`` give fold by fold, for (runs, samples) labels and folds at once."""
        table = Centred(values, self.scaling, np.float32)
        count = int(folds.max()) + 1
        # Tuning for fold a leaves out a and b, as does tuning for fold b: one fit serves both.
        pairs = np.array(
            [pair for pair in combinations_with_replacement(range(count), 2) if count > 2 or pair[0] == pair[1]]
        )
        scores = np.empty((*labels.shape, classes), np.float32)

        def work(first: int, last: int) -> None:
            run_labels = labels[first:last]
            in_fold = folds[first:last, None] == np.arange(count)[:, None]
            masks = ~in_fold[:, pairs].any(axis=2)
            flat = _predictions(table, masks.reshape(-1, len(values)), run_labels.repeat(len(pairs), axis=0), classes)
            predicted = flat.reshape(len(flat), *masks.shape[:2], *flat.shape[2:])
            errors = ((predicted - indicators(run_labels, classes)[:, None]) ** 2).sum(axis=3)
            by_fold = errors @ in_fold.swapaxes(1, 2).astype(np.float32)
            runs = np.arange(len(run_labels))
            for fold in range(count):
                others = [(number, a + b - fold) for number, (a, b) in enumerate(pairs) if a != b and fold in (a, b)]
                chosen = _best_count(sum((by_fold[:, :, *other] for other in others), np.zeros(by_fold.shape[:2])))
                answers = class_scores(predicted[chosen, runs, np.flatnonzero((pairs == fold).all(axis=1))[0]])
                scores[first:last][in_fold[:, fold]] = answers[in_fold[:, fold]]

        responses = 1 if classes == 2 else classes
        width = len(pairs) * responses * max(values.shape[1], 4 * len(values))
        in_chunks(work, len(labels), max(NUMBERS_AT_A_TIME // width, 4))
        return scores


def _predictions(table: Centred, masks: Array, labels: Array, classes: int) -> Array:
    """(components, sets, responses, samples): the indicators as predicted with 1, 2, ... components."""
    sets = TrainingSets(table, masks)
    responses = Responses.of(labels, classes, sets.masks)

    def running() -> Iterator[Array]:
        total = responses.mean
        for part in components(sets, responses.scaled, min(MOST_COMPONENTS, *table.values.shape)):
            total = total + part.loadings[:, :, None] * responses.spread * part.scores[:, None]
            yield total

    return np.array(list(running()))


def _best_count(errors: Array) -> Array:
    """Along the first axis, the first place whose error is within 1% of the least."""
    return np.asarray((errors <= ERROR_TOLERANCE * errors.min(axis=0)).argmax(axis=0))
