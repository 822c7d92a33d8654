"""Spotted arrays."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.tools import Row, real, run_python, timed
from spotcore import Layout, SpotcoreError, measure_slide, read_layout, run_arrays
from spotcore.arrays.clustering import ProtractedNet
from spotcore.arrays.layout import PLACE
from spotcore.arrays.records import SlideFile
from spotcore.arrays.segmenters import SEGMENTERS, Cutouts, Segmenter
from spotcore.arrays.slide import read_slide
from spotcore.core.arrays import Array
from spotcore.scans.stain import Stain
from spotcore.synth.panels import PITCHES, PanelPlan, make_panel, write_panel
from spotcore.synth.slide import SlidePlan, make_slide, write_slide

DECIBELS = (1, 3, 5, 7, 9)
# r2 and then concordance at each level, from Table 3 of Jule, Sampath Kumar and Ramaswamy.
PAPER = {
    "k-means": [0.83, 0.85, 0.90, 0.93, 0.94, 0.80, 0.82, 0.83, 0.85, 0.85],
    "gaussian-mixture": [0.86, 0.89, 0.93, 0.95, 0.96, 0.83, 0.84, 0.85, 0.85, 0.86],
    "multi-feature": [0.88, 0.90, 0.92, 0.94, 0.97, 0.84, 0.85, 0.87, 0.89, 0.90],
    "protracted-net": [0.93, 0.95, 0.97, 0.98, 0.99, 0.87, 0.88, 0.91, 0.93, 0.95],
}


def _segmenters() -> dict[str, Segmenter]:
    return {**SEGMENTERS.working, "protracted-net, literal": ProtractedNet(literal=True)}


def _signals(plan: SlidePlan, segmenter: Segmenter, seeds: int = 3) -> Array:
    """True and measured."""
    slides = [make_slide(replace(plan, seed=seed)) for seed in range(2001, 2001 + seeds)]
    layout = Layout.unnamed(1, *plan.spots)
    found = [measure_slide(slide.images[0], layout, segmenter=segmenter).features["signal"] for slide in slides]
    return np.array([np.concatenate([slide.truth["signal"] for slide in slides]), np.concatenate(found)])


def paper() -> Iterator[Row]:
    """r2 / concordance on three slides of 324 spots at each level; the paper's own in brackets."""
    for name, segmenter in _segmenters().items():
        row = {"segmenter": name}
        for place, level in enumerate(DECIBELS):
            signals = _signals(SlidePlan(snr_db=level), segmenter)
            (true_variance, covariance), (_, measured_variance) = np.cov(signals)
            concordance = 2 * covariance / (true_variance + measured_variance + np.diff(signals.mean(axis=1))[0] ** 2)
            published = " ({:.2f} / {:.2f})".format(*PAPER[name][place::5]) if name in PAPER else ""
            row[f"{level} dB"] = (
                f"{covariance**2 / (true_variance * measured_variance):.3f} / {concordance:.3f}{published}"
            )
        yield row


def shapes() -> Iterator[Row]:
    """Root mean square error of the signal, in percent of the mean signal: at 15 dB, and for faint spots at -3 dB."""
    plans = {shape: SlidePlan(shape=shape) for shape in ("round", "oval", "ring")} | {"faint": SlidePlan(snr_db=-3)}
    for name, segmenter in _segmenters().items():
        results = {kind: _signals(plan, segmenter) for kind, plan in plans.items()}
        errors = {
            kind: np.sqrt(np.mean(np.diff(signals, axis=0) ** 2)) / signals[0].mean()
            for kind, signals in results.items()
        }
        yield {"segmenter": name, **{kind: 100 * error for kind, error in errors.items()}}


class _Recorder:
    """Keeps how well a segmenter's masks divide each patch."""

    def __init__(self, segmenter: Segmenter) -> None:
        self.segmenter = segmenter
        self.rows = []

    def segment(self, spots: Cutouts) -> Array:
        masks = self.segmenter.segment(spots)
        for patch, mask in zip(spots.patches, masks, strict=True):
            if 0 < mask.sum() < mask.size and np.ptp(patch):
                sides = (mask, ~mask)
                scaled = (patch - patch.min()) / np.ptp(patch)
                p, q = ((np.histogram(scaled[side], 16, (0, 1))[0] + 0.5) / (side.sum() + 8) for side in sides)
                within = sum(side.sum() * scaled[side].var() for side in sides)
                self.rows.append([((p - q) * np.log2(p / q)).sum(), within / (patch.size * scaled.var())])
        return masks


