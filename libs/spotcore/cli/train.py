"""The train command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from spotcore.cli import options
from spotcore.core.errors import InputError


def train(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    model: Annotated[
        Literal["autoencoder", "detector", "protein"],
        typer.Option(help="'protein' is the model that tells protein from artefact; --regions implies it."),
    ] = "autoencoder",
    regions: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Your own examples: a table of file, x, y and label (protein or artefact)."),
    ] = None,
    trials: Annotated[
        int, typer.Option(min=0, metavar="N", help="With --regions: random 70/30 and 80/20 splits, of each kind.")
    ] = 10,
    stain: options.Stain = None,
    rounds: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Rounds of 2,048 patches or 32 gels, or generations. By default, as shipped."
        ),
    ] = None,
    recipe: Annotated[Literal["mixed", "lifelike", "paper"], typer.Option(help="The patches to learn from.")] = "mixed",
    seed: options.Seed = 1,
    checkpoint: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where progress is kept and resumed from. By default, beside DIR."),
    ] = None,
    shipped: Annotated[bool, typer.Option("--shipped", help="Do not train: export the shipped weights.")] = False,
    model_version: Annotated[int, typer.Option(min=1, metavar="N", help="The SavedModel's version number.")] = 1,
    overwrite: options.Overwrite = False,
) -> None:
    """Train the autoencoder, the detector or the protein model.

    The autoencoder is exported as ONNX and a SavedModel. Run it again to resume. It needs the 'train' extra.
    """
    from spotcore.cli.console import progress_bars, say
    from spotcore.training.plan import DetectorPlan, TrainingPlan
    from spotcore.training.run import make_autoencoder, make_detector, make_protein_model

    if regions or model == "protein":
        with progress_bars() as progress:
            accuracies = make_protein_model(out, regions, stain, rounds, trials, seed, progress, overwrite=overwrite)
        for split, accuracy in accuracies.items():
            say(f"Accuracy, holding out {split}: {accuracy:.1%}")
        say(f"Use it with --protein-model {out}")
        return
    if model == "detector":
        if shipped:
            raise InputError("--shipped", "only the autoencoder is exported again", "Leave it out.")
        with progress_bars() as progress:
            make_detector(
                out, DetectorPlan(rounds or DetectorPlan.rounds, seed), checkpoint, progress, overwrite=overwrite
            )
        say(f"Use it with --detector {out}")
        return
    paper_share = {"mixed": TrainingPlan.paper_share, "lifelike": 0.0, "paper": 1.0}[recipe]
    plan = None if shipped else TrainingPlan(rounds or TrainingPlan.rounds, seed, paper_share)
    with progress_bars() as progress:
        onnx, saved_model = make_autoencoder(out, plan, checkpoint, model_version, progress, say, overwrite=overwrite)
    say(f"ONNX: {onnx}")
    say(f"SavedModel: {saved_model}")
