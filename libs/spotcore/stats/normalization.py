"""The user's choice of how samples are put on one scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.tables import read_table

ROBUST = "robust"
MAJORITY = "majority"
NONE = "none"
TOTAL = "total"
REFERENCE = "reference"
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")

ReferenceSpots = str | Path | Sequence[str | int]


@dataclass(frozen=True)
class Normalization:
    """How samples are put on one scale.

    Attributes
    ----------
    method : str
        ``robust`` rests on the spots that did not change, ``total`` on the sum of all spots, and ``reference`` on
        the named spots. ``none`` leaves the samples as they are. ``majority`` is ``robust``, but takes
        the largest set of spots as unchanged where that would stop.
    reference_spots : tuple of str
        The numbers or names of the spots that are known not to change.
    """

    method: str = ROBUST
    reference_spots: tuple[str, ...] = ()

    @classmethod
    def parse(cls, normalize: str | None = None, reference_spots: ReferenceSpots | None = None) -> "Normalization":
        """Read the values of ``--normalize`` and ``--reference-spots``.

        Parameters
        ----------
        normalize : str, optional
            ``robust`` (the default), ``majority``, ``none`` or ``total``.
        reference_spots : str, Path or sequence, optional
            Spots separated by commas, a sequence of them, or a table with a ``spot`` column.

        Raises
        ------
        InputError
            If the method is unknown, or the two options contradict each other.
        """
        if reference_spots:
            if normalize not in (None, REFERENCE):
                raise InputError("--reference-spots", f"it contradicts --normalize {normalize}", "Give one of them.")
            return cls(REFERENCE, _spot_names(reference_spots))
        if normalize not in (None, ROBUST, MAJORITY, NONE, TOTAL):
            raise InputError(normalize, "not a normalisation", "Choose robust, majority, none or total.")
        return cls(normalize or ROBUST)

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments of `parse`, as a run records them."""
        return {"normalize": self.method, "reference_spots": list(self.reference_spots)}

    @property
    def words(self) -> str:
        """A sentence for a report's methods."""
        by_majority = "Samples were normalised so that the largest set of spots with a common ratio is unchanged."
        return {
            ROBUST: by_majority,
            MAJORITY: by_majority,
            NONE: "Samples were not normalised here.",
            TOTAL: "Samples were normalised by their total volume.",
            REFERENCE: f"Samples were normalised by the geometric mean of {', '.join(self.reference_spots)}.",
        }[self.method]

    def reference_rows(self, spots: pd.Index) -> Array:
        """Which of the ``spots`` are reference spots. Raises `InputError` if one is not among them."""
        names = spots.astype(str)
        unknown = [name for name in self.reference_spots if name not in names]
        if unknown:
            remedy = "Name the spots as the results' spot column does."
            raise InputError("--reference-spots", f"there is no spot {', '.join(unknown[:10])}", remedy)
        return names.isin(self.reference_spots)


def _spot_names(given: ReferenceSpots) -> tuple[str, ...]:
    if isinstance(given, Path) or (isinstance(given, str) and given.lower().endswith(TABLE_SUFFIXES)):
        listed = list(read_table(Path(given), ["spot"]).cells["spot"])
    elif isinstance(given, str):
        listed = given.split(",")
    else:
        listed = [str(spot) for spot in given]
    names = tuple(dict.fromkeys(name.strip() for name in listed if name.strip()))
    if not names:
        raise InputError("--reference-spots", "it names no spot", "Write it as 12,40, or give a table of spots.")
    return names
