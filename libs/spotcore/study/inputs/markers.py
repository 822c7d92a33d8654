"""The table of pI and MW markers."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.errors import InputError, TableError
from spotcore.core.tables import find_table
from spotcore.matching.warp import Warp
from spotcore.stats.plane import ALONG, Scale

NUMBERS = ["pi", "mw", "x", "y", "spot"]


class Markers:
    """A row gives ``pi``, ``mw`` or both for a ``spot``, or for ``x`` and ``y``, optionally on an ``image``."""

    def __init__(self, path: Path) -> None:
        table = find_table(path, lambda titles: bool(titles & set(ALONG) and titles & {"x", "y", "spot"}))
        if table is None or table.cells.empty:
            raise TableError(path, "no markers in it", "Head it with pi or mw, and with x and y or spot.")
        self.table = table
        numbers = {name: table.numbers(name, gaps=True) for name in NUMBERS if name in table.cells}
        self.rows = pd.DataFrame(numbers, table.cells.index).reindex(columns=NUMBERS)
        self.images = table.cells.reindex(columns=["image"], fill_value="")["image"]

    def scales(self, spots: pd.DataFrame, warps: Mapping[str, Warp]) -> list[Scale]:
        """In the frame of the ``spots``. ``warps`` lead from there to each image."""
        rows = self.rows.copy()
        places = spots.set_index("spot")[["x", "y"]]
        for row, image in zip(self.images.index, self.images, strict=True):
            spot = float(rows["spot"][row])
            xy = rows.loc[[row], ["x", "y"]].to_numpy(float)
            if pd.notna(spot):
                if spot not in places.index:
                    raise self.table.error(row, f"there is no spot {spot:g}", "Take numbers from the spot table.")
                rows.loc[row, ["x", "y"]] = places.loc[int(spot)].to_numpy()
            elif image:
                if image not in warps or np.isnan(xy).any():
                    remedy = f"Give both x and y, on one of: {', '.join(warps)}."
                    raise self.table.error(row, f"no such place on an image called {image!r}", remedy)
                rows.loc[row, ["x", "y"]] = warps[image].inverse(xy)[0]
        return [self._scale(quantity, rows.dropna(subset=quantity)) for quantity in ALONG if rows[quantity].count()]

    def _scale(self, quantity: str, rows: pd.DataFrame) -> Scale:
        unplaced = rows.index[rows[ALONG[quantity]].isna()]
        if len(unplaced):
            raise self.table.error(unplaced[0], f"{quantity} has no place", f"Give its {ALONG[quantity]}, or a spot.")
        try:
            return Scale(quantity, rows[ALONG[quantity]].to_numpy(), rows[quantity].to_numpy())
        except InputError as error:
            raise TableError(f"{self.table.grid.path}, {error.subject}", error.cause, error.remedy) from None
