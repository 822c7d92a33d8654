"""Whether the samples of a table can be told apart, and by what."""

from collections.abc import Iterator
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
from spotcore.report.differences import components_figure
from spotcore.report.figures.inline import PAGE_MM
from spotcore.report.figures.scatter import components
from spotcore.report.normalization import normalization_content
from spotcore.report.page import write_report
from spotcore.stats.classification import Cohort, Discrimination, Method, least_p_value
from spotcore.stats.comparison import Comparison
from spotcore.stats.design import AGAINST, Design, Question, make_design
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
SIGNIFICANT = 0.05  # the p-value under which classes are said to differ
TOP_VARIABLES = 10  # that the report lists
FEW_SAMPLES = 4  # in a class; with fewer, the report warns that the figures are rough


@dataclass(frozen=True, eq=False)
class Separation:
    """All classes, or one pair of them."""

    groups: list[str]
    rows: Array
    discrimination: Discrimination
    variables: pd.DataFrame  # vip and log_ratio, by name
    least_p: float  # that these samples allow, however well they are classified

    @property
    def untestable(self) -> str:
        """Why even a perfect classifier could have missed significance; empty if it could not."""
        if self.least_p >= SIGNIFICANT:
            return "too few samples to test"
        count = len(self.discrimination.permuted_q2)
        if not count:
            return ""
        # Permutations that happen to give the true classes again count against them.
        repeats = count * self.least_p + 2 * np.sqrt(count * self.least_p)
        if SIGNIFICANT <= self.discrimination.p_value <= (1 + repeats) / (1 + count) or SIGNIFICANT * (1 + count) <= 1:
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
        figures = {
            name: getattr(self.discrimination, name) for name in ("q2", "accuracy", "balanced_accuracy", "p_value")
        }
        return {
            **{name: None if np.isnan(value) else value for name, value in figures.items()},
            "permutations": len(self.discrimination.permuted_q2),
            "untestable": self.untestable or None,
            "classes": self.groups,
            "conventional": self.discrimination.conventional.figures,
        }


