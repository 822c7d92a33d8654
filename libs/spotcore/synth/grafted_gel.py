"""Real spots set into a real gel."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import tifffile
from scipy.spatial import KDTree

from spotcore.core.arrays import Array, robust_sd, thinned
from spotcore.core.errors import InputError, ScanError, check_range
from spotcore.core.writing import write_table
from spotcore.imaging.filters import at, blur, grow, shrink
from spotcore.scans.scan import Scan
from spotcore.synth.blobs import Blobs, find_blobs
from spotcore.synth.gel import FULL_SCALE
from spotcore.synth.grafts import Graft, cut_grafts, without_gaps

TOP_COUNTS = 25_000  # the host's highest signal; it leaves room in 16 bits for a heavier loading
FEWEST_BLOBS = 10
PATTERN_NEIGHBOURS = 5  # a place is inside the pattern if so many blobs lie about as near as they do to a blob
PATTERN_QUANTILE = 0.75  # of the blobs; the rest are strays
MARGIN_SIGMAS = 8  # between a graft and the edge of the scan
APART_SIGMAS = 7  # between grafts that are no pair
CLEAR_SIGMAS = 2  # within this of a graft, the host's own relief must be low
HEIGHT_QUANTILES = (0.1, 0.9)  # of the host's clear blobs, between which grafts' heights lie
SIZE_RANGE = (0.7, 1.6)  # of a graft, in the host's typical sigmas
PARTNER_LOG2 = 1.5  # the partner in a pair is up to this much higher or lower
TRIES_PER_GRAFT = 400


@dataclass(frozen=True)
class GraftPlan:
    """How grafts are set into a gel.

    Attributes
    ----------
    seed : int
    grafts : int
        Their number. A gel with too little room takes fewer.
    paired_share : float
        Of the grafts, which lie in close pairs.
    pair_sigmas : tuple of float
        The least and the greatest distance within a pair, in its mean sigma.
    heights : tuple of float, optional
        The lowest and highest peak, in standard deviations of the host's noise. By default, as the host's clear spots.
    relief : float
        The most that the host's own spots may rise beneath a graft, as a share of its height.
    binning : int
        Shrink the host by this factor first.
    """

    seed: int = 0
    grafts: int = 100
    paired_share: float = 0.3
    pair_sigmas: tuple[float, float] = (2.5, 4.0)
    heights: tuple[float, float] | None = None
    relief: float = 0.3
    binning: int = 1

    def __post_init__(self) -> None:
        check_range("grafts", self.grafts, 1, 5000)
        check_range("paired_share", self.paired_share, 0, 1)
        check_range("binning", self.binning, 1, 16)


@dataclass(frozen=True, eq=False)
class Host:
    """A real gel that takes grafts: its ``signal`` without gaps, its ``ceiling``, ``noise`` and clear ``blobs``."""

    signal: Array
    ceiling: float
    noise: float
    blobs: Blobs

    @classmethod
    def of(cls, scan: Scan, binning: int = 1, *, counts: bool = True) -> "Host":
        """Survey a scan, shrunk by ``binning``. With ``counts``, its signal is scaled to fit 16 bits."""
        signal = shrink(without_gaps(scan.signal), min(binning, *scan.signal.shape))
        ceiling = scan.ceiling
        if counts:
            lowest = float(signal.min())
            gain = TOP_COUNTS / (float(signal.max()) - lowest or 1)
            pedestal = TOP_COUNTS / 25  # keeps new noise above zero
            signal = (signal - lowest) * gain + pedestal
            ceiling = min((ceiling - lowest) * gain + pedestal, FULL_SCALE)
        blobs = find_blobs(signal)
        if len(blobs.xy) < FEWEST_BLOBS:
            raise ScanError(scan.name, "it has too few spots to show where its pattern is", "Graft into a fuller gel.")
        detail = thinned(signal - blur(signal, blobs.typical_sigma / 2), 100_000)
        return cls(signal, ceiling, robust_sd(detail) or float(detail.std()), blobs)


@dataclass(frozen=True, eq=False)
class Sites:
    """Where grafts go: each one's ``shape``, (n, 2) ``xy``, ``sigma``, ``height``, and ``partner`` (a row, or -1)."""

    shapes: list[Graft]
    xy: Array
    sigma: Array
    height: Array
    partner: Array

    @property
    def volume(self) -> Array:
        """Of each graft, in signal summed over pixels."""
        return np.array(
            [shape.volume(*size) for shape, *size in zip(self.shapes, self.height, self.sigma, strict=True)]
        )

    def draw(self, shape: tuple[int, ...], xy: Array, volume: Array, sigmas: Array) -> Array:
        """An image of the grafts alone, with these places, volumes and sigmas (one or two each)."""
        image = np.zeros(shape, np.float32)
        for graft, *setting in zip(self.shapes, xy, volume, sigmas, strict=True):
            graft.add_to(image, *setting)
        return image

    def truth(self, noise: float) -> pd.DataFrame:
        """``spot``, ``x`` and ``y`` of the peak, ``volume``, ``sigma``, ``snr`` (peak over noise) and ``partner``."""
        columns = {"x": self.xy[:, 0], "y": self.xy[:, 1], "volume": self.volume, "sigma": self.sigma}
        return pd.DataFrame(
            {"spot": np.arange(len(self.xy)), **columns, "snr": self.height / noise, "partner": self.partner}
        )


