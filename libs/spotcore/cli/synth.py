"""The synth command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from spotcore.cli import options

synth = typer.Typer(help="Simulate patches, gels, studies, blots and slides, with known truth.", no_args_is_help=True)

Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")]
Recipe = Annotated[
    Literal["lifelike", "paper"],
    typer.Option(help="'lifelike' adds tails, close neighbours, streaks, correlated noise, dust and clipping."),
]
Side = Annotated[int, typer.Option(min=64, metavar="PX", help="Size of the gel.")]
Spots = Annotated[int, typer.Option(min=0, max=50_000, metavar="N", help="Number of proteins.")]
Sigma = Annotated[float, typer.Option(min=1, max=30, metavar="PX", help="Size of a typical spot.")]
Gels = Annotated[int, typer.Option(min=1, max=500, metavar="N", help="Gels in each of the two groups.")]
Changed = Annotated[float, typer.Option(min=0, max=1, metavar="SHARE", help="Spots changed 2- or 3-fold.")]
Dige = Annotated[bool, typer.Option("--dige", help="Both groups and a pooled standard on each gel.")]
HostScan = Annotated[Path, typer.Argument(metavar="SCAN", help="The real gel that takes the grafts.")]
Donor = Annotated[Path | None, typer.Option(metavar="SCAN", help="The gel to cut spots from; by default the same.")]
Grafts = Annotated[int, typer.Option(min=1, max=5000, metavar="N", help="Number of grafts.")]
Paired = Annotated[float, typer.Option(min=0, max=1, metavar="SHARE", help="Grafts that lie in close pairs.")]
Binning = Annotated[int, typer.Option(min=1, max=16, metavar="N", help="Shrink the gel by this factor first.")]


@synth.command()
def patches(
    out: Out,
    count: Annotated[int, typer.Option(min=1, max=1_000_000, metavar="N", help="Number of patches.")] = 1000,
    recipe: Recipe = "lifelike",
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Patches of 56 x 56 px around one spot, with both kinds of target and the watershed mask."""
    from spotcore.cli.console import progress_bars, say
    from spotcore.workflows.simulate import CONTACT_SHEET, write_patches

    with progress_bars() as progress:
        write_patches(out, count, seed, recipe, progress, overwrite=overwrite)
    say(f"{count:,} patches: {out}. Look at {out / CONTACT_SHEET}")


@synth.command()
def gel(
    out: Out,
    width: Side = 800,
    height: Side = 640,
    spots: Spots = 700,
    sigma: Sigma = 2.6,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """One 16-bit fluorescent gel, with streaks, dust, fibres, background and noise."""
    from spotcore.synth.study import StudyPlan, write_gel

    with _scan_folder(out, overwrite=overwrite) as folder:
        write_gel(folder, StudyPlan(seed, 1, (height, width), spots, sigma))


@synth.command()
def study(
    out: Out,
    gels: Gels = 5,
    changed: Changed = 0.08,
    dige: Dige = False,
    preparative: Annotated[bool, typer.Option("--preparative", help="Also a gel to pick from.")] = False,
    width: Side = 800,
    height: Side = 640,
    spots: Spots = 700,
    sigma: Sigma = 2.6,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Control and treated gels, each with its own warp, and their sheet."""
    from spotcore.synth.study import StudyPlan, write_preparative, write_study

    plan = StudyPlan(seed, gels, (height, width), spots, sigma, changed, dige=dige)
    with _scan_folder(out, overwrite=overwrite) as folder:
        write_study(folder, plan)
        if preparative:
            write_preparative(folder, plan)


@synth.command()
def graft(
    scan: HostScan,
    out: Out,
    donor: Donor = None,
    grafts: Grafts = 100,
    paired: Paired = 0.3,
    binning: Binning = 1,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """A real gel, before and after real spots are set into it."""
    from spotcore.scans.scan import read_scan
    from spotcore.synth.grafted_gel import GraftPlan, write_grafted_gel

    host = read_scan(scan)
    plan = GraftPlan(seed, grafts, paired, binning=binning)
    with _scan_folder(out, overwrite=overwrite) as folder:
        write_grafted_gel(folder, host, read_scan(donor) if donor else host, plan)


@synth.command("grafted-study")
def grafted_study(
    scan: HostScan,
    out: Out,
    donor: Donor = None,
    gels: Gels = 5,
    changed: Changed = 0.3,
    dige: Dige = False,
    grafts: Grafts = 100,
    paired: Paired = 0.3,
    binning: Binning = 1,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """A real gel run again as control and treated gels, with grafts that change."""
    from spotcore.scans.scan import read_scan
    from spotcore.synth.grafted_gel import GraftPlan
    from spotcore.synth.grafted_study import write_grafted_study
    from spotcore.synth.study import StudyPlan

    host = read_scan(scan)
    plan = StudyPlan(seed, gels, changed_share=changed, dige=dige)
    grafting = GraftPlan(seed, grafts, paired, binning=binning)
    with _scan_folder(out, overwrite=overwrite) as folder:
        write_grafted_study(folder, host, read_scan(donor) if donor else host, plan, grafting)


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
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """A total-protein gel and its blot."""
    from spotcore.synth.blot import write_blot
    from spotcore.synth.study import StudyPlan

    with _scan_folder(out, overwrite=overwrite) as folder:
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
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Spotted arrays with dust and scratches, and their layout."""
    from spotcore.synth.slide import SlidePlan, write_slide

    with _scan_folder(out, overwrite=overwrite) as folder:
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


@synth.command()
def panels(
    out: Out,
    kind: Annotated[Literal["well", "membrane", "peptide", "lysate"], typer.Option(help="Of array.")] = "membrane",
    count: Annotated[int, typer.Option(min=1, max=500, metavar="N", help="Arrays, each another sample.")] = 1,
    lit: Annotated[float, typer.Option(min=0, max=1, metavar="SHARE", help="Analytes that show a spot.")] = 0.15,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
) -> None:
    """Sparse arrays and their layout: ELISA wells, antibody membranes, peptide slides or lysate dilutions."""
    from spotcore.synth.panels import PanelPlan, write_panel

    with _scan_folder(out, overwrite=overwrite) as folder:
        for number in range(count):
            write_panel(folder, PanelPlan(kind, seed + number, lit), f"{kind}-{number + 1}")


@contextmanager
def _scan_folder(out: Path, *, overwrite: bool) -> Iterator[Path]:
    """Yield a folder for scans, which then get a contact sheet."""
    from spotcore.cli.console import counted, say
    from spotcore.core.output import whole_folder
    from spotcore.workflows.simulate import CONTACT_SHEET, write_contact_sheet

    with whole_folder(out, overwrite=overwrite) as folder:
        yield folder
        scans = write_contact_sheet(folder)
    say(f"{counted(len(scans), 'scan')}: {out}. Look at {out / CONTACT_SHEET}")
