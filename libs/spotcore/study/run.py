"""A study from its sheet to its result folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spotcore.core.output import Location, check_results, whole_folder
from spotcore.core.progress import Progress, silent
from spotcore.core.threads import serial_blas
from spotcore.report.page import write_report
from spotcore.scans.scan import chosen_response
from spotcore.stats.normalization import Normalization, ReferenceSpots
from spotcore.study.context import Context
from spotcore.study.engine import Engine
from spotcore.study.inputs.edits import Edits
from spotcore.study.inputs.markers import Markers
from spotcore.study.inputs.options import AUTO, StudyOptions
from spotcore.study.local_engine import LocalEngine
from spotcore.study.outputs.report import report_content
from spotcore.study.outputs.results import OPTIONAL_TABLES, TABLES, Study, optional_files, write_study
from spotcore.study.pipeline import analyse
from spotcore.study.stored import StoredStudy
from spotcore.texture.model import load_protein_model


@serial_blas
def run_study(
    sheet: Location,
    out: Location | None = None,
    *,
    stain: str | None = None,
    calibration: Location | None = None,
    colour: str | None = None,
    baseline: str | None = None,
    factor: str | None = None,
    contrasts: Sequence[str] | None = None,
    normalize: str | None = None,
    reference_spots: ReferenceSpots | None = None,
    measurer: str | None = None,
    markers: Location | None = None,
    protein_model: Location | None = None,
    least_protein: float | None = None,
    earlier: Location | None = None,
    edits: Location | None = None,
    identifications: Location | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    engine: Engine | None = None,
) -> Study:
    """Analyse the scans that ``sheet`` lists. With ``out``, also write the tables and the report to that folder.

    ``earlier`` is the folder of a study whose frame, spot numbers and edits are kept, and every setting not given.
    ``progress(stage, done, total)`` is called as the work goes on.
    """
    inputs = [sheet, calibration, markers, identifications]
    check_results(out, inputs, [*TABLES, *OPTIONAL_TABLES], overwrite=overwrite)
    given: dict[str, Any] = {}
    if stain is not None or calibration is not None:
        given["response"] = chosen_response(None if stain == AUTO else stain, calibration)
    if colour is not None:
        given["colour"] = colour or None
    if baseline is not None:
        given["baseline"] = baseline or None
    if factor is not None:
        given["factor"] = factor or None
    if contrasts is not None:
        given["contrasts"] = tuple(filter(None, contrasts))
    if normalize is not None or reference_spots is not None:
        given["normalization"] = Normalization.parse(normalize, reference_spots)
    if measurer is not None:
        given["measurer"] = measurer
    if markers:
        given["markers"] = Markers(Path(markers))
    if protein_model:
        given["protein_model"] = load_protein_model(protein_model)
    if least_protein is not None:
        given["least_protein"] = least_protein
    if edits:
        given["edits"] = Edits.read(Path(edits))
    if identifications:
        given["identifications"] = Path(identifications)
    options = StudyOptions.inheriting(StoredStudy.read(Path(earlier)) if earlier else None, given)

    context = Context(engine or LocalEngine(), options, progress)
    study = analyse(context, Path(sheet))
    if out is not None:
        content = report_content(context, study)
        with whole_folder(Path(out), overwrite=overwrite, outdated=optional_files(Path(out))) as folder:
            write_study(study, folder)
            write_report(folder, "study.html", **content)
    return study
