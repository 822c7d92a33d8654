"""An audit, from a study's result folder to its own."""

from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import tifffile

from spotcore.core.errors import OutputError, ScanError, check_range
from spotcore.core.output import Location, check_results, whole_folder
from spotcore.core.progress import Progress, silent
from spotcore.core.threads import serial_blas
from spotcore.core.versioned import Format
from spotcore.core.writing import write_table
from spotcore.report.page import write_report
from spotcore.report.pictures import darkness, data_uri, grey_picture
from spotcore.scans.stain import Stain
from spotcore.stats.normalization import Normalization
from spotcore.stats.units import BLOCKS, STANDARD
from spotcore.study.context import Context
from spotcore.study.engine import Engine, ScanHandle
from spotcore.study.inputs.edits import Damage, Edits, Landmark
from spotcore.study.inputs.options import StudyOptions
from spotcore.study.local_engine import LocalEngine
from spotcore.study.outputs.results import Study
from spotcore.study.pipeline import analyse
from spotcore.study.stored import StoredStudy
from spotcore.workflows.audit import scores
from spotcore.workflows.audit.halves import Halves, divide
from spotcore.workflows.audit.planting import FOLDS, Planting, plant, sample_sd
from spotcore.workflows.audit.scans import find_scans

AUDIT_FORMAT = Format("spotcore-audit", 1)
USUAL_GRAFTS = 300
GRAFT_LIMITS = (20, 2000)
FEWEST_GRAFTS = 10  # that found room


@dataclass(frozen=True, eq=False)
class Audit:
    """What `audit_study` found.

    Attributes
    ----------
    grafts : DataFrame
        A row for each graft, as in ``grafts.csv``.
    summary : dict
        As in ``summary.json``.
    """

    grafts: pd.DataFrame
    summary: dict[str, Any]


@serial_blas
def audit_study(
    results: Location,
    out: Location | None = None,
    *,
    sheet: Location | None = None,
    grafts: int = USUAL_GRAFTS,
    seed: int = 0,
    overwrite: bool = False,
    progress: Progress = silent,
    engine: Engine | None = None,
) -> Audit:
    """Graft spots with known changes into a study's own scans, run it again, and tell what those gels can show.

    Parameters
    ----------
    results : path
        The folder of a finished study. It is not changed, and neither are the scans.
    out : path, optional
        The folder for ``report.html``, ``grafts.csv`` and ``summary.json``. Without it, nothing is written.
    sheet : path, optional
        The study's sheet. By default it is looked for beside ``results`` and in the current folder.
    grafts : int, optional
        From 20 to 2,000. A small or crowded gel takes fewer.
    seed : int, optional
        Another gives other grafts.
    overwrite : bool, optional
        Replace an earlier audit in ``out``.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.
    engine : Client, optional
        Has the services run the study.

    Returns
    -------
    Audit

    Raises
    ------
    SpotcoreError
        If the scans cannot be found or have changed, or the gels have too few clear spots or no room for grafts.

    Examples
    --------
    >>> import tempfile, pathlib, spotcore
    >>> from spotcore.synth.study import StudyPlan, write_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = write_study(pathlib.Path(folder), StudyPlan(gels_per_group=2, shape=(260, 300), spots=80))
    ...     _ = spotcore.run_study(f"{folder}/samples.csv", f"{folder}/results")
    ...     audit = spotcore.audit_study(f"{folder}/results")
    >>> audit.summary["found"] > 0.7 * audit.summary["grafts"]
    True
    """
    check_range("grafts", grafts, *GRAFT_LIMITS)
    folder = Path(results)
    if out is not None and Path(out).resolve() == folder.resolve():
        raise OutputError(out, "the audit would replace the study's report", "Name another folder.")
    check_results(out, [sheet], ["grafts"], overwrite=overwrite)
    study = Study.open(folder)
    options = StudyOptions.inheriting(StoredStudy.read(folder), {})
    scans = find_scans(study, folder, Path(sheet) if sheet else None, options)

    rng = np.random.default_rng(seed)
    halves = divide(rng, study.design)
    planting = plant(rng, study, halves.is_second, grafts)
    if len(planting.table) < FEWEST_GRAFTS:
        raise ScanError(folder, f"its gels have room for only {len(planting.table)} grafts", "Audit larger gels.")
    context = Context(engine or LocalEngine(), options, progress)
    audit = _audit(context, study, scans, planting, halves)
    audit.summary["settings"] = {"study": folder.resolve().name, "grafts": grafts, "seed": seed}

    if out is not None:
        with whole_folder(Path(out), overwrite=overwrite) as draft:
            write_table(draft / "grafts.csv", audit.grafts)
            AUDIT_FORMAT.write_json(draft / "summary.json", audit.summary)
            write_report(draft, "audit.html", **_page_content(audit, study))
    return audit


