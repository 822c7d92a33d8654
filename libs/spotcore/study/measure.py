"""The fifth stage: every shape of the spot map, measured on every scan."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from spotcore.core.arrays import Array
from spotcore.core.status import DETECTION_LIMIT, Status
from spotcore.core.threads import serial_blas
from spotcore.gels.footprints.leaks import possible_leaks, without_leaks
from spotcore.gels.footprints.learn import Pixels
from spotcore.gels.footprints.variation import parts_of_others, stretch_exponent
from spotcore.gels.measure.table import volume_errors
from spotcore.gels.model.shape import CENTRE, mean_sigma
from spotcore.gels.records import DEFAULT_MEASURER, FootprintFit, Footprints
from spotcore.study.align import Alignment
from spotcore.study.context import Context
from spotcore.study.engine import Fused
from spotcore.study.inputs.edits import Damage
from spotcore.study.joint import by_image, first_footprints, learn, without_images
from spotcore.study.spot_map import SpotMap
from spotcore.study.transfer import ShapeTransfer

LESSONS = 2  # rounds in which the footprints are learnt; a third changes little
CONFIRMED = 3.5  # standard errors of the peak, on all scans together
CONFIRMED_ALONE = 7.0  # on one scan, where the spot was placed to suit whatever flaw lay there
CLEAREST_SCORE = 30  # beyond it, a channel knows no better than another how its gel's spots lie
FIT_COLUMNS = ["shift_x", "shift_y", "log_stretch_x", "log_stretch_y"]  # against the map, on the reference
NUMBERS = ["x", "y", "volume", "volume_se", "overlap", "score", *FIT_COLUMNS]
GRAVEST_LAST = [Status.BELOW_DETECTION, Status.MEASURED, Status.SATURATED, Status.OFF_GEL]


@dataclass(frozen=True, eq=False)
class Measurements:
    """Every spot on every image.

    Attributes
    ----------
    spot_map : SpotMap
        As it was given, with numbers for the new shapes that the scans confirm.
    tables : list of DataFrame
        For each image, a row for each spot: its place, ``volume``, ``volume_se``, ``status`` and more.
    leaks : DataFrame
        ``spot``, ``neighbour`` and ``leak``: how much of the neighbour's change in volume may be read in the spot.
    """

    spot_map: SpotMap
    tables: list[pd.DataFrame]
    leaks: pd.DataFrame

    def column(self, name: str) -> Array:
        """One column of all tables, as spots x images."""
        return np.column_stack([table[name] for table in self.tables])


@serial_blas
def measure_images(
    context: Context, alignment: Alignment, fused: Fused, spot_map: SpotMap, *, confirm: bool
) -> Measurements:
    """Learn each spot's footprint from the gels, and find its amount on each.

    Parameters
    ----------
    context : Context
        The engine, and the options with the measurer and the damaged regions.
    alignment : Alignment
        The images and their warps.
    fused : Fused
    spot_map : SpotMap
        The shapes on the reference.
    confirm : bool
        Whether shapes that have no number yet get one if the scans show them.

    Returns
    -------
    Measurements
    """
    images = alignment.images
    if not len(spot_map.shapes):
        return Measurements(spot_map, [], _leaks_by_spot(sparse.coo_array((0, 0)), spot_map))
    footprints = first_footprints(spot_map.shapes, fused)
    for _ in range(LESSONS):
        footprints, _ = learn(context, alignment, footprints)
    fits = _last_fits(context, alignment, footprints)

    matrix = Pixels(footprints).matrix()
    areas = matrix.sum(axis=1) * fused.frame.binning**2
    errors = by_image(fits, "errors")
    leaks = possible_leaks(matrix)
    if confirm:
        wholes = parts_of_others(by_image(fits, "amounts"), errors, footprints, leaks, fused.signal)
        spot_map = spot_map.confirmed(_seen(by_image(fits, "amounts") / errors), wholes)
    amounts, leaks = without_leaks(by_image(fits, "amounts"), leaks)
    tables = _shape_tables(alignment, spot_map, footprints, fits, amounts, areas)
    if context.options.measurer != DEFAULT_MEASURER:
        tables = _with_other_volumes(context, alignment, spot_map, tables)

    damage = context.options.all_edits.of_kind(Damage)
    by_spot = [
        _by_spot(table, spot_map, [edit for edit in damage if index in images.gel_of(edit.image)])
        for index, table in enumerate(tables)
    ]
    rows, columns = leaks.coords
    leaks.data = leaks.data * areas[rows] / np.maximum(areas[columns], 1e-9)
    return Measurements(spot_map, by_spot, _leaks_by_spot(leaks, spot_map))


def _last_fits(context: Context, alignment: Alignment, footprints: Footprints) -> list[FootprintFit]:
    """The channels of a gel are fitted again, with the mean of their spots' shifts and widenings."""
    images = alignment.images

    def fit(index: int, moves: Array | None = None) -> FootprintFit:
        found = context.engine.fit_footprints(images.scans[index], alignment.warps[index], footprints, moves)
        return without_images(found)

    def fit_gel(gel: list[int]) -> list[FootprintFit]:
        fits = [fit(index) for index in gel]
        if len(gel) == 1:
            return fits
        scores = np.nan_to_num(by_image(fits, "amounts") / by_image(fits, "errors"))
        weights = scores.clip(0, CLEAREST_SCORE)[..., None] ** 2 + 1
        moves = (by_image(fits, "moves") * weights).sum(axis=1) / weights.sum(axis=1)
        return [replace(fit(index, moves), moves=moves) for index in gel]

    fitted = zip(images.gels, context.each("Measuring every spot", fit_gel, images.gels), strict=True)
    fits = {index: found for gel, channels in fitted for index, found in zip(gel, channels, strict=True)}
    return [fits[index] for index in range(len(images))]


