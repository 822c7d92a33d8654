"""The pick and coverage commands."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options
from spotcore.core.errors import InputError

LANDMARKS = "a table of x, y, target_x and target_y that the warp must honour."


def pick(
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="A study's result folder.")],
    scan: Annotated[Path, typer.Argument(metavar="SCAN", help="The preparative gel.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the lists and the printable map.")],
    spots: Annotated[
        str | None,
        typer.Option(metavar="12,40|FILE", help="Spot numbers, or a table with a 'spot' column. By default the hits."),
    ] = None,
    pixel_size: options.PixelSize = None,
    plug: Annotated[float, typer.Option(metavar="MM", help="The diameter of the picker's head.")] = 1.4,
    reference: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y", help="Roughly where a reference marker is; once for each. By default they are sought."
        ),
    ] = None,
    landmarks: Annotated[
        Path | None, typer.Option(metavar="FILE", help=f"From the study to the scan: {LANDMARKS}")
    ] = None,
    stain: options.Stain = None,
    colour: options.Colour = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Make a pick list for a preparative gel.

    Example: spotcore pick results preparative.tif --out picks
    """
    from spotcore.cli.console import say
    from spotcore.core.tables import as_numbers, read_table
    from spotcore.workflows.pick import pick_spots

    numbers = None if spots is None else spots.replace(",", " ").split()
    if spots is not None and Path(spots).suffix:
        numbers = [text for text in read_table(Path(spots), ["spot"]).cells["spot"] if text]
    if numbers is not None and not (numbers and all(text.isdecimal() for text in numbers)):
        raise InputError(spots, "not a list of spot numbers", "Give whole numbers between commas, or a table.")
    if any(text.count(",") != 1 for text in reference or ()):
        raise InputError("--reference", "not a place", "Give it as X,Y in the scan's pixels.")
    sides = None if pixel_size is None else as_numbers(pixel_size.split(",")).tolist()
    picks = pick_spots(
        study,
        scan,
        out,
        spots=None if numbers is None else list(map(int, numbers)),
        pixel_size_um=sides,
        plug_mm=plug,
        references=[as_numbers(text.split(",")).tolist() for text in reference or ()],
        landmarks=landmarks,
        stain=stain,
        colour=colour,
        overwrite=overwrite,
    )
    say(f"Stain: {picks.stain}; pixels of {picks.pixel_size_um:.4g} x {picks.pixel_height_um:.4g} micrometres")
    for note in picks.notes:
        say(f"Note: {note}")
    listed = picks.table[picks.table["kind"] == "spot"]
    say(f"{len(listed):,} spots, {(listed['warning'] != '').sum():,} of them with a warning: {out / 'picks.csv'}")


def coverage(
    gel: Annotated[Path, typer.Argument(metavar="GEL", help="The total-protein image.")],
    blots: Annotated[list[Path], typer.Argument(metavar="BLOT...", help="One or more blots.")],
    out: options.Out,
    markers: options.Markers = None,
    landmarks: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help=f"Once for each blot: {LANDMARKS}")
    ] = None,
    stain: options.Stain = None,
    blot_stain: Annotated[str | None, typer.Option(metavar="NAME", help="As --stain, for the blots.")] = None,
    colour: options.Colour = None,
    blot_colour: Annotated[str | None, typer.Option(metavar="NAME", help="As --colour, for the blots.")] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Measure how many of a gel's proteins an antibody finds.

    Example: spotcore coverage gel.tif blot.tif --out coverage
    """
    from spotcore.cli.console import conclude
    from spotcore.workflows.coverage import antibody_coverage

    result = antibody_coverage(
        gel,
        blots,
        out,
        stain=stain,
        blot_stain=blot_stain,
        colour=colour,
        blot_colour=blot_colour,
        markers=markers,
        landmarks=landmarks or (),
        overwrite=overwrite,
    )
    line = "{blot}: {coverage:.1f}% ({low:.1f} to {high:.1f}); both {both}, gel only {gel_only}, blot only {blot_only}"
    stains = f"Stain: {', '.join(result.stains)}"
    conclude(result.notes, [stains, *(line.format_map(row) for row in result.summary.to_dict("records"))], out)
