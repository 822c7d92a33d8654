"""The sparse arrays of protein laboratories, with known truth: wells, membranes, peptide and lysate slides."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from scipy.special import expit

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, check_range
from spotcore.core.writing import write_table
from spotcore.synth.gel import FULL_SCALE, smooth_field, window

KINDS = ("well", "membrane", "peptide", "lysate")
PITCHES = {"well": 48.0, "membrane": 17.0, "peptide": 19.0, "lysate": 20.0}  # px
RADII = {"well": 0.2, "membrane": 0.3, "peptide": 0.3, "lysate": 0.33}  # pitches
GROUND = 1500.0  # counts
NOISE = 60.0  # counts
CONTROL_SIGNAL = 15_000.0  # counts
LYSATE_TOP = 30_000.0  # counts, at which a lysate slide's response levels off
LYSATE_FOLD = 128  # from the least lysate to the most
JITTER = 0.035  # pitches
DUST_PER_FEATURE = 0.15


@dataclass(frozen=True)
class PanelPlan:
    """What a simulated sparse array is like.

    Attributes
    ----------
    kind : {"well", "membrane", "peptide", "lysate"}
        A well has five markers, comets and dark spots. A membrane has three pairs of references and half-pitch gaps.
        A peptide slide has twin blocks with positive controls. A lysate slide has 32 series of five dilutions.
    seed : int
    lit_share : float
        Of the analytes, which show a spot.
    scale : float
        Of the kind's usual pitch.
    degrees : float
        How far the print is turned.
    quarter_turns : int
    is_mirrored : bool
    """

    kind: str = "membrane"
    seed: int = 0
    lit_share: float = 0.15
    scale: float = 1.0
    degrees: float = 1.0
    quarter_turns: int = 0
    is_mirrored: bool = False

    def __post_init__(self) -> None:
        if self.kind not in KINDS:
            raise InputError(self.kind, "not a kind of array", f"Choose from: {', '.join(KINDS)}.")
        check_range("lit_share", self.lit_share, 0, 1)
        check_range("scale", self.scale, 0.5, 4)


@dataclass(frozen=True, eq=False)
class Panel:
    """A 16-bit ``image``, its ``layout`` as a table, and the ``truth``: x and y in pixels, signal and amount."""

    image: Array
    layout: pd.DataFrame
    truth: pd.DataFrame


def make_panel(plan: PanelPlan) -> Panel:
    """Draw one array. Its layout depends on the kind alone."""
    rng = np.random.default_rng(plan.seed)
    layout, places = _layout(plan.kind)
    signal, amount = _signals(rng, plan, layout)
    pitch = PITCHES[plan.kind] * plan.scale
    points = (places + rng.normal(0, JITTER, places.shape)) @ [-1 if plan.is_mirrored else 1, 1j]
    points = pitch * points * np.exp(1j * np.radians(plan.degrees + 90 * plan.quarter_turns))
    xy = np.c_[points.real, points.imag]
    xy += pitch * rng.uniform(1.2, 3, 2) - xy.min(axis=0)
    size = (xy.max(axis=0) + pitch * rng.uniform(1.2, 3, 2)).astype(int)
    light = np.float32(GROUND) * np.exp(np.float32(0.1) * smooth_field(rng, (size[1], size[0])))
    radius = RADII[plan.kind] * pitch
    comet = 1.5 * radius * np.array([-1, rng.normal(0, 0.3)])
    for spot in np.flatnonzero(signal):
        _add_disc(light, xy[spot], radius * rng.lognormal(0, 0.07), signal[spot])
        if plan.kind == "well":
            _add_disc(light, xy[spot] + comet, radius * rng.uniform(0.4, 0.8), signal[spot] * rng.uniform(0.1, 0.5))
    for _ in range(round(DUST_PER_FEATURE * len(xy)) + 10):
        _add_disc(light, rng.random(2) * size, radius * rng.uniform(0.1, 0.4), rng.uniform(500, 6000))
    if plan.kind == "well":
        light = 0.9 * FULL_SCALE * 10 ** ((GROUND - light) / 20_000)
    light += NOISE * rng.standard_normal(light.shape, np.float32)
    truth = layout[["block", "row", "column", "name"]].assign(x=xy[:, 0], y=xy[:, 1], signal=signal, amount=amount)
    return Panel(light.clip(0, FULL_SCALE).round().astype(np.uint16), layout, truth)


def write_panel(folder: Path, plan: PanelPlan, name: str) -> pd.DataFrame:
    """Write the scan, ``layout.csv`` and the truth; return the truth."""
    panel = make_panel(plan)
    tifffile.imwrite(folder / f"{name}.tif", panel.image)
    write_table(folder / "layout.csv", panel.layout)
    write_table(folder / f"{name}-truth.csv", panel.truth)
    return panel.truth


def _layout(kind: str) -> tuple[pd.DataFrame, Array]:
    """The table, and each feature's place in pitches."""
    shape = {"well": (1, 6, 8), "membrane": (1, 10, 24), "peptide": (2, 12, 16), "lysate": (1, 8, 20)}[kind]
    block, row, column = np.indices(shape).reshape(3, -1)
    index = row * shape[2] + column
    table = pd.DataFrame({"block": block + 1, "row": row + 1, "column": column + 1})
    places = np.c_[column, row].astype(float)
    if kind == "well":
        names = np.where(np.isin(index, [0, 7, 8, 40, 47]), "marker", [f"antigen-{n % 22 + 1}" for n in index])
    elif kind == "membrane":
        places += 0.5 * np.c_[column // 4, np.digitize(row, [3, 7])]
        table[["x", "y"]] = places
        names = np.where(np.isin(index // 2, [0, 11, 108]), "reference", [f"factor-{n // 2}" for n in index])
        names = np.where(index // 2 == 119, "negative control", names)
    elif kind == "peptide":
        places[:, 0] += 17.4 * block
        names = np.where(np.isin(index, [0, 1, 15, 176]), "positive control", [f"peptide-{n + 1}" for n in index])
    else:
        table["dilution"] = 2 ** (column % 5)
        names = np.array([f"lysate-{n // 5 + 1}" for n in index])
    return table.assign(name=names), places


def _signals(rng: np.random.Generator, plan: PanelPlan, layout: pd.DataFrame) -> tuple[Array, Array]:
    """Each feature's signal, and the amount behind it."""
    analyte, names = pd.factorize(layout["name"])
    printed = rng.lognormal(0, 0.06, len(layout))
    if plan.kind == "lysate":
        amount = rng.permutation(np.geomspace(1, LYSATE_FOLD, len(names)))[analyte]
        bound = 0.08 * amount * printed / layout["dilution"].to_numpy()
        return LYSATE_TOP * bound / (1 + bound), amount
    is_lit = rng.permutation(len(names)) < plan.lit_share * len(names)
    amount = (is_lit * rng.lognormal(np.log(3000), 1, len(names)))[analyte]
    amount[layout["name"].isin(["marker", "reference", "positive control"])] = CONTROL_SIGNAL
    amount[layout["name"] == "negative control"] = 0
    return amount * printed, amount


def _add_disc(light: Array, xy: Array, radius: float, signal: float) -> None:
    place, dx, dy = window(light, xy, radius + 4)
    light[place] += signal * expit((radius - np.hypot(dx, dy)) / 0.6)
