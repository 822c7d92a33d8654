"""A layout as a stiff body: where its positions lie relative to each other, and which should show a spot."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spotcore.arrays.layout import Layout
from spotcore.arrays.roles import BLANK, MARKER, NEGATIVE, POSITIVE
from spotcore.core.arrays import Array
from spotcore.core.tables import as_numbers

MAYBE_LIT = 0  # an analyte
LIT = 1  # an anchor: a marker or a positive control
DARK = 2  # a blank or a negative control
MOST_PLAIN_CONTROLS = 24  # positive ones in a block; more are taken to be series
MOST_REPLICATES = 48  # a name that more positions share, such as "Sample", says nothing of what is in them
KIND_OF_ROLE = {MARKER: LIT, POSITIVE: LIT, NEGATIVE: DARK, BLANK: DARK}


@dataclass(frozen=True, eq=False)
class Plan:
    """Every position of a layout, in its order.

    Attributes
    ----------
    places : ndarray, shape (n, 2)
        x and y, in units of the smaller pitch.
    lines : ndarray of int, shape (n, 2)
        The column and row in the block, from 0.
    blocks : ndarray of int, shape (n,)
        From 0.
    kinds : ndarray of int, shape (n,)
        `MAYBE_LIT`, `LIT` or `DARK`.
    partners : ndarray of int, shape (n,)
        The index of a replicate, or the position's own.
    step : ndarray, shape (2,)
        From one column and one row to the next.
    is_to_scale : bool
        Whether the layout gave the places. If not, they are the lines, and all blocks lie on each other.
    """

    places: Array
    lines: Array
    blocks: Array
    kinds: Array
    partners: Array
    step: Array
    is_to_scale: bool

    @cached_property
    def members(self) -> list[slice]:
        """The positions of each block."""
        starts = np.flatnonzero(np.diff(self.blocks, prepend=-1)).tolist()
        return [slice(start, end) for start, end in zip(starts, [*starts[1:], len(self.blocks)], strict=True)]

    @property
    def extent(self) -> Array:
        """Its width and height."""
        return np.asarray(np.ptp(self.places, axis=0))

    def block(self, number: int) -> "Plan":
        """One block alone."""
        rows = self.members[number]
        return replace(
            self,
            places=self.places[rows],
            lines=self.lines[rows],
            blocks=self.blocks[rows] * 0,
            kinds=self.kinds[rows],
            partners=np.arange(rows.stop - rows.start),
        )


def plan_of(layout: Layout) -> Plan:
    """From the layout's ``x`` and ``y``, else from its Block records, else from its rows and columns alone."""
    positions = layout.positions
    lines = positions[["column", "row"]].to_numpy() - 1
    blocks = pd.factorize(positions["block"])[0]
    places = lines.astype(float)
    step = np.ones(2)
    if layout.has_places:
        places = np.column_stack([_given_places(positions, "x", "column"), _given_places(positions, "y", "row")])
        step = _usual_steps(places, lines, blocks)
    elif layout.has_geometry:
        geometry = layout.blocks.loc[positions["block"]]
        places = geometry[["x", "y"]].to_numpy(float) + lines * geometry[["pitch_x", "pitch_y"]].to_numpy(float)
        step = _usual_steps(places, lines, blocks)
    kinds = _kinds(positions)
    is_to_scale = layout.has_places or layout.has_geometry
    places = (places - places.min(axis=0)) / step.min()
    return Plan(places, lines, blocks, kinds, _partners(positions, kinds), step / step.min(), is_to_scale)


def _kinds(positions: pd.DataFrame) -> Array:
    """Positive controls that are printed as dilution series may be too faint to see, and so anchor nothing."""
    is_positive = positions["role"] == POSITIVE
    are_series = is_positive.groupby(positions["block"]).sum().max() > MOST_PLAIN_CONTROLS
    if "dilution" in positions:
        are_series |= positions["dilution"][is_positive].nunique() > 1
    kinds = positions["role"].map(KIND_OF_ROLE).fillna(MAYBE_LIT)
    return kinds.mask(is_positive & are_series, MAYBE_LIT).to_numpy(int)


def _given_places(positions: pd.DataFrame, axis: str, line: str) -> Array:
    """A position that the layout leaves out lies in line with the others. y may count upwards."""
    places = pd.Series(as_numbers(positions[axis].to_numpy()))
    places = places.fillna(places.groupby([positions["block"], positions[line]]).transform("median"))
    for rows in positions[places.isna()].groupby("block").groups.values():
        known = places[positions["block"] == positions["block"][rows[0]]].dropna()
        slope, start = np.linalg.lstsq(np.c_[positions[line][known.index], np.ones(len(known))], known)[0]
        places[rows] = start + slope * positions[line][rows]
    is_reversed = (places - places.groupby(positions["block"]).transform("mean")) @ positions[line] < 0
    return np.asarray(-places if is_reversed else places)


def _usual_steps(places: Array, lines: Array, blocks: Array) -> Array:
    """Of a single row or column, the other step is taken to be the same."""
    nearest = KDTree(places).query(places[:: max(len(places) // 500, 1)], 2)[0][:, 1]
    steps = np.full(2, np.median(nearest) if 0 < np.median(nearest) < np.inf else 1.0)
    for axis in (0, 1):
        order = np.lexsort((lines[:, axis], lines[:, 1 - axis], blocks))
        gaps = np.diff(places[order, axis])[np.diff(lines[order, axis]) == 1]
        if len(gaps):
            steps[axis] = max(np.quantile(gaps, 0.4, method="lower"), steps[axis])
    return steps


def _partners(positions: pd.DataFrame, kinds: Array) -> Array:
    keys = [positions[name] for name in ("id", "sample", "dilution") if name in positions]
    replicates = pd.Series(np.arange(len(positions))).groupby(keys, sort=False)
    following = replicates.shift(-1).fillna(replicates.transform("first")).to_numpy(int)
    are_replicates = replicates.transform("size").to_numpy() <= MOST_REPLICATES
    return np.where((kinds == MAYBE_LIT) & are_replicates, following, np.arange(len(positions)))
