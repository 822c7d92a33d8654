"""The spots of a study, on its reference. A number, once given, is never given to another spot."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial import ConvexHull, KDTree

from spotcore.core.arrays import Array
from spotcore.gels.model.outline import outlines
from spotcore.gels.model.shape import CENTRE, mean_sigma, sigmas
from spotcore.gels.records import Detection

NOT_SEEN = "not seen on the scans"
TEXTURE = "texture"
PART_COLUMNS = ["spot", "reason", "x", "y", "volume", "shared_error", "overlap", "protein_probability"]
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
    def of(cls, found: Detection, least_protein: float) -> "SpotMap":
        """Its shapes get their numbers once the scans confirm them."""
        spots = found.spots.assign(spot=0, shared_error=found.spots["volume_se"] / found.spots["volume"].abs())
        spots["reason"] = np.where(spots["protein_probability"] < least_protein, TEXTURE, NOT_SEEN)
        return cls(spots[PART_COLUMNS], found.shapes, 0, found.dropped)

    def confirmed(self, seen: Array) -> "SpotMap":
        new, parts = seen & (self.parts["reason"] == NOT_SEEN).to_numpy(), self.parts.copy()
        parts.loc[new, "spot"], parts.loc[new, "reason"] = self.highest + np.arange(1, new.sum() + 1), ""
        return replace(self, parts=parts, highest=self.highest + int(new.sum()))

    def judged(self, least_protein: float) -> "SpotMap":
        """Under another least probability of protein. Shapes that it lets back in wait to be confirmed."""
        parts = self.parts.copy()
        is_below = parts["protein_probability"] < least_protein
        parts.loc[~is_below & (parts["reason"] == TEXTURE), "reason"] = NOT_SEEN
        parts.loc[is_below & parts["reason"].isin(["", NOT_SEEN]), ["spot", "reason"]] = 0, TEXTURE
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
        return table.assign(outline=pd.concat([shown[~merged], shown[merged].groupby("spot").agg(_hull)])).reset_index()

    def mean_by_spot(self, values: pd.DataFrame) -> pd.DataFrame:
        """From a row for each shape; the larger shapes of a merged spot count more."""
        shown, size = self.parts["spot"] > 0, self.parts["volume"].abs() + 1e-30
        shares = size / size.groupby(self.parts["spot"]).transform("sum")
        return values.mul(shares, axis=0)[shown].groupby(self.parts["spot"]).sum(skipna=False)


def _hull(polygons: pd.Series) -> str:
    corners = np.array(" ".join(polygons).split(), float).reshape(-1, 2)
    return " ".join(f"{value:.1f}" for value in corners[ConvexHull(corners, qhull_options="QJ").vertices].ravel())
