"""How true, linear and repeatable volumes and their errors are."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from benchmarks.tools import Row, real
from spotcore import detect_spots, read_scan, run_study
from spotcore.core.arrays import robust_sd
from spotcore.synth.gel import make_gel
from spotcore.synth.proteome import make_proteome
from spotcore.synth.score import pair_with_truth
from spotcore.synth.study import StudyPlan, write_study

BANDS = [4, 10, 30, 100, np.inf]  # peak over noise


def _beside_truth(truth: pd.DataFrame, measurements: pd.DataFrame) -> pd.DataFrame:
    true, found = (
        table[table["image"] == truth["image"].iloc[0]].dropna(subset="x") for table in (truth, measurements)
    )
    true_rows, found_rows = pair_with_truth(true, found)
    numbers = dict(zip(true["spot"].iloc[true_rows], found["spot"].iloc[found_rows], strict=True))
    both = truth.assign(spot=truth["spot"].map(numbers)).merge(
        measurements, on=["spot", "image"], suffixes=("_true", "")
    )
    return both.assign(band=pd.cut(both["snr"], BANDS)).dropna(subset="volume")


def dilution() -> Iterator[Row]:
    """A fifth of the spots diluted 100-fold over nine gels: the log-log slope between neighbouring gels."""
    rng = np.random.default_rng(1002)
    proteome = make_proteome(rng, shape=(800, 960), spots=900, sigma=2.7)
    truths = []
    diluted = rng.random(900) < 0.2
    with tempfile.TemporaryDirectory() as folder:
        for number, factor in enumerate(np.geomspace(5, 0.05, 9)):
            gel = make_gel(rng, proteome, proteome.volume * np.where(diluted, factor, 1))
            tifffile.imwrite(Path(folder, f"gel{number}.tif"), gel.image)
            truths.append(gel.truth.assign(image=f"gel{number}", diluted=diluted[gel.truth["spot"]]))
        Path(folder, "s.csv").write_text("file,group\n" + "".join(f"gel{number}.tif,a\n" for number in range(9)))
        both = _beside_truth(pd.concat(truths), run_study(Path(folder, "s.csv")).measurements)
    both = both[both["diluted"] & (both["volume"] > 0)].sort_values(["spot", "image"])
    steps = np.log(both[["volume", "volume_true"]]).groupby(both["spot"]).diff()
    for band, slopes in (steps["volume"] / steps["volume_true"]).groupby(both["band"]):
        yield {"peak / noise": str(band), "steps": slopes.count(), "median slope": slopes.median()}


def errors() -> Iterator[Row]:
    """The share of true volumes within 1.96 standard errors, and of p-values under 0.05 without any change."""
    with tempfile.TemporaryDirectory() as folder:
        truth = write_study(Path(folder), StudyPlan(seed=1003, shape=(800, 960), spots=1200, changed_share=0))
        study = run_study(Path(folder, "samples.csv"))
        alone = detect_spots(read_scan(Path(folder, "control-1.tif"))).assign(image="control-1")
    for name, table in (("study", study.measurements), ("one gel", alone)):
        both = _beside_truth(truth, table)
        covered = (both["volume"] - both["volume_true"]).abs() < 1.96 * both["volume_se"]
        yield {"figure": f"coverage, {name}", "all": covered.mean(), **covered.groupby(both["band"].astype(str)).mean()}
    yield {"figure": "p under 0.05", "all": (study.differential["p_value"] < 0.05).mean()}


def crops() -> Iterator[Row]:
    """The real silver gel under five crops and shifts: the coefficient of variation of each spot's volume."""
    signal = read_scan(real("data/gels/silver/ap05033011.TIFF")).signal
    volumes = []
    for left, top in ((0, 0), (13, 5), (30, 22), (7, 43), (55, 34)):
        found = detect_spots(signal[top : top + 2450, left : left + 2900])
        found[["x", "y"]] += [left, top]
        if not volumes:
            first = found.assign(sigma=4)
        true_rows, found_rows = pair_with_truth(first, found)
        volumes.append(pd.Series(found["volume"].to_numpy()[found_rows], true_rows))
    table = pd.concat(volumes, axis=1).dropna()
    cv = table.std(axis=1) / table.mean(axis=1)
    strong = table.mean(axis=1) > table.mean(axis=1).quantile(0.75)
    yield {
        "spots": len(first),
        "in all five": len(table),
        "median CV": cv.median(),
        "of the top quarter": cv[strong].median(),
    }


def dyes() -> Iterator[Row]:
    """Real Cy3 against Cy5: the robust SD of log2 ratios, by thirds of volume."""
    sheet = real("data/gels/dige/samples.csv")
    tables = {name: run_study(sheet, measurer=name).volumes.set_index("spot") for name in ("joint", "outline")}
    size = pd.qcut(tables["joint"].mean(axis=1), 3, labels=["faint", "middle", "strong"])
    for name, table in tables.items():
        ratios = np.log2(table.clip(1e-9)).diff(axis=1).iloc[:, 1].dropna()
        yield {"measurer": name, "all": robust_sd(ratios), **ratios.groupby(size).apply(robust_sd)}


BENCHMARKS = [dilution, errors, crops, dyes]
