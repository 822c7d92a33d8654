"""From a source to the variables that a classifier sees, in a way that can be repeated on new samples."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import TableError
from spotcore.stats.comparison import FEWEST_SPOTS, Comparison
from spotcore.stats.normalization import NONE, REFERENCE, TOTAL
from spotcore.stats.normalize import log_offsets
from spotcore.stats.plane import Cells
from spotcore.workflows.tables.scales import SOME_LOG, ValueScale
from spotcore.workflows.tables.sources import Source

USUAL_CELLS = "12x9"
EMPTY_CELL_PERCENT = 1e-3  # added to both sides of a ratio, so that an empty cell has a log
FEW_CHANGED = 0.2  # up to this share of changed rows, a robust centre over all rows is not drawn aside


@dataclass(frozen=True, eq=False)
class Variables:
    """Either cells of the pI x MW plane, or a table's own rows as normalised logs. A sample needs no class for them."""

    annotation: pd.DataFrame  # by name
    value_scale: ValueScale
    reference: Array  # the mean profile that each sample is normalised to, NaN for rows that have no say; or empty
    cells: Cells | None
    normalization: str = NONE  # the method

    @classmethod
    def from_rows(cls, annotation: pd.DataFrame, value_scale: ValueScale, comparison: Comparison) -> "Variables":
        """A table's rows, normalised on those that its ``comparison`` rested on."""
        method = comparison.normalization.method
        basis = comparison.basis
        if method == NONE or basis is None:
            return cls(annotation, value_scale, np.zeros(0), None)
        reference = comparison.log2_volumes.mean(axis=1).to_numpy()
        # Classes choose the rows only where many differ, so that they cannot create a difference.
        if method in (TOTAL, REFERENCE) or FEWEST_SPOTS <= basis.sum() < (1 - FEW_CHANGED) * len(basis):
            reference = np.where(basis, reference, np.nan)
        return cls(annotation, value_scale, reference, None, method)

    @classmethod
    def from_cells(
        cls, source: Source, path: Path, value_scale: ValueScale, cells: str | None, linear_mw: bool
    ) -> "Variables":
        """Percent of each sample's total volume in cells of the pI x MW plane."""
        if value_scale.scale == SOME_LOG:
            raise TableError(path, "its values look logarithmic, and cells need volumes", "Give its --scale.")
        grid = Cells.over(pd.concat(source.spot_lists(path)), cells or USUAL_CELLS, linear_mw=linear_mw)
        return cls(grid.table, ValueScale(value_scale.scale, limits=value_scale.limits), np.zeros(0), grid)

    def of(self, source: Source, path: Path) -> Array:
        """Variables x samples."""
        if self.cells is not None:
            lists = [
                spots.assign(volume=self.value_scale.linear(spots["volume"].to_numpy()))
                for spots in source.spot_lists(path)
            ]
            return np.column_stack([self.cells.describe(spots) for spots in lists])
        if source.matrix is None:
            raise TableError(path, "the model reads matched spots, not spot lists", "Give a table of its variables.")
        logs = self.value_scale.logs(source.matrix.values.reindex(self.annotation.index).to_numpy())
        return logs - self._offsets(logs, path) if len(self.reference) else logs

    def _offsets(self, logs: Array, path: Path) -> Array:
        ratios = np.ma.masked_invalid(logs - self.reference[:, None])
        if self.normalization not in (TOTAL, REFERENCE):
            return log_offsets(logs, self.reference)
        if not ratios.count(axis=0).all():
            raise TableError(path, "a sample lacks every spot that the model normalises on", "Leave it out.")
        if self.normalization == REFERENCE:
            return np.asarray(ratios.mean(axis=0))
        return np.asarray(np.log2(np.ma.average(2**ratios, axis=0, weights=np.nan_to_num(2**self.reference))))

    def log_ratios(self, first: Array, second: Array) -> Array:
        """Each variable's log2 ratio of the second class to the first, from their samples x variables."""
        low, high = (np.ma.masked_invalid(side).mean(axis=0).filled(np.nan) for side in (first, second))
        return np.asarray(
            high - low if self.cells is None else np.log2((high + EMPTY_CELL_PERCENT) / (low + EMPTY_CELL_PERCENT))
        )

    @property
    def words(self) -> str:
        """A sentence for a report's methods."""
        if self.cells is None:
            return self.value_scale.words
        shape = f"{len(self.cells.pi_edges) - 1} x {len(self.cells.mw_edges) - 1}"
        return f"Volumes, as percent of each sample's total, were summed in {shape} cells of the pI x MW plane."
