"""The fifth stage: every shape of the spot map, measured on every scan."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.status import Status
from spotcore.core.threads import serial_blas
from spotcore.gels.measure.known_spots import FIXED, carry
from spotcore.gels.model.shape import CENTRE, LOG_SIGMAS, mean_sigma
from spotcore.matching.warp import Warp
from spotcore.study.align import Alignment
from spotcore.study.context import Context
from spotcore.study.inputs.edits import Damage
from spotcore.study.spot_map import SpotMap

CONFIRMED = 3.5  # standard errors of the peak, on all scans together
CONFIRMED_ALONE = 7.0  # on one scan, where the spot was placed to suit whatever flaw lay there
FIT_COLUMNS = ["shift_x", "shift_y", "log_stretch_x", "log_stretch_y"]  # against the map, on the reference
NUMBERS = ["x", "y", "volume", "volume_se", "overlap", "score", *FIT_COLUMNS]
GRAVEST_LAST = [Status.BELOW_DETECTION, Status.MEASURED, Status.SATURATED, Status.OFF_GEL]


@dataclass(frozen=True, eq=False)
class ShapeTransfer:
    """Takes shapes from the reference to one scan, and back."""

    centres: Array
    moved: Array
    jacobians: Array

    @classmethod
    def of(cls, warp: Warp, shapes: Array) -> "ShapeTransfer":
        return cls(shapes[:, CENTRE], warp(shapes[:, CENTRE]), warp.jacobian(shapes[:, CENTRE]))

    def there(self, shapes: Array) -> Array:
        shifts = self.jacobians @ (shapes[:, CENTRE] - self.centres)[..., None]
        return carry(shapes, self.moved + shifts[..., 0], self.jacobians)

    def back(self, shapes: Array) -> Array:
        return ShapeTransfer(self.moved, self.centres, np.linalg.inv(self.jacobians)).there(shapes)


@dataclass(frozen=True, eq=False)
class Measurements:
    """Every spot on every image.

    Attributes
    ----------
    spot_map : SpotMap
        As it was given, with numbers for the new shapes that the scans confirm.
    tables : list of DataFrame
        For each image, a row for each spot: its place, ``volume``, ``volume_se``, ``status`` and more.
    """

    spot_map: SpotMap
    tables: list[pd.DataFrame]

    def column(self, name: str) -> Array:
        """One column of all tables, as spots x images."""
        return np.column_stack([table[name] for table in self.tables])


@serial_blas
def measure_images(context: Context, alignment: Alignment, spot_map: SpotMap, *, confirm: bool) -> Measurements:
    """Measure each spot on each unwarped scan.

    Parameters
    ----------
    context : Context
        The engine, and the options with the measurer and the damaged regions.
    alignment : Alignment
        The images and their warps.
    spot_map : SpotMap
        The shapes on the reference.
    confirm : bool
        Whether shapes that have no number yet get one if the scans show them.

    Returns
    -------
    Measurements
    """
    images = alignment.images
    tables = _measure_shapes(context, alignment, spot_map.shapes)
    if confirm:
        spot_map = spot_map.confirmed(_seen(tables))
    damage = context.options.all_edits.of_kind(Damage)
    by_spot = [
        _by_spot(table, spot_map, [edit for edit in damage if index in images.gel_of(edit.image)])
        for index, table in enumerate(tables)
    ]
    return Measurements(spot_map, by_spot)


def _measure_shapes(context: Context, alignment: Alignment, shapes: Array) -> list[pd.DataFrame]:
    """A table for each image. The channels of a gel are measured again with the mean of their shapes."""
    images = alignment.images
    warps = alignment.warps
    carriers = [ShapeTransfer.of(warp, shapes) for warp in warps]

    def measure(index: int, start: Array, slack: Array | None) -> tuple[pd.DataFrame, Array]:
        carried = carriers[index].there(start)
        found = context.engine.measure(images.scans[index], carried, context.options.measurer, slack)
        fitted = carriers[index].back(found.shapes)
        fit = pd.DataFrame((fitted - shapes)[:, np.r_[CENTRE, LOG_SIGMAS]], columns=FIT_COLUMNS)
        return found.table.join(fit).assign(confidence=warps[index].confidence(shapes[:, CENTRE])), fitted

    def measure_gel(gel: list[int]) -> list[pd.DataFrame]:
        tables, fitted = zip(*(measure(index, shapes, None) for index in gel), strict=True)
        if len(gel) == 1:
            return list(tables)
        weights = np.array([table["score"].fillna(0).clip(0, 30) ** 2 + 1 for table in tables])[..., None]
        shared = (np.array(fitted) * weights).sum(axis=0) / weights.sum(axis=0)
        return [measure(index, shared, np.full(len(shapes), FIXED))[0] for index in gel]

    measured = zip(images.gels, context.each("Measuring every spot", measure_gel, images.gels), strict=True)
    by_image = {index: table for gel, tables in measured for index, table in zip(gel, tables, strict=True)}
    return [by_image[index] for index in range(len(images))]


def _seen(tables: Sequence[pd.DataFrame]) -> Array:
    """Which shapes the scans themselves confirm: a seam of the fusion can look like a spot. Blind to the groups."""
    scores = np.column_stack([table["score"] for table in tables])
    together = np.nansum(scores, axis=1) / np.sqrt(np.maximum(np.isfinite(scores).sum(axis=1), 1))
    return np.asarray((together > CONFIRMED) | (scores > CONFIRMED_ALONE).any(axis=1))


def _by_spot(table: pd.DataFrame, spots: SpotMap, damage: Sequence[Damage]) -> pd.DataFrame:
    """From one image's shapes to its spots."""
    parts, table = spots.parts, table.copy()
    for edit in damage:
        corners = np.array([[edit.x1, edit.y1], [edit.x2, edit.y2]])
        margin = mean_sigma(spots.shapes)[:, None]
        places = parts[["x", "y"]].to_numpy()
        inside = ((places > corners.min(axis=0) - margin) & (places < corners.max(axis=0) + margin)).all(axis=1)
        table.loc[inside, NUMBERS], table.loc[inside, "status"] = np.nan, Status.OFF_GEL.value
    # The error of the shared shape is the same on every scan, and no scan's fit knows of it.
    variance = table["volume_se"] ** 2 + (parts["shared_error"] * table["volume"]) ** 2
    gravity = table["status"].map({status.value: place for place, status in enumerate(GRAVEST_LAST)})
    groups = table.assign(variance=variance, gravity=gravity)[parts["spot"] > 0].groupby(parts["spot"])
    sums = groups[["volume", "variance"]].sum(skipna=False)
    means = spots.mean_by_spot(table[["x", "y", "overlap", "confidence", *FIT_COLUMNS]])
    status = np.array([status.value for status in GRAVEST_LAST])[groups["gravity"].max()]
    return means.assign(volume=sums["volume"], volume_se=np.sqrt(sums["variance"]), status=status).reset_index()
