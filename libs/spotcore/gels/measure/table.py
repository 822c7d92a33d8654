"""From fitted shapes to the numbers that users read."""

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.status import DETECTION_LIMIT, Status
from spotcore.gels.model.scene import Scene
from spotcore.gels.model.shape import CENTRE, COUNT, PEAK, sigmas
from spotcore.imaging.filters import at, grow
from spotcore.spots.measurers import Measurer

# A fit's own error takes the background, the model and the spot list as given. These allow for the three, and were
# set so that 95% intervals hold on simulated gels: a factor on it, a share of the volume, and a share of the overlap.
FIT_ERROR, SHAPE_ERROR, OVERLAP_ERROR = 1.5, 0.04, 0.3


def volume_errors(volume: Array, fit_error: Array, overlap: Array) -> Array:
    """The standard errors that users read, from those of the fit."""
    return np.asarray(np.hypot(FIT_ERROR * fit_error, volume * (SHAPE_ERROR + OVERLAP_ERROR * overlap)))


def describe(scene: Scene, measurer: Measurer) -> pd.DataFrame:
    """A row for each spot of the scene, in the pixels and signal of its scan."""
    gel, spots, variance = scene.gel, scene.spots, scene.variance
    area, centre, overlap = scene.area, scene.centre_of_mass, scene.overlap
    volume_unit = gel.unit * gel.frame.binning**2
    volume, fit_error = volume_unit * measurer.volumes(scene), volume_unit * area * np.sqrt(variance[:, COUNT])
    score = spots[:, PEAK] / np.sqrt(variance[:, PEAK])
    status = np.full(len(spots), Status.MEASURED.value, object)
    status[score < DETECTION_LIMIT] = Status.BELOW_DETECTION.value
    status[at(grow(gel.saturated, 0.5 * gel.sigma), spots[:, CENTRE])] = Status.SATURATED.value
    (x, y), (sigma_x, sigma_y) = gel.frame.to_scan(centre).T, gel.frame.binning * sigmas(spots).T
    return pd.DataFrame(
        {
            "x": x,
            "y": y,
            "volume": volume,
            "volume_se": volume_errors(volume, fit_error, overlap),
            "status": pd.Series(status, dtype=str),
            "peak": spots[:, PEAK] * gel.unit,
            "score": score,
            "sigma_x": sigma_x,
            "sigma_y": sigma_y,
            "overlap": overlap,
        }
    )
