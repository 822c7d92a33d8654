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

PIXEL_UM, MEAN_SIGNAL, GROUND = 10, 1500.0, 6000.0
SHAPES = ("round", "oval", "ring", "mixed")
GAP, BORDER = 2.6, 4.0  # in pitches
CHANNEL_SHIFT = np.array([1.3, -0.8])


@dataclass(frozen=True)
class SlidePlan:
    seed: int = 0
    blocks: tuple[int, int] = (1, 1)  # down and across, as is the next
    spots: tuple[int, int] = (18, 18)
    pitch: float = 21.6
    diameter: float = 0.56  # in pitches, as are the next two
    jitter: float = 0.04
    displacement: float = 0.0  # of each block
    snr_db: float = 15.0  # 20 log10 of the mean signal over the noise
    degrees: float = 0.0
    shape: str = "mixed"
    blank_share: float = 0.04
    blank_rows: tuple[int, ...] = ()  # from 1
    dust: float = 0.0  # specks for each spot; a scratch comes with every fifty
    channels: int = 1
    changed_share: float = 0.0  # of the probes: four times as strong in red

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
    images: Array  # channels, red first
    truth: pd.DataFrame  # block, row, column, id, x, y, and signal: the mean over the spot in the first channel


def make_slide(plan: SlidePlan) -> SimulatedSlide:
    """Neighbouring spots are duplicates. The probes' strengths do not depend on the seed, so slides are replicates."""
    if plan.shape not in SHAPES:
        raise InputError(plan.shape, "not a shape", f"Choose from: {', '.join(SHAPES)}.")
    extent = plan.corners.max(axis=0) + plan.spots[::-1]
    size = (plan.pitch * (extent + 2 * BORDER + abs(np.sin(np.radians(plan.degrees))) * extent[::-1])).astype(int)
    check_size("synth", *size[::-1])
    rng, probes = np.random.default_rng(plan.seed), np.random.default_rng(0)
    block, row, column = np.indices((len(plan.corners), *plan.spots)).reshape(3, -1)
    count, probe = len(block), np.arange(len(block)) // 2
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
    forms = np.c_[
        radii * aspects, radii / aspects, rng.uniform(0, np.pi, count), (kinds == "ring") * rng.uniform(0.4, 0.9, count)
    ]
    images = np.empty((plan.channels, *size[::-1]), np.uint16)
    for number, signal in enumerate(signals):
        light = np.float32(GROUND) * np.exp(np.float32(0.06) * smooth_field(rng, (size[1], size[0])))
        for spot in np.flatnonzero(printed):
            _add_spot(light, xy[spot] + number * CHANNEL_SHIFT, forms[spot], signal[spot])
        _add_dust(rng, light, round(plan.dust * count), plan.pitch)
        light += np.float32(MEAN_SIGNAL / 10 ** (plan.snr_db / 20)) * rng.standard_normal(light.shape, np.float32)
        images[number] = light.clip(0, FULL_SCALE, out=light).round(out=light)
    truth = pd.DataFrame(
        {"block": block + 1, "row": row + 1, "column": column + 1, "id": [f"P{own + 1}" for own in probe]}
    )
    return SimulatedSlide(images, truth.assign(x=xy[:, 0], y=xy[:, 1], signal=signals[0], changed=changed))


def write_slide(folder: Path, plan: SlidePlan, name: str = "slide") -> pd.DataFrame:
    """Write the scan, ``layout.gal`` and the truth; return the truth."""
    slide, pitch = make_slide(plan), plan.pitch * PIXEL_UM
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
        "\n".join(["ATF\t1.0", f"{len(records)}\t5", *(f'"{own}"' for own in records), table])
    )
    write_table(folder / f"{name}-truth.csv", slide.truth)
    return slide.truth


def _add_spot(light: Array, xy: Array, form: Array, signal: float) -> None:
    stop_if_abandoned()
    longer, shorter, angle, hole = form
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
        way, start, height = np.exp(2j * np.pi * rng.random()), rng.random(2) * size, rng.uniform(0.5, 3)
        grains += [
            (start + step * np.array([way.real, way.imag]), 0.7, height)
            for step in range(round(rng.uniform(3, 12) * pitch))
        ]
    for xy, radius, height in grains:
        place, dx, dy = window(light, xy, 4 * radius)
        light[place] += height * MEAN_SIGNAL * np.exp(-(dx**2 + dy**2) / (2 * radius**2))
