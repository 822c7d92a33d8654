"""A study from its sheet to its result folder."""

import os
from pathlib import Path

from spotcore.core.errors import OutputError
from spotcore.core.output import check_folder, whole_folder
from spotcore.core.threads import serial_blas
from spotcore.scans.scan import chosen_response
from spotcore.spots.measurers import DEFAULT_MEASURER
from spotcore.study.engine import Engine
from spotcore.study.local import LocalEngine
from spotcore.study.pipeline import analyse
from spotcore.study.progress import Progress, silent
from spotcore.study.reporting import report_html
from spotcore.study.results import TABLES, Study, write_study

REPORT = "report.html"


@serial_blas
def run_study(
    sheet: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    stain: str | None = None,
    calibration: str | os.PathLike[str] | None = None,
    baseline: str | None = None,
    measurer: str = DEFAULT_MEASURER,
    overwrite: bool = False,
    progress: Progress = silent,
    engine: Engine | None = None,
) -> Study:
    """Analyse the scans that ``sheet`` lists. With ``out``, also write the tables and the report to that folder.

    ``progress(stage, done, total)`` is called as the work goes on.
    """
    if out is not None:
        check_folder(Path(out), overwrite=overwrite)
        for source in (Path(path).resolve() for path in (sheet, calibration) if path):
            if source.parent == Path(out).resolve() and source.name.lower() in {f"{name}.csv" for name in TABLES}:
                raise OutputError(source, "a result table would replace it", "Rename it, or name another folder.")
    engine = engine or LocalEngine()
    study, scans = analyse(engine, Path(sheet), chosen_response(stain, calibration), baseline, measurer, progress)
    if out is not None:
        html = report_html(engine, study, scans, progress)
        with whole_folder(Path(out), overwrite=overwrite) as folder:
            write_study(study, folder)
            (folder / REPORT).write_text(html, encoding="utf-8")
    return study
