"""What detecting and measuring give. Importing this compiles nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, check_range
from spotcore.imaging.frame import Frame

PARAMETERS = "peak x y log_sigma_x log_sigma_y tilt skew_x skew_y flatness taper wings tail".split()  # noqa: SIM905
DEFAULT_MEASURER = "joint"
LADDER_BAND = "ladder band"  # the reason under which a ladder's bands are listed among the dropped shapes
OUTSIDE_REGION = "outside the region"
TOO_WEAK = "too weak"
TEXTURE = "texture"


class Kind(StrEnum):
    """What a row of a spot table is."""

    SPOT = "spot"
    BAND = "band"  # several times as wide: a chain of antibody, a glycoprotein, an overloaded or unresolved train


class FitState(StrEnum):
    """How the fit of a spot's shape ended."""

    CONVERGED = "converged"
    AT_BOUND = "at_bound"
    UNCONVERGED = "unconverged"


@dataclass(frozen=True, eq=False)
class Detection:
    """The spots of one image.

    Attributes
    ----------
    spots : DataFrame
        As `spotcore.detect_spots` gives them.
    shapes : ndarray, shape (spots, 12)
        The ``PARAMETERS`` of each, in the scan's pixels and signal.
    regions : ndarray, shape (spots, 2, 14, 14)
        What the protein model sees of each.
    dropped : DataFrame
        ``x``, ``y`` and ``reason`` of the shapes that are not spots.
    """

    spots: pd.DataFrame
    shapes: Array
    regions: Array
    dropped: pd.DataFrame

    @property
    def ladder_bands(self) -> pd.DataFrame:
        """``x`` and ``y`` of the bands of mass markers, lane by lane and from the top down."""
        return self.dropped.loc[self.dropped["reason"] == LADDER_BAND, ["x", "y"]]

    def judged(self, probabilities: Array, least: float = 0.0) -> "Detection":
        """With each spot's probability of being protein, and without those that fall below the least."""
        spots = self.spots.assign(protein_probability=probabilities)
        return replace(self, spots=spots).without(np.where(probabilities < least, TEXTURE, ""))

    def within(self, region: Sequence[float] | None, least_score: float = 0.0) -> "Detection":
        """Without the spots that lie outside x1, y1, x2, y2, or whose score is lower. The others do not change."""
        return self.without(reasons_to_leave_out(self.spots, region, least_score))

    def without(self, reasons: Array) -> "Detection":
        """Drop each spot whose reason is not empty, and number the rest anew."""
        stays = reasons == ""
        spots = self.spots[stays].reset_index(drop=True).assign(spot=np.arange(1, stays.sum() + 1))
        dropped = self.spots.loc[~stays, ["x", "y"]].assign(reason=reasons[~stays])
        all_dropped = pd.concat([self.dropped, dropped], ignore_index=True)
        return Detection(spots, self.shapes[stays], self.regions[stays], all_dropped)


@dataclass(frozen=True, eq=False)
class Measured:
    """Known spots on one image.

    Attributes
    ----------
    table : DataFrame
        A row for each shape that was given.
    shapes : ndarray, shape (spots, 12)
        As fitted; as given where the spot is off the gel.
    """

    table: pd.DataFrame
    shapes: Array


def checked_region(region: Sequence[float] | str | None) -> tuple[float, ...] | None:
    """Left, top, right and bottom, from two opposite corners as four numbers or as 'X1,Y1,X2,Y2'."""
    if region is None or not len(region):
        return None
    try:
        corners = np.array(region.split(",") if isinstance(region, str) else region, float).reshape(2, 2)
    except ValueError:
        corners = np.zeros((2, 2))
    if not np.isfinite(corners).all() or not np.ptp(corners, axis=0).all():
        raise InputError("--region", "not a rectangle", "Give two opposite corners as X1,Y1,X2,Y2, in pixels.")
    return tuple(np.sort(corners, axis=0).ravel().tolist())


def reasons_to_leave_out(spots: pd.DataFrame, region: Sequence[float] | None, least_score: float) -> Array:
    """For each spot, why the user's choices leave it out; empty if they do not."""
    check_range("--least-score", least_score, 0, 10**6)
    left, top, right, bottom = checked_region(region) or (-np.inf, -np.inf, np.inf, np.inf)
    is_inside = spots["x"].between(left, right) & spots["y"].between(top, bottom)
    is_weak = (spots["score"] < least_score) & (least_score > 0)
    return np.select([~is_inside, is_weak], [OUTSIDE_REGION, TOO_WEAK], default="")


@dataclass(frozen=True, eq=False)
class Footprints:
    """What all gels of a study have in common, on the reference's working pixels and in the fused image's units.

    Attributes
    ----------
    frame : Frame
    boxes : ndarray of int, shape (spots, 4)
        The left, top, width and height of each footprint.
    values : ndarray of float32
        The pixels of all boxes, row by row. A footprint is about 1 at its top.
    centres, sigmas : ndarray, shape (spots, 2)
    heights : ndarray, shape (spots,)
        Each spot's mean amount.
    common : ndarray of float32
        What the gels share beside their spots, such as streaks and faint texture. NaN where nothing is measured.
    spread : ndarray, shape (4,)
        How far a spot shifts, in sigmas, and widens, as a share, from gel to gel: along x, then y.
    """

    frame: Frame
    boxes: Array
    values: Array
    centres: Array
    sigmas: Array
    heights: Array
    common: Array
    spread: Array

    @cached_property
    def starts(self) -> Array:
        """Where each footprint begins among the ``values``, and where the last one ends."""
        return np.asarray(np.r_[0, np.cumsum(self.boxes[:, 2] * self.boxes[:, 3])])


@dataclass(frozen=True, eq=False)
class FootprintFit:
    """The footprints on one gel. Heights are in the fused image's units, with the gel's loading taken out.

    Attributes
    ----------
    amounts, errors : ndarray, shape (spots,)
        What each footprint is multiplied by, and the standard error of that. NaN off the gel.
    moves : ndarray, shape (spots, 4)
        Each spot's shift and widening, as in `Footprints.spread`.
    usual_moves : ndarray, shape (spots, 4)
        What is usual at its place on this gel.
    spread : ndarray, shape (4,)
        Of the moves about the usual ones.
    saturated : ndarray of bool, shape (spots,)
    unit : float
        The scan's signal that a height of 1 stands for.
    residual, precision : ndarray of float32
        What the fit leaves, and 1 over its variance. The precision is 0 where the gel says nothing.
    """

    amounts: Array
    errors: Array
    moves: Array
    usual_moves: Array
    spread: Array
    saturated: Array
    unit: float
    residual: Array
    precision: Array
