"""The plot of power against the number of samples."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import MaxNLocator

from spotcore.report.figures.scatter import AXIS_MM, RULE
from spotcore.report.figures.style import (
    DOWN,
    GREEN,
    INK,
    PLAIN,
    SMALL_POINTS,
    UP,
    Plot,
    add_key,
    key_height_mm,
    styled,
    wrapped,
)
from spotcore.stats.hits import HitCriteria
from spotcore.stats.power import CHANGED_SHARE, MOST_SAMPLES, WANTED_POWER, Precision

STYLES = ((UP, "-"), (DOWN, "--"), (GREEN, "-."), (INK, ":"))
AXIS_SAMPLES = (12, 40)  # the least reach of the axis, and the greatest that a slow curve is followed to
CURVE_POINTS = 40


@styled()
def power_plot(precision: Precision, folds: Sequence[float], criteria: HitCriteria, width_mm: float) -> Plot:
    """A curve for each true fold change, whose key gives the samples that it needs."""
    needed = [precision.samples_needed(fold, criteria) for fold in folds]
    texts = [
        f"{fold:g}-fold: n = {size}" if size else f"{fold:g}-fold: n > {MOST_SAMPLES}"
        for fold, size in zip(folds, needed, strict=True)
    ]
    largest = max(np.clip(1.2 * max(size or MOST_SAMPLES for size in needed), *AXIS_SAMPLES), 1.3 * precision.samples)
    sizes = np.unique(np.geomspace(2, largest, CURVE_POINTS).round())
    plot = Plot.sized(width_mm, 0.8 * width_mm + key_height_mm(texts, width_mm))
    axes = plot.add_subplot()
    handles = []
    for number, fold in enumerate(folds):
        colour, dashes = STYLES[number % len(STYLES)]
        handles += axes.plot(sizes, 100 * precision.power(fold, sizes, criteria), color=colour, linestyle=dashes)
    axes.axhline(100 * WANTED_POWER, **RULE)
    axes.axvline(precision.samples, color=PLAIN, linewidth=0.8, zorder=1)
    axes.text(precision.samples, 101.5, " this study", size=SMALL_POINTS, va="bottom")
    axes.set(xlim=(1.5, sizes[-1]), ylim=(0, 107), xlabel="Independent samples per group, n")
    axes.set_ylabel("Power: changed spots found (%)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    assumed = f", if {CHANGED_SHARE:.0%} of the spots change" if "q_value" in criteria.limits else ""
    title = f"Hits: {criteria.words}{assumed}. The key gives n for {WANTED_POWER:.0%} power."
    axes.set_title(wrapped(title, width_mm - AXIS_MM), loc="left")
    add_key(plot, handles, texts)
    return plot
