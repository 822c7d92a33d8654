"""Many slides, from their scans to one result folder."""

import re
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.arrays.gpr import write_gpr
from spotcore.arrays.layout import read_layout
from spotcore.arrays.records import DEFAULT_SEGMENTER, RATIO, Slide, SlideFile
from spotcore.core.errors import ScanError
from spotcore.core.files import file_hash
from spotcore.core.output import Location, check_results, whole_folder
from spotcore.core.progress import Progress, silent
from spotcore.core.threads import in_parallel
from spotcore.core.writing import write_tables
from spotcore.report.page import write_report
from spotcore.scans.choice import majority_stain, odd_one_out
from spotcore.scans.scan import chosen_response
from spotcore.scans.stain import Stain
from spotcore.study.engine import Engine
from spotcore.study.local_engine import LocalEngine
from spotcore.workflows.slides.edits import ArrayEdits
from spotcore.workflows.slides.inputs import Exposures, list_slides
from spotcore.workflows.slides.measuring import Measuring
from spotcore.workflows.slides.reporting import page_data, slide_section
from spotcore.workflows.slides.stored import ARRAYS_FORMAT
from spotcore.workflows.slides.summary import Summary, summarise

EDITS_FILE = "edits.json"
# Limits that keep the report light enough for a browser.
ALL_PIXELS = 25_000_000  # of its pictures together
LONGEST = 3600  # px, the side of one picture
MOST_SECTIONS = 100  # slides that are shown, besides those in doubt
MOST_CHARTED = 24  # in a larger run, such as a plate, slides get no maps and charts of their own
HELD_BACK = "It gives no numbers to the summary until you confirm or correct it in the report, and pass --edits."


@dataclass(frozen=True, eq=False)
class Arrays:
    """What `run_arrays` measured.

    Attributes
    ----------
    features : DataFrame
        The rows of features.csv: one for each slide, channel and listed feature.
    summary : DataFrame
        A row for each ID, a column for each sample, and ``flags``.
    stain : str
        How the scans were read.
    notes : list of str
        What the user should know.
    failures : dict of ScanError
        By name, the slides that could not be measured.
    values : DataFrame
        The summary with a row for each ID and sample, and each value's spots, scatter and flags.
    held_back : dict of str
        By name, the slides whose grids are in doubt, and how far off they may be.
    """

    features: pd.DataFrame
    summary: pd.DataFrame
    stain: str
    notes: list[str]
    failures: dict[str, ScanError]
    values: pd.DataFrame
    held_back: dict[str, str]