@dataclass(frozen=True, eq=False)
class ClassifiedTable:
    """What `classify_table` found. `summary`, `vip` and `predictions` are the files of those names."""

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
        all_classes, *pairs = self.separations
        return {
            **all_classes.summary,
            "sizes": self.design.sizes.tolist(),
            "outliers": list(self.values.index[self.pca.outliers]),
            "pairs": [pair.summary for pair in pairs],
            "notes": self.notes,
        }

    @property
    def vip(self) -> pd.DataFrame:
        """Each variable's importance in the projection, the highest first; above 1 is more than average."""
        all_classes, *pairs = self.separations
        table = pd.concat(
            [all_classes.variables, *(pair.variables.add_suffix(f" {pair.name}") for pair in pairs)], axis=1
        )
        table = table.rename_axis("variable").reset_index().sort_values("vip", ascending=False, kind="stable")
        return annotated(table, "variable", self.variables.annotation)

    @property
    def predictions(self) -> pd.DataFrame:
        """Of each sample, when it was held out."""
        table = predictions(list(self.values.index), self.design.groups, self.separations[0].discrimination.scores)
        table.insert(1, "group", self.groups)
        return table.assign(outlier=self.pca.outliers)

    @property
    def headline(self) -> str:
        """The answer in one sentence."""
        groups = self.design.groups
        discrimination = self.separations[0].discrimination
        classes = f"{groups[1]} and {groups[0]}" if len(groups) == 2 else f"The {len(groups)} classes"
        if untestable := self.separations[0].untestable:
            return f"{classes}: {untestable}; {discrimination.accuracy:.0%} of held-out samples are right"
        if np.isnan(discrimination.p_value):
            return f"{classes}: {discrimination.accuracy:.0%} of held-out samples are right, untested against chance"
        if discrimination.p_value < SIGNIFICANT:
            return f"{classes} can be told apart: {discrimination.accuracy:.0%} of held-out samples are right"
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
    """Find whether the groups can be told apart by their whole pattern of spots, and by which spots.

    The classifier is judged on samples that took no part in fitting it, and against shuffled groups.

    Parameters
    ----------
    table : str or Path
        As for `compare_table`; or a sheet of ``file`` and ``group``, each file a list of ``pi``, ``mw`` and ``volume``.
    samples, group, baseline, scale, normalize, reference_spots : optional
        As for `compare_table`.
    out : str or Path, optional
        A folder for the tables, the report and the fitted model. Without it, nothing is written.
    cells : str, optional
        Such as ``"12x9"``: in place of spots, classify the percent of total volume in so many cells of pI and MW.
    linear_mw : bool
        Make cells of equal steps in MW, not in its log.
    classifier : str
        ``pls-da``, ``ga-svm`` or a plugin.
    scaling : {"standard", "pareto", "center"}
        Each centred variable is divided by its SD, by the root of that, or by nothing.
    permutations : int, optional
        How often the groups are shuffled for the p-value, up to 100,000. For ``pls-da``, 1,000 by default.
    overwrite : bool
        Whether to replace results that are in ``out``.
    progress : callable, optional
        Called with a stage's name, the steps done and their total.
    engine : Engine, optional
        A `Client`, to classify on a server. By default the work is done in this process.

    Returns
    -------
    ClassifiedTable
        Its ``summary`` has the held-out ``accuracy`` (0 to 1), ``q2`` and ``p_value``. ``vip`` ranks the variables,
        and ``predictions`` gives each sample's class when it was held out.

    Raises
    ------
    SpotcoreError
        If a table cannot be read, a group has one subject, there are not 2 to 12 groups, or ``out`` holds results.

    Examples
    --------
    >>> import numpy as np, pandas as pd, spotcore
    >>> volumes = pd.DataFrame(np.random.default_rng(0).lognormal(8, 0.1, (12, 40))).add_prefix("spot")
    >>> volumes.iloc[6:, :8] *= 4
    >>> volumes.insert(0, "group", np.repeat(["control", "treated"], 6))
    >>> volumes.rename(index="gel{}".format).to_csv("classified.csv", index_label="sample")
    >>> spotcore.classify_table("classified.csv", permutations=99).summary["accuracy"]
    1.0
    """
    path = Path(table)
    sheet = located(samples)
    folder = located(out)
    check_results(folder, [path, sheet], TABLES, overwrite=overwrite)
    source = read_source(path, sheet, group, None)
    if AGAINST in source.samples and group is None:
        raise InputError(sheet or path, "its slides are not in two groups or more", "Name their column with --group.")
    method = Method(classifier, scaling, permutations)
    design = make_design(source.samples, sheet or path, Question(baseline))
    value_scale = source.value_scale(path, scale)
    comparison = None
    if source.matrix is not None and cells is None:
        comparison = compare_rows(
            source.matrix.values, value_scale, design, source.normalization(normalize, reference_spots)
        )
        variables = Variables.from_rows(source.matrix.annotation, value_scale, comparison)
    elif reference_spots:
        raise InputError("--reference-spots", "cells are always percent of the total volume", "Leave it out.")
    else:
        variables = Variables.from_cells(source, path, value_scale, cells, linear_mw)
    units = design.units
    by_image = variables.of(source, path)
    values = units.means(by_image if variables.cells else units.ratios(by_image)).T
    names = source.samples.index[units.first_images]
    groups = list(design.samples["group"].iloc[units.first_images])

    engine = engine or LocalEngine()
    separations = _separations(values, design, variables, method, engine, progress)
    pca = principal_components(values, standardize=scaling == "standard")
    notes = [variables.words, *(source.matrix.notes if source.matrix else []), *design.notes]
    if comparison:
        notes[0] += f" {comparison.normalization.words}"
        notes += [*value_scale.notes, *map(str, comparison.findings)]
    notes += _cautions(separations[0], list(names[pca.outliers]), design)
    frame = pd.DataFrame(values, names, variables.annotation.index)
    result = ClassifiedTable(design, method, variables, frame, groups, separations, pca, notes, comparison)
    if folder:
        software = engine.versions()
        with whole_folder(folder, overwrite=overwrite) as draft:
            _write_tables(result, draft, software, [path, sheet])
            _saved_classifier(result).save(draft / MODEL_FILE)
            _write_report(result, draft, path.name, list(source.samples.index))
    return result


def _separations(
    values: Array, design: Design, variables: Variables, method: Method, engine: Engine, progress: Progress
) -> list[Separation]:
    """Of all classes, and then of each pair if there are more than two."""
    samples = design.samples.iloc[design.units.first_images]
    labels = np.array([design.groups.index(name) for name in samples["group"]])
    # Channels of one gel share its faults, so without subjects to go by they are held out together.
    subjects = samples["subject"] if (samples["subject"] != "").any() else samples["gel"]
    cohort = Cohort.of(labels, own_where_empty(subjects), samples["batch"].to_numpy())
    class_sets = [list(range(len(design.groups)))]
    if len(design.groups) > 2:
        class_sets += [list(pair) for pair in combinations(class_sets[0], 2)]
    separations = []
    for done, classes in enumerate(class_sets):
        progress("Cross-validating", done, len(class_sets))
        rows = np.flatnonzero(np.isin(labels, classes))
        discrimination = engine.discriminate(values[rows], cohort[rows], method, progress)
        importance = pd.DataFrame({"vip": discrimination.conventional.vip}, variables.annotation.index)
        if len(classes) == 2:
            importance["log_ratio"] = variables.log_ratios(*(values[labels == label] for label in classes))
        if "chosen" in discrimination.model:
            importance["chosen"] = np.isin(np.arange(len(importance)), discrimination.model["chosen"])
        groups = [design.groups[label] for label in classes]
        separations.append(Separation(groups, rows, discrimination, importance, least_p_value(cohort[rows])))
    return separations


