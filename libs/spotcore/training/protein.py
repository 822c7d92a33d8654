"""Fitting the model that tells protein from artefact."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from sklearn.base import clone

from spotcore.core.errors import InputError
from spotcore.core.progress import Progress, each
from spotcore.core.threads import serial_blas
from spotcore.core.writing import write_table
from spotcore.texture.estimator import GeneticSVC
from spotcore.texture.machine import Machine
from spotcore.texture.model import MODEL_FILE, VIEW_FEATURES, save_protein_model
from spotcore.texture.trials import WHOLE_GELS, figures, run_trial, splits, summarise
from spotcore.training.examples import Examples, simulated_examples

SIMULATED_GELS, FEWEST_EXAMPLES = 100, 10
# A wider kernel than the paper's, so that more features can be used; all within the ranges that it searched.
RECIPE = GeneticSVC(sigma=7, C=10, first_features=50, feature_cost=0.02)


@dataclass(frozen=True, eq=False)
class Trained:
    model: Machine
    trials: pd.DataFrame  # the split, the figures and the chosen features of each

    def write(self, folder: Path) -> None:
        save_protein_model(folder / MODEL_FILE, self.model)
        if len(self.trials):
            for name, table in zip(("validation", "features"), summarise(self.trials, VIEW_FEATURES), strict=True):
                write_table(folder / f"{name}.csv", table)


@serial_blas
def train_on_simulation(seed: int, generations: int, progress: Progress) -> Trained:
    """It is tested on as many other gels."""
    taught, unseen = each(
        progress, "Simulating gels", lambda own: simulated_examples(own, SIMULATED_GELS), [[seed, 0], [seed, 1]]
    )
    fitted = _fit(taught, generations, progress)
    trial = {
        "split": WHOLE_GELS,
        **figures(unseen.is_protein, fitted.predict(unseen.features)),
        "chosen": fitted.support_,
    }
    return Trained(fitted.machine_, pd.DataFrame([trial]))


@serial_blas
def train_on_examples(examples: Examples, generations: int, trials: int, progress: Progress) -> Trained:
    """``trials`` is the number of each of the paper's random splits. Whole gels are held out in any case."""
    if min(examples.is_protein.sum(), (~examples.is_protein).sum()) < FEWEST_EXAMPLES:
        raise InputError(
            "regions", "too few of one kind", f"Label at least {FEWEST_EXAMPLES} proteins and as many artefacts."
        )
    search = clone(RECIPE).set_params(generations=generations)
    parts = examples.features, examples.is_protein, examples.gels
    tried = list(splits(*parts[1:], trials))
    rows = each(progress, "Validating", lambda split: {"split": split[0], **run_trial(search, *parts, split[1])}, tried)
    return Trained(_fit(examples, generations, progress).machine_, pd.DataFrame(list(rows)))


def _fit(examples: Examples, generations: int, progress: Progress) -> GeneticSVC:
    search: GeneticSVC = clone(RECIPE).set_params(generations=generations)
    progress("Choosing features", 0, 1)
    return search.fit(examples.features, examples.is_protein, examples.gels)
