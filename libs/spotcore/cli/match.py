"""The match command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options


def match(
    reference: Annotated[Path, typer.Argument(metavar="REFERENCE", help="A scan, or a table with 'x' and 'y'.")],
    target: Annotated[Path, typer.Argument(metavar="TARGET", help="Another of the same kind.")],
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The CSV file for the pairs. A picture goes beside it, as .png.")
    ],
    method: Annotated[str, typer.Option(metavar="NAME", help="voting, tpns, frequency, or a plugin.")] = "voting",
    graph: Annotated[
        str | None,
        typer.Option(metavar="nearest|gabriel|relative|delaunay", help="The neighbour graph of tpns and frequency."),
    ] = None,
    k: Annotated[
        int | None, typer.Option("--k", metavar="N", help="Neighbours in the nearest graph; 5 by default.")
    ] = None,
    landmarks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="For scans: a table of x, y, target_x, target_y that the warp must honour."),
    ] = None,
    stain: options.Stain = None,
    calibration: options.Calibration = None,
    colour: options.Colour = None,
    server: options.Server = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Pair the spots of two gels or two spot lists.

    Writes the pairs with their probabilities, the least sure first.

    Example: spotcore match a.tif b.tif --out pairs.csv
    """
    from spotcore.cli.console import connected, progress_bars, say
    from spotcore.scans.scan import chosen_response
    from spotcore.study.local_engine import LocalEngine
    from spotcore.workflows.match import MatchRun

    settings = {name: value for name, value in (("graph", graph), ("k", k)) if value is not None}
    with progress_bars() as progress, connected(server) as client:
        run = MatchRun(client or LocalEngine(), (reference, target), method, settings, progress, colour)
        remarks = run.write(out, landmarks, chosen_response(stain, calibration), [calibration], overwrite=overwrite)
    for remark in remarks:
        say(remark)
