"""The audit command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options


def audit(
    results: Annotated[Path, typer.Argument(metavar="RESULTS", help="The folder of a finished study.")],
    out: options.Out,
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The study's sheet, if it is not near RESULTS or here.")
    ] = None,
    grafts: Annotated[int, typer.Option(min=20, max=2000, metavar="N", help="Spots to set into the scans.")] = 300,
    seed: options.Seed = 0,
    server: options.Server = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Tell how well a study's own gels can be measured.

    Grafts spots with known changes into copies of its scans, runs it again, and reports what came back.

    Example: spotcore audit results --out audit
    """
    from spotcore.cli.console import conclude, connected, progress_bars
    from spotcore.workflows.audit.run import audit_study

    with progress_bars() as progress, connected(server) as client:
        summary = audit_study(
            results, out, sheet=sheet, grafts=grafts, seed=seed, overwrite=overwrite, progress=progress, engine=client
        ).summary
    lines = [f"Found {summary['found']} of {summary['grafts']} grafts."]
    if summary["added_noise_log2"] is not None:
        lines.append(f"Measuring adds a scatter of {2 ** summary['added_noise_log2'] - 1:.1%} to a typical spot.")
    if (test := summary["test"]) and test["hits"]:
        lines.append(f"{test['false_hits']} of {test['hits']} hits were false.")
    if fold := summary["smallest_fold"]:
        lines.append(f"These gels would reveal a change of {fold:.2f}-fold.")
    else:
        lines.append("These gels are too few to reveal a change with any certainty.")
    conclude([f"{name} did not align with the grafts in it." for name in summary["left_out"]], lines, out)
