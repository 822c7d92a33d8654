"""The spot models and the autoencoder on patches: the published experiments, and speed."""

import itertools
import tracemalloc
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

import cv2
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from benchmarks import peers
from benchmarks.tools import Row, real, timed
from spotcore import detect_spots, fit_spots, predict_spots, read_scan, reconstruct_spots
from spotcore.core.arrays import Array
from spotcore.core.threads import in_parallel, serial_blas
from spotcore.imaging.filters import crop
from spotcore.spots.models.profiles import MODELS
from spotcore.synth.edges import random_edges
from spotcore.synth.patches import central_basin, make_patches

SEED = 1007
PATCHES = 40_000
FITTED = 300
PIECE = 500
REAL_GELS = ("silver/ap05033011.TIFF", "dige/cy3.tif", "plasma/plasmaL.tif", "leukaemia/AML.png", "bacteria/gel.jpeg")
CONDITIONS = {"clean": (False, False), "noise": (True, False), "noise, background": (True, True)}
PLOT = Path(__file__).parents[1] / "docs/images/models.png"


def nsse(images: Array, truth: Array, height: Array, masks: Array) -> Array:
    """The paper's normalised sum of squared errors of each patch, within its mask."""
    return ((images - truth) ** 2 * masks).sum(axis=(1, 2)) / np.sqrt(masks.sum(axis=(1, 2))) / height**2


def _synthetic_errors(indices: range, several: bool, noise: bool, background: bool) -> Iterator[pd.DataFrame]:
    made = make_patches(SEED, indices, "paper", neighbours=several, noise=noise, background=background)
    truth = {"peak": made.targets.max(axis=(1, 2)), "volume": made.targets.sum(axis=(1, 2))}
    fits = reconstruct_spots(made.inputs)
    everywhere = np.ones(made.inputs.shape, bool)
    cases = [(True, made.masks()), (False, everywhere)] if several else [(False, everywhere)]
    for masked, masks in cases:
        score = partial(nsse, height=truth["peak"], masks=masks)
        error_with_background = score(fits.images + fits.background[:, None, None], made.targets_with_background)
        outputs = {
            "AE-B": (score(fits.images, made.targets), fits.peak, fits.volume),
            "AE+B": (error_with_background, fits.peak, fits.volume),
            "AE head": (np.nan, fits.parameters["peak"], fits.parameters["volume"]),
        }
        for name in MODELS.names() if indices.start == 0 else []:
            fitted = fit_spots(made.inputs[:FITTED], name, masks[:FITTED])
            error = nsse(fitted.images, made.targets[:FITTED], truth["peak"][:FITTED], masks[:FITTED])
            outputs[name] = error, fitted.peak, fitted.volume
        for method, (error, peak, volume) in outputs.items():
            columns = {"nsse": error, "peak": peak, "volume": volume, "index": indices[: len(peak)]}
            true = {f"true {name}": values[: len(peak)] for name, values in truth.items()}
            yield pd.DataFrame({**columns, **true}).assign(method=method, mask=masked)


def _summary(errors: pd.DataFrame) -> pd.Series:
    nmse = {n: ((errors[n] - errors[f"true {n}"]) ** 2).mean() / errors[f"true {n}"].var() for n in ("peak", "volume")}
    return pd.Series({"nsse": errors["nsse"].median(), **nmse})


@cache
def _synthetic() -> tuple[pd.DataFrame, pd.DataFrame]:
    """By case and method: on the patches that the models were fitted to, and on all."""
    tables = []
    for several, (condition, switches) in itertools.product((False, True), CONDITIONS.items()):
        pieces = [range(first, first + PIECE) for first in range(0, PATCHES, PIECE)]
        for parts in in_parallel(lambda piece: list(_synthetic_errors(piece, several, *switches)), pieces):  # noqa: B023
            for table in parts:
                spots = ("several, mask" if table["mask"][0] else "several") if several else "one"
                tables.append(table.assign(case=f"{spots}; {condition}"))
    errors = pd.concat(tables)
    subset, everything = (
        rows.groupby(["case", "method"], sort=False) for rows in (errors.query(f"index < {FITTED}"), errors)
    )
    return subset.apply(_summary), everything.apply(_summary)


def _real_patches() -> tuple[Array, Array]:
    """Median-filtered patches around up to 80 clear spots of each gel, and their watershed masks."""
    patches = []
    masks = []
    for name in REAL_GELS:
        scan = read_scan(real(f"data/gels/{name}"))
        spots = detect_spots(scan).query("status == 'measured' and score > 15")
        for spot in spots.sample(min(80, len(spots)), random_state=0).itertuples():
            patch = crop(scan.signal, np.array([spot.x, spot.y]), round(5 * max(spot.sigma_x, spot.sigma_y)))
            if np.isfinite(patch).all():
                patch = cv2.resize(cv2.medianBlur(patch, 3), (56, 56), interpolation=cv2.INTER_AREA)
                centre = np.exp(-(np.hypot(*(np.indices((56, 56)) - 27.5)) ** 2) / 50)
                patches.append((patch - patch.min()) / np.ptp(patch))
                masks.append(central_basin(smooth := cv2.GaussianBlur(patches[-1], (0, 0), 1.5), centre * smooth.max()))
    return np.array(patches), np.array(masks)


