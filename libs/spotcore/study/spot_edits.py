"""Adding, deleting, splitting and merging the spots of a map."""

from dataclasses import replace

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.gels.measure.known_spots import FIXED, LOOSE
from spotcore.gels.model.shape import CENTRE, FORM, PEAK, mean_sigma
from spotcore.gels.records import DEFAULT_MEASURER, FitState, Kind
from spotcore.imaging.filters import at
from spotcore.study.engine import Engine, Fused
from spotcore.study.inputs.edits import OTHER_STUDY, Add, Delete, Edit, Edits, Merge, Split, SpotEdit
from spotcore.study.spot_map import PART_COLUMNS, SpotMap

SAME_PLACE = 0.7  # in sigmas
LIKE_NEIGHBOURS = 15
SHARED_ERROR = 0.1  # of a spot that was placed by hand


def edited(engine: Engine, spots: SpotMap, edits: Edits, fused: Fused) -> SpotMap:
    """New shapes start where they were put, like their neighbours, and are then fitted on the fused image."""
    for edit in edits.edits:
        if isinstance(edit, Add):
            spots = _added(spots, edit, np.array([edit.x, edit.y]), _number(spots, edit), fused)
        elif isinstance(edit, SpotEdit):
            spots = _changed(spots, edit, fused)
    new = spots.parts["overlap"].isna().to_numpy()
    if not new.any():
        return spots
    fitted = engine.measure(fused, spots.shapes, DEFAULT_MEASURER, np.where(new, LOOSE, FIXED))
    parts = spots.parts.copy()
    columns = ["x", "y", "volume", "overlap"]
    parts.loc[new, columns] = fitted.table.loc[new, columns].fillna(parts.loc[new, columns]).fillna(0)
    return replace(spots, parts=parts, shapes=np.where(new[:, None], fitted.shapes, spots.shapes))


def _changed(spots: SpotMap, edit: SpotEdit, fused: Fused) -> SpotMap:
    rows = _rows(spots, edit)
    if isinstance(edit, Delete):
        return _relabelled(spots, rows, 0, "deleted by an edit")
    if isinstance(edit, Merge):
        others = (spots.parts["spot"] == edit.other).to_numpy()
        if not others.any() or edit.other == edit.spot:
            raise edit.error(f"there is no other spot {edit.other}", OTHER_STUDY)
        return _relabelled(spots, others, edit.spot, "")
    if isinstance(edit, Split):
        spots = replace(spots, parts=spots.parts[~rows].reset_index(drop=True), shapes=spots.shapes[~rows])
        spots = _added(spots, edit, np.array([edit.x1, edit.y1]), edit.spot, fused)
        return _added(spots, edit, np.array([edit.x2, edit.y2]), _number(spots, edit), fused)
    return spots


def _rows(spots: SpotMap, edit: SpotEdit) -> Array:
    """The shapes of the edit's spot, once it is sure to be the spot that the edit was made on."""
    rows = (spots.parts["spot"] == edit.spot).to_numpy()
    if not rows.any():
        raise edit.error(f"there is no spot {edit.spot}", OTHER_STUDY)
    if edit.x is not None:
        # Around any of its shapes, since a merge moves the centre and a fit moves a spot that was just placed.
        may_have_moved = spots.parts["overlap"][rows].isna().any() or rows.sum() > 1
        reach = mean_sigma(spots.shapes[rows]).max() * (2 if may_have_moved else 1)
        places = spots.parts.loc[rows, ["x", "y"]].to_numpy()
        place = np.array([edit.x, edit.y])
        if (place < places.min(0) - reach).any() or (place > places.max(0) + reach).any():
            raise edit.error(f"spot {edit.spot} is not at {edit.x:.0f}, {edit.y:.0f} in this study", OTHER_STUDY)
    return np.asarray(rows)


def _number(spots: SpotMap, edit: Add | Split) -> int:
    number = edit.new_spot or spots.highest + 1
    if number <= spots.highest:
        raise edit.error(f"the number {number} has been given to another spot", OTHER_STUDY)
    return number


def _relabelled(spots: SpotMap, rows: Array, number: int, reason: str) -> SpotMap:
    parts = spots.parts.copy()
    parts.loc[rows, ["spot", "reason"]] = number, reason
    return replace(spots, parts=parts, highest=max(spots.highest, number))


def _added(spots: SpotMap, edit: Edit, xy: Array, number: int, fused: Fused) -> SpotMap:
    if not fused.frame.contains(xy) or np.isnan(at(fused.signal, fused.frame.from_scan(xy[None]))).any():
        raise edit.error("that place is not on the gel")
    if not len(spots.shapes):
        raise edit.error("there is no other spot to take a shape from")
    distances = np.hypot(*(spots.shapes[:, CENTRE] - xy).T)
    nearest = np.argsort(distances, kind="stable")[:LIKE_NEIGHBOURS]
    if distances[nearest[0]] < SAME_PLACE * min(
        mean_sigma(spots.shapes[nearest[:1]])[0], np.median(mean_sigma(spots.shapes))
    ):
        if there := spots.parts["spot"][nearest[0]]:
            raise edit.error(f"spot {there} is there already")
        return _relabelled(spots, np.arange(len(distances)) == nearest[0], number, "")
    shape = np.zeros(spots.shapes.shape[1])
    shape[PEAK], shape[CENTRE], shape[FORM] = 1, xy, np.median(spots.shapes[nearest, FORM], axis=0)
    part = pd.DataFrame(
        [[number, "", *xy, 1.0, SHARED_ERROR, np.nan, np.nan, Kind.SPOT.value, FitState.CONVERGED.value, np.nan]],
        columns=PART_COLUMNS,
    )
    parts = pd.concat([spots.parts, part], ignore_index=True)
    return SpotMap(parts, np.r_[spots.shapes, shape[None]], max(spots.highest, number), spots.artefacts)
