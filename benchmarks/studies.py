"""Whole studies through the command line, report included."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import tifffile

from benchmarks import peers
from benchmarks.tools import Row, run_python, timed
from spotcore.synth.score import score_study
from spotcore.synth.study import StudyPlan, write_study


def _run(plan: StudyPlan) -> Row:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        truth = write_study(folder, plan)
        seconds, megabytes = run_python("-m", "spotcore", "study", folder / "samples.csv", "--out", folder / "out")
        tests = pd.read_csv(folder / "out/differential.csv")
        score = score_study(truth, pd.read_csv(folder / "out/measurements.csv"), tests["spot"][tests["q_value"] < 0.05])
        tifffile.imwrite(folder / "dark.tif", 65535 - tifffile.imread(folder / "control-1.tif"))
        beads = timed(lambda: peers.beads_file(folder / "dark.tif"), 1)[1] * 2 * plan.gels_per_group
        report = (folder / "out/report.html").stat().st_size / 2**20
    size = f"{2 * plan.gels_per_group} x {plan.shape[1]} x {plan.shape[0]}"
    return {
        "gels": size,
        **score,
        "seconds": seconds,
        "BEADS seconds": beads,
        "megabytes": megabytes,
        "report MB": report,
    }


def usual() -> Iterator[Row]:
    """BEADS only detects; its time is that for one of the gels, times their number."""
    yield _run(StudyPlan(seed=1005))
    yield _run(StudyPlan(seed=1006, gels_per_group=12, shape=(2000, 2500), spots=2500, sigma=6))


def hundred() -> Iterator[Row]:
    """The same with 100 gels."""
    yield _run(StudyPlan(seed=1006, gels_per_group=50, shape=(2000, 2500), spots=2500, sigma=6))


BENCHMARKS = [usual, hundred]
