"""DIGE, picking, antibody coverage, and the report of a large study."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.tools import Row, timed
from spotcore import antibody_coverage, pick_spots, run_study
from spotcore.core.arrays import Array
from spotcore.synth.blot import write_blot
from spotcore.synth.score import pair_with_truth, score_study
from spotcore.synth.study import StudyPlan, write_preparative, write_study


@contextmanager
def _folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def dige() -> Iterator[Row]:
    """Six three-dye gels with gel effects and dye bias; 12% of the spots are up 1.5-fold."""
    for seed in (7001, 7002, 7003):
        plan = StudyPlan(seed, 6, changed_share=0.12, fold_changes=(1.5,), biological_sd_log2=0.14, dige=True)
        with _folder() as folder:
            truth = write_study(folder, plan)
            study = run_study(folder / "samples.csv")
        yield score_study(truth, study.measurements, study.hits["spot"].to_numpy())


def _positions(table: pd.DataFrame, spots: pd.Series) -> Array:
    return table.dropna(subset="spot").set_index("spot").reindex(spots)[["x", "y"]].to_numpy()


def picks() -> Iterator[Row]:
    """Every spot of a study, picked from a gel with three times the load and spots that stray by 0.3 sigma."""
    for seed in (7004, 7005, 7006, *range(7011, 7018)):
        with _folder() as folder:
            truth = write_study(folder, plan := StudyPlan(seed, 3))
            study = run_study(folder / "samples.csv", folder / "out")
            preparative_truth = write_preparative(folder, plan)
            picked = pick_spots(folder / "out", folder / "preparative.tif", spots=list(study.spots["spot"])).table
        true = truth[truth["image"] == "control-1"].dropna(subset="x")
        found = study.measurements[study.measurements["image"] == "control-1"].dropna(subset="x")
        true_rows, found_rows = pair_with_truth(true, found)
        expected = _positions(preparative_truth, true["spot"].iloc[true_rows])
        located = _positions(picked, found["spot"].iloc[found_rows])
        misses = np.hypot(*(expected - located).T)
        yield {"spots": np.isfinite(misses).sum(), "within 1 px": (misses < 1).sum() / np.isfinite(misses).sum()}


def coverage() -> Iterator[Row]:
    """Percent, on three simulated pairs at each level."""
    for share in (0.3, 0.6, 0.9):
        row = {"true": 100 * share}
        for seed in (7007, 7008, 7009):
            with _folder() as folder:
                write_blot(folder, StudyPlan(seed), share)
                row[str(seed)] = antibody_coverage(folder / "gel.tif", [folder / "blot.tif"]).summary["coverage"][0]
        yield row


def report() -> Iterator[Row]:
    """From opening the report of 24 gels in Chromium until its table is filled and its map drawn."""
    from playwright.sync_api import sync_playwright

    with _folder() as folder, sync_playwright() as driver:
        write_study(folder, StudyPlan(7010, 12, (2000, 2500), 3600, 5))
        spots = len(run_study(folder / "samples.csv", folder / "out").spots)
        path = folder / "out/report.html"
        quiet = ["--disable-background-networking", "--disable-component-update"]
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=quiet).new_page()

        def opened() -> None:
            page.goto(path.as_uri())
            page.wait_for_selector("body[data-ready]")

        yield {"spots": spots, "MB": path.stat().st_size / 2**20, "seconds": timed(opened, 1)[1]}


BENCHMARKS = [dige, picks, coverage, report]
