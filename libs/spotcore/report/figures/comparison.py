"""The figures that any comparison has, whether of gels or of a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.errors import InputError
from spotcore.report.figures import scatter
from spotcore.report.figures.heatmap import heat_map
from spotcore.report.figures.power import power_plot
from spotcore.report.figures.style import CHARACTER_MM, SINGLE_MM, Plot
from spotcore.stats.comparison import Comparison
from spotcore.stats.pca import Components, principal_components
from spotcore.stats.power import Precision

KINDS = ("volcano", "heatmap", "pca", "power")
FOLDS = (1.25, 1.5, 2, 3)  # true changes, as multiples of the least one that is a hit
LABEL_SHARE = 0.3  # of a volcano plot's width
MOST_HEAT_ROWS = 60  # of the hits; so many still get their labels
VARIABLE_ROWS = 40  # that a heat map shows where there are hardly any hits
FEWEST_HEAT_HITS = 2
MOST_CLUSTERED = 5000  # time and memory grow with the square


@dataclass(frozen=True, eq=False)
class ComparisonFigures:
    """Draws them. Each method raises `InputError` where the data do not allow its figure.

    Attributes
    ----------
    comparison : Comparison
    names : list of str
        Of the images.
    labels : mapping
        What to write for a spot, where that is more than its number.
    has_fold_changes : bool
        False where the base of the logs is unknown.
    """

    comparison: Comparison
    names: list[str]
    labels: Mapping[Any, str] = field(default_factory=dict)
    has_fold_changes: bool = True

    def label(self, spot: object) -> str:
        return self.labels.get(spot, str(spot))

    def contrast(self, name: str | None) -> str:
        """The contrast of that name, which must have a fold change; by default the one with the most hits."""
        choices = self.comparison.design.contrast_names
        if not choices:
            raise InputError("the results", "there is one group, and so no contrast", "Choose another figure.")
        if name is None:
            counts = self.comparison.all_hits["contrast"].value_counts()
            return max(choices, key=lambda choice: counts.get(choice, 0))
        if name not in choices:
            raise InputError(
                "--contrast", f"none with a fold change is called {name!r}", f"Choose from: {'; '.join(choices)}."
            )
        return name

    def tests(self, contrast: str) -> pd.DataFrame:
        """By spot, the surest first, as `scatter.volcano` takes them."""
        comparison = self.comparison
        tests = comparison.differential.assign(hit=comparison.is_hit)
        tests = tests[tests["contrast"] == contrast].set_index("spot")
        return tests.assign(abundance=comparison.log2_volumes.mean(axis=1)).sort_values("p_value", kind="stable")

    def volcano(self, contrast: str, spots: Sequence[Any], width_mm: float = SINGLE_MM) -> Plot:
        """With labels on these spots: their numbers alone, where their names would hide the plot."""
        unit = "log2 fold change" if self.has_fold_changes else "Difference of logs"
        longest = width_mm * LABEL_SHARE / CHARACTER_MM
        labels = {spot: self.label(spot) if len(self.label(spot)) <= longest else str(spot) for spot in spots}
        return scatter.volcano(self.tests(contrast), contrast, unit, self.comparison.criteria, labels, width_mm)

    def components(self) -> Components:
        if len(self.names) < 3:
            raise InputError("pca", "it needs three images or more", "Choose another figure.")
        return principal_components(self.comparison.design.units.ratios(self.comparison.log2_volumes.to_numpy()).T)

    def pca(self, width_mm: float = SINGLE_MM) -> Plot:
        design = self.comparison.design
        return scatter.components(self.components(), self.names, list(design.samples["group"]), design.groups, width_mm)

    def heat_rows(self) -> tuple[list[Any], str]:
        """The spots that a heat map shows unless others are chosen, and what they are in words."""
        hits = list(self.comparison.hit_spots)
        if len(hits) > MOST_HEAT_ROWS:
            return hits[:MOST_HEAT_ROWS], f"The {MOST_HEAT_ROWS} surest of {len(hits):,} hits"
        if len(hits) >= FEWEST_HEAT_HITS:
            return hits, f"The {len(hits)} hits"
        # Among the faint ones, the most variable would be the noisiest.
        abundance = self.comparison.log2_volumes.mean(axis=1)
        strong = self._compared_logs()[abundance >= abundance.median()]
        spots = list(strong.std(axis=1).dropna().nlargest(VARIABLE_ROWS).index)
        return spots, f"The {len(spots)} most variable among the stronger half"

    def heatmap(self, spots: Sequence[Any], width_mm: float) -> Plot:
        logs = self._compared_logs().loc[list(spots)].dropna(how="all")
        if logs.shape[1] < 3 or not 0 < len(logs) <= MOST_CLUSTERED:
            cause = f"it needs three images or more, and 1 to {MOST_CLUSTERED:,} spots"
            raise InputError("heatmap", cause, "Choose other spots, or another figure.")
        design = self.comparison.design
        names = [self.names[index] for index in logs.columns.to_numpy()]
        groups = list(design.samples["group"].iloc[logs.columns.to_numpy()])
        plot = heat_map(logs.to_numpy(), list(map(self.label, logs.index)), names, groups, design.groups, width_mm)
        plot.rows = tuple((logs.index[row], top, height) for row, top, height in plot.rows)
        return plot

    def power(self, contrast: str, folds: Sequence[float] = (), width_mm: float = SINGLE_MM) -> Plot:
        if not self.has_fold_changes:
            raise InputError("power", "the base of the table's logarithms is unknown", "Compare it again with --scale.")
        if not all(1 < fold < np.inf for fold in folds):
            raise InputError("--fold", "not a fold change", "Give one above 1, such as 1.5.")
        precision = Precision.of(self.comparison, contrast)
        if precision is None:
            raise InputError(
                "power", "without replicates the variance is unknown", "It needs two samples in each group."
            )
        folds = folds or [float(f"{fold * self.comparison.criteria.min_fold:.3g}") for fold in FOLDS]
        return power_plot(precision, folds, self.comparison.criteria, width_mm)

    def _compared_logs(self) -> pd.DataFrame:
        """Without a pooled standard, to which they are then ratios. The columns are the images' places."""
        logs = self.comparison.log2_volumes
        units = self.comparison.design.units
        return pd.DataFrame(units.ratios(logs.to_numpy()), logs.index).iloc[
            :, np.flatnonzero(units.membership.any(axis=0))
        ]
