"""The second half of detection: the variation between gels divides double spots, and finds missing ones."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.core.status import DETECTION_LIMIT
from spotcore.core.threads import serial_blas
from spotcore.gels.footprints.variation import FEWEST_GELS, Unexplained, sides_that_part
from spotcore.gels.measure.known_spots import FIXED
from spotcore.gels.model.shape import CENTRE, FORM, LOG_SIGMAS, PEAK, TILT, mean_sigma, sigmas
from spotcore.gels.records import DEFAULT_MEASURER, Kind, reasons_to_leave_out
from spotcore.study.align import Alignment
from spotcore.study.context import Context
from spotcore.study.engine import Fused
from spotcore.study.joint import by_image, first_footprints, fit_images, learn
from spotcore.study.spot_map import NOT_SEEN, SpotMap

KNOWN, HALF, FOUND = range(3)  # where a shape comes from
LIKE_NEIGHBOURS = 15  # a new spot starts with the median form of so many
HALF_GAP_SIGMAS = 0.6  # the members of a double spot start this far from its centre
HALF_NARROWING = 0.22  # in log sigma, so that the two together are as long as it was
NEW_SLACK = 3.0  # how much more freely than a known spot a new one is fitted
HALF_SLACK = 0.3  # the mean image says little of how a double spot divides
NEIGHBOUR_SLACK = 1.5
NEIGHBOUR_SIGMAS = 4.0


@serial_blas
def resolve_spots(context: Context, alignment: Alignment, fused: Fused, spot_map: SpotMap) -> SpotMap:
    """Divide each spot whose sides move apart, and add one wherever something varies that belongs to no spot.

    It does not look at the groups, and leaves spots that have a number as they are.

    Parameters
    ----------
    context : Context
    alignment : Alignment
    fused : Fused
    spot_map : SpotMap

    Returns
    -------
    SpotMap
    """
    shapes = spot_map.shapes
    if len(alignment.images) < FEWEST_GELS or not len(shapes):
        return spot_map
    footprints, fits = learn(context, alignment, first_footprints(shapes, fused))
    shifts = (by_image(fits, "moves") - by_image(fits, "usual_moves"))[..., :2]
    doubles, directions = sides_that_part(by_image(fits, "amounts"), by_image(fits, "errors"), shifts)
    is_open = ((spot_map.parts["reason"] == NOT_SEEN) & (spot_map.parts["kind"] == Kind.SPOT)).to_numpy()
    directions = directions[is_open[doubles]]
    doubles = doubles[is_open[doubles]]

    unexplained = Unexplained(footprints)
    for fit in fit_images(context, "Looking for more spots", alignment, footprints, range(len(alignment.images))):
        unexplained.add(fit)
    places = fused.frame.to_scan(unexplained.new_places())
    if len(doubles):
        distances, nearest = KDTree(shapes[doubles, CENTRE]).query(places)
        places = places[distances > NEIGHBOUR_SIGMAS / 2 * mean_sigma(shapes[doubles])[nearest]]
    if not len(doubles) and not len(places):
        return spot_map

    new_shapes = np.concatenate([*_halves(shapes[doubles], directions), _like_neighbours(shapes, places)])
    parents = np.r_[doubles, doubles, KDTree(shapes[:, CENTRE]).query(places)[1]].astype(int)
    new_parts = spot_map.parts.iloc[parents].assign(spot=0, reason=NOT_SEEN, kind=Kind.SPOT.value)
    stays = ~np.isin(np.arange(len(shapes)), doubles)
    parts = pd.concat([spot_map.parts[stays], new_parts], ignore_index=True)
    proposed = replace(spot_map, parts=parts, shapes=np.r_[shapes[stays], new_shapes])
    origins = np.repeat([KNOWN, HALF, FOUND], [stays.sum(), 2 * len(doubles), len(places)])
    return _refitted(context, fused, proposed, origins)


def _halves(shapes: Array, directions: Array) -> Array:
    halves = np.stack([shapes, shapes])
    halves[..., CENTRE] += np.array([-1, 1])[:, None, None] * HALF_GAP_SIGMAS * directions * sigmas(shapes)
    halves[..., LOG_SIGMAS] -= HALF_NARROWING * directions**2
    halves[..., TILT] = 0
    halves[..., PEAK] *= np.exp(HALF_NARROWING) / 2
    return halves


def _like_neighbours(shapes: Array, places: Array) -> Array:
    nearest = KDTree(shapes[:, CENTRE]).query(places, list(range(1, min(LIKE_NEIGHBOURS, len(shapes)) + 1)))[1]
    new = np.zeros((len(places), shapes.shape[1]))
    new[:, CENTRE] = places
    new[:, FORM] = np.median(shapes[nearest][..., FORM], axis=1)
    return new


def _refitted(context: Context, fused: Fused, proposed: SpotMap, origins: Array) -> SpotMap:
    """New shapes are fitted on the fused image with their neighbours. A found one that it does not show is let go."""
    is_new = origins != KNOWN
    shapes = proposed.shapes
    parts = proposed.parts.copy()
    is_near = KDTree(shapes[is_new, CENTRE]).query(shapes[:, CENTRE])[0] < NEIGHBOUR_SIGMAS * mean_sigma(shapes)
    may_move = is_near & (parts["spot"] == 0).to_numpy()
    slack = np.select([origins == FOUND, origins == HALF, may_move], [NEW_SLACK, HALF_SLACK, NEIGHBOUR_SLACK], FIXED)
    fitted = context.engine.measure(fused, shapes, DEFAULT_MEASURER, slack)

    has_moved = may_move & (fitted.shapes[:, PEAK] > 0) & fitted.table["volume"].notna().to_numpy()
    columns = ["x", "y", "volume", "overlap"]
    parts.loc[has_moved, columns] = fitted.table.loc[has_moved, columns]
    parts.loc[is_new, "shared_error"] = (
        (fitted.table["volume_se"] / fitted.table["volume"].abs()).clip(upper=1).fillna(1)[is_new]
    )
    parts.loc[is_new, "score"] = fitted.table.loc[is_new, "score"]
    wanted = reasons_to_leave_out(parts, context.options.region, context.options.least_score) == ""
    stays = (origins != FOUND) | (wanted & has_moved & (fitted.table["score"] > DETECTION_LIMIT).to_numpy())
    order = np.lexsort([parts["x"], parts["y"], parts["spot"] == 0])
    order = order[stays[order]]
    shapes = np.where(has_moved[:, None], fitted.shapes, shapes)
    return replace(proposed, parts=parts.iloc[order].reset_index(drop=True), shapes=shapes[order])
