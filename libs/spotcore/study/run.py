"""A study from its sheet to its result folder."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from spotcore.core.findings import Finding
from spotcore.core.frames import TableLike, scratch
from spotcore.core.output import Location, check_results
from spotcore.core.progress import Progress, silent
from spotcore.core.threads import serial_blas
from spotcore.gels.records import checked_region
from spotcore.scans.scan import chosen_response
from spotcore.stats.hits import HitCriteria
from spotcore.stats.normalization import Normalization, ReferenceSpots
from spotcore.study import revise
from spotcore.study.context import Context
from spotcore.study.engine import Engine
from spotcore.study.inputs.edits import Edits
from spotcore.study.inputs.identifications import IdentificationReader
from spotcore.study.inputs.markers import Markers
from spotcore.study.inputs.options import AUTO, StudyOptions
from spotcore.study.inputs.spot_lists import untagged
from spotcore.study.inputs.strip_and_ladder import Numbers, StripAndLadder
from spotcore.study.inputs.wells import Wells
from spotcore.study.local_engine import LocalEngine
from spotcore.study.outputs.folder import save_study
from spotcore.study.outputs.results import OPTIONAL_TABLES, TABLES, Study
from spotcore.study.pipeline import analyse
from spotcore.study.reopen import reopened
from spotcore.study.resume import resumable
from spotcore.study.stored import StoredStudy
from spotcore.texture.model import load_protein_model


@serial_blas
def run_study(
    sheet: TableLike,
    out: Location | None = None,
    *,
    stain: str | None = None,
    calibration: Location | None = None,
    colour: str | None = None,
    reference: str | None = None,
    baseline: str | None = None,
    factor: str | None = None,
    contrasts: Sequence[str] | None = None,
    normalize: str | None = None,
    reference_spots: ReferenceSpots | None = None,
    measurer: str | None = None,
    detector: str | None = None,
    region: Sequence[float] | str | None = None,
    least_score: float | None = None,
    markers: TableLike | None = None,
    protein_model: Location | None = None,
    least_protein: float | None = None,
    earlier: Location | None = None,
    edits: Location | None = None,
    identifications: TableLike | None = None,
    picks: Location | None = None,
    pi_range: Numbers | None = None,
    ladder: Numbers | None = None,
    max_q: float | None = None,
    max_p: float | None = None,
    min_fold: float | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    engine: Engine | None = None,
) -> Study:
    """Find the spots of a set of gels, measure each on every scan, and test which differ between groups.

    Parameters
    ----------
    sheet : path or DataFrame
        CSV, TSV or xlsx with a row for each scan, and the columns ``file`` and ``group``. The files of a DataFrame
        are relative to the working directory.
    out : path, optional
        The folder for the tables and ``report.html``. Without it, nothing is written.
    stain : {"fluorescent", "absorbing", "inverted", "auto"}, optional
        How stored values become signal. By default it is chosen from the images.
    calibration : path, optional
        A table of ``stored`` and ``signal`` values, in place of a stain.
    colour : {"red", "green", "blue"}, optional
        The one colour of colour scans to read. By default all that show the stain.
    reference : str, optional
        The name of the image in whose pixels positions are given. By default the one with the most clear spots.
    baseline : str, optional
        The group to compare with. By default "control", or else the first by name.
    factor : str, optional
        The sheet's column with a second factor.
    contrasts : sequence of str, optional
        Further tests, such as ``"drugs = (a + b) / 2 - control"``.
    normalize : {"robust", "majority", "total", "none"}, optional
        By default robust: on the spots that did not change.
    reference_spots : sequence of int, str or path, optional
        Spots or tags that are known not to change, to normalise on.
    measurer : str, optional
        How volumes are taken. By default "joint".
    detector : str, optional
        What finds the spots. By default "network".
    region : sequence of float, optional
        x1, y1, x2, y2 in the reference's pixels. Only the spots inside it are listed, normalised on and tested.
    least_score : float, optional
        Only spots whose peak on the fused image is so many standard errors high are listed.
    markers : path or DataFrame, optional
        A table that gives the pI or MW of some places.
    protein_model : path, optional
        A model from ``spotcore train``, in place of the shipped one.
    least_protein : float, optional
        From 0, the default, to 1: spots less likely to be protein are dropped.
    earlier : path, optional
        The folder of a study to continue. Its frame, spot numbers and edits are kept, and every setting not given.
    edits : path, optional
        Corrections saved from a report.
    identifications : path or DataFrame, optional
        What mass spectrometry found, by spot or by well: a table, a Mascot CSV, mzTab or proteinGroups file, or a
        folder of them.
    picks : path, optional
        The pick list whose wells they name. By default, the one that lies beside ``earlier``.
    pi_range : pair of float, optional
        The pH of a linear strip at the left and the right of the gel.
    ladder : sequence of float, optional
        The masses of the ladder's bands.
    max_q, max_p : float, optional
        A hit has a q-value, or a p-value, below this. By default q < 0.05; ``max_p`` takes its place.
    min_fold : float, optional
        A hit also changes at least so many times, up or down.
    overwrite : bool, optional
        Replace earlier results in ``out``.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.
    engine : Client, optional
        Has the services do the work.

    Returns
    -------
    Study
        A gel that does not align is not in it, but in its ``left_out``.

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
    given: dict[str, Any] = {}
    if stain is not None or calibration is not None:
        given["response"] = chosen_response(None if stain == AUTO else stain, calibration)
    if colour is not None:
        given["colour"] = colour or None
    if reference:
        given["reference"] = reference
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
    if detector is not None:
        given["detector"] = detector
    if region is not None:
        given["region"] = checked_region(region)
    if least_score is not None:
        given["least_score"] = least_score
    if protein_model:
        given["protein_model"] = load_protein_model(protein_model)
    if least_protein is not None:
        given["least_protein"] = least_protein
    if edits:
        given["edits"] = Edits.read(Path(edits))
    stored = StoredStudy.read(Path(earlier)) if earlier else None
    criteria = HitCriteria.from_settings(stored.settings if stored else {}).changed(max_q, max_p, min_fold)
    strip_and_ladder = StripAndLadder.parse(pi_range, ladder)
    engine = engine or LocalEngine()

    with scratch() as tables, ExitStack() as stack:
        sheet_file = tables.file(sheet, "sheet")
        marker_file = tables.optional(markers, "markers")
        protein_file = tables.optional(identifications, "identifications")
        inputs = [sheet_file, calibration, marker_file, protein_file]
        check_results(out, inputs, [*TABLES, *OPTIONAL_TABLES], overwrite=overwrite)
        if marker_file:
            given["markers"] = Markers(marker_file)
        if protein_file:  # now, so that a fault in them does not show only after the measuring
            _identification_reader(picks, stored).read(protein_file)
        options = _with_tags_resolved(StudyOptions.inheriting(stored, given))
        if out is not None:
            engine = stack.enter_context(resumable(engine, options.measurer))

        study = reopened(engine, sheet_file, options, given) or analyse(Context(engine, options, progress), sheet_file)
        scales = strip_and_ladder.scales(study.fused, study.dropped)
        study = _with_notes(revise.with_scales(study, scales), strip_and_ladder.notes(scales))
        study = _with_notes(study, _notes_on_missing_edits(options) if edits else [])
        if protein_file:
            study = _identified(study, protein_file, _identification_reader(picks, stored))
        study = revise.with_labels(study, options.all_edits, study.identifications)
        if criteria != study.comparison.criteria:
            study = revise.with_hits(study, criteria)
        if out is not None:
            save_study(study, Path(out), overwrite=overwrite, engine=engine, progress=progress)
    return study