@cache
def _real() -> pd.DataFrame:
    truth, masks = _real_patches()
    rng = np.random.default_rng(SEED)
    height = truth.max(axis=(1, 2), where=masks, initial=0) - truth.min(axis=(1, 2), where=masks, initial=1)
    noisy = truth + 0.1 * height[:, None, None] * rng.normal(size=truth.shape)
    noisy = np.where(rng.random(truth.shape) < 0.02, rng.integers(0, 2, truth.shape), noisy)
    rows = []
    for (condition, inputs), masked in itertools.product((("clean", truth), ("noise", noisy)), (True, False)):
        images = {"AE+B": reconstruct_spots(inputs, background=True).images}
        for name in MODELS.names():
            fits = fit_spots(inputs, name, masks if masked else None)
            images[name] = fits.images + fits.background[:, None, None]
        case = f"{len(truth)} real{', mask' if masked else ''}; {condition}"
        rows += [(case, method, np.nanmedian(nsse(image, truth, height, masks))) for method, image in images.items()]
    return pd.DataFrame(rows, columns=["case", "method", "nsse"]).set_index(["case", "method"])


def experiments() -> Iterator[Row]:
    """Median NSSE, and NMSE of peak and volume. It also redraws the plot in the docs."""
    subset, everything = _synthetic()
    table = pd.concat([subset, _real()])
    _plot(table)
    for case, rows in table.groupby("case", sort=False):
        rows = rows.droplevel(0)
        models = rows.loc[MODELS.names()]
        row = {"case": case, "best model": models["nsse"].idxmin(), "its NSSE": models["nsse"].min()}
        row |= {name: rows["nsse"].get(name, np.nan) for name in ("AE-B", "AE+B")}
        if case in everything.index:
            row[f"AE-B, all {PATCHES:,}"] = everything.loc[(case, "AE-B"), "nsse"]
            for name in ("peak", "volume"):
                row |= {f"{name}: model": models[name].min(), f"{name}: AE": rows[name]["AE-B"]}
                row[f"{name}: head"] = rows[name]["AE head"]
        yield row


def _plot(table: pd.DataFrame) -> None:
    cases = list(table.index.unique("case"))
    figure, panels = plt.subplots(1, 3, figsize=(13, 6.2), sharey=True, layout="constrained")
    for panel, (name, title) in zip(
        panels, {"nsse": "Median NSSE", "peak": "NMSE of peak", "volume": "NMSE of volume"}.items(), strict=True
    ):
        for number, (method, rows) in enumerate(table[name].groupby("method", sort=False)):
            style = (
                {"marker": "o*D"[number], "color": "black", "s": 45}
                if method.startswith("AE")
                else {"marker": "|", "s": 120, "color": plt.cm.tab20(2 * number % 19)}
            )
            panel.scatter(rows, [cases.index(case) for case, _ in rows.index], label=method, **style)
        panel.set(xscale="log", title=title, yticks=range(len(cases)), yticklabels=cases, ylim=(len(cases) - 0.5, -0.5))
        panel.grid(alpha=0.25)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=7, frameon=False)
    figure.savefig(PLOT, dpi=90)


@serial_blas
def speed() -> Iterator[Row]:
    """Patches a second, with masks. SciPy fits the first 40, from the same bounds, with its own differences."""
    made = make_patches(SEED, range(2000))
    masks = made.masks()
    scipy_rates = {}
    for name in MODELS.names():
        fits, seconds = timed(partial(fit_spots, made.inputs, name, masks), 2)
        residuals, peer_seconds = timed(partial(peers.scipy_fits, made.inputs[:40], name, masks[:40]), 1)
        scipy_rates[name] = 40 / peer_seconds
        ratio = fits.parameters["squared_residual"][:40] / residuals
        yield {
            "method": name,
            "rate": 2000 / seconds,
            "peer": 40 / peer_seconds,
            "times": 50 * peer_seconds / seconds,
            "residual / SciPy's": ratio.mean(),
        }
    for name, run in (("autoencoder", reconstruct_spots), ("encoder and head", predict_spots)):
        rate = 2000 / timed(partial(run, made.inputs))[1]
        yield {"method": name, "rate": rate, "peer": scipy_rates["gaussian"], "times": rate / scipy_rates["gaussian"]}
    rate = 1000 / timed(lambda: make_patches(SEED, range(1000), "paper", neighbours=False))[1]
    edges = random_edges(np.random.default_rng(SEED).random((5, 4, 3)))
    peer_rate = 5 / timed(lambda: [peers.point_cloud_spot(radii) for radii in edges], 1)[1]
    yield {"method": "generator, one spot", "rate": rate, "peer": peer_rate, "times": rate / peer_rate}


def memory() -> Iterator[Row]:
    """Peak megabytes of arrays beyond the input and the returned images."""
    for count in (1000, 10_000):
        inputs = np.tile(make_patches(SEED, range(500)).inputs, (count // 500, 1, 1))
        row = {"patches": count}
        for run in (fit_spots, reconstruct_spots):
            run(inputs[:2])
            tracemalloc.start()
            returned = run(inputs).images.nbytes
            row[run.__name__] = (tracemalloc.get_traced_memory()[1] - returned) / 2**20
            tracemalloc.stop()
        yield row


BENCHMARKS = [experiments, speed, memory]
