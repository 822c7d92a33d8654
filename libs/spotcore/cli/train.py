"""The train command."""

import os
from importlib.util import find_spec
from pathlib import Path

from spotcore.autoencoder.backends import NETWORK_FILE, SHIPPED, WEIGHTS_FILE
from spotcore.cli.console import progress_bars, say
from spotcore.core.errors import InputError
from spotcore.core.output import check_file, check_folder, whole_folder
from spotcore.core.threads import serial_blas
from spotcore.training.checkpoint import Checkpoint
from spotcore.training.plan import TrainingPlan


@serial_blas
def run_train(out: Path, plan: TrainingPlan | None, checkpoint: Path | None, version: int, *, overwrite: bool) -> None:
    """Without a plan, the shipped weights are exported."""
    if missing := [name for name in ("keras", "tensorflow", "tf2onnx") if not find_spec(name)]:
        raise InputError("train", f"{missing[0]} is not installed", "Install spotcore with its 'train' extra.")
    check_folder(out, overwrite=overwrite)
    checkpoint = checkpoint or out.resolve().with_name(f"{out.resolve().name}.checkpoint.npz")
    if plan:
        check_file(checkpoint, overwrite=True)
        if out.resolve() in checkpoint.resolve().parents:
            raise InputError(checkpoint, "it lies in the result folder", "Keep the checkpoint elsewhere.")
        kept = Checkpoint(checkpoint, plan)
    os.environ.update(KERAS_BACKEND="tensorflow", TF_CPP_MIN_LOG_LEVEL=os.environ.get("TF_CPP_MIN_LOG_LEVEL", "3"))
    from spotcore.training.export import SAVED_MODEL, export, save_weights
    from spotcore.training.fitting import train_network

    if plan:
        say(f"{'Resuming from' if checkpoint.exists() else 'Keeping progress in'} {checkpoint}")
        with progress_bars() as progress:
            network = train_network(plan, kept, lambda done, loss: progress("Training", done, plan.rounds))
    with whole_folder(out, overwrite=overwrite) as folder:
        if plan:
            save_weights(network, plan, folder)
        export((folder if plan else SHIPPED) / WEIGHTS_FILE, folder, version)
    say(f"ONNX: {out / NETWORK_FILE}")
    say(f"SavedModel: {out / SAVED_MODEL / str(version)}")


def run_train_protein(
    out: Path, regions: Path | None, stain: str | None, rounds: int | None, trials: int, seed: int, *, overwrite: bool
) -> None:
    from spotcore.training.examples import labelled_examples
    from spotcore.training.protein import RECIPE, train_on_examples, train_on_simulation

    check_folder(out, overwrite=overwrite)
    generations = rounds or RECIPE.generations
    with progress_bars() as progress:
        if regions:
            trained = train_on_examples(labelled_examples(regions, stain), generations, trials, progress)
        else:
            trained = train_on_simulation(seed, generations, progress)
    with whole_folder(out, overwrite=overwrite) as folder:
        trained.write(folder)
    for split, own in trained.trials.groupby("split", sort=False) if len(trained.trials) else ():
        say(f"Accuracy, holding out {split}: {own['accuracy'].mean():.1%}")
    say(f"Use it with --protein-model {out}")
