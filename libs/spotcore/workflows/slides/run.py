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
ALL_PIXELS, LONGEST = 40_000_000, 3600  # of the report's pictures
MOST_SECTIONS = 100


@dataclass(frozen=True, eq=False)
class Arrays:
    features: pd.DataFrame
    summary: pd.DataFrame  # features x slides
    stain: str
    notes: list[str]
    failures: dict[str, ScanError]  # by slide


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
    """Measure each scan, or each slide of a sheet. One that cannot be measured is among the ``failures``."""
    check_results(out, [*scans, layout, calibration], ["features", "summary"], overwrite=overwrite)
    slides, plan = list_slides([Path(scan) for scan in scans]), read_layout(layout) if layout else None
    engine, failures = engine or LocalEngine(), dict[str, ScanError]()
    response = chosen_response(stain, calibration) or _common_stain(engine, slides, failures, progress)
    tables, values, notes = list[pd.DataFrame](), list[pd.DataFrame](), list[str]()
    sections, records = list[dict[str, Any]](), list[dict[str, Any]]()
    longest = int(np.clip(np.sqrt(ALL_PIXELS / min(len(slides), MOST_SECTIONS)), 700, LONGEST))
    with whole_folder(Path(out), overwrite=overwrite) if out else nullcontext() as folder:
        for done, (name, files) in enumerate(slides.items()):
            progress("Measuring slides", done, len(slides))
            try:
                if name in failures:
                    continue
                slide = engine.measure_slide(files, response, plan, segmenter)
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
                sections += [slide_section(name, slide, longest)] if len(sections) < MOST_SECTIONS else []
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
    looks: dict[str, Stain | None] = {}
    for done, (name, files) in enumerate(slides.items() if len(slides) > 1 else ()):
        progress("Checking the scans", done, len(slides))
        try:
            looks[name] = engine.slide_stain(files)
        except ScanError as error:
            failures[name] = error
    common, odd = majority_stain(list(looks.values()))
    for name in np.array(list(looks), object)[odd]:
        failures[name] = odd_one_out(slides[name][0].path, looks[name], "Run it apart, or give --stain.")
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
    earlier: list[dict[str, Any]],
) -> dict[str, Any]:
    stem = re.sub(r"[^\w.-]+", "_", name).strip(".-")[:100] or "slide"
    while f"{stem}.gpr".casefold() in {record["gpr"].casefold() for record in earlier}:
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
