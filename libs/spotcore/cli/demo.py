"""The demo command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options


def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to put it. By default, a new temporary folder.")
    ] = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Simulate a study with known changes, and analyse it."""
    import tempfile

    from spotcore.cli.console import conclude_study, progress_bars
    from spotcore.core.output import whole_folder
    from spotcore.study.run import run_study
    from spotcore.synth.score import score_study
    from spotcore.synth.study import StudyPlan, write_study

    out = out or Path(tempfile.mkdtemp(prefix="spotcore-demo-"))
    with whole_folder(out, overwrite=overwrite) as folder, progress_bars() as progress:
        truth = write_study(folder / "simulated", StudyPlan(), progress)
        result = run_study(folder / "simulated" / "samples.csv", folder, overwrite=True, progress=progress)
    score = score_study(truth, result.measurements, result.hits["spot"].to_numpy())
    conclude_study(
        result,
        out,
        f"Found {score['found']} of the {score['planted']} planted changes; other hits: {score['false_hits']}.",
    )
