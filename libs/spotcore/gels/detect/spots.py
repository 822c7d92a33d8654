"""The spots of one image."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.core.threads import serial_blas
from spotcore.gels.detect.artefacts import reasons_to_drop
from spotcore.gels.detect.regions import cut_regions
from spotcore.gels.detect.search import search
from spotcore.gels.measure.table import describe
from spotcore.gels.model.outline import outlines
from spotcore.gels.prepare.gel import Gel, prepare
from spotcore.gels.records import DEFAULT_MEASURER, Detection
from spotcore.scans.scan import Scan, as_scan
from spotcore.spots.measurers import Measurer, load_measurer
from spotcore.texture.model import load_protein_model, protein_probabilities


def detect_spots(scan: Scan | ArrayLike, *, measurer: str = DEFAULT_MEASURER) -> pd.DataFrame:
    """Find and measure the spots of a scan, or of a 2-D array of signal with bright spots.

    Returns a row for each spot, numbered from the top down: ``spot``, ``x`` and ``y`` (centre of mass), ``volume``,
    ``volume_se``, ``status``, ``peak``, ``score``, ``sigma_x``, ``sigma_y``, ``overlap``, ``outline`` and
    ``protein_probability``.
    """
    found = find_spots(prepare(as_scan(scan)), measurer)
    return found.judged(protein_probabilities(found.regions, load_protein_model())).spots


@serial_blas
def find_spots(gel: Gel, measurer: str | Measurer = DEFAULT_MEASURER) -> Detection:
    chosen, scene = load_measurer(measurer), search(gel)
    table, nothing = describe(scene, chosen), pd.DataFrame({"x": [], "y": [], "reason": pd.Series([], dtype=str)})
    table.insert(0, "spot", 0)
    order = np.lexsort([table["x"], table["y"]])
    shapes = gel.spots_to_scan(scene.spots[order])
    table = table.iloc[order].assign(outline=pd.Series(outlines(shapes), order, str))
    everything = Detection(table, shapes, cut_regions(scene, scene.spots[order]), nothing)
    return everything.without(reasons_to_drop(scene)[order])
