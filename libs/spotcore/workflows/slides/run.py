"""Many slides, from their scans to one result folder."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.arrays.features import RATIO
from spotcore.arrays.gpr import write_gpr
from spotcore.arrays.layout import read_layout
from spotcore.arrays.records import DEFAULT_SEGMENTER, Slide, SlideFile
from spotcore.core.errors import ScanError
from spotcore.core.files import file_hash
from spotcore.core.output import Location, check_results, whole_folder
from spotcore.core.progress import Progress, silent
from spotcore.core.versioned import Format
from spotcore.core.writing import write_tables
from spotcore.report.page import write_report
from spotcore.scans.choice import majority_stain, odd_one_out
from spotcore.scans.scan import chosen_response
from spotcore.scans.stain import Stain
from spotcore.study.engine import Engine
from spotcore.study.local_engine import LocalEngine
from spotcore.workflows.slides.inputs import list_slides
from spotcore.workflows.slides.reporting import slide_section
from spotcore.workflows.slides.summary import by_id, feature_values

ARRAYS_FORMAT = Format("spotcore-arrays", 1)
# Limits that keep the report light enough for a browser.
ALL_PIXELS = 40_000_000  # of its pictures together
LONGEST = 3600  # px, the side of one picture
MOST_SECTIONS = 100  # slides that are shown


@dataclass(frozen=True, eq=False)
class Arrays:
    """What `run_arrays` measured.

    Attributes
    ----------
    features : DataFrame
        The rows of features.csv: one for each slide, channel and listed feature.
    summary : DataFrame
        A row for each ID and a column for each slide, with the median of the replicates.
    stain : str
        How the scans were read.
    notes : list of str
        What the user should know.
    failures : dict of ScanError
        By name, the slides that could not be measured.
    """

    features: pd.DataFrame
    summary: pd.DataFrame
    stain: str
    notes: list[str]
    failures: dict[str, ScanError]


def run_arrays(
    scans: Sequence[Location],
    out: Location | None = None,
    *,
    layout: Location | None = None,
    stain: str | None = None,
    calibration: Location | None = None,
    segmenter: str = DEFAULT_SEGMENTER,
    overwrite: bool = False,
    progress: Progress = silent,
    engine: Engine | None = None,
) -> Arrays:
    """Measure the features of one or more slides.

    Parameters
    ----------
    scans : sequence of path
        A scan for each slide, or a table of ``file``, ``slide`` and ``channel``.
    out : path, optional
        A folder for the tables, GenePix files and report. By default nothing is written.
    layout : path, optional
        A GAL file or a table. By default the blocks are found on each image.
    stain : {"fluorescent", "absorbing", "inverted"}, optional
        By default, the one that most slides suggest.
    calibration : path, optional
        A table of ``stored`` and ``signal`` values that takes the place of the stain.
    segmenter : str
        How a spot's pixels are chosen.
    overwrite : bool
        Replace the results in ``out``.
    progress : Progress, optional
        Is called with the step's name, the slides done, and their number.
    engine : Engine, optional
        Does the work; by default in this process.

    Returns
    -------
    Arrays
        A slide that cannot be measured is among its ``failures``, and stops no other.

    Raises
    ------
    ScanError
        If no slide can be measured.
    InputError
        If two slides share a name, or the layout or sheet cannot be used.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> import spotcore
    >>> from spotcore.synth.slide import SlidePlan, write_slide
    >>> with tempfile.TemporaryDirectory() as name:
    ...     folder = Path(name)
    ...     _ = write_slide(folder, SlidePlan(spots=(8, 10)))
    ...     result = spotcore.run_arrays([folder / "slide.tif"], layout=folder / "layout.gal")
    >>> len(result.features)
    80
    """
    check_results(out, [*scans, layout, calibration], ["features", "summary"], overwrite=overwrite)
    slides = list_slides([Path(scan) for scan in scans])
    printed_layout = read_layout(layout) if layout else None
    engine = engine or LocalEngine()
    failures = dict[str, ScanError]()
    response = chosen_response(stain, calibration) or _common_stain(engine, slides, failures, progress)
    tables = list[pd.DataFrame]()
    values = list[pd.DataFrame]()
    notes = list[str]()
    sections = list[dict[str, Any]]()
    records = list[dict[str, Any]]()
    longest = int(np.clip(np.sqrt(ALL_PIXELS / min(len(slides), MOST_SECTIONS)), 700, LONGEST))
    with whole_folder(Path(out), overwrite=overwrite) if out else nullcontext() as folder:
        for done, (name, files) in enumerate(slides.items()):
            progress("Measuring slides", done, len(slides))
            try:
                if name in failures:
                    continue
                slide = engine.measure_slide(files, response, printed_layout, segmenter)
                if tables and (RATIO in slide.features) != (RATIO in tables[0]):
                    raise ScanError(
                        files[0].path, "its channels are not those of the slides before it", "Run it apart."
                    )
            except ScanError as error:
                failures[name] = error
                continue
            tables.append(_listed(name, slide))
            values.append(feature_values(name, slide))
            notes += [f"{name}: {note}" for note in slide.notes]
            if folder:
                records.append(_write_slide(folder, name, slide, files, layout, records))
                if len(sections) < MOST_SECTIONS:
                    sections.append(slide_section(name, slide, longest))
        if not tables:
            raise next(iter(failures.values()))
        result = Arrays(pd.concat(tables, ignore_index=True), by_id(values), slide.stain, notes, failures)
        if folder:
            settings = {"layout": layout and Path(layout).name, "segmenter": segmenter}
            _write(folder, result, sections, records, settings, engine.versions())
    return result


def _common_stain(
    engine: Engine, slides: dict[str, list[SlideFile]], failures: dict[str, ScanError], progress: Progress
) -> Stain | None:
    """What most slides suggest. One whose spots are the other way round fails, as it would read as blank."""
    suggested: dict[str, Stain | None] = {}
    for done, (name, files) in enumerate(slides.items() if len(slides) > 1 else ()):
        progress("Checking the scans", done, len(slides))
        try:
            suggested[name] = engine.slide_stain(files)
        except ScanError as error:
            failures[name] = error
    common, opposite = majority_stain(list(suggested.values()))
    for name in np.array(list(suggested), object)[opposite]:
        failures[name] = odd_one_out(slides[name][0].path, suggested[name], "Run it apart, or give --stain.")
    return common


def _listed(name: str, slide: Slide) -> pd.DataFrame:
    table = slide.features[slide.features["listed"]].drop(columns=["listed", "normalizing"], errors="ignore")
    return table.assign(slide=name)[["slide", "channel", *table.columns.drop("channel")]]


def _write_slide(
    folder: Path,
    name: str,
    slide: Slide,
    files: list[SlideFile],
    layout: Location | None,
    written: list[dict[str, Any]],
) -> dict[str, Any]:
    stem = re.sub(r"[^\w.-]+", "_", name).strip(".-")[:100] or "slide"
    while f"{stem}.gpr".casefold() in {record["gpr"].casefold() for record in written}:
        stem += "_"
    write_gpr(folder / f"{stem}.gpr", slide, [file.path.name for file in files], Path(layout).name if layout else "")
    inputs = [{"file": file.path.name, "sha256": file_hash(file.path)} for file in files]
    return {"slide": name, "gpr": f"{stem}.gpr", "inputs": inputs, "channels": slide.channels, "notes": slide.notes}


def _write(
    folder: Path,
    result: Arrays,
    sections: list[Any],
    records: list[Any],
    settings: dict[str, Any],
    software: dict[str, Any],
) -> None:
    write_tables(folder, {"summary": result.summary, "features": result.features}, only_csv=("features",))
    failures = {
        name: f"{Path(error.subject).name}: {error.cause}. {error.remedy}" for name, error in result.failures.items()
    }
    settings = {**settings, "stain": result.stain}
    record = {
        "software": software,
        "settings": settings,
        "slides": records,
        "failures": failures,
    }
    ARRAYS_FORMAT.write_json(folder / "run.json", record)
    write_report(
        folder, "arrays.html", **record, sections=sections, notes=result.notes, ratios=RATIO in result.features
    )
