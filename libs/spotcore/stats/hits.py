"""What the user counts as a hit, and which error rate that controls."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.stats.design import Design

FALSE_DISCOVERY_RATE = 0.05
LARGEST_FOLD = 1e6  # anything larger is a slip


@dataclass(frozen=True)
class HitCriteria:
    """A hit passes every limit that is set.

    Attributes
    ----------
    max_q, max_p : float or None
        The q-value and the p-value must lie below these. A limit of 1 asks for no test at all.
    min_fold : float
        The least change, up or down, as a ratio. A test across several groups takes the largest among them.
    """

    max_q: float | None = FALSE_DISCOVERY_RATE
    max_p: float | None = None
    min_fold: float = 1.0

    def __post_init__(self) -> None:
        for option, limit in (("--max-q", self.max_q), ("--max-p", self.max_p)):
            if limit is not None and not 0 < limit <= 1:
                raise InputError(option, f"{limit:g} is not a probability", "Give one above 0, such as 0.05.")
        if not 1 <= self.min_fold <= LARGEST_FOLD:
            remedy = "Give 1 or more: 1.5 keeps changes of 1.5-fold, both up and down."
            raise InputError("--min-fold", f"{self.min_fold:g} cannot be used", remedy)
        if not self.limits and self.min_fold == 1:
            raise InputError("hits", "with these limits every spot would be one", "Give --min-fold, or a lower limit.")

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> "HitCriteria":
        """As a run recorded them; the default for a run that recorded none."""
        return cls(**{name: settings[name] for name in ("max_q", "max_p", "min_fold") if name in settings})

    def changed(self, max_q: float | None, max_p: float | None, min_fold: float | None) -> "HitCriteria":
        """With what is not None. A limit on q or on p takes the place of both earlier ones."""
        if max_q is None and max_p is None:
            max_q = self.max_q
            max_p = self.max_p
        return HitCriteria(max_q, max_p, self.min_fold if min_fold is None else min_fold)

    @property
    def limits(self) -> dict[str, float]:
        """The limits that can fail, by the column that they apply to."""
        given = {"q_value": self.max_q, "p_value": self.max_p}
        return {column: limit for column, limit in given.items() if limit is not None and limit < 1}

    @property
    def settings(self) -> dict[str, Any]:
        """As a run records them. ``false_discovery_rate`` is None where none is controlled."""
        is_controlled = list(self.limits) == ["q_value"] and self.min_fold == 1
        return {**asdict(self), "false_discovery_rate": self.max_q if is_controlled else None}

    @property
    def words(self) -> str:
        """Such as 'q < 0.05 and at least 1.5-fold'."""
        parts = [f"{column[0]} < {limit:g}" for column, limit in self.limits.items()]
        if self.min_fold > 1:
            parts.append(f"at least {self.min_fold:g}-fold")
        return " and ".join(parts)

    def error_words(self, tests: int) -> str:
        """Which error rate the criteria control, among so many tests in one contrast."""
        limits = self.limits
        if not limits:
            return "A fold change alone controls no error rate."
        if "q_value" not in limits:
            chance = limits["p_value"] * tests
            return (
                "A limit on p does not control the false discovery rate: if nothing differed, "
                f"{'up to ' if self.min_fold > 1 else ''}about {chance:,.{0 if chance >= 1 else 2}f} "
                f"of a contrast's {tests:,} tests would pass by chance."
            )
        rate = f"{100 * limits['q_value']:g}%"
        if self.settings["false_discovery_rate"]:
            return f"Up to about {rate} of a contrast's hits are expected to be chance: the false discovery rate."
        return (
            f"The false discovery rate is {rate} among all that pass q. It is not guaranteed for the hits, which are "
            "a part of those, and it says nothing of how large their true changes are."
        )

    def passed(self, differential: pd.DataFrame, design: Design) -> Array:
        """For each row of a table of tests, whether it is a hit."""
        is_hit = np.ones(len(differential), bool)
        for column, limit in self.limits.items():
            is_hit &= differential[column].to_numpy(float) < limit
        if self.min_fold > 1 and len(differential):
            is_hit &= change_sizes(differential, design) >= np.log2(self.min_fold)
        return is_hit


def change_sizes(differential: pd.DataFrame, design: Design) -> Array:
    """The size in log2 of each row's change; for an F test, that of the largest difference that it covers."""
    sizes = differential["log2_fold_change"].abs().to_numpy(float, copy=True)
    contrasts = differential["contrast"].to_numpy()
    usual = design.usual_differences
    changes = np.column_stack([differential["log2_fold_change"][contrasts == test.name] for test in usual])
    to_cells = np.linalg.pinv(np.vstack([test.weights for test in usual]))
    for test in design.contrasts:
        if test.joint:
            weights = (test.weights @ to_cells).round(10)
            is_known = ~(np.isnan(changes) @ (weights != 0).T)
            sizes[contrasts == test.name] = (np.abs(np.nan_to_num(changes) @ weights.T) * is_known).max(axis=1)
    return sizes
