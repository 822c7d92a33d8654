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
    """Find the spots of a set of gels, measure each on every scan, and test which differ between groups.

    Parameters
    ----------
    sheet : path
        CSV, TSV or xlsx with a row for each scan, and the columns ``file`` and ``group``.
    out : path, optional
        The folder for the tables and ``report.html``. Without it, nothing is written.
    stain : {"fluorescent", "absorbing", "inverted", "auto"}, optional
        How stored values become signal. By default it is chosen from the images.
    calibration : path, optional
        A table of ``stored`` and ``signal`` values, in place of a stain.
    colour : {"red", "green", "blue"}, optional
        The one colour of colour scans to read. By default all that show the stain.
    baseline : str, optional
        The group to compare with. By default "control", or else the first by name.
    factor : str, optional
        The sheet's column with a second factor.
    contrasts : sequence of str, optional
        Further tests, such as ``"drugs = (a + b) / 2 - control"``.
    normalize : {"robust", "majority", "total", "none"}, optional
        By default robust: on the spots that did not change.
    reference_spots : sequence of int, str or path, optional
        Spots that are known not to change, to normalise on.
    measurer : str, optional
        How volumes are taken. By default "joint".
    markers : path, optional
        A table that gives the pI or MW of some places.
    protein_model : path, optional
        A model from ``spotcore train``, in place of the shipped one.
    least_protein : float, optional
        From 0, the default, to 1: spots less likely to be protein are dropped.
    earlier : path, optional
        The folder of a study to continue. Its frame, spot numbers and edits are kept, and every setting not given.
    edits : path, optional
        Corrections saved from a report.
    identifications : path, optional
        A table of ``spot`` and what mass spectrometry found in it.
    overwrite : bool, optional
        Replace earlier results in ``out``.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.
    engine : Client, optional
        Has the services do the work.

    Returns
    -------
    Study

    Raises
    ------
    SpotcoreError
        For input that cannot be used, or where the data cannot decide. It names the cause and the remedy.

    Examples
    --------
    >>> import tempfile, pathlib, spotcore
    >>> from spotcore.synth.study import StudyPlan, write_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = write_study(pathlib.Path(folder), StudyPlan(gels_per_group=2, shape=(200, 240), spots=60))
    ...     study = spotcore.run_study(f"{folder}/samples.csv")
    >>> study.design.contrast_names
    ['treated vs control']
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
