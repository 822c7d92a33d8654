"""Counting the spots that a gel and its blots have."""

from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array

# In standard errors above a blot's background. Between the two, a spot is uncertain.
ABSENT = 2.0
PRESENT = 4.0
CALLS = ["off_blot", "absent", "uncertain", "present"]  # of several blots, the last of these stands
ANY_BLOT = "any blot"
FORMULA = "(both + blot only) / (both + blot only + uncertain + gel only)"
THRESHOLDS = np.r_[np.arange(1, 10, 0.5), np.arange(10, 31, 2)]  # standard errors, for the report's curve


@dataclass(frozen=True, eq=False)
class Coverage:
    """The spots of a total-protein gel and its blots, each scored in standard errors above a blot's background."""

    spots: pd.DataFrame  # spot, x, y, volume, on_gel; pi and mw if they are known
    scores: pd.DataFrame  # a column for each blot; NaN off the blot
    stains: list[str]  # of the gel, then of each blot
    notes: list[str] = field(default_factory=list)  # what was masked, and which colours were read
    decided: dict[tuple[str, int], str] = field(default_factory=dict)  # the user's calls, by blot and spot

    @property
    def blots(self) -> pd.DataFrame:
        """The scores, and of several blots also the best."""
        return self.scores.assign(**{ANY_BLOT: self.scores.max(axis=1)}) if self.scores.shape[1] > 1 else self.scores

    def calls(self, blot: str) -> Array:
        """Each spot's place in `CALLS`. A spot that the gel lacks is never uncertain: only a clear one exists."""
        if blot == ANY_BLOT and blot not in self.scores:
            return np.asarray(np.max([self.calls(str(name)) for name in self.scores], axis=0))
        score = self.scores[blot]
        calls = np.select([score >= PRESENT, score >= ABSENT, score < ABSENT], CALLS[:0:-1], CALLS[0])
        by_spot = zip(self.spots["spot"], calls, strict=True)
        calls = np.array([self.decided.get((blot, spot), call) for spot, call in by_spot])
        calls = np.where((calls == "uncertain") & ~self.spots["on_gel"], "absent", calls)
        return np.asarray(pd.Categorical(calls, CALLS).codes)

    def kinds(self, blot: str) -> Array:
        """Empty where a spot does not count: off the blot, or seen only on another blot."""
        calls = np.take(CALLS, self.calls(blot))
        on_gel = self.spots["on_gel"]
        rules = {
            "both": on_gel & (calls == "present"),
            "blot only": ~on_gel & (calls == "present"),
            "uncertain": on_gel & (calls == "uncertain"),
            "gel only": on_gel & (calls == "absent"),
        }
        return np.select(list(rules.values()), list(rules), "")

    @property
    def table(self) -> pd.DataFrame:
        """A row for each spot, with its call and score on each blot."""
        columns = dict[str, Array | pd.Series]()
        for blot, score in self.blots.items():
            columns |= {f"call {blot}": np.take(CALLS, self.calls(str(blot))), f"score {blot}": score}
        return self.spots.assign(**columns)

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each blot, with its counts and its coverage in percent."""
        return pd.DataFrame([{"blot": blot, **_counted(self.kinds(blot))} for blot in map(str, self.blots)])

    @property
    def quadrants(self) -> pd.DataFrame:
        """Divided at the median spot: by pI and MW where they are known, else by place."""
        columns = self._halves("pi", "pI", "x", ("left", "right"))
        bands = self._halves("mw", "MW", "y", ("top", "bottom"))
        rows = []
        for blot in self.blots:
            kinds = self.kinds(str(blot))
            for across, down in product(np.unique(columns), np.unique(bands)):
                inside = (columns == across) & (bands == down)
                rows.append({"blot": blot, "quadrant": f"{across}, {down}", **_counted(kinds[inside])})
        return pd.DataFrame(rows)

    def _halves(self, quantity: str, title: str, axis: str, sides: tuple[str, str]) -> Array:
        """For each spot, the name of the half of the gel that it lies in."""
        if quantity not in self.spots:
            return np.where(self.spots[axis] < self.spots[axis].median(), *sides)
        middle = float(f"{self.spots[quantity].median():.2g}")
        return np.where(self.spots[quantity] < middle, f"{title} < {middle:g}", f"{title} ≥ {middle:g}")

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
