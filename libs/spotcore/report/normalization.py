"""What a report shows of the normalisation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.report.charts import Axis, Box, Chart, Line
from spotcore.stats.comparison import Comparison
from spotcore.stats.differential import compare

MOST_CHARTS = 12  # as many as there are volcano plots
BINS = 50
BASIS_COLOUR = "#00876c"
OTHER_COLOUR = "#a9b2bd"


def normalization_content(comparison: Comparison, names: Sequence[str]) -> dict[str, Any]:
    """For the macro in ``normalization.html``: each image's factor, and the ratios of each contrast."""
    design = comparison.design
    basis = np.zeros(len(comparison.log2_volumes), bool) if comparison.basis is None else comparison.basis
    shifts = compare(pd.DataFrame(np.log2(comparison.factors)[None]), design).set_index("contrast")["log2_fold_change"]
    changes = dict(list(comparison.differential.groupby("contrast")["log2_fold_change"]))
    contrasts = [contrast.name for contrast in design.usual_differences if changes[contrast.name].notna().any()]
    return {
        "words": comparison.normalization.words,
        "basis": int(basis.sum()),
        "factors": list(zip(names, design.samples["group"], comparison.factors, strict=True)),
        "charts": [
            _ratios(changes[name].to_numpy() + shifts[name], basis, shifts[name], name)
            for name in contrasts[:MOST_CHARTS]
        ],
    }


def _ratios(raw: Array, basis: Array, level: float, contrast: str) -> Chart:
    """A histogram of the log2 ratios before normalising, with a line at the ``level`` that was taken as no change."""
    known = np.isfinite(raw)
    low, high = np.quantile(raw[known], [0.005, 0.995])
    edges = np.linspace(min(low, level - 0.5), max(high, level + 0.5), BINS + 1)
    clipped = raw.clip(edges[0], edges[-1])
    totals = np.histogram(clipped[known], edges)[0]
    in_basis = np.histogram(clipped[known & basis], edges)[0]
    boxes = [
        Box(edges[at], edges[at + 1], 0, counts[at], colour)
        for counts, colour in ((totals, OTHER_COLOUR), (in_basis, BASIS_COLOUR))
        for at in np.flatnonzero(counts)
    ]
    x = Axis.around(f"log₂ ratio before normalising, {contrast}", [edges[0], edges[-1]])
    y = Axis.around("Count", [0, totals.max()])
    line = Line(level, y.low, level, y.high, "level")
    return Chart(f"Ratios, {contrast}", x, y, [], lines=[line], boxes=boxes, height=300)
