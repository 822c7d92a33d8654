"""From raw volumes to normalised logs and tests."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.findings import Finding
from spotcore.stats.design import Design
from spotcore.stats.differential import overall
from spotcore.stats.normalization import Normalization
from spotcore.stats.normalize import loading_factors, soft_log2

FALSE_DISCOVERY_RATE = 0.05
CLEAR_SNR = 5
FEWEST_SPOTS = 10
CHANGED_P = 0.05
PASSES = 4

Compare = Callable[[pd.DataFrame, Design], pd.DataFrame]


@dataclass(frozen=True, eq=False)
class Comparison:
    design: Design
    factors: Array  # what each image was divided by
    log2_volumes: pd.DataFrame  # as tested
    differential: pd.DataFrame
    normalization: Normalization = field(default_factory=Normalization)
    findings: list[Finding] = field(default_factory=list)  # samples and groups that do not fit

    @property
    def tested(self) -> bool:
        return bool(overall(self.differential)["p_value"].notna().any())

    @property
    def hits(self) -> pd.DataFrame:
        """The spots that differ between groups at a false discovery rate of 5%, the surest first."""
        tests = overall(self.differential)
        return tests[tests["q_value"] < FALSE_DISCOVERY_RATE].sort_values("p_value", kind="stable").reset_index()

    @property
    def all_hits(self) -> pd.DataFrame:
        """The rows of ``differential`` that pass a false discovery rate of 5%, in any contrast, the surest first."""
        passed = self.differential[self.differential["q_value"] < FALSE_DISCOVERY_RATE]
        return passed.sort_values("p_value", kind="stable", ignore_index=True)

    @property
    def hit_spots(self) -> pd.Index:
        """The spots of `all_hits`, once each."""
        return pd.Index(self.all_hits["spot"].unique(), name="spot")

    @property
    def directions(self) -> pd.Series:
        """By spot, 1 or -1: the sign of the change in its surest contrast that has a fold change."""
        changes = self.differential.dropna(subset="log2_fold_change")
        changes = changes.assign(size=-changes["log2_fold_change"].abs())
        surest = changes.sort_values(["p_value", "size"]).drop_duplicates("spot").set_index("spot")
        return (surest["log2_fold_change"] > 0).map({True: 1, False: -1}).reindex(self.log2_volumes.index, fill_value=1)


def compare_volumes(
    volumes: pd.DataFrame,
    errors: Array,
    usable: Array | None,
    design: Design,
    compare: Compare,
    normalization: Normalization | None = None,
) -> Comparison:
    """Normalise on the ``usable`` values, if any are given, and test.

    Then again without the spots that changed, which would drag the others the opposite way.
    """
    values = volumes.to_numpy(float)
    # Chosen by the spot and not by the value, which would keep a faint image's luckiest values only.
    clear = (values > CLEAR_SNR * errors).sum(axis=1) >= 0.75 * np.isfinite(values).sum(axis=1)
    basis, factors = np.ones(len(values), bool), np.ones(values.shape[1])
    for _ in range(1 if usable is None else PASSES):
        if usable is not None:
            chosen = usable & (clear & basis)[:, None]
            factors = loading_factors(values, chosen if chosen.sum(axis=0).min() >= FEWEST_SPOTS else ~np.isnan(values))
        logs = pd.DataFrame(soft_log2(values / factors, errors / factors), volumes.index)
        differential = compare(logs, design)
        # Each contrast that a second factor adds has its own changed spots.
        changed = differential if design.question.factor else overall(differential).reset_index()
        limit = CHANGED_P / max(changed["contrast"].nunique(), 1)
        basis = ~volumes.index.isin(changed["spot"][changed["p_value"] < limit])
    return Comparison(design, factors, logs, differential, normalization or Normalization())
