"""The runs command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spotcore.cli import options
from spotcore.core.errors import AlignmentError

if TYPE_CHECKING:
    from spotcore.client.studies import Operation, Studies

runs = typer.Typer(help="Have a server run studies, and fetch their results later.", no_args_is_help=True)
Server = Annotated[str, typer.Option(metavar="HOST:PORT", help="The study service. Commas list replicas.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="As 'submit' printed it.")]


@runs.command()
def submit(
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="As for 'study', with the scans beside or below it.")],
    server: Server,
    request_id: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Your name for the study. A repeat starts no second run.")
    ] = None,
    reference: Annotated[str | None, typer.Option(metavar="NAME", help="The image that sets the frame.")] = None,
    baseline: options.Baseline = None,
    factor: options.Factor = None,
    contrast: options.Contrast = None,
    max_q: options.MaxQ = None,
    max_p: options.MaxP = None,
    min_fold: options.MinFold = None,
    markers: options.Markers = None,
    pi_range: options.PiRange = None,
    ladder: options.Ladder = None,
    stain: options.Stain = None,
    calibration: options.Calibration = None,
    colour: options.Colour = None,
    normalize: options.Normalize = None,
) -> None:
    """Upload a study, print the name of its run, and leave it running."""
    with _studies(server) as studies:
        name = studies.submit(
            sheet,
            request_id=request_id,
            reference=reference,
            baseline=baseline,
            factor=factor,
            contrasts=contrast,
            max_q=max_q,
            max_p=max_p,
            min_fold=min_fold,
            markers=markers,
            pi_range=pi_range,
            ladder=ladder,
            stain=stain,
            calibration=calibration,
            colour=colour,
            normalize=normalize,
        )
    print(name)


@runs.command()
def fetch(name: Name, server: Server, out: options.Out, overwrite: options.Overwrite = False) -> None:
    """Wait for a run, and save its tables and report."""
    from spotcore.cli.console import conclude, progress_bars

    with _studies(server) as studies, progress_bars() as progress:
        result = studies.fetch(name, out, overwrite=overwrite, progress=progress)
    conclude(result.findings, [], out)
    if result.left_out:
        names = ", ".join(result.left_out)
        raise AlignmentError(names, "left out of the study", f"The results of the other gels are in {out}.")


@runs.command("list")
def list_runs(server: Server) -> None:
    """Print the name, sheet and state of each of your runs."""
    from spotcore.cli.console import say

    with _studies(server) as studies:
        for operation in studies.all():
            say(f"{operation.name}  {operation.metadata.sheet}  {_state(operation)}")


@runs.command()
def cancel(name: Name, server: Server) -> None:
    """Stop a run."""
    with _studies(server) as studies:
        studies.cancel(name)


@runs.command()
def delete(name: Name, server: Server) -> None:
    """Stop a run, and have the server forget it."""
    with _studies(server) as studies:
        studies.delete(name)


@contextmanager
def _studies(server: str) -> Iterator["Studies"]:
    from spotcore.cli.console import connected

    with connected([server]) as client:
        assert client
        yield client.studies()


def _state(operation: "Operation") -> str:
    if operation.error:
        return f"Ended: {operation.error.cause}"
    if operation.result is not None:
        return "Done"
    reached = operation.metadata.progress
    return f"{reached.stage} ({reached.done} of {reached.total})" if reached.stage else "Waiting to start"