def _audit(context: Context, study: Study, scans: list[ScanHandle], planting: Planting, halves: Halves) -> Audit:
    own_names = list(study.images["image"])
    names = [f"image-{number}" for number in range(len(scans))]
    anchor = own_names.index(study.alignment.reference) if study.alignment.reference in own_names else 0
    options = _rerun_options(context.options, study, dict(zip(own_names, names, strict=True)), names[anchor])
    with TemporaryDirectory() as temporary:
        sheet = Path(temporary, "samples.csv")
        write_table(sheet, _plain_sheet(study, names))

        def graft(index: int) -> None:
            tifffile.imwrite(
                sheet.with_name(f"{names[index]}.tif"), planting.grafted(scans[index].read(), study, index)
            )

        list(context.each("Grafting", graft, range(len(scans))))
        rerun = analyse(replace(context, options=options), sheet)

    table = scores.graft_table(planting, halves, study, rerun, names, anchor)
    summary = scores.graft_figures(table)
    summary["sample_sd_log2"] = sample_sd(study, 0)
    summary["smallest_fold"] = scores.smallest_fold(study, summary["change_bias"])
    summary["left_out"] = [own_names[names.index(name)] for gel in rerun.left_out for name in gel.names]
    summary["test"] = None
    table = table.assign(p_value=np.nan, hit=False)
    if halves.design:
        logs = rerun.comparison.log2_volumes.set_axis(list(rerun.images["image"]), axis=1).reindex(columns=names)
        tests = context.engine.compare(logs, halves.design)
        tests = tests.assign(hit=study.comparison.criteria.passed(tests, halves.design)).set_index("spot")
        table["p_value"] = table["spot"].map(tests["p_value"])
        table["hit"] = table["spot"].isin(tests.index[tests["hit"]])
        places = pd.DataFrame(study.alignment.warps[anchor].inverse(rerun.spots[["x", "y"]]), rerun.spots["spot"])
        summary["test"] = scores.hit_figures(table, tests, places)
    return Audit(table.drop(columns="spot"), summary)


def _plain_sheet(study: Study, names: list[str]) -> pd.DataFrame:
    """The study's design with numbers for its labels, so that no name of the user's has to be a file's."""
    design = study.design
    labels = design.samples[list(BLOCKS)]
    blocks = labels.apply(lambda column: pd.factorize(column)[0].astype(str)).where(labels != "", "")
    groups = np.where(design.cell_numbers < 0, STANDARD, np.char.add("group ", design.cell_numbers.astype(str)))
    return blocks.assign(file=[f"{name}.tif" for name in names], group=groups)


def _rerun_options(options: StudyOptions, study: Study, names: dict[str, str], reference: str) -> StudyOptions:
    """The study's own, for a fresh run on linear signal. Spot numbers and their edits mean nothing there."""
    has_reference = study.alignment.reference in names
    edits = [
        edit.model_copy(update={"image": names[edit.image]})
        for edit in study.edits.edits
        if has_reference and isinstance(edit, Landmark | Damage) and edit.image in names
    ]
    return replace(
        options,
        earlier=None,
        edits=Edits(tuple(edits), reference),
        reference=reference,
        response=Stain.FLUORESCENT,
        colour=None,
        baseline=None,
        factor=None,
        contrasts=(),
        normalization=Normalization.parse("majority", None)
        if options.normalization.reference_spots
        else options.normalization,
    )


def _page_content(audit: Audit, study: Study) -> dict[str, Any]:
    grafts = audit.grafts
    frame = study.fused.frame
    folds = (2 ** grafts["planted_log2"].abs()).round(2)

    def figures(**classes: str) -> dict[str, Any]:
        return scores.graft_figures(grafts[grafts[list(classes)].eq(pd.Series(classes)).all(axis=1)])

    def hits(fold: float, abundance: str) -> tuple[int, int]:
        chosen = grafts["hit"][(folds == fold) & (grafts["abundance"] == abundance)]
        return int(chosen.sum()), len(chosen)

    return {
        "summary": audit.summary,
        "images": len(study.images),
        "spot_count": len(study.spots),
        "contrast": next(iter(study.design.contrast_names), None),
        "criteria": study.comparison.criteria,
        "crowding_sigmas": scores.CROWDING_SIGMAS,
        "by_abundance": {abundance: figures(abundance=abundance) for abundance in scores.ABUNDANCES},
        "crowdings": scores.CROWDINGS,
        "has_too_many_false": scores.has_too_many_false(audit.summary["test"], study.comparison.criteria),
        "by_both": {
            abundance: [figures(abundance=abundance, crowding=crowding) for crowding in scores.CROWDINGS]
            for abundance in scores.ABUNDANCES
        },
        "by_fold": {fold: [hits(fold, abundance) for abundance in scores.ABUNDANCES] for fold in (1, *FOLDS)},
        "picture": data_uri(grey_picture(darkness(study.fused.signal))),
        "box": [frame.origin[0] - 0.5, frame.origin[1] - 0.5, *frame.size],
        "grafts": grafts[["x", "y", "sigma", "found"]].round(1).to_dict("records"),
    }