def _shape_tables(
    alignment: Alignment,
    spot_map: SpotMap,
    footprints: Footprints,
    fits: Sequence[FootprintFit],
    amounts: Array,
    areas: Array,
) -> list[pd.DataFrame]:
    """For each image, a row for each shape, in the pixels and signal of that image."""
    places = spot_map.parts[["x", "y"]].to_numpy()
    overlap = spot_map.parts["overlap"].to_numpy()
    sigmas = footprints.sigmas * footprints.frame.binning
    scales = np.abs([np.linalg.det(warp.linear) for warp in alignment.warps])
    stretches = np.abs(np.column_stack([np.linalg.det(warp.jacobian(places)) for warp in alignment.warps])) / scales
    stretches **= stretch_exponent(amounts, by_image(fits, "errors"), stretches)

    tables = []
    for index, (fit, warp) in enumerate(zip(fits, alignment.warps, strict=True)):
        per_amount = areas * fit.unit * scales[index] * stretches[:, index]
        shifts = fit.moves[:, :2].clip(-1, 1) * sigmas
        volume = amounts[:, index] * per_amount
        score = amounts[:, index] / fit.errors
        table = pd.DataFrame(np.c_[warp(places + shifts), shifts, fit.moves[:, 2:].clip(-0.5, 0.5)])
        table = table.set_axis(["x", "y", *FIT_COLUMNS], axis=1).assign(
            volume=volume,
            volume_se=volume_errors(volume, fit.errors * per_amount, overlap),
            overlap=overlap,
            score=score,
        )
        table["usual_volume"] = footprints.heights * per_amount
        is_off_gel = np.isnan(volume)
        table.loc[is_off_gel] = np.nan
        states = [Status.OFF_GEL.value, Status.SATURATED.value, Status.BELOW_DETECTION.value]
        status = np.select([is_off_gel, fit.saturated, score < DETECTION_LIMIT], states, Status.MEASURED.value)
        tables.append(table.assign(status=status, confidence=warp.confidence(spot_map.shapes[:, CENTRE])))
    return tables


def _with_other_volumes(
    context: Context, alignment: Alignment, spot_map: SpotMap, tables: list[pd.DataFrame]
) -> list[pd.DataFrame]:
    """Another measurer takes each volume from one unwarped scan alone. All else stays that of the joint fit."""

    def measure(index: int) -> pd.DataFrame:
        shapes = ShapeTransfer.of(alignment.warps[index], spot_map.shapes).there(spot_map.shapes)
        volumes = context.engine.measure(alignment.images.scans[index], shapes, context.options.measurer).table[
            "volume"
        ]
        joint = tables[index]["volume"]
        return tables[index].assign(volume=volumes.fillna(joint).where(joint.notna()))

    return list(context.each("Taking the volumes", measure, range(len(tables))))


def _seen(scores: Array) -> Array:
    """Which shapes the scans themselves confirm: a seam of the fusion can look like a spot. Blind to the groups."""
    together = np.nansum(scores, axis=1) / np.sqrt(np.maximum(np.isfinite(scores).sum(axis=1), 1))
    return np.asarray((together > CONFIRMED) | (scores > CONFIRMED_ALONE).any(axis=1))


def _leaks_by_spot(leaks: sparse.coo_array, spot_map: SpotMap) -> pd.DataFrame:
    numbers = spot_map.parts["spot"].to_numpy()
    table = pd.DataFrame({"spot": numbers[leaks.coords[0]], "neighbour": numbers[leaks.coords[1]], "leak": leaks.data})
    table = table[(table["spot"] > 0) & (table["neighbour"] > 0) & (table["spot"] != table["neighbour"])]
    return table.groupby(["spot", "neighbour"], as_index=False).max()


def _by_spot(table: pd.DataFrame, spot_map: SpotMap, damage: Sequence[Damage]) -> pd.DataFrame:
    """From one image's shapes to its spots."""
    parts = spot_map.parts
    table = table.copy()
    places = parts[["x", "y"]].to_numpy()
    margin = mean_sigma(spot_map.shapes)[:, None]
    for edit in damage:
        corners = np.array([[edit.x1, edit.y1], [edit.x2, edit.y2]])
        inside = ((places > corners.min(axis=0) - margin) & (places < corners.max(axis=0) + margin)).all(axis=1)
        table.loc[inside, NUMBERS] = np.nan
        table.loc[inside, "status"] = Status.OFF_GEL.value
    # The error of the shared shape is the same on every scan, and no scan's fit knows of it.
    # It also shifts the zero of a spot that is absent here.
    sizes = np.maximum(table["volume"].abs(), table["usual_volume"].abs())
    variance = table["volume_se"] ** 2 + (parts["shared_error"] * sizes) ** 2
    gravity = table["status"].map({status.value: place for place, status in enumerate(GRAVEST_LAST)})
    groups = table.assign(variance=variance, gravity=gravity)[parts["spot"] > 0].groupby(parts["spot"])
    sums = groups[["volume", "variance"]].sum(skipna=False)
    means = spot_map.mean_by_spot(table[["x", "y", "overlap", "confidence", *FIT_COLUMNS]])
    status = np.array([status.value for status in GRAVEST_LAST])[groups["gravity"].max().to_numpy(int)]
    return means.assign(volume=sums["volume"], volume_se=np.sqrt(sums["variance"]), status=status).reset_index()
