"""The spots of a study, on its reference. A number, once given, is never given to another spot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull, KDTree

from spotcore.core.arrays import Array
from spotcore.gels.model.outline import outlines
from spotcore.gels.model.shape import CENTRE, mean_sigma, sigmas
from spotcore.gels.records import OUTSIDE_REGION, TEXTURE, TOO_WEAK, Detection, reasons_to_leave_out

NOT_SEEN = "not seen on the scans"
PART_COLUMNS = [
    "spot",
    "reason",
    "x",
    "y",
    "volume",
    "shared_error",
    "overlap",
    "protein_probability",
    "kind",
    "fit",
    "score",
]
SAME_SPOT_SIGMAS = 1.0  # a later detection this near a known shape is that shape found again
REFOUND_SIGMAS = 1.5  # and this near, if nothing else is


@dataclass(frozen=True, eq=False)
class SpotMap:
    """A spot is one shape, or several after a merge.

    A shape with the number 0 and a reason is fitted but not reported, so that its neighbours do not take it in.
    """

    parts: pd.DataFrame
    shapes: Array
    highest: int  # of all numbers given so far
    artefacts: pd.DataFrame  # x, y and reason of shapes that are not even fitted

    @classmethod
    def of(cls, found: Detection) -> "SpotMap":
        """Its shapes get their numbers once the scans confirm them."""
        spots = found.spots.assign(spot=0, shared_error=found.spots["volume_se"] / found.spots["volume"].abs())
        spots["reason"] = NOT_SEEN
        return cls(spots[PART_COLUMNS], found.shapes, 0, found.dropped)

    def confirmed(self, seen: Array, wholes: Array) -> "SpotMap":
        """With numbers for the waiting shapes that were ``seen``. ``wholes`` has, for each, the shape it is part of."""
        parts = self.parts.copy()
        is_waiting = seen & (parts["reason"] == NOT_SEEN).to_numpy()
        is_part = is_waiting & (wholes != np.arange(len(parts))) & is_waiting[wholes]  # a known spot stays as it is
        is_new = is_waiting & ~is_part
        parts.loc[is_new, "spot"] = self.highest + np.arange(1, is_new.sum() + 1)
        parts.loc[is_part, "spot"] = parts["spot"].to_numpy()[wholes[is_part]]
        parts.loc[is_waiting, "reason"] = ""
        return replace(self, parts=parts, highest=self.highest + int(is_new.sum()))

    def judged(self, region: Sequence[float] | None, least_score: float, least_protein: float) -> "SpotMap":
        """Under the user's thresholds. Shapes that they let back in wait to be confirmed."""
        parts = self.parts.copy()
        reasons = reasons_to_leave_out(parts, region, least_score)
        reasons = np.where(parts["protein_probability"] < least_protein, TEXTURE, reasons)
        was_left_out = parts["reason"].isin([OUTSIDE_REGION, TOO_WEAK, TEXTURE])
        parts.loc[was_left_out, "reason"] = NOT_SEEN
        is_left_out = (reasons != "") & parts["reason"].isin(["", NOT_SEEN])
        parts.loc[is_left_out, "spot"] = 0
        parts.loc[is_left_out, "reason"] = reasons[is_left_out]
        return replace(self, parts=parts)

    def plus(self, later: "SpotMap") -> "SpotMap":
        """With every shape of a later detection that is not one of these, found again."""
        if not len(later.shapes):
            return self
        distance, nearest = KDTree(self.shapes[:, CENTRE]).query(later.shapes[:, CENTRE])
        distance /= mean_sigma(self.shapes)[nearest]
        is_closest = distance == pd.Series(distance).groupby(nearest).transform("min").to_numpy()
        refound = is_closest & (distance < REFOUND_SIGMAS)
        too_close = ~refound & (distance < SAME_SPOT_SIGMAS)
        new = ~refound & ~too_close

        parts = pd.concat([self.parts, later.parts[new]], ignore_index=True)
        unresolved = later.parts.loc[too_close, ["x", "y"]].assign(reason="part of an earlier spot")
        artefacts = pd.concat([later.artefacts, unresolved], ignore_index=True)
        return SpotMap(parts, np.r_[self.shapes, later.shapes[new]], self.highest, artefacts)

    @property
    def dropped(self) -> pd.DataFrame:
        hidden = self.parts.loc[self.parts["spot"] == 0, ["x", "y", "reason"]]
        return pd.concat([self.artefacts, hidden], ignore_index=True)

    @property
    def spots(self) -> pd.DataFrame:
        widths = sigmas(self.shapes)
        parts = self.parts.assign(sigma_x=widths[:, 0], sigma_y=widths[:, 1], outline=outlines(self.shapes))
        table = self.mean_by_spot(parts[["x", "y", "sigma_x", "sigma_y", "overlap", "protein_probability"]])
        shown = parts[parts["spot"] > 0].set_index("spot")["outline"]
        merged = shown.index.duplicated(keep=False)
        largest = parts[parts["spot"] > 0].sort_values("volume", kind="stable").groupby("spot")[["kind", "fit"]].last()
        outline = pd.concat([shown[~merged], shown[merged].groupby("spot").agg(_hull)])
        return table.join(largest).assign(outline=outline).reset_index()

    def mean_by_spot(self, values: pd.DataFrame) -> pd.DataFrame:
        """From a row for each shape; the larger shapes of a merged spot count more."""
        shown, size = self.parts["spot"] > 0, self.parts["volume"].abs() + 1e-30
        shares = size / size.groupby(self.parts["spot"]).transform("sum")
        return values.mul(shares, axis=0)[shown].groupby(self.parts["spot"]).sum(skipna=False)


def _hull(polygons: pd.Series) -> str:
    corners = np.array(" ".join(polygons).split(), float).reshape(-1, 2)
    return " ".join(f"{value:.1f}" for value in corners[ConvexHull(corners, qhull_options="QJ").vertices].ravel())
