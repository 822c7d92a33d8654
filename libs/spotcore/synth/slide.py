"""A spotted array with known truth, and its layout."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
from scipy.special import expit

from spotcore.core.arrays import Array
from spotcore.core.deadline import stop_if_abandoned
from spotcore.core.errors import InputError, check_range
from spotcore.core.writing import write_table
from spotcore.scans.stored import check_size
from spotcore.synth.gel import FULL_SCALE, smooth_field, window

PIXEL_UM = 10
MEAN_SIGNAL = 1500.0  # counts above the background
GROUND = 6000.0  # counts; high, so that strong noise is not clipped at 0
SHAPES = ("round", "oval", "ring", "mixed")
GAP = 2.6  # pitches between blocks
BORDER = 4.0  # pitches around them all
CHANNEL_SHIFT = np.array([1.3, -0.8])  # px, of the second channel


@dataclass(frozen=True)
class SlidePlan:
    """What a simulated slide is like.

    Attributes
    ----------
    seed : int
    blocks, spots : tuple of int
        Down and across: blocks on the slide, and spots in a block.
    pitch : float
        Pixels from spot to spot.
    diameter, jitter, displacement : float
        In pitches: a spot's size, its scatter around its place, and the most that a block is moved.
    snr_db : float
        20 log10 of the mean signal over the noise.
    degrees : float
        How far the slide is turned.
    shape : {"round", "oval", "ring", "mixed"}
    blank_share : float
        Of the probes, which are not printed.
    blank_rows : tuple of int
        Rows of every block that are not printed, from 1.
    dust : float
        Specks for each spot; a scratch comes with every fifty.
    channels : {1, 2}
    changed_share : float
        Of the probes, which are four times as strong in red.
    """

    seed: int = 0
    blocks: tuple[int, int] = (1, 1)
    spots: tuple[int, int] = (18, 18)
    pitch: float = 21.6
    diameter: float = 0.56
    jitter: float = 0.04
    displacement: float = 0.0
    snr_db: float = 15.0
    degrees: float = 0.0
    shape: str = "mixed"
    blank_share: float = 0.04
    blank_rows: tuple[int, ...] = ()
    dust: float = 0.0
    channels: int = 1
    changed_share: float = 0.0

    def __post_init__(self) -> None:
        for name, lowest, highest in (("blocks", 1, 100), ("spots", 2, 500), ("snr_db", -20, 60), ("degrees", -8, 8)):
            for value in np.ravel(getattr(self, name)).tolist():
                check_range(name, value, lowest, highest)

    @property
    def corners(self) -> Array:
        """Of the blocks, in pitches."""
        return np.asarray(np.indices(self.blocks).reshape(2, -1).T[:, ::-1] * (np.array(self.spots[::-1]) - 1 + GAP))


@dataclass(frozen=True, eq=False)
class SimulatedSlide:
    """A slide's 16-bit images, and what was printed on it."""

    images: Array  # channels, red first
    truth: pd.DataFrame  # block, row, column, id, x, y, and signal: the mean over the spot in the first channel


