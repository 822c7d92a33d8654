"""Everything about a spot in one row."""

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.stats.comparison import Comparison
from spotcore.stats.design import Design, natural_order

LEADING = ["spot", "name", "protein", "contrast", "hit", "fold_change"]


def results_table(comparison: Comparison, tests: pd.DataFrame, values: Array, *, linear: bool = True) -> pd.DataFrame:
    """The tests, with their verdict, the signed fold change and each group's mean and CV.

    Parameters
    ----------
    comparison : Comparison
    tests : DataFrame
        The rows of ``comparison.differential``, with any further columns, which come last.
    values : array of shape (spots, images)
        Normalised, NaN where missing.
    linear : bool
        False for logs of an unknown base, which have no CV.

    Returns
    -------
    DataFrame
        A row for each spot and contrast; for each spot, where there is no contrast.
    """
    spots = comparison.log2_volumes.index
    summary = group_summary(values, comparison.design, linear=linear).set_axis(spots)
    tests = tests.rename(columns={name: f"{name} (input)" for name in ("hit", "fold_change", *summary)})
    tests = tests.assign(hit=comparison.is_hit)
    if tests.empty:
        tests = tests.reindex(range(len(spots))).assign(spot=spots, contrast="", hit=False)
    change = tests["log2_fold_change"].to_numpy(float)
    tests["fold_change"] = np.where(change < 0, -1, 1) * 2 ** np.abs(change)
    table = tests.join(summary, on="spot")
    return table[
        list(dict.fromkeys([*(name for name in LEADING if name in table), *comparison.differential, *summary, *table]))
    ]


def group_summary(values: Array, design: Design, *, linear: bool = True) -> pd.DataFrame:
    """``mean_GROUP`` and ``cv_GROUP`` of the independent samples; with two factors, also of each ``GROUP:LEVEL``."""
    samples = design.samples.iloc[design.units.first_images]
    members = {group: samples["group"] == group for group in design.groups}
    if design.question.factor:
        for group in design.groups:
            for level in sorted(set(samples["level"]), key=natural_order):
                members[f"{group}:{level}"] = members[group] & (samples["level"] == level)
    by_sample = design.units.means(values)
    means = {}
    spreads = {}
    for name, is_member in members.items():
        group_values = pd.DataFrame(by_sample[:, is_member.to_numpy()])
        mean = group_values.mean(axis=1)
        means[f"mean_{name}"] = mean
        spreads[f"cv_{name}"] = group_values.std(axis=1) / mean.where((mean > 0) & linear)
    return pd.DataFrame(means | spreads)
