"""Fitting the model that tells protein from artefact."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.progress import Progress, each
from spotcore.core.threads import serial_blas
from spotcore.core.writing import write_table
from spotcore.texture.estimator import MAX_SAMPLES, GeneticSVC
from spotcore.texture.fitness import Problem
from spotcore.texture.model import MODEL_FILE, VIEW_FEATURES, save_protein_model
from spotcore.texture.svm import Svm
from spotcore.texture.trials import WHOLE_GELS, figures, run_trial, splits, summarise
from spotcore.training.examples import Examples, simulated_examples

SIMULATED_GELS = 60  # they give up to 6,000 regions
FURTHER_GELS = 150  # from which only the hardest regions are taken
FEWEST_EXAMPLES = 10  # of each class, so that each of five folds can hold two
# A wider kernel than the paper's, so that more features can be used.
RECIPE = GeneticSVC(sigma=15, C=20, first_features=220, feature_cost=0.0, generations=6)


@dataclass(frozen=True, eq=False)
class Trained:
    """A protein model, with its validation."""

    model: Svm
    trials: pd.DataFrame  # the split and the figures of each
    chosen: list[Array]  # the features that each trial chose

    def write(self, folder: Path) -> None:
        """Write the model into ``folder``; and ``validation.csv`` and ``features.csv``, if there were trials."""
        save_protein_model(folder / MODEL_FILE, self.model)
        if len(self.trials):
            validation, features = summarise(self.trials, self.chosen, VIEW_FEATURES)
            write_table(folder / "validation.csv", validation)
            write_table(folder / "features.csv", features)


@serial_blas
def train_on_simulation(seed: int, generations: int, progress: Progress) -> Trained:
    """Features are chosen on some gels, the SVM learns from further ones, and yet others test it."""
    counts = SIMULATED_GELS, SIMULATED_GELS, FURTHER_GELS
    taught, unseen, further = (
        next(each(progress, "Simulating gels", partial(simulated_examples, [seed, part]), [gels]))
        for part, gels in enumerate(counts)
    )
    fitted = _fit(taught, generations, progress)
    model = _refitted_to_hardest(fitted.svm_, [taught, further])
    called = model.probabilities(unseen.features)[:, 1] > 0.5
    trial = {"split": WHOLE_GELS, **figures(unseen.is_protein, called)}
    return Trained(model, pd.DataFrame([trial]), [fitted.support_])


def _refitted_to_hardest(model: Svm, sets: list[Examples]) -> Svm:
    """Only regions near the boundary or beyond it shape an SVM, so these stand for more than its memory could hold."""
    features = np.concatenate([examples.features for examples in sets])
    labels = np.concatenate([examples.is_protein for examples in sets]).astype(int)
    hardest = np.argsort(model.probabilities(features)[np.arange(len(labels)), labels])[:MAX_SAMPLES]
    scaled = model.scaled(features[hardest])
    one_fold = np.zeros(len(hardest), int)
    problem = Problem(scaled, labels[hardest], one_fold, model.kernel, model.sigma, model.degree, RECIPE.C)
    vectors, weights, intercepts = problem.train_on_all(np.ones(len(model.chosen), bool))
    return replace(model, vectors=vectors, weights=weights, intercepts=intercepts)


@serial_blas
def train_on_examples(examples: Examples, generations: int, trials: int, progress: Progress) -> Trained:
    """Fit a protein model, and validate its recipe with whole gels held out.

    Parameters
    ----------
    examples
        At least ten of each class; otherwise it raises `InputError`.
    generations
        Of the genetic search.
    trials
        The number of further random splits, of 70/30 and of 80/20 each.
    progress
        Told of each trial.

    Returns
    -------
    Trained
        The model from all examples, and the figures of each trial.
    """
    if min(examples.is_protein.sum(), (~examples.is_protein).sum()) < FEWEST_EXAMPLES:
        raise InputError(
            "regions", "too few of one kind", f"Label at least {FEWEST_EXAMPLES} proteins and as many artefacts."
        )
    search = clone(RECIPE).set_params(generations=generations)
    parts = examples.features, examples.is_protein, examples.gels
    tried = list(splits(*parts[1:], trials))
    results = list(each(progress, "Validating", lambda split: run_trial(search, *parts, split[1]), tried))
    rows = [{"split": name, **scores} for (name, _), (scores, _) in zip(tried, results, strict=True)]
    chosen = [features for _, features in results]
    return Trained(_fit(examples, generations, progress).svm_, pd.DataFrame(rows), chosen)


def _fit(examples: Examples, generations: int, progress: Progress) -> GeneticSVC:
    search: GeneticSVC = clone(RECIPE).set_params(generations=generations)
    progress("Choosing features", 0, 1)
    return search.fit(examples.features, examples.is_protein, examples.gels)
