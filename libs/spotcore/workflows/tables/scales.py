"""Which scale a table is on, and what its zeros and wild cells stand for."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from spotcore.core.arrays import Array, robust_sd
from spotcore.core.errors import InputError, TableError
from spotcore.stats.normalize import soft_log2

BASES = {"log2": 2.0, "log10": 10.0, "ln": np.e}
LINEAR = "linear"
SOME_LOG = "log"
LARGEST_LOG = 64  # no instrument counts past 2**64, so a larger value is no log
MOST_NEGATIVE_VOLUMES = 0.4  # share of cells; noise around absent spots cannot give more
NEGATIVE_AS_LOGS = 0.2  # share of cells; small values that are negative so often are log ratios
NEGATIVE_AS_LINEAR = 0.01  # share of cells; so few may be strays among ratios or abundances
LONG_TAIL = 1.2  # the mean over the median, from which values are skewed as abundances are
PROPORTIONAL_SLOPE = 0.7  # of log SD on log mean, which is 1 for abundances and 0 or less for logs
FEWEST_ROWS_FOR_SLOPE = 10
LEAST_SPREAD_FOR_SLOPE = 0.25  # the SD of the rows' log means; rows that are more alike show no slope
TAIL = 0.005  # the share of cells at each end that has no say in the scale
WILD_RANGES = 3.0  # a log that lies so many times the others' range beyond them is no measurement
LEAST_WILD_GAP = 10.0  # in logs, so that a large real change among narrow ratios stays
RATIO_MEDIANS = (0.5, 2.0)  # positive values that centre here are ratios; log ratios would centre on 0
FAINT_SHARE = 0.1  # a row among the faintest tenth of the values may truly reach zero
CHANCE_ZEROS = 0.001  # a row's zeros are no scattered gaps if chance gives as many less often than this
MOST_NAMED = 10  # cells that one note lists


@dataclass(frozen=True, eq=False)
class ValueScale:
    """How a table's cells become volumes.

    Attributes
    ----------
    scale : str
        ``linear``, a named log, or ``log`` for one of unknown base.
    floors : array of shape (rows, 1)
        In a linear table, each row's detection limit. Where it is 0, a cell at or below zero is missing.
    limits : tuple of float
        Logs outside these are missing.
    notes : list of str
        What was done to single cells.
    """

    scale: str
    floors: Array = field(default_factory=lambda: np.zeros((1, 1)))
    limits: tuple[float, float] = (-np.inf, np.inf)
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, path: Path, table: pd.DataFrame, scale: str | None, *, zeros_are_low: bool = False) -> "ValueScale":
        """Read ``table`` (rows x samples) on the given ``scale``, or on the one that the bulk of its cells shows.

        With ``zeros_are_low``, no cell at or below zero is a gap, as in a study's own volumes.
        """
        if scale not in (None, LINEAR, *BASES):
            raise InputError(scale, "not known", f"Choose from: {', '.join([LINEAR, *BASES])}.")
        values = table.to_numpy(float)
        known = values[np.isfinite(values)]
        if not len(known) or not np.ptp(known):
            raise TableError(path, "its values are all missing or all alike", "Check the table.")
        bulk = _bulk(known)
        if scale is None:
            inside = (values >= bulk.min()) & (values <= bulk.max()) & (values != 0)
            scale = SOME_LOG if looks_logarithmic(np.where(inside, values, np.nan)) else LINEAR
        if scale == LINEAR:
            if (known < 0).mean() > MOST_NEGATIVE_VOLUMES or known.max() <= 0:
                raise TableError(path, "so many values are negative that they cannot be volumes", "Give its --scale.")
            floors = _floors(values, zeros_are_low)
            return cls(scale, floors, notes=_linear_notes(table, floors))
        if np.abs(bulk).max() * np.log2(BASES.get(scale, 2.0)) > 4 * LARGEST_LOG:
            raise TableError(path, f"its values are too large to be {scale}", "Leave --scale out, or give linear.")
        reach = max(WILD_RANGES * np.ptp(bulk), LEAST_WILD_GAP)
        lowest = bulk.min() - reach
        if (known == 0).any() and bulk.min() > max(robust_sd(bulk), 1):  # the zeros stand far below all else
            lowest = max(lowest, np.finfo(float).tiny)
        limits = (float(lowest), float(bulk.max() + reach))
        return cls(scale, limits=limits, notes=_log_notes(table, limits))

    def linear(self, values: Array) -> Array:
        """Any cells on a linear scale. Logs of an unknown base pass through as if it were 2."""
        if self.scale == LINEAR:
            return values
        inside = (values >= self.limits[0]) & (values <= self.limits[1])
        return np.asarray(BASES.get(self.scale, 2.0) ** np.where(inside, values, np.nan))

    def volumes(self, values: Array) -> Array:
        """The table's rows on a linear scale, with NaN for each cell that stands for a missing value."""
        linear = self.linear(values)
        return np.where((linear > 0) | (self.floors > 0), linear, np.nan)

    def logs(self, values: Array) -> Array:
        """The log2 of `volumes`."""
        return soft_log2(self.volumes(values), np.broadcast_to(self.floors, values.shape))

    @property
    def words(self) -> str:
        """A sentence for a report's methods."""
        if self.scale == SOME_LOG:
            return "The values look logarithmic, so they were not logged again."
        if self.scale == LINEAR:
            return "The values were taken as linear and log2-transformed."
        return f"The values were taken as {self.scale}."