def _notes_on_missing_edits(options: StudyOptions) -> list[str]:
    """Taking an edit out of the file does not undo it in a study that has made it."""
    given = [edit.fields for edit in options.edits.edits]
    missing = [edit for edit in options.all_edits.edits if edit.fields not in given]
    if not missing:
        return []
    return [
        f"The file lacks {len(missing)} of the earlier study's edits, such as '{missing[0]}'. They stay in force. "
        "To undo one, continue the study that it was made on."
    ]


def _with_tags_resolved(options: StudyOptions) -> StudyOptions:
    spots = untagged(options.normalization.reference_spots, options.all_edits.spot_tags)
    return replace(options, normalization=replace(options.normalization, reference_spots=tuple(spots)))


def _identification_reader(picks: Location | None, earlier: StoredStudy | None) -> IdentificationReader:
    def wells() -> Wells:
        if picks:
            return Wells.read(Path(picks))
        return Wells.beside(earlier.folder, earlier.settings["sheet_sha256"]) if earlier else Wells.beside(None, "")

    return IdentificationReader(wells=wells)


def _identified(study: Study, path: Path, reader: IdentificationReader) -> Study:
    reader.spots = set(study.spots["spot"])
    identifications = reader.read(path)
    return _with_notes(replace(study, identifications=identifications), reader.notes)


def _with_notes(study: Study, notes: list[str]) -> Study:
    new = [Finding(note) for note in notes if Finding(note) not in study.findings]
    return replace(study, findings=[*study.findings, *new])
