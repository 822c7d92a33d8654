"""PLS-DA as a classifier, with the number of components chosen by cross-validation."""

from collections.abc import Iterator, Mapping
from itertools import combinations_with_replacement

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.threads import in_chunks
from spotcore.stats.pls import MOST_COMPONENTS, Centred, Responses, TrainingSets, class_scores, components, indicators

NUMBERS_AT_A_TIME = 400_000  # of each working array, so that it stays in the processor's cache


class PlsDa:
    permutations, repeats = 1000, 5

    def __init__(self, scaling: str = "standard") -> None:
        self.scaling = scaling

    def fit(self, values: Array, labels: Array, folds: Array, classes: int) -> dict[str, Array]:
        table, count = Centred(values, self.scaling), 1
        if len(names := np.unique(folds)) > 1:
            held = folds == names[:, None]
            misses = _predictions(table, ~held, np.tile(labels, (len(held), 1)), classes) - indicators(
                labels[None], classes
            )
            count = int(_best_count((misses**2 * held[:, None]).sum(axis=(1, 2, 3)))) + 1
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
        return class_scores(model["intercepts"] + model["coefficients"] @ np.nan_to_num(values - model["centre"]).T)

    def held_out(self, values: Array, labels: Array, folds: Array, classes: int) -> Array:
        """What ``fit`` and ``predict`` give fold by fold, for (runs, samples) labels and folds at once."""
        table, count = Centred(values, self.scaling, np.float32), int(folds.max()) + 1
        # Tuning for fold a leaves out a and b, as does tuning for fold b: one fit serves both.
        pairs = np.array(
            [pair for pair in combinations_with_replacement(range(count), 2) if count > 2 or pair[0] == pair[1]]
        )
        scores = np.empty((*labels.shape, classes), np.float32)

        def work(first: int, last: int) -> None:
            own, member = labels[first:last], folds[first:last, None] == np.arange(count)[:, None]
            masks = ~member[:, pairs].any(axis=2)
            flat = _predictions(table, masks.reshape(-1, len(values)), own.repeat(len(pairs), axis=0), classes)
            predicted = flat.reshape(len(flat), *masks.shape[:2], *flat.shape[2:])
            misses = ((predicted - indicators(own, classes)[:, None]) ** 2).sum(axis=3)
            by_fold, runs = misses @ member.swapaxes(1, 2).astype(np.float32), np.arange(len(own))
            for fold in range(count):
                others = [(number, a + b - fold) for number, (a, b) in enumerate(pairs) if a != b and fold in (a, b)]
                chosen = _best_count(sum((by_fold[:, :, *other] for other in others), np.zeros(by_fold.shape[:2])))
                answers = class_scores(predicted[chosen, runs, np.flatnonzero((pairs == fold).all(axis=1))[0]])
                scores[first:last][member[:, fold]] = answers[member[:, fold]]

        width = len(pairs) * (classes - (classes == 2)) * max(values.shape[1], 4 * len(values))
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
    return np.asarray((errors <= 1.01 * errors.min(axis=0)).argmax(axis=0))