def looks_logarithmic(table: Array) -> bool:
    """Logs are small. They are often negative, or lack the long upper tail and the growing scatter of abundances."""
    values = table[np.isfinite(table)]
    if np.abs(values).max() > LARGEST_LOG:
        return False
    negative = (values < 0).mean()
    if negative > NEGATIVE_AS_LOGS:
        return True
    if negative < NEGATIVE_AS_LINEAR and (
        RATIO_MEDIANS[0] < np.median(values) < RATIO_MEDIANS[1] or _scatter_grows(table)
    ):
        return False
    spread = max(values.std(), 1e-300)
    skew = (((values - values.mean()) / spread) ** 3).mean()
    return bool(skew < 1 + np.median(values) / spread / 2)


def plainly_linear(table: Array) -> bool:
    """Whether even small values (rows x samples) cannot be logs: none negative, long-tailed, with growing scatter."""
    values = table[np.isfinite(table)]
    return bool(values.min() >= 0 and _scatter_grows(table) and values.mean() > LONG_TAIL * np.median(values))


def _scatter_grows(table: Array) -> bool:
    """Whether a row's SD is about in proportion to its mean."""
    rows = pd.DataFrame(table)
    moments = np.c_[rows.mean(axis=1), rows.std(axis=1)]
    means, spreads = np.log(moments[(moments > 0).all(axis=1)]).T
    if len(means) < FEWEST_ROWS_FOR_SLOPE or means.std() <= LEAST_SPREAD_FOR_SLOPE:
        return False
    return bool(np.polyfit(means, spreads, 1)[0] > PROPORTIONAL_SLOPE)


def _bulk(known: Array) -> Array:
    """Without zeros, the tails, and all copies of the two extremes, which may be codes such as 999."""
    values = known[known != 0]
    inner = values[(values > values.min()) & (values < values.max())]
    if 2 * len(inner) < len(values):
        return np.asarray(values)
    lowest, highest = np.quantile(inner, [TAIL, 1 - TAIL], method="nearest")
    return np.asarray(inner[(inner >= lowest) & (inner <= highest)])


def _floors(values: Array, zeros_are_low: bool) -> Array:
    """A detection limit, from the row's own values, for each row whose zeros are low values and not gaps."""
    low = values <= 0
    positive = pd.DataFrame(np.where(values > 0, values, np.nan))
    smallest = positive.min(axis=1)
    is_faint = smallest <= np.quantile(values[values > 0], FAINT_SHARE)
    reaches_zero = is_faint & ((smallest < positive.std(axis=1)) | (smallest == smallest.min()))
    counts = low.sum(axis=1)
    is_absent = (counts > 1) & (bdtrc(counts - 1, values.shape[1], low.mean()) < CHANCE_ZEROS)
    noise = np.sqrt((np.where(low, values, 0) ** 2).sum(axis=1) / np.maximum(counts, 1))
    floors = np.maximum(smallest / 2, np.minimum(noise, positive.median(axis=1) / 2))
    has_floor = (counts > 0) & (reaches_zero | is_absent | zeros_are_low)
    return np.asarray(np.nan_to_num(np.where(has_floor, floors, 0)))[:, None]


def _linear_notes(table: pd.DataFrame, floors: Array) -> list[str]:
    low = table.to_numpy() <= 0
    notes = []
    if (low & (floors == 0)).any():
        cells = _named(table, low & (floors == 0))
        notes.append(f"Cells of zero or less, far below their row's other values, were taken as missing: {cells}.")
    if floors.any():
        notes.append(
            f"In {np.count_nonzero(floors):,} of the rows, cells of zero or less were taken as below detection, "
            "with a smooth floor from that row's own values."
        )
    return notes


def _log_notes(table: pd.DataFrame, limits: tuple[float, float]) -> list[str]:
    values = table.to_numpy()
    outside = (values < limits[0]) | (values > limits[1])
    kinds = {"Zeros far below all other values": values == 0, "Cells far beyond all other values": values != 0}
    return [
        f"{kind} were taken as missing: {_named(table, outside & cells)}."
        for kind, cells in kinds.items()
        if (outside & cells).any()
    ]


def _named(table: pd.DataFrame, cells: Array) -> str:
    places = np.argwhere(cells)
    shown = places if len(places) <= MOST_NAMED else places[:3]
    names = ", ".join(f"{table.index[row]} in {table.columns[at]} ({table.to_numpy()[row, at]:g})" for row, at in shown)
    return names if len(shown) == len(places) else f"{names} and {len(places) - len(shown):,} more"
