"""The statistical plots of a report."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.report.charts import Axis, Chart, Mark
from spotcore.stats.pca import principal_components

GROUP_STYLES = 8


def group_style(number: int) -> str:
    return f"group{number % GROUP_STYLES}"


def volcano(tests: pd.DataFrame, contrast: str, rate: float, shown: Collection[int]) -> Chart:
    """``tests`` are one contrast's rows, by spot. The spots that are ``shown`` get their number and a link."""
    tests = tests.dropna(subset="p_value").sort_values("p_value", kind="stable")
    height, hit = -np.log10(tests["p_value"].clip(1e-300)), tests["q_value"] < rate
    marks = [
        _spot_mark(spot, change, y, direction(change) if is_hit else "plain", spot in shown)
        for spot, change, y, is_hit in zip(tests.index, tests["log2_fold_change"], height, hit, strict=True)
    ]
    reach = max(tests["log2_fold_change"].abs().max(), 1.0)
    rules = [(-np.log10(rate * hit.sum() / len(tests)), f"q = {rate:g}")] if hit.any() else []
    x, y = Axis.around(f"log\N{SUBSCRIPT TWO} fold change, {contrast}", [-reach, reach]), [0, 2, *height]
    return Chart(f"Volcano plot, {contrast}", x, Axis.around("\N{MINUS SIGN}log₁₀ p", y), marks, rules)


def change_by_volume(tests: pd.DataFrame, volumes: pd.Series, contrast: str, shown: Collection[int]) -> Chart:
    """What stands in for the volcano plot where there are no p-values."""
    both = pd.DataFrame({"change": tests["log2_fold_change"], "size": np.log10(volumes[volumes > 0])}).dropna()
    marks = [
        _spot_mark(spot, size, change, direction(change) if spot in shown else "plain", spot in shown)
        for spot, change, size in zip(both.index, both["change"], both["size"], strict=True)
    ]
    x, y = Axis.around("log₁₀ mean volume", list(both["size"])), [-1, 1, *both["change"]]
    return Chart(f"Fold change by volume, {contrast}", x, Axis.around(f"log₂ fold change, {contrast}", y), marks)


def components(log2_volumes: Array, names: Sequence[str], styles: Sequence[str]) -> Chart:
    scores, shares = principal_components(log2_volumes)
    marks = [
        Mark(x, y, f"large {style}", name, name[:24]) for (x, y), name, style in zip(scores, names, styles, strict=True)
    ]
    x, y = (Axis.around(f"Component {n + 1} ({shares[n]:.0%} of the variance)", list(scores[:, n])) for n in (0, 1))
    return Chart("Principal components of the images", x, y, marks)


def by_group(values: pd.DataFrame, groups: Sequence[str]) -> Chart:
    """One spot's ``normalized`` volume on each ``image``, by ``group``, against the mean of the highest group."""
    values = values.dropna(subset="normalized")
    top = max(values.groupby("group")["normalized"].mean().max(), 1e-300)
    marks = []
    for number, group in enumerate(groups):
        own = values[values["group"] == group]
        places = number + (np.arange(len(own)) - (len(own) - 1) / 2) * min(0.12, 0.6 / max(len(own), 1))
        for x, volume, image in zip(places, own["normalized"], own["image"], strict=True):
            marks.append(Mark(x, 100 * volume / top, group_style(number), f"{image}: {volume:.4g}"))
    x = Axis("", -0.5, len(groups) - 0.5, [(number, group[: 30 // len(groups)]) for number, group in enumerate(groups)])
    y = Axis.around("Relative volume, %", [0, *(mark.y for mark in marks)], ticks=3)
    return Chart("Volume by group", x, y, marks, width=250, height=170, left=48, bottom=24)


def direction(change: float) -> str:
    return "up" if change > 0 else "down"


def _spot_mark(spot: int, x: float, y: float, style: str, shown: bool) -> Mark:
    return Mark(x, y, style, f"Spot {spot}", str(spot) * shown, f"#spot-{spot}" * shown)