def make_slide(plan: SlidePlan) -> SimulatedSlide:
    """Neighbouring spots are duplicates. The probes' strengths do not depend on the seed, so slides are replicates."""
    if plan.shape not in SHAPES:
        raise InputError(plan.shape, "not a shape", f"Choose from: {', '.join(SHAPES)}.")
    extent = plan.corners.max(axis=0) + plan.spots[::-1]
    size = (plan.pitch * (extent + 2 * BORDER + abs(np.sin(np.radians(plan.degrees))) * extent[::-1])).astype(int)
    check_size("synth", *size[::-1])
    rng = np.random.default_rng(plan.seed)
    probes = np.random.default_rng(0)
    block, row, column = np.indices((len(plan.corners), *plan.spots)).reshape(3, -1)
    count = len(block)
    probe = np.arange(len(block)) // 2
    corners = plan.corners + rng.uniform(-plan.displacement, plan.displacement, plan.corners.shape)
    places = corners[block] + np.c_[column, row] + rng.normal(0, plan.jitter, (count, 2)) - (extent - 1) / 2
    turned = plan.pitch * (places @ [1, 1j]) * np.exp(1j * np.radians(plan.degrees))
    xy = np.c_[turned.real, turned.imag] + size / 2
    printed = (probes.random(count)[probe] > plan.blank_share) & ~np.isin(row + 1, plan.blank_rows)
    strength = MEAN_SIGNAL * probes.lognormal(-0.25, 0.7, count)[probe] * rng.lognormal(0, 0.08, count) * printed
    changed = probes.random(count)[probe] < plan.changed_share
    # The green dye is weaker, and the more so in faint spots: what loess is there to undo.
    signals = [strength * np.where(changed, 4, 1), 0.7 * strength * (strength / MEAN_SIGNAL) ** 0.2][: plan.channels]
    kinds = rng.choice(SHAPES[:3], count) if plan.shape == "mixed" else np.full(count, plan.shape)
    radii = plan.pitch * plan.diameter / 2 * rng.lognormal(0, 0.09, count)
    aspects = np.where(kinds == "oval", rng.uniform(1.15, 1.5, count), rng.uniform(1, 1.05, count)) ** 0.5
    outlines = np.c_[
        radii * aspects, radii / aspects, rng.uniform(0, np.pi, count), (kinds == "ring") * rng.uniform(0.4, 0.9, count)
    ]
    images = np.empty((plan.channels, *size[::-1]), np.uint16)
    for number, signal in enumerate(signals):
        light = np.float32(GROUND) * np.exp(np.float32(0.06) * smooth_field(rng, (size[1], size[0])))
        for spot in np.flatnonzero(printed):
            _add_spot(light, xy[spot] + number * CHANNEL_SHIFT, outlines[spot], signal[spot])
        _add_dust(rng, light, round(plan.dust * count), plan.pitch)
        light += np.float32(MEAN_SIGNAL / 10 ** (plan.snr_db / 20)) * rng.standard_normal(light.shape, np.float32)
        images[number] = light.clip(0, FULL_SCALE, out=light).round(out=light)
    truth = pd.DataFrame(
        {"block": block + 1, "row": row + 1, "column": column + 1, "id": [f"P{index + 1}" for index in probe]}
    )
    return SimulatedSlide(images, truth.assign(x=xy[:, 0], y=xy[:, 1], signal=signals[0], changed=changed))


def write_slide(folder: Path, plan: SlidePlan, name: str = "slide") -> pd.DataFrame:
    """Write the scan, ``layout.gal`` and the truth; return the truth."""
    slide = make_slide(plan)
    pitch = plan.pitch * PIXEL_UM
    with tifffile.TiffWriter(folder / f"{name}.tif") as file:
        for image, wavelength in zip(slide.images, (635, 532) if plan.channels == 2 else (532,), strict=True):
            file.write(
                image,
                description=f"{wavelength} nm",
                metadata=None,
                resolution=(1e4 / PIXEL_UM,) * 2,
                resolutionunit="CENTIMETER",
            )
    sizes = f"{pitch * plan.diameter:g}, {plan.spots[1]}, {pitch:g}, {plan.spots[0]}, {pitch:g}"
    records = ["Type=GenePix ArrayList V1.0", f"BlockCount={len(plan.corners)}", "BlockType=0"]
    records += [f"Block{number}={x:g}, {y:g}, {sizes}" for number, (x, y) in enumerate(500 + pitch * plan.corners, 1)]
    features = slide.truth[["block", "column", "row", "id"]].assign(name="probe " + slide.truth["id"])
    table = features.to_csv(sep="\t", index=False, header=["Block", "Column", "Row", "ID", "Name"], lineterminator="\n")
    (folder / "layout.gal").write_text(
        "\n".join(["ATF\t1.0", f"{len(records)}\t5", *(f'"{record}"' for record in records), table])
    )
    write_table(folder / f"{name}-truth.csv", slide.truth)
    return slide.truth


def _add_spot(light: Array, xy: Array, outline: Array, signal: float) -> None:
    stop_if_abandoned()
    longer, shorter, angle, hole = outline
    place, dx, dy = window(light, xy, longer + 3)
    turned = (dx + 1j * dy) * np.exp(-1j * angle)
    level = np.hypot(turned.real / longer, turned.imag / shorter)
    profile = expit((1 - level) * shorter / 0.35) * (1 - hole * expit((0.5 - level) / 0.08))
    if (level <= 1).any():
        light[place] += signal * profile / profile[level <= 1].mean()


def _add_dust(rng: np.random.Generator, light: Array, specks: int, pitch: float) -> None:
    size = np.array(light.shape[::-1])
    grains = [(rng.random(2) * size, rng.uniform(0.6, 1.5), rng.uniform(2, 15)) for _ in range(specks)]
    for _ in range(specks // 50):
        way = np.exp(2j * np.pi * rng.random())
        start = rng.random(2) * size
        height = rng.uniform(0.5, 3)
        grains += [
            (start + step * np.array([way.real, way.imag]), 0.7, height)
            for step in range(round(rng.uniform(3, 12) * pitch))
        ]
    for xy, radius, height in grains:
        place, dx, dy = window(light, xy, 4 * radius)
        light[place] += height * MEAN_SIGNAL * np.exp(-(dx**2 + dy**2) / (2 * radius**2))
