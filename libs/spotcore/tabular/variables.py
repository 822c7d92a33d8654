"""From a source to the variables that a classifier sees, in a way that can be repeated on new samples."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import TableError
from spotcore.stats.normalize import loading_factors, log_offsets
from spotcore.stats.plane import Cells
from spotcore.tabular.scales import SOME_LOG, Reading
from spotcore.tabular.sources import Source

USUAL_CELLS = "12x9"


@dataclass(frozen=True, eq=False)
class Variables:
    """Either cells of the pI x MW plane, or a table's own rows as normalised logs. No class has a say in them."""

    annotation: pd.DataFrame  # by name
    reading: Reading
    reference: Array  # the mean profile that each sample is normalised to; empty without normalisation
    cells: Cells | None

    @classmethod
    def learnt(
        cls, source: Source, path: Path, cells: str | None, linear_mw: bool, scale: str | None, normalize: str | None
    ) -> "Variables":
        reading, reference = source.reading(path, scale, normalize), np.zeros(0)
        if source.matrix is not None and cells is None:
            if reading.normalize:
                values = source.matrix.values.to_numpy()
                logs = reading.logs(values) - np.log2(loading_factors(reading.volumes(values), np.isfinite(values)))
                reference = np.ma.masked_invalid(logs).mean(axis=1).filled(np.nan)
            return cls(source.matrix.annotation, reading, reference, None)
        if reading.scale == SOME_LOG:
            raise TableError(path, "its values look logarithmic, and cells need volumes", "Give its --scale.")
        grid = Cells.over(pd.concat(source.spot_lists(path)), cells or USUAL_CELLS, linear_mw=linear_mw)
        return cls(grid.table, reading, reference, grid)

    def of(self, source: Source, path: Path) -> Array:
        """Variables x samples."""
        if self.cells is not None:
            lists = [
                spots.assign(volume=self.reading.volumes(spots["volume"].to_numpy()))
                for spots in source.spot_lists(path)
            ]
            return np.column_stack([self.cells.describe(spots) for spots in lists])
        if source.matrix is None:
            raise TableError(path, "the model reads matched spots, not spot lists", "Give a table of its variables.")
        logs = self.reading.logs(source.matrix.values.reindex(self.annotation.index).to_numpy())
        return logs - log_offsets(logs, self.reference) if len(self.reference) else logs

    def log_ratios(self, first: Array, second: Array) -> Array:
        """From two classes' samples x variables."""
        low, high = (np.ma.masked_invalid(side).mean(axis=0).filled(np.nan) for side in (first, second))
        return np.asarray(high - low if self.cells is None else np.log2((high + 1e-3) / (low + 1e-3)))

    @property
    def words(self) -> str:
        if self.cells is None:
            return self.reading.words
        shape = f"{len(self.cells.pi_edges) - 1} x {len(self.cells.mw_edges) - 1}"
        return f"Volumes, as percent of each sample's total, were summed in {shape} cells of the pI x MW plane."
