"""Training each model, from its settings to its folder."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from spotcore.autoencoder.backends import NETWORK_FILE, SHIPPED, WEIGHTS_FILE
from spotcore.core.errors import InputError
from spotcore.core.output import check_file, check_folder, whole_folder
from spotcore.core.progress import Progress
from spotcore.core.threads import serial_blas
from spotcore.training.checkpoint import Checkpoint
from spotcore.training.plan import DetectorPlan, TrainingPlan


@serial_blas
def make_autoencoder(
    out: Path,
    plan: TrainingPlan | None,
    checkpoint_file: Path | None,
    version: int,
    progress: Progress,
    say: Callable[[str], None],
    *,
    overwrite: bool,
) -> tuple[Path, Path]:
    """Train the autoencoder, or resume its training, and export it.

    Parameters
    ----------
    out, overwrite
        The folder to write, and whether it may hold earlier results.
    plan
        How to train. With None, the shipped weights are exported.
    checkpoint_file
        Where progress is kept. By default, beside ``out``.
    version
        The SavedModel's version number.
    progress, say
        Told of each round, and of where the checkpoint is.

    Returns
    -------
    onnx, saved_model
        The paths of the two exports.

    Raises
    ------
    InputError
        If the 'train' extra is missing, or the checkpoint has other settings or lies in ``out``.
    """
    check_folder(out, overwrite=overwrite)
    if plan:
        checkpoint = _open_checkpoint(checkpoint_file, out, plan)
    _need_tensorflow()
    from spotcore.training.export import SAVED_MODEL, export, save_weights
    from spotcore.training.fitting import train_network

    if plan:
        say(f"{'Resuming from' if checkpoint.path.exists() else 'Keeping progress in'} {checkpoint.path}")
        network = train_network(plan, checkpoint, lambda done, loss: progress("Training", done, plan.rounds))
    with whole_folder(out, overwrite=overwrite) as folder:
        if plan:
            save_weights(network, plan, folder)
        export((folder if plan else SHIPPED) / WEIGHTS_FILE, folder, version)
    return out / NETWORK_FILE, out / SAVED_MODEL / str(version)


@serial_blas
def make_detector(
    out: Path, plan: DetectorPlan, checkpoint_file: Path | None, progress: Progress, *, overwrite: bool
) -> None:
    """Train the detector, or resume its training, and write it as ONNX. The parameters are as in `make_autoencoder`."""
    check_folder(out, overwrite=overwrite)
    checkpoint = _open_checkpoint(checkpoint_file, out, plan)
    _need_tensorflow()
    from spotcore.training.export import export_detector
    from spotcore.training.fitting import train_detector

    network = train_detector(plan, checkpoint, lambda done, loss: progress("Training", done, plan.rounds))
    with whole_folder(out, overwrite=overwrite) as folder:
        export_detector(network.get_weights(), folder)


def make_protein_model(
    out: Path,
    regions: Path | None,
    stain: str | None,
    generations: int | None,
    trials: int,
    seed: int,
    progress: Progress,
    *,
    overwrite: bool,
) -> dict[str, float]:
    """Train the model that tells protein from artefact, and write it with its validation.

    Parameters
    ----------
    out, overwrite
        The folder to write, and whether it may hold earlier results.
    regions, stain
        A table of labelled places on scans, and how to read those. Without it, gels are simulated from ``seed``.
    generations
        Of the genetic search. By default, as for the shipped model.
    trials
        The number of random splits of each kind, with ``regions``.
    seed, progress
        The simulation's random seed; told of each step.

    Returns
    -------
    dict
        The mean held-out accuracy, from 0 to 1, by kind of split.
    """
    from spotcore.training.examples import labelled_examples
    from spotcore.training.protein import RECIPE, train_on_examples, train_on_simulation

    check_folder(out, overwrite=overwrite)
    generations = generations or RECIPE.generations
    if regions:
        trained = train_on_examples(labelled_examples(regions, stain), generations, trials, progress)
    else:
        trained = train_on_simulation(seed, generations, progress)
    with whole_folder(out, overwrite=overwrite) as folder:
        trained.write(folder)
    if trained.trials.empty:
        return {}
    return {str(split): rows["accuracy"].mean() for split, rows in trained.trials.groupby("split", sort=False)}


def _open_checkpoint(path: Path | None, out: Path, plan: TrainingPlan | DetectorPlan) -> Checkpoint:
    folder = out.resolve()
    path = path or folder.with_name(f"{folder.name}.checkpoint.npz")
    check_file(path, overwrite=True)
    if folder in path.resolve().parents:
        raise InputError(path, "it lies in the result folder", "Keep the checkpoint elsewhere.")
    return Checkpoint(path, plan)


def _need_tensorflow() -> None:
    missing = [name for name in ("keras", "tensorflow", "tf2onnx") if not find_spec(name)]
    if missing:
        raise InputError("train", f"{missing[0]} is not installed", "Install spotcore with its 'train' extra.")
    os.environ["KERAS_BACKEND"] = "tensorflow"
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
