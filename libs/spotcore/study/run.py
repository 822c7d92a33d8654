"""A study from its sheet to its result folder."""

from collections.abc import Sequence
from pathlib import Path

from spotcore.core.output import Location, check_results, located, whole_folder
from spotcore.core.progress import Progress, silent
from spotcore.core.threads import serial_blas
from spotcore.report.page import write_report
from spotcore.scans.scan import chosen_response
from spotcore.spots.records import DEFAULT_MEASURER
from spotcore.stats.design import Question
from spotcore.study.earlier import Earlier
from spotcore.study.edits import Edits
from spotcore.study.engine import Engine
from spotcore.study.local import LocalEngine
from spotcore.study.markers import Markers
from spotcore.study.options import Options
from spotcore.study.pipeline import analyse
from spotcore.study.reporting import report_content
from spotcore.study.results import OPTIONAL_TABLES, TABLES, Study, optional_files, write_study
from spotcore.texture.model import load_protein_model


@serial_blas
def run_study(
    sheet: Location,
    out: Location | None = None,
    *,
    stain: str | None = None,
    calibration: Location | None = None,
    baseline: str | None = None,
    factor: str | None = None,
    contrasts: Sequence[str] = (),
    measurer: str = DEFAULT_MEASURER,
    markers: Location | None = None,
    protein_model: Location | None = None,
    least_protein: float = 0.0,
    earlier: Location | None = None,
    edits: Location | None = None,
    identifications: Location | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    engine: Engine | None = None,
) -> Study:
    """Analyse the scans that ``sheet`` lists. With ``out``, also write the tables and the report to that folder.

    ``earlier`` is the folder of a study whose frame, spot numbers and edits are kept.
    ``progress(stage, done, total)`` is called as the work goes on.
    """
    inputs = [sheet, calibration, markers, identifications]
    check_results(out, inputs, [*TABLES, *OPTIONAL_TABLES], overwrite=overwrite)
    options = Options(
        response=chosen_response(stain, calibration),
        question=Question(baseline, factor, tuple(contrasts)),
        measurer=measurer,
        markers=Markers(Path(markers)) if markers else None,
        protein_model=load_protein_model(protein_model),
        least_protein=least_protein,
        earlier=Earlier.read(Path(earlier)) if earlier else None,
        edits=Edits.read(Path(edits)) if edits else Edits(),
        identifications=located(identifications),
    )
    engine = engine or LocalEngine()
    study, images = analyse(engine, Path(sheet), options, progress)
    if out is not None:
        content = report_content(engine, study, images, progress)
        with whole_folder(Path(out), overwrite=overwrite, outdated=optional_files(Path(out))) as folder:
            write_study(study, folder)
            write_report(folder, "study.html", **content)
    return study
