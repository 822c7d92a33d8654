"""The pI and MW scales of a gel, and the cells of that plane."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.interpolate import PchipInterpolator
from scipy.optimize import isotonic_regression

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError

ALONG = {"pi": "x", "mw": "y"}
LEAST_CORRELATION = 0.8  # of markers' values with their places; less means swapped axes or wrong markers
MAX_CELLS_A_SIDE = 100  # finer cells would be smaller than a spot


@dataclass(frozen=True, eq=False)
class Scale:
    """A monotone cubic spline through markers, in log MW. Beyond the last marker it goes on straight."""

    quantity: str  # pi or mw
    positions: Array
    values: Array

    def __post_init__(self) -> None:
        remedy = f"Give two or more; {self.quantity} is taken to run along {ALONG[self.quantity]}."
        if min(len(set(self.positions)), len(set(self.values))) < 2 or (self.values <= 0).any():
            raise InputError(f"{self.quantity} markers", "fewer than two different, positive values", remedy)
        if abs(self._correlation) < LEAST_CORRELATION:
            raise InputError(f"{self.quantity} markers", "they do not rise or fall across the gel", remedy)

    def __call__(self, positions: Array) -> Array:
        values = _monotone_curve(self.positions, self._linear, self._correlation > 0, positions)
        return np.asarray(10**values if self.quantity == "mw" else values)

    def beyond(self, positions: Array) -> Array:
        """Which positions, in pixels, lie outside the markers, so that their values are extrapolated."""
        return np.asarray((positions < self.positions.min()) | (positions > self.positions.max()))

    @property
    def markers(self) -> pd.DataFrame:
        """Each marker beside what the others say of it. The error is in pH units, or in percent of the MW."""
        predicted = np.full(len(self.values), np.nan)
        for row, others in enumerate(~np.eye(len(predicted), dtype=bool)):
            if len(set(self.positions[others])) > 1:
                predicted[row] = _monotone_curve(
                    self.positions[others], self._linear[others], self._correlation > 0, self.positions[row : row + 1]
                )[0]
        predicted = 10**predicted if self.quantity == "mw" else predicted
        error = (predicted - self.values) * (100 / self.values if self.quantity == "mw" else 1)
        columns = {"position": self.positions, "value": self.values, "left_out": predicted, "error": error}
        return pd.DataFrame({"quantity": self.quantity, **columns}).sort_values("position")

    @property
    def words(self) -> str:
        """How many markers there are, and how well they agree."""
        is_mw = self.quantity == "mw"
        text = f"{'MW' if is_mw else 'pI'}: {len(self.values)} markers"
        errors = self.markers["error"].abs().dropna()
        if len(errors):
            text += f", median error {errors.median():.2g}{'%' if is_mw else ''} when left out"
        return text

    @property
    def _linear(self) -> Array:
        return np.log10(self.values) if self.quantity == "mw" else self.values

    @property
    def _correlation(self) -> float:
        return float(np.corrcoef(self.positions, self._linear)[0, 1])


def with_scales(spots: pd.DataFrame, scales: list[Scale]) -> pd.DataFrame:
    """Adds ``pi`` and ``mw``, and ``pi_extrapolated`` and ``mw_extrapolated``."""
    for scale in scales:
        positions = spots[ALONG[scale.quantity]].to_numpy(float)
        spots = spots.assign(
            **{scale.quantity: scale(positions), f"{scale.quantity}_extrapolated": scale.beyond(positions)}
        )
    return spots


def merged_scales(scales: list[Scale], newer: list[Scale]) -> list[Scale]:
    """One for each quantity: the newer, where both have it."""
    by_quantity = {scale.quantity: scale for scale in (*scales, *newer)}
    return [by_quantity[quantity] for quantity in ALONG if quantity in by_quantity]


def _monotone_curve(positions: Array, values: Array, rising: bool, wanted: Array) -> Array:
    """Known spots scatter, so those out of order are pooled first."""
    places, place, counts = np.unique(positions, return_inverse=True, return_counts=True)
    levels = isotonic_regression(np.bincount(place, values) / counts, weights=counts, increasing=rising)
    starts = levels.blocks[:-1]
    if len(starts) < 2:
        return np.full(len(wanted), levels.x[0])
    x = np.add.reduceat(places * counts, starts) / levels.weights
    y = levels.x[starts]
    inside = np.clip(wanted, x[0], x[-1])
    # Over a quarter of the span, since two close markers give a wild slope.
    near = np.where(wanted < x[0], x[0] + np.ptp(x) / 4, x[-1] - np.ptp(x) / 4)
    end = np.where(wanted < x[0], x[0], x[-1])
    curve = PchipInterpolator(x, y)
    return np.asarray(curve(inside) + (wanted - inside) * (curve(end) - curve(near)) / (end - near))


@dataclass(frozen=True, eq=False)
class Cells:
    """A grid on the pI x MW plane. The outer cells take what lies beyond them."""

    pi_edges: Array
    mw_edges: Array

    @classmethod
    def over(cls, spots: pd.DataFrame, shape: str, *, linear_mw: bool = False) -> "Cells":
        """``shape`` is such as '12x9': the cells along pI and along MW."""
        counts = [int(count) if count.isdecimal() else 0 for count in shape.lower().split("x")]
        if len(counts) != 2 or not 1 <= min(counts) <= max(counts) <= MAX_CELLS_A_SIDE:
            raise InputError(shape, "not a number of cells", f"Write it as 12x9, with up to {MAX_CELLS_A_SIDE} a side.")
        pi = spots["pi"]
        mw = spots["mw"]
        if not (pi.max() > pi.min() and mw.max() > mw.min() > 0):
            raise InputError("cells", "the spots span no range of pI and positive MW", "Check those columns.")
        steps = np.linspace if linear_mw else np.geomspace
        return cls(np.linspace(pi.min(), pi.max(), counts[0] + 1), steps(mw.min(), mw.max(), counts[1] + 1))

    @property
    def table(self) -> pd.DataFrame:
        """A row for each cell, named by its ranges, with its edges."""
        column, row = np.indices((len(self.pi_edges) - 1, len(self.mw_edges) - 1)).reshape(2, -1)
        edges = {"pi_low": self.pi_edges[column], "pi_high": self.pi_edges[column + 1]}
        edges |= {"mw_low": self.mw_edges[row], "mw_high": self.mw_edges[row + 1]}
        pi = _ranges(self.pi_edges)
        mw = _ranges(self.mw_edges)
        return pd.DataFrame(edges, [f"pI {pi[a]}, MW {mw[b]}" for a, b in zip(column, row, strict=True)])

    def describe(self, spots: pd.DataFrame) -> Array:
        """The percent of one gel's total ``volume`` that lies in each cell."""
        spots = spots.dropna(subset=["pi", "mw", "volume"])
        pi = spots["pi"].clip(self.pi_edges[0], self.pi_edges[-1])
        mw = spots["mw"].clip(self.mw_edges[0], self.mw_edges[-1])
        sums = np.histogram2d(pi, mw, [self.pi_edges, self.mw_edges], weights=spots["volume"].clip(lower=0))[0]
        return np.asarray(100 * sums.ravel() / (sums.sum() or np.nan))


def _ranges(edges: Array) -> list[str]:
    """Such as '4.43 to 4.65', with three digits or as many more as tell the edges apart."""
    for digits in range(3, 18):
        texts = [np.format_float_positional(edge, digits, fractional=False, trim="-") for edge in edges]
        if len(set(texts)) == len(texts):
            break
    return [f"{low} to {high}" for low, high in pairwise(texts)]
