"""What every report of a comparison shows."""

import re
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.errors import InputError
from spotcore.report import plots
from spotcore.report.figures.comparison import FEWEST_HEAT_HITS, ComparisonFigures
from spotcore.report.figures.inline import PAGE_MM, InlineFigure
from spotcore.report.figures.scatter import volcano_points
from spotcore.report.figures.style import Plot
from spotcore.report.normalization import normalization_content
from spotcore.report.wording import explanation, headline
from spotcore.stats.comparison import Comparison
from spotcore.stats.differential import overall
from spotcore.stats.pca import Components

TOP_HITS = 20  # that get a picture each
TOP_LEADS = 10  # spots that are listed where there is no hit
LONG_CONTRAST = 50  # characters; a longer name would fill a table's head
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
    shown: Sequence[Hashable],
    row_noun: str,
    *,
    has_fold_changes: bool = True,
    labels: Mapping[Any, str] | None = None,
) -> dict[str, Any]:
    """The content for ``differences.html``. Without ``has_fold_changes``, the base of the logs is unknown."""
    design = comparison.design
    hits = len(comparison.hit_spots)
    by_contrast = dict(
        list(comparison.differential.assign(hit=comparison.is_hit).set_index("spot").groupby("contrast", sort=False))
    )
    figures = ComparisonFigures(comparison, list(names), labels or {}, has_fold_changes)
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
        **page_key(comparison),
        "tested": comparison.tested,
        "hits": hits,
        "criteria": comparison.criteria.words,
        "error_words": comparison.error_words,
        "list_title": list_title,
        "contrasts": [
            {"name": name, "tested": tests["p_value"].count(), "hits": tests["hit"].sum()}
            for name, tests in by_contrast.items()
        ],
        "shown": set(shown),
        "contrast_charts": [
            _volcano(figures, contrast, shown, row_noun) for contrast in design.contrast_names[:MOST_CHARTS]
        ],
        **_overview(figures),
    }


def page_key(comparison: Comparison) -> dict[str, Any]:
    """How a page shows groups and contrasts: ``styles`` and ``axis_names`` by group, and ``short_contrasts``."""
    design = comparison.design
    styles = plots.group_styles([*design.groups, *design.samples["group"]])
    axis_names = dict(zip(styles, plots.axis_names(list(styles)), strict=True))
    contrasts = comparison.differential["contrast"].unique()
    return {
        "styles": styles,
        "axis_names": axis_names,
        "short_contrasts": {name: _with_letters(str(name), axis_names) for name in contrasts},
    }


def _with_letters(contrast: str, axis_names: dict[str, str]) -> str:
    """A long contrast's name, with its groups as the page's key has them."""
    if len(contrast) <= LONG_CONTRAST:
        return contrast
    groups = "|".join(map(re.escape, sorted(axis_names, key=len, reverse=True)))
    return re.sub(rf"(?<!\S)({groups})(?= vs | by |$)", lambda group: axis_names[group[0]], contrast)


def components_figure(plot: Plot, pca: Components, names: Sequence[str]) -> InlineFigure:
    """A PCA plot for a page, on which each dot tells its sample's name."""
    caption = "Made without the groups. Similar samples lie close together; a ringed one stands apart, and was kept."
    return InlineFigure.of(plot, "Principal components of the samples", caption, pd.DataFrame(pca.scores, list(names)))


def _volcano(figures: ComparisonFigures, contrast: str, shown: Sequence[Any], row_noun: str) -> InlineFigure:
    tests = figures.tests(contrast)
    has_hits = len(figures.comparison.hit_spots) > 0
    labelled = [spot for spot in shown if tests["hit"][spot] or not has_hits][:TOP_LEADS]
    plot = replace(figures, labels={}).volcano(contrast, labelled, PAGE_MM)
    kind = "Volcano plot" if tests["p_value"].notna().any() else "Change by volume"
    return InlineFigure.of(plot, f"{kind}, {contrast}", f"A dot for each of the {row_noun}.", volcano_points(tests))


def _overview(figures: ComparisonFigures) -> dict[str, InlineFigure | None]:
    """The PCA, the heat map and the power plot; None for each that the data do not allow."""
    overview: dict[str, InlineFigure | None] = dict.fromkeys(["components", "heat_map", "power"])
    with suppress(InputError):
        overview["components"] = components_figure(figures.pca(PAGE_MM), figures.components(), figures.names)
    with suppress(InputError):
        spots, words = figures.heat_rows()
        caption = f"{words}, clustered by average linkage."
        if len(figures.comparison.hit_spots) >= FEWEST_HEAT_HITS:
            caption += " They were chosen for differing, so it is no further evidence if the groups part here."
        overview["heat_map"] = InlineFigure.of(figures.heatmap(spots, PAGE_MM), "Heat map", caption)
    with suppress(InputError):
        contrast = figures.contrast(None)
        caption = f"The samples that a true change would need, at this study's own variance in {contrast}."
        overview["power"] = InlineFigure.of(figures.power(contrast, width_mm=PAGE_MM), "Power", caption)
    return overview
