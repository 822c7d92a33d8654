"""The spots of one image."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.threads import serial_blas
from spotcore.scans.scan import Scan, as_scan
from spotcore.spots.artefacts import reasons_to_drop
from spotcore.spots.describe import describe
from spotcore.spots.gel import Gel, prepare
from spotcore.spots.measurers import DEFAULT_MEASURER, load_measurer
from spotcore.spots.outline import outlines
from spotcore.spots.regions import cut_regions
from spotcore.spots.search import search
from spotcore.texture.model import load_protein_model, protein_probabilities


@dataclass(frozen=True, eq=False)
class Detection:
    spots: pd.DataFrame
    shapes: Array  # a row of shape parameters for each spot, in the scan's pixels and signal
    regions: Array  # what the texture model sees of each spot
    dropped: pd.DataFrame  # x, y and reason

    def judged(self, probabilities: Array, least: float = 0.0) -> "Detection":
        """With each spot's probability of being protein, and without those that fall below the least."""
        spots = self.spots.assign(protein_probability=probabilities)
        return replace(self, spots=spots).without(np.where(probabilities < least, "texture", ""))

    def without(self, reasons: Array) -> "Detection":
        """Drop each spot whose reason is not empty, and number the rest anew."""
        kept = reasons == ""
        spots = self.spots[kept].reset_index(drop=True).assign(spot=np.arange(1, kept.sum() + 1))
        dropped = self.spots.loc[~kept, ["x", "y"]].assign(reason=reasons[~kept])
        return Detection(
            spots, self.shapes[kept], self.regions[kept], pd.concat([self.dropped, dropped], ignore_index=True)
        )


def detect_spots(scan: Scan | ArrayLike, *, measurer: str = DEFAULT_MEASURER) -> pd.DataFrame:
    """Find and measure the spots of a scan, or of a 2-D array of signal with bright spots.

    Returns a row for each spot, numbered from the top down: ``spot``, ``x`` and ``y`` (centre of mass), ``volume``,
    ``volume_se``, ``status``, ``peak``, ``score``, ``sigma_x``, ``sigma_y``, ``overlap``, ``outline`` and
    ``protein_probability``.
    """
    found = find_spots(prepare(as_scan(scan)), measurer)
    return found.judged(protein_probabilities(found.regions, load_protein_model())).spots


@serial_blas
def find_spots(gel: Gel, measurer: str = DEFAULT_MEASURER) -> Detection:
    chosen, scene = load_measurer(measurer), search(gel)
    table, nothing = describe(scene, chosen), pd.DataFrame({"x": [], "y": [], "reason": pd.Series([], dtype=str)})
    table.insert(0, "spot", 0)
    order = np.lexsort([table["x"], table["y"]])
    shapes = gel.spots_to_scan(scene.spots[order])
    table = table.iloc[order].assign(outline=pd.Series(outlines(shapes), order, str))
    everything = Detection(table, shapes, cut_regions(scene, scene.spots[order]), nothing)
    return everything.without(reasons_to_drop(scene)[order])
