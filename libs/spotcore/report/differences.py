"""What every report of a comparison shows."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import pandas as pd

from spotcore.report import plots
from spotcore.report.charts import Chart
from spotcore.report.wording import explanation, headline
from spotcore.stats.comparison import FALSE_DISCOVERY_RATE, Comparison
from spotcore.stats.differential import overall
from spotcore.stats.pca import principal_components

TOP_HITS, TOP_LEADS = 20, 10
MOST_CHARTS = 12


def listed(comparison: Comparison, solid: pd.Series | None = None) -> pd.DataFrame:
    """The hits; failing those, the nearest to significance; without tests, the largest changes among the ``solid``."""
    if comparison.differential.empty:
        return pd.DataFrame(columns=["p_value", "q_value", "changes"])
    tests = overall(comparison.differential)
    changes = comparison.differential.pivot(index="spot", columns="contrast", values="log2_fold_change")
    changes = changes[comparison.design.contrast_names]
    if len(comparison.hits):
        chosen = list(comparison.hits["spot"])
    elif comparison.tested:
        chosen = list(tests["p_value"].dropna().nsmallest(TOP_LEADS).index)
    else:
        chosen = list(
            (changes if solid is None else changes[solid]).abs().max(axis=1).dropna().nlargest(TOP_LEADS).index
        )
    return tests.loc[chosen, ["p_value", "q_value"]].assign(changes=changes.loc[chosen].to_numpy().tolist())


def summary(
    comparison: Comparison, names: Sequence[str], shown: Collection[Hashable], things: str, *, folds: bool = True
) -> dict[str, Any]:
    """The content for ``differences.html``. Without ``folds``, the base of the logs is unknown."""
    design, logs, hits = comparison.design, comparison.log2_volumes, len(comparison.hits)
    styles = plots.group_styles([*design.groups, *design.samples["group"]])
    by_contrast = dict(list(comparison.differential.set_index("spot").groupby("contrast", sort=False)))
    unit = "log₂ fold change" if folds else "difference of logs"

    def chart(contrast: str) -> Chart:
        if by_contrast[contrast]["p_value"].notna().any():
            return plots.volcano(by_contrast[contrast], contrast, unit, FALSE_DISCOVERY_RATE, shown)
        return plots.change_by_volume(by_contrast[contrast], logs.mean(axis=1), contrast, unit, shown)

    found = principal_components(design.units.ratios(logs.to_numpy()).T) if len(names) > 2 else None
    return {
        "headline": headline(comparison, things),
        "explanation": explanation(comparison),
        "things": things,
        "folds": folds,
        "design": design,
        "styles": styles,
        "tested": comparison.tested,
        "hits": hits,
        "rate": FALSE_DISCOVERY_RATE,
        "list_title": f"{things.capitalize()} that differ"
        if hits
        else "Nearest to significance"
        if comparison.tested
        else "Largest changes",
        "contrasts": [
            {"name": name, "tested": own["p_value"].count(), "hits": (own["q_value"] < FALSE_DISCOVERY_RATE).sum()}
            for name, own in by_contrast.items()
        ],
        "contrast_charts": [chart(contrast) for contrast in design.contrast_names[:MOST_CHARTS]],
        "components": found and plots.components(found, names, [styles[group] for group in design.samples["group"]]),
    }