def real_slides() -> Iterator[Row]:
    """Jeffrey's divergence in bits, and SSD within the two sides over the total; CV and MAE of duplicates."""
    peptide = read_slide([SlideFile(real("data/arrays/peptide/SYNI_SM67.tif"))], None, "peptide")
    layout = read_layout(real("data/arrays/peptide/layout.csv"))
    two_colour = read_slide([SlideFile(real("data/arrays/two-colour/slide.jpg"))], None, "slide")
    for name, segmenter in _segmenters().items():
        row = {"segmenter": name}
        recorders = {"peptide": _Recorder(segmenter), "two-colour": _Recorder(segmenter)}
        features = measure_slide(peptide, layout, segmenter=recorders["peptide"]).features.query("row <= 10")
        measure_slide(two_colour, segmenter=recorders["two-colour"])
        for slide, recorder in recorders.items():
            row[f"Jeffrey, {slide}"], row[f"SSD, {slide}"] = np.median(recorder.rows, axis=0)
        pairs = features["signal"].to_numpy().reshape(2, -1)
        yield row | {
            "CV": np.median(pairs.std(axis=0, ddof=1) / np.abs(pairs.mean(axis=0))),
            "MAE": np.abs(np.diff(pairs, axis=0)).mean(),
        }


def producers() -> Iterator[Row]:
    """Correlation with the values that each real slide's producer published."""
    for name in ("MRAP", "B-Raf"):
        scans = read_slide([SlideFile(real(f"data/arrays/rppa/{name}.jpg"))], Stain.INVERTED, name)
        published = pd.read_csv(real(f"data/arrays/rppa/{name}.txt"), sep="\t").sort_values(["Sub.Row", "Sub.Col"])
        ours = measure_slide(scans, Layout.unnamed(1, 44, 132)).features
        yield {"slide": name, "correlation": np.corrcoef(ours["signal"], published["Net.Value"])[0, 1]}
    scans = read_slide([SlideFile(real("data/arrays/peptide/SYNI_SM67.tif"))], None, "peptide")
    ours = measure_slide(scans, read_layout(real("data/arrays/peptide/layout.csv"))).features.sort_values(PLACE)
    published = pd.read_csv(real("data/arrays/peptide/syni_sm67.tsv"), sep="\t").sort_values(["spot", "row", "col"])
    yield {"slide": "peptide", "correlation": np.corrcoef(ours["mean"], published["mean"])[0, 1]}


def speed() -> Iterator[Row]:
    """A whole slide, gridding included, beside scikit-learn's KMeans on spots that are already cut out."""
    for blocks in ((1, 1), (3, 2), (8, 4)):
        slide = make_slide(SlidePlan(2004, blocks, degrees=1.5, displacement=0.3))
        image = slide.images[0].astype(np.float32)
        patches = peers.cut_spots(slide.images[0], slide.truth)
        seconds = timed(lambda image=image: measure_slide(image))[1]
        peer_seconds = timed(lambda patches=patches: peers.k_means(patches), 1)[1]
        yield {"spots": len(patches), "seconds": seconds, "KMeans": peer_seconds, "ratio": peer_seconds / seconds}


def large() -> Iterator[Row]:
    """The command on two-channel slides, up to 4,400 x 14,400 px and 40,000 spots, with its report."""
    for down in (3, 6, 12):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            plan = SlidePlan(2005, (down, 4), (31, 27), pitch=36, diameter=0.45, degrees=0.05, channels=2, dust=0.02)
            truth = write_slide(folder, plan)
            words = "array", folder / "slide.tif", "--layout", folder / "layout.gal", "--out", folder / "out"
            seconds, megabytes = run_python("-m", "spotcore", *words)
            pixels = (folder / "slide.tif").stat().st_size / 4e6
        yield {"spots": len(truth), "megapixels": pixels, "seconds": seconds, "megabytes": megabytes}


