"""How well the genetic SVM does on examples that it has not seen."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.base import clone

from spotcore.core.arrays import Array
from spotcore.stats.folds import stratified_folds
from spotcore.texture.estimator import GeneticSVC
from spotcore.texture.fitness import f_measure

HELD_OUT_SHARES = (0.3, 0.2)  # as in Fernandez-Lozano et al. (2013)
GEL_FOLDS = 5  # holds out a fifth of the gels, like the smaller share
WHOLE_GELS = "whole gels"


def figures(true: Array, called: Array) -> dict[str, float]:
    """Accuracy, sensitivity, specificity and F, each from 0 to 1, from the true and the predicted booleans."""
    return {
        "accuracy": float(np.mean(true == called)),
        "sensitivity": float(np.mean(called[true])),
        "specificity": float(np.mean(~called[~true])),
        "f": f_measure(true, called),
    }


def splits(labels: Array, gels: Array, trials: int) -> Iterator[tuple[str, Array]]:
    """The name and held-out rows of each trial: whole gels, then the paper's random splits of regions."""
    rng = np.random.default_rng(0)
    folds = stratified_folds(np.zeros(len(gels), int), gels, GEL_FOLDS, rng)
    for held in folds == np.unique(folds)[:, None]:
        if all(len(set(labels[side])) == 2 for side in (held, ~held)):
            yield WHOLE_GELS, held
    for share in HELD_OUT_SHARES:
        for _ in range(trials):
            tenths = stratified_folds(labels.astype(int), np.arange(len(labels)), 10, rng)
            yield f"{100 - 100 * share:.0f}/{100 * share:.0f}", tenths < round(10 * share)


def run_trial(
    estimator: GeneticSVC, features: Array, labels: Array, gels: Array, held: Array
) -> tuple[dict[str, float], Array]:
    """The figures on the ``held`` rows, and the features that were chosen without them."""
    fitted = clone(estimator).fit(features[~held], labels[~held], gels[~held])
    return figures(labels[held], fitted.predict(features[held])), fitted.support_


def summarise(trials: pd.DataFrame, chosen: Sequence[Array], names: Sequence[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The mean and SD of each figure by ``split``, and the share of all trials that chose each feature."""
    by_split = trials.groupby("split", sort=False)
    scores = by_split.mean().join(by_split.std().add_suffix("_sd")).assign(trials=by_split.size()).reset_index()
    shares = pd.DataFrame({"feature": names, "chosen_share": np.mean(chosen, axis=0)})
    return scores, shares.sort_values("chosen_share", ascending=False, kind="stable")
