"""What a report shows of the normalisation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.report.figures.inline import PAGE_MM, InlineFigure
from spotcore.report.figures.scatter import ratio_histogram
from spotcore.stats.comparison import Comparison
from spotcore.stats.differential import compare

MOST_CHARTS = 12  # as many as there are volcano plots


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


def _ratios(raw: Array, basis: Array, level: float, contrast: str) -> InlineFigure:
    caption = "The line is the ratio that was taken as no change."
    if basis.any():
        caption += " The factors rest on the green part."
    return InlineFigure.of(ratio_histogram(raw, basis, level, contrast, PAGE_MM), f"Ratios, {contrast}", caption)
