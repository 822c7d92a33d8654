"""The plots of a classification."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from spotcore.report.charts import Axis, Box, Chart, Line, Mark
from spotcore.stats.classification import Discrimination
from spotcore.stats.conventional import Conventional

IMPORTANT = 1.0  # the VIP from which a variable counts
MW_TICKS = (1, 2, 5, 10, 15, 20, 30, 50, 75, 100, 150, 250, 500)
HIGHER = (200, 80, 10)
LOWER = (11, 107, 176)
UNCHANGED = (247, 247, 247)
MINOR = "#e9ecf0"  # a variable that does not count
LOWEST_Q2 = -2  # that is drawn; a few far lower ones would flatten the plot


def score_plots(conventional: Conventional, names: Sequence[str], styles: Sequence[str]) -> list[Chart]:
    """The first component against the second and the third."""
    shares = conventional.by_component["r2y"].tolist()
    charts = []
    for other in range(1, min(len(shares), 3)):
        pairs = conventional.scores[:, [0, other]]
        marks = [Mark(x, y, f"large {style}", name) for (x, y), name, style in zip(pairs, names, styles, strict=True)]
        x, y = (Axis.around(f"t{n + 1} (R²Y {shares[n]:.2f})", list(conventional.scores[:, n])) for n in (0, other))
        charts.append(Chart(f"PLS-DA scores, components 1 and {other + 1}", x, y, marks))
    return charts


def permutation_plot(conventional: Conventional) -> Chart:
    """R2Y and Q2 of shuffled classes, against their correlation with the true ones."""
    table = conventional.permutations
    styles = {"r2y": "up", "q2": "down"}
    marks = [
        Mark(x, max(y, LOWEST_Q2), style if row else f"large {style}", f"{figure}: {y:.3f}")
        for figure, style in styles.items()
        for row, (x, y) in enumerate(zip(table["correlation"], table[figure], strict=True))
    ]
    lines = [
        Line(0, conventional.line(name)[1], 1, conventional.line(name).sum(), styles[name])
        for name in styles
        if conventional.has_lines
    ]
    heights = [0, 1, *(mark.y for mark in marks), *(line.y1 for line in lines)]
    x = Axis.around("Correlation of the permuted classes with the true ones", [0, 1])
    return Chart("Permutation plot", x, Axis.around("R²Y and Q²", heights), marks, lines=lines)


def null_distribution(discrimination: Discrimination) -> Chart:
    """A histogram of the held-out Q2 of shuffled classes, with that of the true ones marked."""
    counts, edges = np.histogram(discrimination.permuted_q2.clip(np.quantile(discrimination.permuted_q2, 0.005)), 30)
    boxes = [
        Box(left, right, 0, count, "#a9b2bd") for left, right, count in zip(edges, edges[1:], counts, strict=False)
    ]
    x = Axis.around("Held-out Q²", [edges[0], edges[-1], discrimination.q2])
    mark = Mark(discrimination.q2, counts.max(), "large up", label="true classes")
    line = Line(discrimination.q2, 0, discrimination.q2, counts.max(), "up")
    y = Axis.around("Permutations", [0, counts.max()])
    return Chart("Held-out Q² against chance", x, y, [mark], lines=[line], boxes=boxes)


def heat_map(variables: pd.DataFrame, title: str) -> Chart | None:
    """``vip`` and ``log_ratio`` on the pI/MW plane: of cells, of spots, or failing that at the spots' x and y."""
    counts = variables["chosen"] if "chosen" in variables else variables["vip"] > IMPORTANT
    reach = float(variables["log_ratio"][counts].abs().quantile(0.95)) or 1.0
    colours = [
        _colour(ratio / reach) if is_counted else MINOR
        for is_counted, ratio in zip(counts, variables["log_ratio"], strict=True)
    ]
    titles = [f"{name}: VIP {row.vip:.2f}, log ratio {row.log_ratio:.2f}" for name, row in variables.iterrows()]
    if "pi_low" in variables:
        sides = np.c_[variables[["pi_low", "pi_high"]], np.log10(variables[["mw_low", "mw_high"]])]
        boxes = list(map(Box, *sides.T.tolist(), colours, titles))
        return Chart(
            title, Axis.around("pI", list(sides[:, :2].ravel())), _mw_axis(list(sides[:, 2:].ravel())), [], boxes=boxes
        )
    if {"pi", "mw"} <= set(variables):
        places = np.c_[variables["pi"], np.log10(variables["mw"].where(variables["mw"] > 0))]
    elif {"x", "y"} <= set(variables):
        places = variables[["x", "y"]].to_numpy(float)
    else:
        return None
    order = [row for row in np.argsort(-variables["vip"].to_numpy()) if np.isfinite(places[row]).all()]
    marks = [
        Mark(
            places[row, 0],
            places[row, 1],
            "plain" if colours[row] == MINOR else "large",
            titles[row],
            colour="" if colours[row] == MINOR else colours[row],
        )
        for row in order
    ]
    across = list(places[order, 0])
    down = list(places[order, 1])
    if {"pi", "mw"} <= set(variables):
        return Chart(title, Axis.around("pI", across), _mw_axis(down), marks)
    return Chart(title, Axis.around("x", across), Axis.around("y", down).reversed(), marks)


def _mw_axis(logs: list[float]) -> Axis:
    axis = Axis.around("MW", logs)
    ticks = [(np.log10(tick * unit), f"{tick * unit:g}") for unit in (1, 1000) for tick in MW_TICKS]
    return Axis("MW", axis.low, axis.high, [tick for tick in ticks if axis.low < tick[0] < axis.high])


def _colour(share: float) -> str:
    strength = min(abs(np.nan_to_num(share)), 1)
    mixed = strength * np.array(HIGHER if share > 0 else LOWER) + (1 - strength) * np.array(UNCHANGED)
    return "#" + bytes(mixed.round().astype(np.uint8)).hex()
