"""pI from the strip's range and the gel's edges, and MW from the ladder's masses and its detected bands."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.tables import as_numbers
from spotcore.stats.plane import Scale
from spotcore.study.engine import Fused

Numbers = str | Sequence[float]
LADDER_BAND = "ladder band"
HIGHEST_PH = 14
GEL_SHARE = 0.5  # of the best-covered column; a column with less gel lies beyond the edge
LANE_WIDTH = 0.04  # of the gel's width: about 7 mm on an 18 cm gel


@dataclass(frozen=True)
class StripAndLadder:
    """What the user knows of the strip and the ladder. Either may be empty.

    Attributes
    ----------
    pi_range : tuple of float
        The pH at the left and at the right.
    masses : tuple of float
        Of the ladder's bands, the largest first.
    """

    pi_range: tuple[float, ...] = ()
    masses: tuple[float, ...] = ()

    @classmethod
    def parse(cls, pi_range: Numbers | None, ladder: Numbers | None) -> "StripAndLadder":
        """From the values of ``--pi-range`` and ``--ladder``. Raises `InputError` for what cannot be used."""
        if isinstance(pi_range, str) and "nl" in pi_range.lower():
            remedy = "Give some spots of known pI with --markers."
            raise InputError("--pi-range", "the range does not fix the gradient of a non-linear strip", remedy)
        ends = _numbers(pi_range)
        if pi_range is not None and (
            len(ends) != 2 or ends[0] == ends[1] or not all(0 < pH <= HIGHEST_PH for pH in ends)
        ):
            raise InputError("--pi-range", "not two pH values", "Give the left one and the right one, as in 4,7.")
        masses = _numbers(ladder)
        if ladder is not None and (
            len(set(masses)) < max(len(masses), 2) or not all(0 < mass < np.inf for mass in masses)
        ):
            raise InputError("--ladder", "not two or more different masses", "Give one for each band, as in 97,66,45.")
        return cls(ends, tuple(sorted(masses, reverse=True)))

    def __bool__(self) -> bool:
        return bool(self.pi_range or self.masses)

    def scales(self, gel: Fused, dropped: pd.DataFrame) -> list[Scale]:
        """On ``gel``, whose ``dropped`` shapes include the ladder's bands, with ``x`` and ``y`` in scan pixels."""
        if not self:
            return []
        coverage = np.isfinite(gel.signal).mean(axis=0)
        edges = gel.frame.axes[0][coverage >= GEL_SHARE * coverage.max()][[0, -1]]
        width = LANE_WIDTH * float(np.ptp(edges))
        lanes = _lanes(dropped[dropped["reason"] == LADDER_BAND], width)
        scales = []
        if self.pi_range:
            scales.append(Scale("pi", _strip_ends(edges, lanes, width), np.array(self.pi_range)))
        if self.masses:
            scales.append(Scale("mw", self._band_rows(lanes), np.array(self.masses)))
        return scales

    def notes(self, scales: Sequence[Scale]) -> list[str]:
        """Where the strip was taken to lie, by the `scales` that it gave: nothing in the image can confirm that."""
        if not self.pi_range:
            return []
        left, right = scales[0].positions
        return [
            f"The strip was taken to run from x = {left:.0f} (pH {self.pi_range[0]:g}) to x = {right:.0f} "
            f"(pH {self.pi_range[1]:g}). If its ends lay elsewhere, give them with --markers."
        ]

    def _band_rows(self, lanes: list[pd.DataFrame]) -> Array:
        """A band too few or too many would shift every mass, and nothing in the image would show it."""
        if not lanes:
            raise InputError("--ladder", "no ladder was found on the gel", "Give its bands' places with --markers.")
        whole = [np.sort(lane["y"].to_numpy()) for lane in lanes if len(lane) == len(self.masses)]
        if not whole:
            rows = np.sort(max(lanes, key=len)["y"].to_numpy())
            places = ", ".join(f"{row:.0f}" for row in rows)
            cause = f"it has {len(self.masses)} masses, but the gel has {len(rows)} bands, at y = {places}"
            raise InputError("--ladder", cause, "List the masses of just those bands, or use --markers.")
        return np.asarray(np.mean(whole, axis=0))


def _numbers(given: Numbers | None) -> tuple[float, ...]:
    if given is None:
        return ()
    texts = re.split(r"[\s,;\N{EN DASH}-]+", given.strip()) if isinstance(given, str) else list(map(str, given))
    return tuple(as_numbers(texts).tolist())


def _lanes(bands: pd.DataFrame, width: float) -> list[pd.DataFrame]:
    bands = bands.sort_values("x")
    return [lane for _, lane in bands.groupby((bands["x"].diff() > width).cumsum())]


def _strip_ends(edges: Array, lanes: list[pd.DataFrame], width: float) -> Array:
    """The strip spans the gel, but for the lanes at its sides."""
    left, right = edges
    for lane in lanes:
        x = float(lane["x"].median())
        if x < edges.mean():
            left = max(left, x + width / 2)
        else:
            right = min(right, x - width / 2)
    return np.array([left, right], float)