def choose_sites(
    rng: np.random.Generator, host: Host, grafts: list[Graft], plan: GraftPlan, headroom: float = 1.0
) -> Sites:
    """Choose a shape, size, height and place for each graft, inside the host's pattern and off its spots.

    Parameters
    ----------
    rng : Generator
    host : Host
    grafts : list of Graft
        They keep their sizes relative to each other, scaled to the host's typical spot.
    plan : GraftPlan
    headroom : float
        A graft stays below the host's ceiling even when it is this many times higher.

    Returns
    -------
    Sites

    Raises
    ------
    InputError
        If the host has room for none.
    """
    ground = _Ground(host, plan, headroom)
    sizes = np.array([graft.sigma for graft in grafts])
    sizes = ground.sigma * np.clip(sizes / np.median(sizes), *SIZE_RANGE)
    heights = (
        np.multiply(plan.heights, host.noise) if plan.heights else np.quantile(host.blobs.height, HEIGHT_QUANTILES)
    )
    pairs = round(plan.paired_share * plan.grafts / 2)
    rows = np.empty((0, 5))  # x, y, shape, height, partner
    for members in np.repeat([2, 1], [pairs, max(plan.grafts - 2 * pairs, 0)]):
        shapes = rng.integers(len(grafts), size=members)
        height = np.exp(rng.uniform(*np.log(heights))) * 2 ** (np.arange(members) * rng.uniform(-1, 1) * PARTNER_LOG2)
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else 0.0  # trains run level
        step = rng.uniform(*plan.pair_sigmas) * sizes[shapes].mean() * np.array([np.cos(angle), np.sin(angle)])
        xy = ground.free_place(rng, np.arange(members)[:, None] * step, height, rows[:, :2])
        if xy is not None:
            partner = [len(rows) + 1, len(rows)] if members == 2 else [-1]
            rows = np.r_[rows, np.c_[xy, shapes, height, partner]]
    if not len(rows):
        raise InputError("graft", "the gel has no room for a graft", "Graft into a larger or less crowded gel.")
    chosen = rows[:, 2].astype(int)
    return Sites([grafts[shape] for shape in chosen], rows[:, :2], sizes[chosen], rows[:, 3], rows[:, 4].astype(int))


class _Ground:
    """What a host offers a graft, place by place."""

    def __init__(self, host: Host, plan: GraftPlan, headroom: float) -> None:
        self.sigma = host.blobs.typical_sigma
        smooth = blur(host.signal, self.sigma / 2)
        side = 2 * round(CLEAR_SIGMAS * self.sigma) + 1
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))
        highest = cv2.dilate(smooth, disc)
        self.least_height = (highest - cv2.erode(smooth, disc)) / plan.relief
        self.most_height = (host.ceiling - highest) / headroom
        self.most_height[grow(host.signal >= host.ceiling, 2 * CLEAR_SIGMAS * self.sigma)] = 0
        self.blobs = KDTree(host.blobs.xy)
        self.pattern_reach = np.quantile(self.blobs.query(host.blobs.xy, [PATTERN_NEIGHBOURS + 1])[0], PATTERN_QUANTILE)

    def free_place(self, rng: np.random.Generator, offsets: Array, heights: Array, taken: Array) -> Array | None:
        """The places of one graft or a pair, which lie at ``offsets`` from each other; None if there is no room."""
        margin = MARGIN_SIGMAS * self.sigma
        size = np.array(self.least_height.shape[::-1])
        tries = rng.random((TRIES_PER_GRAFT, 1, 2)) * size + offsets
        xy = tries.reshape(-1, 2)
        height = np.tile(heights, TRIES_PER_GRAFT)
        fits = ((xy > margin) & (xy < size - margin)).all(axis=1)
        fits &= (height >= at(self.least_height, xy)) & (height < at(self.most_height, xy))
        fits &= self.blobs.query(xy, [PATTERN_NEIGHBOURS])[0][:, 0] <= self.pattern_reach
        fits &= KDTree(taken).query(xy)[0] > APART_SIGMAS * self.sigma
        free = tries[fits.reshape(TRIES_PER_GRAFT, -1).all(axis=1)]
        return free[0] if len(free) else None


def write_grafted_gel(folder: Path, host: Scan, donor: Scan, plan: GraftPlan | None = None) -> pd.DataFrame:
    """Set spots of one real gel into another.

    Parameters
    ----------
    folder : Path
        Gets ``host.tif`` and ``gel.tif``, the gel before and after as 16-bit fluorescent scans, and ``truth.csv``.
    host, donor : Scan
        The gel that takes the grafts, and the one they are cut from. They may be the same.
    plan : GraftPlan, optional

    Returns
    -------
    DataFrame
        The truth; see `Sites.truth`.
    """
    plan = plan or GraftPlan()
    gel = Host.of(host, plan.binning)
    sites = choose_sites(np.random.default_rng(plan.seed), gel, cut_grafts(donor), plan)
    grafted = gel.signal + sites.draw(gel.signal.shape, sites.xy, sites.volume, sites.sigma)
    folder.mkdir(parents=True, exist_ok=True)
    write_counts(folder / "host.tif", gel.signal)
    write_counts(folder / "gel.tif", np.minimum(grafted, max(gel.ceiling, gel.signal.max())))
    truth = sites.truth(gel.noise)
    write_table(folder / "truth.csv", truth)
    return truth


def write_counts(path: Path, signal: Array) -> None:
    """Write signal as a 16-bit TIFF."""
    tifffile.imwrite(path, np.clip(signal.round(), 0, FULL_SCALE).astype(np.uint16))
