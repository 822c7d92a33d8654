"""The study and demo commands."""

import tempfile
from pathlib import Path

from spotcore.cli.console import progress_bars, say
from spotcore.core.output import whole_folder
from spotcore.study.results import Study
from spotcore.study.run import REPORT, run_study
from spotcore.study.wording import headline
from spotcore.synth.score import score_study
from spotcore.synth.study import StudyPlan, write_study


def run_sheet(
    sheet: Path,
    out: Path,
    *,
    stain: str | None,
    calibration: Path | None,
    baseline: str | None,
    measurer: str,
    overwrite: bool,
) -> None:
    with progress_bars() as progress:
        study = run_study(
            sheet,
            out,
            stain=stain,
            calibration=calibration,
            baseline=baseline,
            measurer=measurer,
            overwrite=overwrite,
            progress=progress,
        )
    _summarise(study)
    say(f"Report: {out / REPORT}")


def run_demo(out: Path | None, *, overwrite: bool) -> None:
    out = out or Path(tempfile.mkdtemp(prefix="spotcore-demo-"))
    with whole_folder(out, overwrite=overwrite) as folder, progress_bars() as progress:
        progress("Simulating gels", 0, 1)
        truth = write_study(folder / "simulated", StudyPlan())
        progress("Simulating gels", 1, 1)
        study = run_study(folder / "simulated" / "samples.csv", folder, overwrite=True, progress=progress)
    _summarise(study)
    score = score_study(truth, study.measurements, study.hits["spot"].to_numpy())
    say(f"Found {score['found']} of the {score['planted']} planted changes; other hits: {score['false_hits']}.")
    say(f"Report: {out / REPORT}")


def _summarise(study: Study) -> None:
    say(f"Stain: {', '.join(study.images['stain'].unique())}")
    say(f"Measured {len(study.spots):,} spots on {len(study.images)} images.")
    for finding in study.findings:
        say(f"Note: {finding}")
    say(headline(study))
