"""The model that tells protein from artefact."""

import os
from dataclasses import asdict
from pathlib import Path

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.threads import serial_blas
from spotcore.core.versioned import Format
from spotcore.texture.families import FEATURES
from spotcore.texture.features import texture_features
from spotcore.texture.svm import Svm

MODEL_FORMAT = Format("spotcore-protein-model", 1)
MODEL_FILE = "protein-model.npz"
SHIPPED_MODEL = Path(__file__).parent / "shipped" / MODEL_FILE
VIEWS = ("alone", "among neighbours")
VIEW_FEATURES = [f"{name}, {view}" for view in VIEWS for name in FEATURES]


def view_features(regions: Array) -> Array:
    """From (n, views, height, width) to a row of every view's features for each shape."""
    if regions.ndim != 4 or regions.shape[1] != len(VIEWS) or not min(regions.shape[2:]):
        raise InputError("regions", f"they have shape {regions.shape}", f"Give (n, {len(VIEWS)}, height, width).")
    features = texture_features(regions.reshape(-1, *regions.shape[2:]))
    return features.to_numpy().reshape(len(regions), len(VIEW_FEATURES))


@serial_blas
def protein_probabilities(regions: Array, model: Svm) -> Array:
    """The chance of protein, were proteins and artefacts as common as they were in training.

    Parameters
    ----------
    regions : (n, 2, height, width) array
        Each spot alone on its background, and among its neighbours.
    model
        From `load_protein_model`.

    Returns
    -------
    (n,) array
        From 0 to 1.
    """
    return model.probabilities(view_features(regions))[:, 1]


def save_protein_model(path: Path, model: Svm) -> None:
    """Write the file that `load_protein_model` reads, with the support vectors at single precision."""
    MODEL_FORMAT.write_arrays(path, {**asdict(model), "vectors": model.vectors.astype(np.float32)}, compress=False)


def load_protein_model(path: str | os.PathLike[str] | None = None) -> Svm:
    """Read a protein model.

    Parameters
    ----------
    path
        Its file, or the folder from ``spotcore train`` that holds one. By default, the shipped model.

    Returns
    -------
    Svm
        The model.

    Raises
    ------
    FormatError
        If the file is damaged or holds something else.
    """
    file = Path(path or SHIPPED_MODEL)
    file = file / MODEL_FILE if file.is_dir() else file
    arrays = MODEL_FORMAT.read_arrays(file)
    with MODEL_FORMAT.understood(file):
        return checked_protein_model(Svm.from_arrays(arrays))


def checked_protein_model(model: Svm) -> Svm:
    """The model itself, if it gives probabilities. Otherwise it raises ValueError, or the like."""
    trial = model.probabilities(np.zeros((2, len(VIEW_FEATURES))))
    if (
        trial.shape != (2, 2)
        or not np.isfinite(trial).all()
        or model.chosen.ndim != 1
        or model.mean.shape != model.chosen.shape
    ):
        raise ValueError("it gives no probability")
    return model
