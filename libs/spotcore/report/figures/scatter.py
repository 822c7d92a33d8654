"""The plots with a dot for each spot or sample, and the histogram of ratios."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from spotcore.core.arrays import Array
from spotcore.report.figures.annotate import label_points
from spotcore.report.figures.style import (
    DOWN,
    GREEN,
    GROUP_MARKERS,
    INK,
    PLAIN,
    UP,
    Plot,
    add_key,
    clipped,
    distinct_parts,
    group_colours,
    key_height_mm,
    shortened,
    styled,
    wrapped,
)
from spotcore.stats.hits import HitCriteria
from spotcore.stats.pca import Components

HEIGHT_SHARE = 0.8  # of the width, without the key
AXIS_MM = 16  # that the y axis takes from the width
DOT_POINTS = 3.2
SAMPLE_POINTS = 5.0
MOST_NAMED_SAMPLES = 30  # among more, only outliers are named
LABEL_CHARACTERS = 24
MOST_SPOTS_IN_THE_WAY = 400  # hits that labels keep clear of; more leave no room anyway
SMALLEST_P = 1e-300
BINS = 50
RULE: dict[str, Any] = {"color": "#566170", "linewidth": 0.5, "linestyle": (0, (4, 3)), "zorder": 1}


@styled()
def volcano(
    tests: pd.DataFrame, contrast: str, unit: str, criteria: HitCriteria, labels: Mapping[Any, str], width_mm: float
) -> Plot:
    """One contrast: significance against change; without p-values, change against volume.

    Parameters
    ----------
    tests : DataFrame
        By spot: ``log2_fold_change``, ``p_value``, ``q_value``, ``hit`` and the mean log ``abundance``.
    contrast, unit : str
        For the axis of the change.
    criteria : HitCriteria
        Drawn as dashed lines.
    labels : mapping
        The text beside some spots.
    width_mm : float
    """
    points = volcano_points(tests)
    tests = tests.loc[points.index]
    is_tested = tests["p_value"].notna().any()
    changes = tests["log2_fold_change"]
    kinds = {"Higher": tests["hit"] & (changes > 0), "Lower": tests["hit"] & (changes <= 0)}
    texts = [f"{kind} ({is_kind.sum():,})" for kind, is_kind in kinds.items()]
    plot, axes = _plot(width_mm, texts)
    _dots(axes, points[~tests["hit"]], PLAIN, "o", 0.6 * DOT_POINTS)
    handles = [_dots(axes, points[kinds["Higher"]], UP, "^"), _dots(axes, points[kinds["Lower"]], DOWN, "v")]
    title = "No p-values, and so no hits"
    if is_tested or not criteria.limits:
        title = f"Hits: {criteria.words}"
        add_key(plot, handles, texts)
    axes.set_title(wrapped(title, width_mm - AXIS_MM), loc="left")
    least = np.log2(criteria.min_fold)
    reach = 1.12 * max(changes.abs().max() if len(changes) else 0, least, 0.5)
    if is_tested:
        axes.set(xlim=(-reach, reach), ylim=(0, 1.1 * max(points["y"].max(), 2)), ylabel="\N{MINUS SIGN}log10 p")
        axes.set_xlabel(wrapped(f"{unit}, {contrast}", width_mm - AXIS_MM))
        if limit := _limit_on_p(tests, criteria):
            axes.axhline(-np.log10(limit), **RULE)
    else:
        axes.set(xlabel="Mean log2 volume", ylim=(-reach, reach))
        axes.set_ylabel(wrapped(f"{unit}, {contrast}", HEIGHT_SHARE * width_mm - AXIS_MM))
    for change in (-least, least) if least else ():
        (axes.axvline if is_tested else axes.axhline)(change, **RULE)
    plot.settle()
    _label_spots(axes, points, labels, tests["hit"])
    return plot


def volcano_points(tests: pd.DataFrame) -> pd.DataFrame:
    """By spot, the ``x`` and ``y`` at which `volcano` draws it."""
    if tests["p_value"].notna().any():
        return pd.DataFrame(
            {"x": tests["log2_fold_change"], "y": -np.log10(tests["p_value"].clip(SMALLEST_P))}
        ).dropna()
    return pd.DataFrame({"x": tests["abundance"], "y": tests["log2_fold_change"]}).dropna()


def _limit_on_p(tests: pd.DataFrame, criteria: HitCriteria) -> float:
    """The p-value from which spots pass; 0 if there is no limit, or none passes q."""
    limits = dict(criteria.limits)
    if "q_value" in limits:
        limits["q_value"] *= (tests["q_value"] < limits["q_value"]).mean()
    return min(limits.values(), default=0)


@styled()
def components(
    pca: Components, names: Sequence[str], groups: Sequence[str], order: Sequence[str], width_mm: float
) -> Plot:
    """The samples on the first two principal components. ``order`` lists the groups, and fixes their colours."""
    colours = group_colours([*order, *groups])
    texts = list(colours)
    plot, axes = _plot(width_mm, texts)
    points = pd.DataFrame(pca.scores, columns=["x", "y"])
    handles = [
        _dots(
            axes, points[np.array(groups) == group], colour, GROUP_MARKERS[number % len(GROUP_MARKERS)], SAMPLE_POINTS
        )
        for number, (group, colour) in enumerate(colours.items())
    ]
    if pca.outliers.any():
        handles += axes.plot(
            *pca.scores[pca.outliers].T, "o", markersize=1.9 * SAMPLE_POINTS, mfc="none", mec=INK, mew=0.6
        )
        texts.append("Stands apart")
    add_key(plot, handles, texts)
    axes.set_xlabel(f"PC1 ({pca.shares[0]:.0%} of the variance)")
    axes.set_ylabel(f"PC2 ({pca.shares[1]:.0%} of the variance)")
    axes.margins(0.14)
    plot.settle()
    is_named = pca.outliers | (len(names) <= MOST_NAMED_SAMPLES)
    labels = [shortened(name, LABEL_CHARACTERS) for name in distinct_parts(map(str, names))]
    label_points(axes, pca.scores, list(np.where(is_named, labels, "")), 0.7 * SAMPLE_POINTS)
    return plot


@styled()
def ratio_histogram(raw: Array, basis: Array, level: float, contrast: str, width_mm: float) -> Plot:
    """The log2 ratios before normalising, those of the ``basis`` in green, and the ``level`` taken as no change."""
    known = np.isfinite(raw)
    low, high = np.quantile(raw[known], [0.005, 0.995])
    edges = np.linspace(min(low, level - 0.5), max(high, level + 0.5), BINS + 1)
    plot = Plot.sized(width_mm, 0.55 * width_mm)
    axes = plot.add_subplot()
    for is_counted, colour in ((known, PLAIN), (known & basis, GREEN)):
        axes.stairs(np.histogram(raw[is_counted].clip(edges[0], edges[-1]), edges)[0], edges, fill=True, color=colour)
    axes.axvline(level, color=INK, linewidth=0.8)
    axes.set(xlabel=wrapped(f"log2 ratio before normalising, {contrast}", width_mm - AXIS_MM), ylabel="Count")
    return plot


@styled()
def two_studies(pairs: pd.DataFrame, titles: Sequence[str], labels: Mapping[Any, str], width_mm: float) -> Plot:
    """The log2 changes ``x`` and ``y`` of the same spots in two studies, marked by ``hit_x`` and ``hit_y``."""
    pairs = pairs.dropna(subset=["x", "y"])
    kinds = [
        ("Hit in both", pairs["hit_x"] & pairs["hit_y"], UP, "o"),
        ("Only in the first", pairs["hit_x"] & ~pairs["hit_y"], DOWN, "s"),
        ("Only in the second", ~pairs["hit_x"] & pairs["hit_y"], GREEN, "^"),
    ]
    texts = [f"{text} ({is_kind.sum():,})" for text, is_kind, _, _ in kinds]
    plot, axes = _plot(width_mm, texts, 1.0)
    is_hit = pairs["hit_x"] | pairs["hit_y"]
    _dots(axes, pairs[~is_hit], PLAIN, "o", 0.6 * DOT_POINTS)
    add_key(plot, [_dots(axes, pairs[is_kind], colour, marker) for _, is_kind, colour, marker in kinds], texts)
    reach = 1.1 * float(np.abs(pairs[["x", "y"]].to_numpy()).max(initial=0.5))
    x_title, y_title = (wrapped(f"log2 fold change, {title}", width_mm - AXIS_MM) for title in titles)
    axes.set(xlim=(-reach, reach), ylim=(-reach, reach), xlabel=x_title, ylabel=y_title)
    axes.axline((0, 0), slope=1, **RULE)
    plot.settle()
    _label_spots(axes, pairs[["x", "y"]], labels, is_hit)
    return plot


def _plot(width_mm: float, key: Sequence[str], height_share: float = HEIGHT_SHARE) -> tuple[Plot, Axes]:
    plot = Plot.sized(width_mm, height_share * width_mm + key_height_mm(key, width_mm))
    return plot, plot.add_subplot()


def _dots(axes: Axes, points: pd.DataFrame, colour: str, marker: str, size: float = DOT_POINTS) -> Any:
    return axes.plot(points["x"].to_numpy(), points["y"].to_numpy(), marker, color=colour, markersize=size, mew=0)[0]


def _label_spots(axes: Axes, points: pd.DataFrame, labels: Mapping[Any, str], is_hit: pd.Series) -> None:
    in_the_way = points[points.index.isin(list(labels)) | (is_hit & (is_hit.sum() <= MOST_SPOTS_IN_THE_WAY))]
    texts = [clipped(labels.get(spot, ""), LABEL_CHARACTERS) for spot in in_the_way.index]
    label_points(axes, in_the_way.to_numpy(), texts, 0.55 * DOT_POINTS)
