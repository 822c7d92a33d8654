"""A two-group study with planted changes: one sample on each gel, or DIGE."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, check_range
from spotcore.core.progress import Progress, each, silent
from spotcore.core.writing import write_table
from spotcore.scans.stored import check_size
from spotcore.synth.gel import FULL_SCALE, Conditions, make_gel
from spotcore.synth.proteome import Proteome, make_proteome

GEL_EFFECT_LOG2 = 0.3  # the standard deviation of a spot from one DIGE gel to the next
DYE_BIAS_LOG2 = 0.15  # and from one dye to another
PIXEL_UM = 200
LIMITS = {"gels_per_group": (1, 500), "spots": (0, 50_000), "sigma": (1, 30), "changed_share": (0, 1)}
PI_RANGE = (4, 7)  # from left to right
MW_RANGE = (150, 10)  # kDa, from top to bottom
LOADING_LOG2 = 0.3  # the standard deviation of the protein loaded on a gel


@dataclass(frozen=True)
class StudyPlan:
    """What a simulated study is like.

    Attributes
    ----------
    seed : int
    gels_per_group : int
        Of ``control`` and of ``treated``.
    shape : tuple of int
        The rows and columns of a scan.
    spots : int
        The number of proteins.
    sigma : float
        That of a typical spot, in pixels.
    changed_share : float
        Of the proteins, which differ between the groups.
    fold_changes : tuple of float
        Treated over control; each changed protein takes one at random.
    biological_sd_log2 : float
        The standard deviation of a protein from sample to sample.
    conditions : Conditions
        Background, noise and flaws.
    dige : bool
        Each gel has a control and a treated sample in swapped dyes, and the pooled standard.
    """

    seed: int = 0
    gels_per_group: int = 5
    shape: tuple[int, int] = (640, 800)
    spots: int = 700
    sigma: float = 2.6
    changed_share: float = 0.08
    fold_changes: tuple[float, ...] = (2, 1 / 2, 3, 1 / 3)
    biological_sd_log2: float = 0.15
    conditions: Conditions = Conditions()  # noqa: RUF009  # frozen
    dige: bool = False

    def __post_init__(self) -> None:
        check_size("synth", *self.shape)
        for name, limits in LIMITS.items():
            check_range(name, getattr(self, name), *limits)
        if self.spots * self.sigma**2 > np.prod(self.shape) / 4:
            cause = "so many spots of that size would cover the gel"
            raise InputError("synth", cause, "Ask for fewer, or a larger gel.")

    def proteome(self, rng: np.random.Generator) -> Proteome:
        """Draw the study's proteins."""
        return make_proteome(rng, shape=self.shape, spots=self.spots, sigma=self.sigma)


@dataclass(frozen=True, eq=False)
class ImageAmounts:
    """One image of a study.

    Attributes
    ----------
    file : str
    loading : float
        In log2, for all proteins.
    change : ndarray
        In log2, for each protein.
    rng, gel_rng : Generator
        Draw what is the image's own, and what the channels of a DIGE gel share. Without DIGE they are one.
    """

    file: str
    loading: float
    change: Array
    rng: np.random.Generator
    gel_rng: np.random.Generator


class Amounts:
    """The ``sheet`` of a study, the planted ``effect`` on each of its proteins in log2, and each image's amounts."""

    def __init__(self, rng: np.random.Generator, plan: StudyPlan, spots: int) -> None:
        self.plan = plan
        changed = rng.random(spots) < plan.changed_share
        self.effect = np.where(changed, np.log2(rng.choice(plan.fold_changes, spots)), 0.0)
        self.sheet = _sheet(plan)
        self.gel_effects = rng.normal(0, GEL_EFFECT_LOG2, (plan.gels_per_group, spots))
        self.dye_biases = rng.normal(0, DYE_BIAS_LOG2, (3, spots))

    def image(self, index: int) -> ImageAmounts:
        """Draw the amounts of one row of the sheet."""
        plan = self.plan
        rng = np.random.default_rng([plan.seed, index + 1])
        row = self.sheet.iloc[index]
        loading = rng.normal(0, LOADING_LOG2)
        change = self.effect * (row["group"] == "treated") + rng.normal(0, plan.biological_sd_log2, len(self.effect))
        if not plan.dige:
            return ImageAmounts(row["file"], loading, change, rng, rng)
        if row["group"] == "standard":
            change = np.log2((1 + 2**self.effect) / 2)
        gel = index % plan.gels_per_group
        change = change + self.gel_effects[gel] + self.dye_biases[["Cy2", "Cy3", "Cy5"].index(row["dye"])]
        return ImageAmounts(row["file"], loading, change, rng, np.random.default_rng([plan.seed, gel, 1]))


