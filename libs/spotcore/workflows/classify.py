"""Whether the samples of a table can be told apart, and by what."""

from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.output import Location, check_results, located, whole_folder
from spotcore.core.progress import Progress, silent
from spotcore.core.versioned import Format
from spotcore.core.writing import write_tables
from spotcore.report import patterns, plots
from spotcore.report.normalization import normalization_content
from spotcore.report.page import write_report
from spotcore.stats.classification import Cohort, Discrimination, Method, least_p_value
from spotcore.stats.comparison import Comparison
from spotcore.stats.design import Design, Question, make_design
from spotcore.stats.differential import q_values
from spotcore.stats.normalization import NONE, Normalization, ReferenceSpots
from spotcore.stats.pca import Components, principal_components
from spotcore.stats.units import own_where_empty
from spotcore.study.engine import Engine
from spotcore.study.local_engine import LocalEngine
from spotcore.workflows.predict import MODEL_FILE, SavedClassifier, predictions
from spotcore.workflows.tables.matrix import NUMBERED
from spotcore.workflows.tables.record import annotated, input_hashes, preparation
from spotcore.workflows.tables.rows import compare_rows
from spotcore.workflows.tables.sources import read_source
from spotcore.workflows.tables.variables import Variables

CLASSIFICATION_FORMAT = Format("spotcore-classification", 1)
TABLES = ("vip", "predictions", "components", "variables")
SIGNIFICANT = 0.05
TOP_VARIABLES = 10


@dataclass(frozen=True, eq=False)
class Separation:
    """All classes, or one pair of them."""

    groups: list[str]
    rows: Array
    found: Discrimination
    variables: pd.DataFrame  # vip and log_ratio, by name
    least_p: float  # that these samples allow, however well they are classified

    @property
    def untestable(self) -> str:
        """Why even a perfect classifier could have missed significance; empty if it could not."""
        if self.least_p >= SIGNIFICANT:
            return "too few samples to test"
        count = len(self.found.permuted_q2)
        if not count:
            return ""
        # Permutations that happen to give the true classes again count against them.
        repeats = count * self.least_p + 2 * np.sqrt(count * self.least_p)
        if SIGNIFICANT <= self.found.p_value <= (1 + repeats) / (1 + count) or SIGNIFICANT * (1 + count) <= 1:
            return "too few permutations to test"
        return ""

    @property
    def shown_variables(self) -> pd.DataFrame:
        """All that the classifier chose, if it chooses; else those with the highest VIP."""
        ranked = self.variables.sort_values("vip", ascending=False, kind="stable")
        return ranked[ranked["chosen"]] if "chosen" in ranked else ranked[:TOP_VARIABLES]

    @property
    def name(self) -> str:
        return f"{self.groups[1]} vs {self.groups[0]}" if len(self.groups) == 2 else "all classes"

    @property
    def summary(self) -> dict[str, Any]:
        figures = {name: getattr(self.found, name) for name in ("q2", "accuracy", "balanced_accuracy", "p_value")}
        return {
            **{name: None if np.isnan(value) else value for name, value in figures.items()},
            "permutations": len(self.found.permuted_q2),
            "untestable": self.untestable or None,
            "classes": self.groups,
            "conventional": self.found.conventional.figures,
        }


