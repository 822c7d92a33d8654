"""Which scale a table is on, so that nothing is logged or normalised twice."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, TableError
from spotcore.stats.normalize import soft_log2

BASES = {"log2": 2.0, "log10": 10.0, "ln": np.e}
LINEAR, SOME_LOG = "linear", "log"
NORMALIZATIONS = ("robust", "none")
LARGEST_LOG = 64


@dataclass(frozen=True)
class Reading:
    scale: str  # linear, a named log, or a log of unknown base
    normalize: bool
    floor: float = 0.0  # the detection limit of a linear table that has values at or below zero

    @classmethod
    def of(cls, path: Path, values: Array, scale: str | None, normalize: str | None) -> "Reading":
        for given, known in ((scale, [LINEAR, *BASES]), (normalize, NORMALIZATIONS)):
            if given is not None and given not in known:
                raise InputError(given, "not known", f"Choose from: {', '.join(known)}.")
        known_values = values[np.isfinite(values)]
        if not len(known_values) or not np.ptp(known_values):
            raise TableError(path, "its values are all missing or all alike", "Check the table.")
        scale = scale or (SOME_LOG if looks_logarithmic(known_values) else LINEAR)
        if scale in BASES and np.abs(known_values).max() * np.log2(BASES[scale]) > 4 * LARGEST_LOG:
            raise TableError(path, f"its values are too large to be {scale}", "Leave --scale out, or give linear.")
        if scale == LINEAR and ((known_values < 0).mean() > 0.4 or known_values.max() <= 0):
            raise TableError(path, "so many values are negative that they cannot be volumes", "Give its --scale.")
        has_absent = scale == LINEAR and known_values.min() <= 0
        floor = float(np.quantile(known_values[known_values > 0], 0.02)) if has_absent else 0.0
        return cls(scale, normalize == "robust" if normalize else scale == LINEAR, floor)

    def volumes(self, values: Array) -> Array:
        """Logs of an unknown base pass through as if it were 2."""
        return values if self.scale == LINEAR else np.asarray(BASES.get(self.scale, 2.0) ** values)

    def logs(self, values: Array) -> Array:
        return soft_log2(self.volumes(values), np.full(values.shape, self.floor))

    @property
    def words(self) -> str:
        if self.scale == SOME_LOG:
            taken = "The values look logarithmic, so they were not logged again."
        elif self.scale == LINEAR:
            floor = f", with a smooth floor at {self.floor:.3g} because some are zero or less" if self.floor else ""
            taken = f"The values were taken as linear and log2-transformed{floor}."
        else:
            taken = f"The values were taken as {self.scale}."
        how = (
            "were normalised by the biweight centre of their log ratios"
            if self.normalize
            else "were not normalised here"
        )
        return f"{taken} Samples {how}."


def looks_logarithmic(values: Array) -> bool:
    """Logs are small, and either often negative or without the long upper tail that abundances have."""
    if np.abs(values).max() > LARGEST_LOG:
        return False
    spread = max(values.std(), 1e-300)
    skew = (((values - values.mean()) / spread) ** 3).mean()
    return bool((values < 0).mean() > 0.2 or skew < 1 + np.median(values) / spread / 2)
