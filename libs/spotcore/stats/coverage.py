"""Counting the spots that a gel and its blots have."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array

ABSENT, PRESENT = 2.0, 4.0  # standard errors above a blot's background; between them a spot is uncertain
ANY_BLOT = "any blot"
FORMULA = "(both + blot only) / (both + blot only + uncertain + gel only)"
THRESHOLDS = np.r_[np.arange(1, 10, 0.5), np.arange(10, 31, 2)]


@dataclass(frozen=True, eq=False)
class Coverage:
    spots: pd.DataFrame  # spot, x, y, volume, on_gel; pi and mw if they are known
    scores: pd.DataFrame  # a column for each blot; NaN off the blot
    stains: list[str]  # of the gel, then of each blot
    notes: list[str] = field(default_factory=list)  # what was masked, and which colours were read

    @property
    def blots(self) -> pd.DataFrame:
        """The scores, and of several blots also the best."""
        return self.scores.assign(**{ANY_BLOT: self.scores.max(axis=1)}) if self.scores.shape[1] > 1 else self.scores

    def kinds(self, blot: str) -> Array:
        """Empty where a spot does not count: off the blot, or seen only on another blot."""
        score, on_gel = self.blots[blot], self.spots["on_gel"]
        rules = {
            "both": on_gel & (score >= PRESENT),
            "blot only": score >= PRESENT,
            "uncertain": on_gel & (score >= ABSENT),
        }
        rules["gel only"] = on_gel & (score < ABSENT)
        return np.select(list(rules.values()), list(rules), "")

    @property
    def table(self) -> pd.DataFrame:
        columns = dict[str, Array | pd.Series]()
        for blot, score in self.blots.items():
            calls = np.select(
                [score >= PRESENT, score >= ABSENT, score < ABSENT], ["present", "uncertain", "absent"], "off_blot"
            )
            columns |= {f"call {blot}": calls, f"score {blot}": score}
        return self.spots.assign(**columns)

    @property
    def summary(self) -> pd.DataFrame:
        return pd.DataFrame([{"blot": blot, **_counted(self.kinds(blot))} for blot in map(str, self.blots)])

    @property
    def quadrants(self) -> pd.DataFrame:
        """Divided at the median spot: by pI and MW where they are known, else by place."""
        sides = []
        for quantity, axis, title, words in (
            ("pi", "x", "pI", ("left", "right")),
            ("mw", "y", "MW", ("top", "bottom")),
        ):
            values = self.spots.get(quantity, self.spots[axis])
            middle = float(f"{values.median():.2g}") if quantity in self.spots else values.median()
            names = (f"{title} < {middle:g}", f"{title} ≥ {middle:g}") if quantity in self.spots else words
            sides.append(np.where(values < middle, *names))
        rows = [
            {
                "blot": blot,
                "quadrant": f"{across}, {down}",
                **_counted(kinds[(sides[0] == across) & (sides[1] == down)]),
            }
            for blot, kinds in ((blot, self.kinds(str(blot))) for blot in self.blots)
            for across in np.unique(sides[0])
            for down in np.unique(sides[1])
        ]
        return pd.DataFrame(rows)

    @property
    def thresholds(self) -> pd.DataFrame:
        """The coverage if one threshold divided present from absent."""
        rows = []
        for blot, score in self.blots.items():
            for threshold in THRESHOLDS:
                found = score >= np.where(self.spots["on_gel"], threshold, max(threshold, PRESENT))
                counted = found | (self.spots["on_gel"] & score.notna())
                rows.append(
                    {"blot": blot, "threshold": threshold, "coverage": 100 * found.sum() / max(counted.sum(), 1)}
                )
        return pd.DataFrame(rows)


def _counted(kinds: Array) -> dict[str, float]:
    both, gel_only, blot_only, uncertain = (
        int((kinds == kind).sum()) for kind in ("both", "gel only", "blot only", "uncertain")
    )
    total = (both + gel_only + blot_only + uncertain) or np.nan
    return {
        "both": both,
        "gel_only": gel_only,
        "blot_only": blot_only,
        "uncertain": uncertain,
        "coverage": 100 * (both + blot_only) / total,
        "low": 100 * both / ((total - blot_only) or np.nan),
        "high": 100 * (both + blot_only + uncertain) / total,
    }
