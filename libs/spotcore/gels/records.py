"""What detecting and measuring give. Importing this compiles nothing."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array

PARAMETERS = "peak x y log_sigma_x log_sigma_y tilt skew_x skew_y flatness taper wings tail".split()  # noqa: SIM905
DEFAULT_MEASURER = "joint"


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


@dataclass(frozen=True, eq=False)
class Measured:
    table: pd.DataFrame
    shapes: Array  # as fitted; as given where the spot is off the gel