def write_gel(folder: Path, plan: StudyPlan) -> pd.DataFrame:
    """Write one scan, ``gel.tif``, and ``truth.csv``; return the truth."""
    rng = np.random.default_rng(plan.seed)
    gel = make_gel(rng, plan.proteome(rng))
    tifffile.imwrite(folder / "gel.tif", gel.image)
    write_table(folder / "truth.csv", gel.truth)
    return gel.truth


def write_study(folder: Path, plan: StudyPlan, progress: Progress = silent) -> pd.DataFrame:
    """Write the scans, ``samples.csv``, ``markers.csv`` and ``truth.csv``; return the truth of each spot and image."""
    rng = np.random.default_rng(plan.seed)
    proteome = plan.proteome(rng)
    amounts = Amounts(rng, plan, plan.spots)
    sheet = amounts.sheet

    def run(index: int) -> pd.DataFrame:
        image = amounts.image(index)
        volume = proteome.volume * 2 ** (image.change + image.loading)
        gel = make_gel(image.gel_rng, proteome, volume, plan.conditions, image.rng if plan.dige else None)
        tifffile.imwrite(folder / image.file, gel.image)
        return gel.truth.assign(image=Path(image.file).stem, log2_fold_change=amounts.effect[gel.truth["spot"]])

    folder.mkdir(parents=True, exist_ok=True)
    truths = list(each(progress, "Simulating gels", run, range(len(sheet))))
    truth = pd.concat(truths, ignore_index=True)
    for name, table in (("samples", sheet), ("markers", known_spots(proteome, truths[0])), ("truth", truth)):
        write_table(folder / f"{name}.csv", table)
    return truth


def write_preparative(folder: Path, plan: StudyPlan) -> pd.DataFrame:
    """The study's proteins on a heavily loaded gel, with a reference marker at each side; return its truth."""
    proteome = plan.proteome(np.random.default_rng(plan.seed))
    rng = np.random.default_rng([plan.seed, 0, 2])
    volume = 3 * proteome.volume * rng.lognormal(0, 0.3, plan.spots)
    gel = make_gel(rng, proteome, volume, replace(plan.conditions, distortion=0.015, jitter=0.3))
    y, x = np.indices(plan.shape)
    for centre in (0.03 * plan.shape[1], 0.97 * plan.shape[1]):
        gel.image[np.hypot(x - centre, y - 0.5 * plan.shape[0]) < 3.5 * plan.sigma] = 0.8 * FULL_SCALE
    tifffile.imwrite(
        folder / "preparative.tif", gel.image, resolution=(1e4 / PIXEL_UM,) * 2, resolutionunit="CENTIMETER"
    )
    write_table(folder / "preparative-truth.csv", gel.truth)
    return gel.truth


def known_spots(proteome: Proteome, truth: pd.DataFrame) -> pd.DataFrame:
    """A dozen strong spots of one image, with the pI and MW that their undistorted place stands for."""
    known = truth.nlargest(12, "volume")
    shares: Array = proteome.xy[known["spot"]] / proteome.shape[::-1]
    pi = np.interp(shares[:, 0], [0, 1], PI_RANGE)
    log_mw = np.interp(shares[:, 1], [0, 1], np.log(MW_RANGE))
    return known[["image", "x", "y"]].assign(pi=pi, mw=np.exp(log_mw)).round(2)


def _sheet(plan: StudyPlan) -> pd.DataFrame:
    groups = ["control", "treated", "standard"] if plan.dige else ["control", "treated"]
    numbers = range(1, plan.gels_per_group + 1)
    rows = [
        (f"{group}-{gel}.tif", group, gel, "Cy2" if group == "standard" else ("Cy3", "Cy5")[(gel + place) % 2])
        for place, group in enumerate(groups)
        for gel in numbers
    ]
    return pd.DataFrame(rows, columns=["file", "group", "gel", "dye"]).iloc[:, : 4 if plan.dige else 2]