def run_arrays(
    scans: Sequence[Location],
    out: Location | None = None,
    *,
    layout: Location | None = None,
    stain: str | None = None,
    calibration: Location | None = None,
    segmenter: str = DEFAULT_SEGMENTER,
    channels: str | None = None,
    edits: Location | ArrayEdits | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    engine: Engine | None = None,
) -> Arrays:
    """Measure the features of one or more slides.

    Parameters
    ----------
    scans : sequence of path
        A scan for each slide, or a table of ``file`` and ``slide``, with ``channel`` or ``exposure``.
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
    channels : str, optional
        The names of a scan's pages, such as ``"red,green"``. Needed for two that the file does not name.
    edits : path or ArrayEdits, optional
        Grids that the user has corrected or confirmed, and features that they have flagged.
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
    check_results(out, [*scans, layout, calibration], ["features", "summary", "values"], overwrite=overwrite)
    slides = list_slides([Path(scan) for scan in scans], channels or "")
    printed_layout = read_layout(layout) if layout else None
    if not isinstance(edits, ArrayEdits):
        edits = ArrayEdits.read(Path(edits)) if edits else ArrayEdits()
    edits.check_slides(slides)
    engine = engine or LocalEngine()
    failures = dict[str, ScanError]()
    response = chosen_response(stain, calibration) or _common_stain(engine, slides, failures, progress)
    scale_time = max(max(exposures) for exposures in slides.values())
    measuring = Measuring(engine, response, printed_layout, segmenter, edits, scale_time)
    readable = {name: exposures for name, exposures in slides.items() if name not in failures}
    tables = list[pd.DataFrame]()
    notes = list[str]()
    held_back = dict[str, str]()
    sections = list[dict[str, Any]]()
    records = list[dict[str, Any]]()
    longest = int(min(np.sqrt(ALL_PIXELS / min(len(slides), MOST_SECTIONS)), LONGEST))
    with whole_folder(Path(out), overwrite=overwrite) if out else nullcontext() as folder:
        for done, (name, slide) in enumerate(measuring.slides(readable)):
            progress("Measuring slides", done, len(readable))
            files = [file for exposure in slides[name].values() for file in exposure]
            if isinstance(slide, Slide) and tables and (RATIO in slide.features) != (RATIO in tables[0]):
                slide = ScanError(files[0].path, "its channels are not those of the slides before it", "Run it apart.")
            if isinstance(slide, ScanError):
                failures[name] = slide
                continue
            used_stain = slide.stain
            tables.append(_listed(name, slide))
            notes += [f"{name}: {note}" for note in slide.notes]
            held_back |= _doubts(name, slide)
            if folder:
                records.append(_write_slide(folder, name, slide, files, layout, records))
                if len(sections) < MOST_SECTIONS or any(slide.doubts):
                    sections.append(slide_section(name, slide, longest, has_charts=len(slides) <= MOST_CHARTED))
        if not tables:
            raise next(iter(failures.values()))
        features = pd.concat(tables, ignore_index=True)
        summary = summarise(features)
        notes += [f"{name}: The grid {doubt}. {HELD_BACK}" for name, doubt in held_back.items()]
        notes += summary.notes
        result = Arrays(features, summary.table, used_stain, notes, failures, summary.values, held_back)
        if folder:
            settings = {"layout": layout and Path(layout).name, "segmenter": segmenter, "stain": used_stain}
            record = {"software": engine.versions(), "settings": settings, "slides": records}
            _write(folder, result, summary, edits, record, sections)
    return result


def _common_stain(
    engine: Engine, slides: dict[str, Exposures], failures: dict[str, ScanError], progress: Progress
) -> Stain | None:
    """What most slides suggest. One whose spots are the other way round fails, as it would read as blank."""
    files = {name: next(iter(exposures.values())) for name, exposures in slides.items()}
    if len(slides) == 1 and all(len(exposures) == 1 for exposures in slides.values()):
        return None

    def suggestion(name: str) -> Stain | None:
        try:
            return engine.slide_stain(files[name])
        except ScanError as error:
            failures[name] = error
            return None

    suggested = []
    for done, stain in enumerate(in_parallel(suggestion, slides)):
        progress("Checking the scans", done, len(slides))
        suggested.append(stain)
    common, opposite = majority_stain(suggested)
    for place in opposite:
        name = list(slides)[place]
        failures[name] = odd_one_out(files[name][0].path, suggested[place], "Run it apart, or give --stain.")
    return common


def _doubts(name: str, slide: Slide) -> dict[str, str]:
    has_copies = len(slide.doubts) > 1
    return {f"{name} #{copy}" if has_copies else name: doubt for copy, doubt in enumerate(slide.doubts, 1) if doubt}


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
    folder: Path, result: Arrays, summary: Summary, edits: ArrayEdits, record: dict[str, Any], sections: list[Any]
) -> None:
    tables = {"summary": result.summary, "values": result.values, "features": result.features}
    write_tables(folder, tables, only_csv=("features", "values"))
    failures = {
        name: f"{Path(error.subject).name}: {error.cause}. {error.remedy}"
        for name, error in sorted(result.failures.items())
    }
    done = {"quantity": summary.quantity, "subtracted": summary.subtracted, "controls": summary.controls}
    record = record | {"failures": failures, "held_back": result.held_back, "summary": done, "edits": edits.to_json()}
    ARRAYS_FORMAT.write_json(folder / "run.json", record)
    edits.write(folder / EDITS_FILE)
    data = page_data(sections, result.features, summary, edits)
    write_report(
        folder, "arrays.html", **record, sections=sections, notes=result.notes, summary_words=summary.words, data=data
    )
