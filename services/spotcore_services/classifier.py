"""Texture features and protein models; PCA and classifiers; differential statistics."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from spotcore.api.v1 import classifier_pb2
from spotcore.client.messages import check_rows
from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, check_range, misshapen
from spotcore.rpc.service import Call, Reply, Service
from spotcore.stats.classification import CLASSIFIERS, MAX_SAMPLES, Cohort, Method, discriminate
from spotcore.stats.design import Question, make_design
from spotcore.stats.differential import compare
from spotcore.stats.pca import principal_components
from spotcore.texture.estimator import MAX_SAMPLES as MAX_EXAMPLES
from spotcore.texture.features import texture_features
from spotcore.texture.model import (
    MODEL_FILE,
    checked_protein_model,
    load_protein_model,
    protein_probabilities,
    view_features,
)
from spotcore.texture.svm import Svm
from spotcore.training.examples import Examples
from spotcore.training.protein import RECIPE, train_on_examples
from spotcore.workflows.tables.scales import LARGEST_LOG, plainly_linear

# These bound the time of one call.
MAX_CONTRASTS = 100
MAX_GENERATIONS = 100
MAX_TRIALS = 20
LARGEST_VALUE = 1e100  # sums of squares stay finite


class Classifier(Service):
    """Scores regions and analyses tables. classifier.proto documents each RPC and field."""

    descriptor = classifier_pb2.DESCRIPTOR.services_by_name["ClassifierService"]

    def warm(self) -> None:
        protein_probabilities(np.ones((1, 2, 8, 8), np.float32), self._shipped)

    def compute_texture(self, call: Call, regions: Array, masks: Array | None = None, **settings: Any) -> Reply:
        check_rows("regions", call.count(_numbers("regions", regions, 3)))
        table = texture_features(regions, None if masks is None else _numbers("masks", masks, 3), **settings)
        return {"names": list(table), "features": table.to_numpy()}

    def train_protein_model(
        self,
        call: Call,
        regions: Array,
        is_protein: Array,
        gels: Array | None = None,
        generations: int = RECIPE.generations,
        trials: int = 0,
    ) -> Reply:
        check_rows("regions", call.count(_numbers("regions", regions, 4)), MAX_EXAMPLES)
        check_range("generations", generations, 1, MAX_GENERATIONS)
        check_range("trials", trials, 0, MAX_TRIALS)
        gel_numbers = np.unique(_for_each("gels", gels, regions), return_inverse=True)[1]
        examples = Examples(view_features(regions), _for_each("is_protein", is_protein, regions), gel_numbers)
        trained = train_on_examples(examples, generations, trials, call.progress)
        trained.write(call.folder)
        return {"model": trained.model, "trials": trained.trials, "file": call.folder / MODEL_FILE}

    def score_regions(self, call: Call, regions: Array, model: Svm | None = None) -> Reply:
        check_rows("regions", call.count(_numbers("regions", regions, 4)))
        with misshapen("model", "Give what TrainProteinModel gave."):
            chosen = checked_protein_model(model) if model else self._shipped
        return {"probabilities": protein_probabilities(regions, chosen)}

    def find_components(self, call: Call, values: Array, count: int = 2, standardize: bool = False) -> Reply:
        check_range("samples", call.count(_table("values", values)), 2, MAX_SAMPLES)
        return {"components": principal_components(_table("values", values), count, standardize=standardize)}

    def classify(
        self,
        call: Call,
        values: Array,
        labels: Array,
        subjects: Array | None = None,
        batches: Array | None = None,
        **method: Any,
    ) -> Reply:
        table = _table("values", values)
        call.count(table)
        subject_numbers = np.arange(len(table)) if subjects is None else subjects
        cohort = Cohort.of(labels, subject_numbers, _for_each("batches", batches, table))
        return {"discrimination": discriminate(table, cohort, Method(**method), call.progress)}

    def predict_classes(
        self, call: Call, values: Array, model: dict[str, Array], classifier: str = Method.classifier
    ) -> Reply:
        table = _table("values", values)
        call.count(table)
        chosen = CLASSIFIERS.load(classifier)
        with misshapen("model", "Give what Classify gave, and as many variables as it had."):
            return {"scores": chosen.predict(model, table)}

    def compare(
        self, call: Call, log2_volumes: Array, samples: pd.DataFrame, contrasts: Sequence[str] = (), **question: str
    ) -> Reply:
        logs = _table("log2_volumes", log2_volumes)
        call.count(logs)
        _check_logarithmic(logs)
        check_range("samples", len(_for_each("samples", samples, logs.T)), 1, MAX_SAMPLES)
        check_rows("contrasts", len(contrasts), MAX_CONTRASTS)
        design = make_design(samples, "samples", Question(contrasts=tuple(contrasts), **question))
        return {
            "differential": compare(pd.DataFrame(logs), design),
            **{name: getattr(design, name) for name in ("groups", "sizes", "notes")},
        }

    @cached_property
    def _shipped(self) -> Svm:
        return load_protein_model()


def _numbers(name: str, values: Array, dimensions: int) -> Array:
    if values.ndim != dimensions or values.dtype.kind not in "biuf":
        raise InputError(
            name, f"they are {values.dtype} of shape {values.shape}", f"Give numbers in {dimensions} dimensions."
        )
    return values


def _table(name: str, values: Array) -> Array:
    table = _numbers(name, values, 2).astype(float)
    if not table.size or (np.abs(table) > LARGEST_VALUE).any():
        raise InputError(name, "there are none, or one is infinite", "Use NaN for a missing value.")
    return table


def _check_logarithmic(logs: Array) -> None:
    """Linear volumes would give log2 changes in the thousands."""
    known = logs[np.isfinite(logs)]
    if len(known) and (np.abs(known).max() > LARGEST_LOG or plainly_linear(logs)):
        cause = f"they look like linear volumes (the largest is {np.abs(known).max():,.4g})"
        raise InputError("log2_volumes", cause, "Give their base-2 logarithms, and NaN for a missing value.")


def _for_each(name: str, given: Any, rows: Array) -> Any:
    """A column with one value for each row; zeros if none is given."""
    if given is not None and len(given) != len(rows):
        raise InputError(name, f"there are {len(given):,} for {len(rows):,} rows", "Give one for each.")
    return np.zeros(len(rows), int) if given is None else given
