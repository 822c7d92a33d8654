"""The statistical plots of a report."""

from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from spotcore.report.charts import Axis, Chart, Mark
from spotcore.stats.pca import Components

GROUP_STYLES = 8  # the colours in style.css
MOST_LABELS = 30  # among more samples, only outliers are named
LABEL_CHARACTERS = 24


def group_styles(groups: Iterable[str]) -> dict[str, str]:
    """The CSS class that colours each group."""
    return {group: f"group{number % GROUP_STYLES}" for number, group in enumerate(dict.fromkeys(groups))}


def volcano(tests: pd.DataFrame, contrast: str, unit: str, rate: float, shown: Collection[Hashable]) -> Chart:
    """``tests`` are one contrast's rows, by spot. The spots that are ``shown`` get their number and a link."""
    tests = tests.dropna(subset="p_value").sort_values("p_value", kind="stable")
    height = -np.log10(tests["p_value"].clip(1e-300))
    hit = tests["hit"]
    marks = [
        _spot_mark(spot, change, y, direction(change) if is_hit else "plain", spot in shown)
        for spot, change, y, is_hit in zip(tests.index, tests["log2_fold_change"], height, hit, strict=True)
    ]
    reach = max(tests["log2_fold_change"].abs().max(), 0.5)
    rules = [(-np.log10(rate * hit.sum() / len(tests)), f"q = {rate:g}")] if hit.any() else []
    x = Axis.around(f"{unit}, {contrast}", [-reach, reach])
    y = Axis.around("\N{MINUS SIGN}log₁₀ p", [0, 2, *height])
    return Chart(f"Volcano plot, {contrast}", x, y, marks, rules)


def change_by_volume(
    tests: pd.DataFrame, logs: pd.Series, contrast: str, unit: str, shown: Collection[Hashable]
) -> Chart:
    """What stands in for the volcano plot where there are no p-values."""
    both = pd.DataFrame({"change": tests["log2_fold_change"], "size": logs}).dropna()
    marks = [
        _spot_mark(spot, size, change, direction(change) if spot in shown else "plain", spot in shown)
        for spot, change, size in zip(both.index, both["change"], both["size"], strict=True)
    ]
    x = Axis.around("Mean log volume", list(both["size"]))
    y = Axis.around(f"{unit}, {contrast}", [-1, 1, *both["change"]])
    return Chart(f"Change by volume, {contrast}", x, y, marks)


def components(pca: Components, names: Sequence[str], styles: Sequence[str]) -> Chart:
    """The samples on the first two principal components, each with its name and CSS class."""
    marks = []
    for (x, y), is_outlier, name, style in zip(pca.scores, pca.outliers, names, styles, strict=True):
        classes = f"large {style} outlier" if is_outlier else f"large {style}"
        label = name[:LABEL_CHARACTERS] if is_outlier or len(names) <= MOST_LABELS else ""
        marks.append(Mark(x, y, classes, name, label))
    x, y = (
        Axis.around(f"Component {number + 1} ({share:.0%} of the variance)", list(pca.scores[:, number]))
        for number, share in enumerate(pca.shares)
    )
    return Chart("Principal components of the samples", x, y, marks)


def by_group(values: pd.DataFrame, groups: Sequence[str], title: str) -> Chart:
    """One spot's ``value`` on each ``image``, by ``group``."""
    rows = values.dropna(subset="value")[["group", "value", "image"]].to_numpy()
    marks = []
    for number, (group, style) in enumerate(group_styles(groups).items()):
        members = rows[rows[:, 0] == group]
        places = number + (np.arange(len(members)) - (len(members) - 1) / 2) * min(0.12, 0.6 / max(len(members), 1))
        for x, (_, value, image) in zip(places, members, strict=True):
            marks.append(Mark(x, value, style, f"{image}: {value:.4g}"))
    x = Axis("", -0.5, len(groups) - 0.5, [(number, group[: 30 // len(groups)]) for number, group in enumerate(groups)])
    y = Axis.around(title, [mark.y for mark in marks], ticks=3)
    return Chart("Values by group", x, y, marks, width=250, height=170, left=48, bottom=24)


def direction(change: float) -> str:
    """The CSS class of a log fold change."""
    return "up" if change > 0 else "down"


def _spot_mark(spot: Hashable, x: float, y: float, style: str, shown: bool) -> Mark:
    if not shown:
        return Mark(x, y, style, f"Spot {spot}", spot=spot)
    return Mark(x, y, style, f"Spot {spot}", str(spot)[:LABEL_CHARACTERS], f"#spot-{spot}", spot=spot)
