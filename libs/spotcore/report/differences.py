"""What every report of a comparison shows."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from spotcore.report import plots
from spotcore.report.charts import Chart
from spotcore.report.normalization import normalization_content
from spotcore.report.wording import explanation, headline
from spotcore.stats.comparison import Comparison
from spotcore.stats.differential import overall
from spotcore.stats.pca import principal_components

TOP_HITS = 20  # that get a picture each
TOP_LEADS = 10  # spots that are listed where there is no hit
MOST_CHARTS = 12  # each has a dot for every spot, so more would make the page slow


def leading_spots(comparison: Comparison, solid: pd.Series | None = None) -> pd.DataFrame:
    """The hits of every contrast; failing those, the nearest to significance; without tests, the largest changes.

    Parameters
    ----------
    comparison : Comparison
    solid : Series of bool, optional
        By spot, those that may be listed for an untested change.

    Returns
    -------
    DataFrame
        By spot, the surest first: the ``contrast``, ``p_value`` and ``q_value`` of its surest test, its ``direction``,
        and its ``changes`` and their 95% ``intervals`` (log2) in each of the design's ``contrast_names``.
    """
    differential = comparison.differential
    if differential.empty:
        return pd.DataFrame(columns=["contrast", "p_value", "q_value", "direction", "changes", "intervals"])
    changes, lows, highs = (
        differential.pivot(index="spot", columns="contrast", values=column)[comparison.design.contrast_names]
        for column in ("log2_fold_change", "ci_low", "ci_high")
    )
    if len(comparison.all_hits):
        tests = comparison.all_hits.drop_duplicates("spot").set_index("spot")
    elif comparison.tested:
        nearest = differential.dropna(subset="p_value").sort_values("p_value", kind="stable")
        tests = nearest.drop_duplicates("spot").set_index("spot")[:TOP_LEADS]
    else:
        sizes = (changes if solid is None else changes[solid]).abs().max(axis=1)
        tests = overall(differential).loc[sizes.dropna().nlargest(TOP_LEADS).index]
    spots = tests.index
    return tests[["contrast", "p_value", "q_value"]].assign(
        direction=comparison.directions.loc[spots].to_numpy(),
        changes=changes.loc[spots].to_numpy().tolist(),
        intervals=np.dstack([lows.loc[spots], highs.loc[spots]]).tolist(),
    )


def summary(
    comparison: Comparison,
    names: Sequence[str],
    shown: Collection[Hashable],
    row_noun: str,
    *,
    has_fold_changes: bool = True,
) -> dict[str, Any]:
    """The content for ``differences.html``. Without ``has_fold_changes``, the base of the logs is unknown."""
    design = comparison.design
    logs = comparison.log2_volumes
    hits = len(comparison.hit_spots)
    styles = plots.group_styles([*design.groups, *design.samples["group"]])
    by_contrast = dict(
        list(comparison.differential.assign(hit=comparison.is_hit).set_index("spot").groupby("contrast", sort=False))
    )
    unit = "log₂ fold change" if has_fold_changes else "difference of logs"

    def chart(contrast: str) -> Chart:
        if by_contrast[contrast]["p_value"].notna().any():
            return plots.volcano(by_contrast[contrast], contrast, unit, 0.05, shown)
        return plots.change_by_volume(by_contrast[contrast], logs.mean(axis=1), contrast, unit, shown)

    components = None
    if len(names) > 2:
        pca = principal_components(design.units.ratios(logs.to_numpy()).T)
        components = plots.components(pca, names, [styles[group] for group in design.samples["group"]])
    if hits:
        list_title = f"{row_noun.capitalize()} that differ"
    elif comparison.tested:
        list_title = "Nearest to significance"
    else:
        list_title = "Largest changes"
    return {
        "headline": headline(comparison, row_noun),
        "explanation": explanation(comparison),
        "normalization": normalization_content(comparison, names),
        "row_noun": row_noun,
        "has_fold_changes": has_fold_changes,
        "design": design,
        "styles": styles,
        "tested": comparison.tested,
        "hits": hits,
        "criteria": comparison.criteria.words,
        "error_words": comparison.error_words,
        "list_title": list_title,
        "contrasts": [
            {"name": name, "tested": tests["p_value"].count(), "hits": tests["hit"].sum()}
            for name, tests in by_contrast.items()
        ],
        "contrast_charts": [chart(contrast) for contrast in design.contrast_names[:MOST_CHARTS]],
        "components": components,
    }
