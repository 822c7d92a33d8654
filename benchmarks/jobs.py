"""For each command: a way to write an input of any size, and its peer on that input."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from benchmarks import peers
from benchmarks.tools import timed
from spotcore import run_study
from spotcore.synth.blot import write_blot
from spotcore.synth.points import make_spot_lists
from spotcore.synth.slide import SlidePlan, write_slide
from spotcore.synth.study import StudyPlan, write_preparative, write_study

SEED = 5001
LIMMA = """library(limma); x <- log2(as.matrix(read.csv("table.csv", row.names = 1)))
fit <- lmFit(normalizeBetweenArrays(x, "scale"), model.matrix(~ read.csv("groups.csv")$group))
write.csv(topTable(eBayes(fit, trend = TRUE), number = Inf), "limma.csv")"""


@dataclass(frozen=True)
class Job:
    """A command to time: its input's size in words, its arguments, its peer, and whether it takes ``--server``."""

    size: str
    words: list[object]  # but for --out
    peer: Callable[[], float] | None = None  # its seconds
    out: str = ""
    served: bool = True


def _plan(scale: float, gels_per_group: int = 1) -> StudyPlan:
    """At scale 1, a usual scan: 2,000 x 1,600 px with 1,500 spots."""
    shape = round(1600 * scale**0.5), round(2000 * scale**0.5)
    return StudyPlan(SEED, gels_per_group, shape, round(1500 * scale), sigma=5)


def _size(plan: StudyPlan) -> str:
    return f"{np.prod(plan.shape) / 1e6:.2g} Mpx, {plan.spots:,} spots"


def _beads(folder: Path) -> float:
    tifffile.imwrite(folder / "dark.tif", 65535 - tifffile.imread(folder / "control-1.tif"))
    return timed(lambda: peers.beads_file(folder / "dark.tif"), 1)[1]


def detect(folder: Path, scale: float) -> Job:
    write_study(folder, plan := _plan(scale))
    return Job(_size(plan), ["detect", folder / "control-1.tif"], lambda: _beads(folder), "spots.csv")


def study(folder: Path, scale: float) -> Job:
    plan = _plan(min(scale, 1), 3 if scale < 1 else round(4 * scale))
    write_study(folder, plan)
    count = 2 * plan.gels_per_group
    return Job(f"{count} x {_size(plan)}", ["study", folder / "samples.csv"], lambda: count * _beads(folder))


def match_scans(folder: Path, scale: float) -> Job:
    write_study(folder, plan := _plan(scale))
    scans = [folder / "control-1.tif", folder / "treated-1.tif"]

    def elastix() -> float:
        return timed(lambda: peers.elastix(*map(tifffile.imread, scans), np.ones((1, 2))), 1 + (scale < 1))[1]

    return Job(_size(plan), ["match", *scans], elastix if scale <= 1 else None, "pairs.csv")


def match_lists(folder: Path, scale: float) -> Job:
    lists = make_spot_lists(np.random.default_rng(SEED), round(1000 * scale))
    paths = [folder / "a.csv", folder / "b.csv"]
    for path, xy in zip(paths, (lists.reference, lists.target), strict=True):
        pd.DataFrame(xy, columns=["x", "y"]).to_csv(path, index=False)

    def pycpd() -> float:
        return timed(lambda: peers.coherent_point_drift(lists.reference, lists.target, 1e-8), 1)[1]

    return Job(f"{len(lists.reference):,} spots", ["match", *paths], pycpd if scale <= 1 else None, "pairs.csv")


def _table(folder: Path, scale: float) -> tuple[str, list[object]]:
    rng = np.random.default_rng(SEED)
    names = [f"s{number}" for number in range(24)]
    rows = round(2000 * scale)
    values = rng.lognormal(9, 1, (rows, 1)) * rng.lognormal(0, 0.2, (rows, 24))
    values[: rows // 20, ::2] *= 2
    pd.DataFrame(values.round(1), columns=names).rename_axis("spot").to_csv(folder / "table.csv")
    pd.DataFrame({"sample": names, "group": list("ab") * 12}).to_csv(folder / "groups.csv", index=False)
    return f"24 x {rows:,}", [folder / "table.csv", "--samples", folder / "groups.csv"]


def compare(folder: Path, scale: float) -> Job:
    size, words = _table(folder, scale)

    def limma() -> float:
        command = ["Rscript", "-e", LIMMA]
        return timed(lambda: subprocess.run(command, cwd=folder, check=True, capture_output=True), 1)[1]

    return Job(size, ["compare", *words], limma)


def classify(folder: Path, scale: float) -> Job:
    size, words = _table(folder, scale)
    values = np.log2(pd.read_csv(folder / "table.csv", index_col=0).to_numpy().T)
    return Job(size, ["classify", *words], lambda: 1000 * timed(lambda: peers.pls_permutation(values), 1)[1])


def array(folder: Path, scale: float) -> Job:
    blocks = {0.1: (1, 1), 1: (5, 2), 10: (20, 5)}[scale]
    truth = write_slide(folder, SlidePlan(SEED, blocks, degrees=0.7, displacement=0.3))

    def k_means() -> float:
        patches = peers.cut_spots(tifffile.imread(folder / "slide.tif"), truth[:300])
        return len(truth) / 300 * timed(lambda: peers.k_means(patches), 1)[1]

    return Job(f"{len(truth):,} spots", ["array", folder / "slide.tif", "--layout", folder / "layout.gal"], k_means)


def pick(folder: Path, scale: float) -> Job:
    write_study(folder, plan := _plan(scale))
    write_preparative(folder, plan)
    run_study(folder / "samples.csv", folder / "study")
    chosen = ",".join(map(str, range(1, plan.spots // 15)))
    words = ["pick", folder / "study", folder / "preparative.tif", "--spots", chosen, "--pixel-size", 100]
    return Job(_size(plan), words, served=False)


def coverage(folder: Path, scale: float) -> Job:
    write_blot(folder, plan := _plan(scale), 0.6)
    return Job(_size(plan), ["coverage", folder / "gel.tif", folder / "blot.tif"], served=False)


def synth(folder: Path, scale: float) -> Job:
    plan = _plan(scale)
    words = ["synth", "gel", "--height", plan.shape[0], "--width", plan.shape[1], "--spots", plan.spots, "--sigma", 5]
    return Job(_size(plan), words, served=False)


JOBS = [detect, study, match_scans, match_lists, compare, classify, array, pick, coverage, synth]
