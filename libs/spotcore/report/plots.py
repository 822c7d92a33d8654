"""The statistical plots of a report."""

from collections.abc import Collection, Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from spotcore.report.charts import Axis, Chart, Mark
from spotcore.stats.pca import Components

GROUP_STYLES = 8
MOST_LABELS = 30


def group_styles(groups: Iterable[str]) -> dict[str, str]:
    return {group: f"group{number % GROUP_STYLES}" for number, group in enumerate(dict.fromkeys(groups))}


def volcano(tests: pd.DataFrame, contrast: str, unit: str, rate: float, shown: Collection[Hashable]) -> Chart:
    """``tests`` are one contrast's rows, by spot. The spots that are ``shown`` get their number and a link."""
    tests = tests.dropna(subset="p_value").sort_values("p_value", kind="stable")
    height, hit = -np.log10(tests["p_value"].clip(1e-300)), tests["q_value"] < rate
    marks = [
        _spot_mark(spot, change, y, direction(change) if is_hit else "plain", spot in shown)
        for spot, change, y, is_hit in zip(tests.index, tests["log2_fold_change"], height, hit, strict=True)
    ]
    reach = max(tests["log2_fold_change"].abs().max(), 0.5)
    rules = [(-np.log10(rate * hit.sum() / len(tests)), f"q = {rate:g}")] if hit.any() else []
    x, y = Axis.around(f"{unit}, {contrast}", [-reach, reach]), [0, 2, *height]
    return Chart(f"Volcano plot, {contrast}", x, Axis.around("\N{MINUS SIGN}log₁₀ p", y), marks, rules)


def change_by_volume(
    tests: pd.DataFrame, logs: pd.Series, contrast: str, unit: str, shown: Collection[Hashable]
) -> Chart:
    """What stands in for the volcano plot where there are no p-values."""
    both = pd.DataFrame({"change": tests["log2_fold_change"], "size": logs}).dropna()
    marks = [
        _spot_mark(spot, size, change, direction(change) if spot in shown else "plain", spot in shown)
        for spot, change, size in zip(both.index, both["change"], both["size"], strict=True)
    ]
    x, y = Axis.around("Mean log volume", list(both["size"])), [-1, 1, *both["change"]]
    return Chart(f"Change by volume, {contrast}", x, Axis.around(f"{unit}, {contrast}", y), marks)


def components(found: Components, names: Sequence[str], styles: Sequence[str]) -> Chart:
    marks = [
        Mark(x, y, f"large {style}" + " outlier" * odd, name, name[:24] * (odd or len(names) <= MOST_LABELS))
        for (x, y), odd, name, style in zip(found.scores, found.outliers.tolist(), names, styles, strict=True)
    ]
    x, y = (
        Axis.around(f"Component {number + 1} ({share:.0%} of the variance)", list(found.scores[:, number]))
        for number, share in enumerate(found.shares)
    )
    return Chart("Principal components of the samples", x, y, marks)


def by_group(values: pd.DataFrame, groups: Sequence[str], title: str) -> Chart:
    """One spot's ``value`` on each ``image``, by ``group``."""
    rows, marks = values.dropna(subset="value")[["group", "value", "image"]].to_numpy(), []
    for number, (group, style) in enumerate(group_styles(groups).items()):
        own = rows[rows[:, 0] == group]
        places = number + (np.arange(len(own)) - (len(own) - 1) / 2) * min(0.12, 0.6 / max(len(own), 1))
        for x, (_, value, image) in zip(places, own, strict=True):
            marks.append(Mark(x, value, style, f"{image}: {value:.4g}"))
    x = Axis("", -0.5, len(groups) - 0.5, [(number, group[: 30 // len(groups)]) for number, group in enumerate(groups)])
    y = Axis.around(title, [mark.y for mark in marks], ticks=3)
    return Chart("Values by group", x, y, marks, width=250, height=170, left=48, bottom=24)


def direction(change: float) -> str:
    return "up" if change > 0 else "down"


def _spot_mark(spot: Hashable, x: float, y: float, style: str, shown: bool) -> Mark:
    return Mark(x, y, style, f"Spot {spot}", str(spot)[:24] * shown, f"#spot-{spot}" * shown, spot=spot)
