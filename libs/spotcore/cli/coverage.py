"""The coverage command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options


def coverage(
    gel: Annotated[Path, typer.Argument(metavar="GEL", help="The total-protein image.")],
    blots: Annotated[list[Path], typer.Argument(metavar="BLOT...", help="One or more blots.")],
    out: options.Out,
    markers: options.Markers = None,
    landmarks: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help=f"Once for each blot: {options.LANDMARKS_HELP}")
    ] = None,
    stain: options.Stain = None,
    blot_stain: Annotated[str | None, typer.Option(metavar="NAME", help="As --stain, for the blots.")] = None,
    colour: options.Colour = None,
    blot_colour: Annotated[str | None, typer.Option(metavar="NAME", help="As --colour, for the blots.")] = None,
    edits: Annotated[Path | None, typer.Option(metavar="FILE", help="Calls saved from the report.")] = None,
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
        edits=edits,
        overwrite=overwrite,
    )
    line = "{blot}: {coverage:.1f}% ({low:.1f} to {high:.1f}); both {both}, gel only {gel_only}, blot only {blot_only}"
    stains = f"Stain: {', '.join(result.stains)}"
    conclude(result.notes, [stains, *(line.format_map(row) for row in result.summary.to_dict("records"))], out)
