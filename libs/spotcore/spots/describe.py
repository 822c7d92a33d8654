"""From fitted shapes to the numbers that users read."""

from enum import StrEnum

import numpy as np
import pandas as pd

from spotcore.spots.filters import at, grow
from spotcore.spots.scene import Scene
from spotcore.spots.shape import CENTRE, COUNT, PEAK, integrate, sigmas

DETECTION_LIMIT = 3.0  # standard errors of the peak


class Status(StrEnum):
    MEASURED = "measured"
    BELOW_DETECTION = "below_detection"
    SATURATED = "saturated"
    OFF_GEL = "off_gel"


def describe(scene: Scene) -> pd.DataFrame:
    """A row for each spot of the scene, in the pixels and signal of its scan."""
    gel, spots, variance = scene.gel, scene.spots, scene.variance
    area, centre, overlap = integrate(spots, scene.model)
    volume_unit = gel.unit * gel.frame.binning**2
    status = np.full(len(spots), Status.MEASURED.value, object)
    status[spots[:, PEAK] < DETECTION_LIMIT * np.sqrt(variance[:, PEAK])] = Status.BELOW_DETECTION.value
    status[at(grow(gel.saturated, 0.5 * gel.sigma), spots[:, CENTRE])] = Status.SATURATED.value
    (x, y), (sigma_x, sigma_y) = gel.frame.to_scan(centre).T, gel.frame.binning * sigmas(spots).T
    return pd.DataFrame(
        {
            "x": x,
            "y": y,
            "volume": area * spots[:, PEAK] * volume_unit,
            "volume_se": area * np.sqrt(variance[:, COUNT]) * volume_unit,
            "status": pd.Series(status, dtype=str),
            "peak": spots[:, PEAK] * gel.unit,
            "sigma_x": sigma_x,
            "sigma_y": sigma_y,
            "overlap": overlap,
        }
    )