def _cautions(all_classes: Separation, outliers: list[str], design: Design) -> Iterator[str]:
    if all_classes.least_p >= SIGNIFICANT:
        yield f"With these samples p cannot fall below about {all_classes.least_p:.2g}, whatever the difference."
    elif all_classes.untestable:
        yield "A perfect classifier could have got this p-value too. Give more with --permutations."
    if outliers:
        yield f"These samples stand apart in the PCA, and were kept: {', '.join(outliers)}."
    if design.sizes.min() < FEW_SAMPLES:
        yield "With so few samples the figures are rough, and chance alone often separates the classes."


def _write_tables(result: ClassifiedTable, folder: Path, software: dict[str, Any], inputs: list[Path | None]) -> None:
    by_component = [
        part.discrimination.conventional.by_component.assign(classes=part.name) for part in result.separations
    ]
    tables = {
        "vip": result.vip,
        "predictions": result.predictions,
        "components": pd.concat(by_component),
        "variables": result.values.T.rename_axis("variable").reset_index(allow_duplicates=True),
    }
    write_tables(folder, tables, only_csv=("variables",))
    normalization = result.comparison.normalization if result.comparison else Normalization(NONE)
    settings = {**asdict(result.method), **preparation(result.variables.value_scale, normalization)}
    record = {**result.summary, "software": software, "settings": settings, "inputs": input_hashes(inputs)}
    CLASSIFICATION_FORMAT.write_json(folder / "summary.json", record)


def _saved_classifier(result: ClassifiedTable) -> SavedClassifier:
    return SavedClassifier(
        classifier=result.method.classifier,
        classes=result.design.groups,
        variables=result.variables,
        numbered=NUMBERED in result.notes,
        to_standard=bool(result.design.units.standards.any()) and not result.variables.cells,
        fitted=result.separations[0].discrimination.model,
    )


def _section(separation: Separation, names: Array, styles: Array, annotation: pd.DataFrame) -> dict[str, Any]:
    """What the report shows of one separation. ``names`` and ``styles`` are those of all samples."""
    conventional = separation.discrimination.conventional
    heat_map = None
    if len(separation.groups) == 2:
        placed = separation.variables.join(annotation.select_dtypes(float))
        heat_map = patterns.heat_map(placed, f"What differs, {separation.name}")
    return {
        "name": separation.name,
        "groups": separation.groups,
        "discrimination": separation.discrimination,
        "untestable": separation.untestable,
        "scores": patterns.score_plots(conventional, list(names[separation.rows]), list(styles[separation.rows])),
        "permutations": patterns.permutation_plot(conventional),
        "map": heat_map,
        "top": separation.shown_variables.rename_axis("variable").reset_index().to_dict("records"),
    }


def _write_report(result: ClassifiedTable, folder: Path, source_name: str, image_names: list[str]) -> None:
    all_classes = result.separations[0].discrimination
    held_out = result.predictions
    names = np.array(result.values.index)
    styles = plots.group_styles(result.design.groups)
    sample_styles = np.array([styles[group] for group in result.groups])
    write_report(
        folder,
        "classify.html",
        headline=result.headline,
        design=result.design,
        method=result.method,
        notes=result.notes,
        source=source_name,
        preparation=result.notes[0],
        normalization=normalization_content(result.comparison, image_names) if result.comparison else None,
        chooses="chosen" in all_classes.model,
        styles=styles,
        parts=[_section(part, names, sample_styles, result.variables.annotation) for part in result.separations],
        pair_q=q_values(np.array([part.discrimination.p_value for part in result.separations[1:]])),
        guess=held_out["group"].value_counts(normalize=True).max(),
        null=patterns.null_distribution(all_classes) if len(all_classes.permuted_q2) else None,
        components=components_figure(
            components(result.pca, list(names), list(result.groups), result.design.groups, PAGE_MM),
            result.pca,
            list(names),
        ),
        samples=len(held_out),
        missed=held_out[held_out["group"] != held_out["predicted"]].to_dict("records"),
    )