def sparse(count: int = 200, first_seed: int = 7000) -> Iterator[Row]:
    """Sparse arrays, 3 to 30% lit; a quarter are turned or mirrored. Right is 98% within a third of a pitch."""
    rows = []
    for seed in range(first_seed, first_seed + count):
        rng = np.random.default_rng(seed)
        kind = ("well", "membrane", "peptide")[seed % 3]
        is_turned = rng.random() < 0.25 and kind != "peptide"  # a table does not say how its blocks lie
        turn = {"quarter_turns": rng.integers(4), "is_mirrored": rng.random() < 0.5} if is_turned else {}
        plan = PanelPlan(kind, seed, rng.uniform(0.03, 0.3), rng.uniform(0.7, 1.5), rng.uniform(-4, 4), **turn)
        panel = make_panel(plan)
        signal = -np.log10(panel.image.clip(1)) if kind == "well" else panel.image
        try:
            slide = measure_slide(signal, Layout.of(panel.layout.assign(id=panel.layout["name"])))
        except SpotcoreError:
            rows.append((kind, seed, "refused"))
            continue
        misses = np.hypot(*(slide.features[["x", "y"]][: len(panel.truth)] - panel.truth[["x", "y"]]).to_numpy().T)
        is_right = (misses < PITCHES[kind] * plan.scale / 3).mean() >= 0.98 and len(slide.doubts) == 1
        rows.append((kind, seed, ("right" if is_right else "wrong") + (", held back" if any(slide.doubts) else "")))
    for (kind, outcome), cases in pd.DataFrame(rows).groupby([0, 2]):
        yield {"kind": kind, "outcome": outcome, "arrays": len(cases), "first seeds": str(cases[1][:4].tolist())}


def real_panels() -> Iterator[Row]:
    """The share of features within a third of a pitch of their place."""
    for name, pattern, pitch in (("real-wells", "*.png", 79.2), ("real-membrane", "*.tif", 17.4)):
        folder = real(f"faults/{name}")
        result = run_arrays(sorted(folder.glob(pattern)), layout=folder / "layout.csv")
        both = result.features.merge(pd.read_csv(folder / "truth.csv"), on=["row", "column"])
        misses = np.hypot(both["x_x"] - both["x_y"], both["y_x"] - both["y_y"])
        yield {"arrays": name, "placed": (misses < pitch / 3).mean(), "held back": len(result.held_back)}


def dilutions() -> Iterator[Row]:
    """Log amount on log truth over 128-fold; and the real slides' 96 control series, with their CV."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed in range(3):
            truth = write_panel(folder, PanelPlan("lysate", 7300 + seed), "slide").groupby("name")["amount"].first()
            values = run_arrays([folder / "slide.tif"], layout=folder / "layout.csv").values.set_index("id")
            slope = np.polyfit(np.log2(truth), np.log2(values["value"][truth.index]), 1)[0]
            yield {"slide": f"simulated {seed}", "slope": slope, "log2 SE": values["log2_se"].median()}
        for slide in ("MRAP", "B-Raf"):
            published = pd.read_csv(real(f"data/arrays/rppa/{slide}.txt"), sep="\t")
            published["name"] = published["Spot.Type"] + " " + published["Series.Id"].astype(str)
            layout = published[["Sub.Row", "Sub.Col", "name", "Dilution"]]
            layout.to_csv(folder / "real.csv", header=["row", "column", "name", "dilution"], index=False)
            scan = real(f"data/arrays/rppa/{slide}.jpg")
            result = run_arrays([scan], layout=folder / "real.csv", stain="inverted")
            values = result.values.set_index("id")
            theirs = published.groupby("name")["Net.Value"].mean()[values.index]
            controls = values["value"][values.index.str.startswith("PosCtrl")]
            yield {
                "slide": slide,
                "log2 SE": values["log2_se"].median(),
                "rank correlation": values["value"].corr(theirs, method="spearman"),
                "control CV": controls.std() / controls.mean(),
                "out of range": values["flags"].str.contains("range").sum(),
            }


def plate() -> Iterator[Row]:
    """The command on 96 wells of about 800 x 700 px, with its report."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for well in range(96):
            write_panel(folder, PanelPlan("well", 7400 + well, 0.03 + well / 200, 1.5), f"well-{well}")
        words = "array", *folder.glob("*.tif"), "--layout", folder / "layout.csv", "--out", folder / "out"
        seconds, megabytes = run_python("-m", "spotcore", *words)
    yield {"wells": 96, "seconds": seconds, "megabytes": megabytes}


BENCHMARKS = [paper, shapes, real_slides, producers, sparse, real_panels, dilutions, speed, large, plate]
