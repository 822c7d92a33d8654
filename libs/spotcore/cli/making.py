"""The options of the commands that make data and models."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from spotcore.cli import options

synth = typer.Typer(help="Simulate patches, gels, studies, blots and slides, with known truth.", no_args_is_help=True)

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same result.")]
Recipe = Annotated[
    Literal["lifelike", "paper"],
    typer.Option(help="'lifelike' adds tails, close neighbours, streaks, correlated noise, dust and clipping."),
]
Side = Annotated[int, typer.Option(min=64, metavar="PX", help="Size of the gel.")]
Spots = Annotated[int, typer.Option(min=0, max=50_000, metavar="N", help="Number of proteins.")]
Sigma = Annotated[float, typer.Option(min=1, max=30, metavar="PX", help="Size of a typical spot.")]


@synth.command()
def patches(
    out: Out,
    count: Annotated[int, typer.Option(min=1, max=1_000_000, metavar="N", help="Number of patches.")] = 1000,
    recipe: Recipe = "lifelike",
    seed: Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Patches of 56 x 56 px around one spot, with both kinds of target and the watershed mask."""
    from spotcore.cli.simulate import write_patches

    write_patches(out, count, seed, recipe, overwrite=overwrite)


@synth.command()
def gel(
    out: Out,
    width: Side = 800,
    height: Side = 640,
    spots: Spots = 700,
    sigma: Sigma = 2.6,
    seed: Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """One 16-bit fluorescent gel, with streaks, dust, fibres, background and noise."""
    from spotcore.cli.simulate import simulated
    from spotcore.synth.study import StudyPlan, write_gel

    with simulated(out, overwrite=overwrite) as folder:
        write_gel(folder, StudyPlan(seed, 1, (height, width), spots, sigma))


@synth.command()
def study(
    out: Out,
    gels: Annotated[int, typer.Option(min=1, max=500, metavar="N", help="Gels in each of the two groups.")] = 5,
    changed: Annotated[float, typer.Option(min=0, max=1, metavar="SHARE", help="Spots changed 2- or 3-fold.")] = 0.08,
    dige: Annotated[bool, typer.Option("--dige", help="Both groups and a pooled standard on each gel.")] = False,
    preparative: Annotated[bool, typer.Option("--preparative", help="Also a gel to pick from.")] = False,
    width: Side = 800,
    height: Side = 640,
    spots: Spots = 700,
    sigma: Sigma = 2.6,
    seed: Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Control and treated gels, each with its own warp, and their sheet."""
    from spotcore.cli.simulate import simulated
    from spotcore.synth.study import StudyPlan, write_preparative, write_study

    plan = StudyPlan(seed, gels, (height, width), spots, sigma, changed, dige=dige)
    with simulated(out, overwrite=overwrite) as folder:
        write_study(folder, plan)
        if preparative:
            write_preparative(folder, plan)


@synth.command()
def blot(
    out: Out,
    coverage: Annotated[
        float, typer.Option(min=0, max=1, metavar="SHARE", help="Proteins that the antibody finds.")
    ] = 0.6,
    width: Side = 800,
    height: Side = 640,
    spots: Spots = 700,
    sigma: Sigma = 2.6,
    seed: Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """A total-protein gel and its blot."""
    from spotcore.cli.simulate import simulated
    from spotcore.synth.blot import write_blot
    from spotcore.synth.study import StudyPlan

    with simulated(out, overwrite=overwrite) as folder:
        write_blot(folder, StudyPlan(seed, 1, (height, width), spots, sigma), coverage)


@synth.command()
def slides(
    out: Out,
    count: Annotated[int, typer.Option(min=1, max=500, metavar="N", help="Replicate slides.")] = 1,
    blocks: Annotated[tuple[int, int], typer.Option(min=1, max=100, metavar="DOWN ACROSS", help="Blocks.")] = (2, 2),
    spots: Annotated[tuple[int, int], typer.Option(min=2, max=500, metavar="DOWN ACROSS", help="In a block.")] = (
        18,
        18,
    ),
    snr: Annotated[float, typer.Option(min=-20, max=60, metavar="DB", help="Mean signal over noise.")] = 15,
    degrees: Annotated[float, typer.Option(min=-8, max=8, metavar="ANGLE", help="How far the print is turned.")] = 1,
    shape: Annotated[Literal["mixed", "round", "oval", "ring"], typer.Option(help="Of the spots.")] = "mixed",
    channels: Annotated[int, typer.Option(min=1, max=2, metavar="N", help="With 2: red and green.")] = 1,
    seed: Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Spotted arrays with dust and scratches, and their layout."""
    from spotcore.cli.simulate import simulated
    from spotcore.synth.slide import SlidePlan, write_slide

    with simulated(out, overwrite=overwrite) as folder:
        for number in range(count):
            plan = SlidePlan(
                seed + number,
                blocks,
                spots,
                displacement=0.3,
                snr_db=snr,
                degrees=degrees,
                shape=shape,
                dust=0.05,
                channels=channels,
                changed_share=0.05,
            )
            write_slide(folder, plan, f"slide-{number + 1}")


def train(
    out: Out,
    model: Annotated[
        Literal["autoencoder", "protein"],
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
        typer.Option(min=1, metavar="N", help="Rounds of 2,048 new patches, or generations. By default, as shipped."),
    ] = None,
    recipe: Annotated[Literal["mixed", "lifelike", "paper"], typer.Option(help="The patches to learn from.")] = "mixed",
    seed: Seed = 1,
    checkpoint: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where progress is kept and resumed from. By default, beside DIR."),
    ] = None,
    shipped: Annotated[bool, typer.Option("--shipped", help="Do not train: export the shipped weights.")] = False,
    model_version: Annotated[int, typer.Option(min=1, metavar="N", help="The SavedModel's version number.")] = 1,
    overwrite: options.Overwrite = False,
) -> None:
    """Train the autoencoder, or the protein model.

    The autoencoder is exported as ONNX and a SavedModel. Run it again to resume. It needs the 'train' extra.
    """
    from spotcore.cli.train import run_train, run_train_protein
    from spotcore.training.plan import TrainingPlan

    if regions or model == "protein":
        run_train_protein(out, regions, stain, rounds, trials, seed, overwrite=overwrite)
        return
    share = {"mixed": TrainingPlan.paper_share, "lifelike": 0.0, "paper": 1.0}[recipe]
    plan = None if shipped else TrainingPlan(rounds or TrainingPlan.rounds, seed, share)
    run_train(out, plan, checkpoint, model_version, overwrite=overwrite)
