"""What speaks against taking a spot's numbers at face value."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.status import Status
from spotcore.imaging.filters import at
from spotcore.matching.agreement import DOUBTFUL
from spotcore.stats.comparison import Comparison
from spotcore.stats.differential import compare
from spotcore.study.engine import Fused
from spotcore.study.images import StudyImages
from spotcore.study.measure import Measurements

HEAVY_OVERLAP = 0.4  # of the signal under a spot
EDGE_SIGMAS = 2.0  # nearer to the edge than this, a part of the spot is missing
BELOW_ZERO_ERRORS = 4.0  # an absent spot reads this far below zero only if the fit is wrong
FRAGILE_P = 0.05

# How much a caution matters. From GRAVE on, the spot's change may be no change in protein at all.
NOTED = 0.0
MILD = 1.0
GRAVE = 2.0


@dataclass(frozen=True)
class Caution:
    """One thing against one spot, with the image that shows it best."""

    spot: int
    text: str
    gravity: float
    image: int | None = None


def spot_cautions(
    spots: pd.DataFrame, measurements: Measurements, images: StudyImages, fused: Fused, comparison: Comparison
) -> list[Caution]:
    """The cautions of every spot, the gravest first.

    Parameters
    ----------
    spots : DataFrame
        ``spot``, ``x``, ``y``, ``sigma_x``, ``sigma_y``, ``overlap`` and ``mean_volume``.
    measurements : Measurements
    images : StudyImages
    fused : Fused
    comparison : Comparison
        Its hits are also tested without their oddest sample.

    Returns
    -------
    list of Caution
    """
    numbers = spots["spot"].to_numpy()
    status = measurements.column("status")
    on_gel = status != Status.OFF_GEL
    below_zero = measurements.column("volume") < -BELOW_ZERO_ERRORS * measurements.column("volume_se")
    overlapped = numbers[spots["overlap"] > HEAVY_OVERLAP]
    cautions = [
        *resting_on_one(comparison, pd.DataFrame(status, numbers, images.names)),
        *_counted(numbers, on_gel & (measurements.column("confidence") < DOUBTFUL), "doubtful warp", GRAVE),
        *_counted(numbers, below_zero, "fitted below zero", GRAVE),
        *(Caution(spot, "cut by the edge", GRAVE) for spot in numbers[_at_edge(spots, measurements, images, fused)]),
        *_counted(numbers, status == Status.SATURATED, "saturated", MILD),
        *(Caution(spot, "much overlapped", MILD) for spot in overlapped),
        *_counted(numbers, ~on_gel, "off the gel", NOTED),
        *_counted(numbers, status == Status.BELOW_DETECTION, "below detection", NOTED),
    ]
    return sorted(cautions, key=lambda caution: -caution.gravity)


def in_words(cautions: list[Caution], spots: pd.Series) -> pd.Series:
    """For each of these spot numbers, its cautions as one text."""
    texts: dict[int, list[str]] = {}
    for caution in cautions:
        texts.setdefault(caution.spot, []).append(caution.text)
    return spots.map(lambda spot: "; ".join(texts.get(spot, ()))).astype(str)


def resting_on_one(comparison: Comparison, status: pd.DataFrame) -> Iterator[Caution]:
    """Against hits that are seen on one image only, or whose p-value or half of whose change goes with one sample."""
    hits = comparison.all_hits.drop_duplicates("spot").set_index(["spot", "contrast"])
    if hits.empty:
        return
    spots = hits.index.get_level_values("spot")
    design = comparison.design
    logs = comparison.log2_volumes.copy()
    values = pd.DataFrame(design.units.ratios(logs.loc[spots].to_numpy()).T)
    cells = (design.samples["group"] + "\n" + design.samples["level"]).to_numpy()
    gaps = (values - values.groupby(cells).transform("median")).abs().fillna(0).to_numpy()
    membership = design.units.membership
    oddest = (gaps * membership.any(axis=0).reshape(-1, 1)).argmax(axis=0)
    logs.loc[spots] = logs.loc[spots].mask((membership.T @ membership)[oddest] > 0)

    without = compare(logs, design).set_index(["spot", "contrast"]).loc[hits.index]
    halved = without["log2_fold_change"].abs() < hits["log2_fold_change"].abs() / 2
    fragile = (without["p_value"] > FRAGILE_P) | halved
    present = status.loc[spots].isin([Status.MEASURED, Status.SATURATED]).to_numpy()
    for spot, image, is_fragile, seen in zip(spots, oddest, fragile, present, strict=True):
        if is_fragile or seen.sum() == 1:
            image = int(image if is_fragile else seen.argmax())
            yield Caution(spot, f"rests on {status.columns[image]}", GRAVE + 1.5, image)


def _counted(spots: Array, applies: Array, words: str, gravity: float) -> Iterator[Caution]:
    """``applies`` is spots x images. The more images, the graver."""
    for row in np.flatnonzero(applies.any(axis=1)):
        extra = applies[row].mean() / 2 if gravity > NOTED else 0
        yield Caution(spots[row], f"{words} on {applies[row].sum()}", gravity + extra, int(applies[row].argmax()))


def _at_edge(spots: pd.DataFrame, measurements: Measurements, images: StudyImages, fused: Fused) -> Array:
    """Spots that run over the edge of the analysed area, or of a scan that they were measured on."""
    reach = EDGE_SIGMAS * spots[["sigma_x", "sigma_y"]].max(axis=1).to_numpy()
    covered = np.pad(np.isfinite(fused.signal), 1).view(np.uint8)
    depth = cv2.distanceTransform(covered, cv2.DIST_L2, 3)[1:-1, 1:-1] * fused.frame.binning
    is_cut = at(depth, fused.frame.from_scan(spots[["x", "y"]].to_numpy())) < reach
    for table, check in zip(measurements.tables, images.checks, strict=True):
        places = table[["x", "y"]].to_numpy()
        is_cut |= np.minimum(places, np.array(check.shape[::-1]) - 1 - places).min(axis=1) < reach
    return np.asarray(is_cut)