@dataclass(frozen=True, eq=False)
class ClassifiedTable:
    design: Design
    method: Method
    variables: Variables
    values: pd.DataFrame  # samples x variables, as classified
    groups: list[str]  # of each sample
    separations: list[Separation]  # all classes first
    pca: Components
    notes: list[str]
    comparison: Comparison | None  # which normalised the rows; None for cells

    @property
    def summary(self) -> dict[str, Any]:
        whole, *pairs = self.separations
        return {
            **whole.summary,
            "sizes": self.design.sizes.tolist(),
            "outliers": list(self.values.index[self.pca.outliers]),
            "pairs": [pair.summary for pair in pairs],
            "notes": self.notes,
        }

    @property
    def vip(self) -> pd.DataFrame:
        whole, *pairs = self.separations
        table = pd.concat([whole.variables, *(pair.variables.add_suffix(f" {pair.name}") for pair in pairs)], axis=1)
        table = table.rename_axis("variable").reset_index().sort_values("vip", ascending=False, kind="stable")
        return annotated(table, "variable", self.variables.annotation)

    @property
    def predictions(self) -> pd.DataFrame:
        """Of each sample, when it was held out."""
        table = predictions(list(self.values.index), self.design.groups, self.separations[0].found.scores)
        table.insert(1, "group", self.groups)
        return table.assign(outlier=self.pca.outliers)

    @property
    def headline(self) -> str:
        groups, found = self.design.groups, self.separations[0].found
        classes = f"{groups[1]} and {groups[0]}" if len(groups) == 2 else f"The {len(groups)} classes"
        if untestable := self.separations[0].untestable:
            return f"{classes}: {untestable}; {found.accuracy:.0%} of held-out samples are right"
        if np.isnan(found.p_value):
            return f"{classes}: {found.accuracy:.0%} of held-out samples are right, untested against chance"
        if found.p_value < SIGNIFICANT:
            return f"{classes} can be told apart: {found.accuracy:.0%} of held-out samples are right"
        return f"{classes} cannot be told apart beyond chance"


def classify_table(
    table: Location,
    samples: Location | None = None,
    out: Location | None = None,
    *,
    group: str | None = None,
    baseline: str | None = None,
    cells: str | None = None,
    linear_mw: bool = False,
    scale: str | None = None,
    normalize: str | None = None,
    reference_spots: ReferenceSpots | None = None,
    classifier: str = Method.classifier,
    scaling: str = Method.scaling,
    permutations: int | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    engine: Engine | None = None,
) -> ClassifiedTable:
    """Classify the samples of a table, a study's folder or a sheet of spot lists. With ``out``, write the results."""
    path, sheet, folder = Path(table), located(samples), located(out)
    check_results(folder, [path, sheet], TABLES, overwrite=overwrite)
    source, method = read_source(path, sheet, group, None), Method(classifier, scaling, permutations)
    design = make_design(source.samples, sheet or path, Question(baseline))
    reading = source.reading(path, scale)
    comparison = None
    if source.matrix is not None and cells is None:
        comparison = compare_rows(
            source.matrix.values, reading, design, source.normalization(normalize, reference_spots)
        )
        variables = Variables.from_rows(source.matrix.annotation, reading, comparison)
    elif reference_spots:
        raise InputError("--reference-spots", "cells are always percent of the total volume", "Leave it out.")
    else:
        variables = Variables.from_cells(source, path, reading, cells, linear_mw)
    images, units = variables.of(source, path), design.units
    values = units.means(images if variables.cells else units.ratios(images)).T
    own = design.samples.iloc[units.first_images]
    labels = np.array([design.groups.index(name) for name in own["group"]])
    # Channels of one gel share its faults, so without subjects to go by they are held out together.
    together = own["subject"] if (own["subject"] != "").any() else own["gel"]
    cohort = Cohort.of(labels, own_where_empty(together), own["batch"].to_numpy())

    engine = engine or LocalEngine()
    classes = list(range(len(design.groups)))
    tasks, separations = [classes, *(map(list, combinations(classes, 2)) if len(classes) > 2 else [])], []
    for done, chosen in enumerate(tasks):
        progress("Cross-validating", done, len(tasks))
        rows = np.flatnonzero(np.isin(labels, chosen))
        found = engine.discriminate(values[rows], cohort[rows], method, progress)
        scores = pd.DataFrame({"vip": found.conventional.vip}, variables.annotation.index)
        if len(chosen) == 2:
            scores["log_ratio"] = variables.log_ratios(*(values[labels == label] for label in chosen))
        if "chosen" in found.model:
            scores["chosen"] = np.isin(np.arange(len(scores)), found.model["chosen"])
        separations.append(
            Separation([design.groups[label] for label in chosen], rows, found, scores, least_p_value(cohort[rows]))
        )

    names = source.samples.index[units.first_images]
    pca = principal_components(values, standardize=scaling == "standard")
    notes = [variables.words, *(source.matrix.notes if source.matrix else []), *design.notes]
    if comparison:
        notes[0] += f" {comparison.normalization.words}"
        notes += [*reading.notes, *map(str, comparison.findings)]
    whole = separations[0]
    if whole.least_p >= SIGNIFICANT:
        notes.append(f"With these samples p cannot fall below about {whole.least_p:.2g}, whatever the difference.")
    elif whole.untestable:
        notes.append("A perfect classifier could have got this p-value too. Give more with --permutations.")
    if pca.outliers.any():
        notes.append(f"These samples stand apart in the PCA, and were kept: {', '.join(names[pca.outliers])}.")
    if design.sizes.min() < 4:
        notes.append("With so few samples the figures are rough, and chance alone often separates the classes.")
    frame = pd.DataFrame(values, names, variables.annotation.index)
    result = ClassifiedTable(design, method, variables, frame, list(own["group"]), separations, pca, notes, comparison)
    if folder:
        software = engine.versions()
        with whole_folder(folder, overwrite=overwrite) as draft:
            _write(result, draft, software, path, sheet, list(source.samples.index))
    return result


def _write(
    result: ClassifiedTable,
    folder: Path,
    software: dict[str, Any],
    path: Path,
    sheet: Path | None,
    sample_names: list[str],
) -> None:
    design, variables, whole = result.design, result.variables, result.separations[0].found
    by_component = [part.found.conventional.by_component.assign(classes=part.name) for part in result.separations]
    used = result.values.T.rename_axis("variable").reset_index(allow_duplicates=True)
    tables = dict(zip(TABLES, [result.vip, result.predictions, pd.concat(by_component), used], strict=True))
    write_tables(folder, tables, only_csv=("variables",))
    comparison = result.comparison
    normalization = comparison.normalization if comparison else Normalization(NONE)
    settings = {**asdict(result.method), **preparation(variables.reading, normalization)}
    record = {**result.summary, "software": software, "settings": settings, "inputs": input_hashes([path, sheet])}
    CLASSIFICATION_FORMAT.write_json(folder / "summary.json", record)
    to_standard = bool(design.units.standards.any()) and not variables.cells
    saved = SavedClassifier(
        result.method.classifier, design.groups, variables, NUMBERED in result.notes, to_standard, whole.model
    )
    saved.save(folder / MODEL_FILE)

    styles, names, called = plots.group_styles(design.groups), np.array(result.values.index), result.predictions
    own_styles = np.array([styles[group] for group in result.groups])
    parts = [
        {
            **{name: getattr(part, name) for name in ("name", "groups", "found", "untestable")},
            "scores": patterns.score_plots(
                part.found.conventional, list(names[part.rows]), list(own_styles[part.rows])
            ),
            "permutations": patterns.permutation_plot(part.found.conventional),
            "map": len(part.groups) == 2
            and patterns.heat_map(
                part.variables.join(variables.annotation.select_dtypes(float)), f"What differs, {part.name}"
            ),
            "top": part.shown_variables.rename_axis("variable").reset_index().to_dict("records"),
        }
        for part in result.separations
    ]
    write_report(
        folder,
        "classify.html",
        **{name: getattr(result, name) for name in ("headline", "design", "method", "notes")},
        source=path.name,
        preparation=result.notes[0],
        normalization=comparison and normalization_content(comparison, sample_names),
        chooses="chosen" in whole.model,
        styles=styles,
        parts=parts,
        pair_q=q_values(np.array([part.found.p_value for part in result.separations[1:]])),
        guess=called["group"].value_counts(normalize=True).max(),
        null=len(whole.permuted_q2) and patterns.null_distribution(whole),
        components=plots.components(result.pca, list(names), list(own_styles)),
        samples=len(called),
        missed=called[called["group"] != called["predicted"]].to_dict("records"),
    )
