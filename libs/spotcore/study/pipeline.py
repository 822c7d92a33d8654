"""The gel pipeline, written once against the engine protocol."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.errors import ScanError
from spotcore.core.findings import Finding
from spotcore.matching.agreement import DOUBTFUL
from spotcore.matching.warp import Warp
from spotcore.scans.choice import choose_responses, polarity_findings
from spotcore.scans.quality import ScanCheck, scan_findings
from spotcore.scans.stain import Calibration, Response, stain_name
from spotcore.scans.stored import check_header
from spotcore.spots.describe import Status
from spotcore.spots.measurers import load_measurer
from spotcore.stats.design import make_design
from spotcore.study.copies import count_copies_once
from spotcore.study.engine import Engine, ScanHandle, Survey
from spotcore.study.measuring import measure_everywhere
from spotcore.study.progress import Progress, each
from spotcore.study.quantify import quantify
from spotcore.study.registration import lies_differently, register
from spotcore.study.results import FALSE_DISCOVERY_RATE, Study
from spotcore.study.sheet import read_sheet

MEASURED_COLUMNS = ["spot", "image", "x", "y", "volume", "normalized", "status", "volume_se", "overlap", "confidence"]
WORTH_A_LOOK = 0.8  # the share of spots with a trusted warp below which a gel is named


def analyse(
    engine: Engine, sheet: Path, response: Response | None, baseline: str | None, measurer: str, progress: Progress
) -> tuple[Study, list[ScanHandle]]:
    load_measurer(measurer)
    samples = read_sheet(sheet)
    make_design(samples, sheet, baseline)  # only to refuse a hopeless design before the long work
    for path in samples["path"]:
        check_header(path)

    checks = list(each(progress, "Checking the scans", engine.check, list(samples["path"])))
    responses = choose_responses(list(samples["path"]), list(samples["stain"]), checks, response)
    samples, findings = count_copies_once(samples, checks)
    design = make_design(samples, sheet, baseline)
    scans = [ScanHandle(path, own) for path, own in zip(samples["path"], responses, strict=True)]
    surveys = list(each(progress, "Sizing spots and noise", engine.survey, scans))

    registration = register(engine, scans, surveys, progress)
    (detection,) = each(progress, "Detecting spots", engine.detect, [registration.fused])
    detection, tables = measure_everywhere(engine, scans, registration.warps, detection, measurer, progress)
    if detection.spots.empty:
        raise ScanError(sheet, "no spots were found on its scans", "Check the scans and their stain.")
    tables = [table.assign(image=name) for table, name in zip(tables, samples["name"], strict=True)]
    quantities = quantify(engine, tables, design, detection.spots["spot"])
    tables = [
        table.assign(normalized=table["volume"] / by) for table, by in zip(tables, quantities.factors, strict=True)
    ]
    measurements = pd.concat(tables).sort_values("spot", kind="stable", ignore_index=True)[MEASURED_COLUMNS]

    images = _image_table(samples, checks, surveys, registration.warps, tables)
    images = images.assign(stain=[stain_name(own) for own in responses], loading=quantities.factors)
    names = list(samples["name"])
    findings += [*polarity_findings(names, checks, responses), *_gel_findings(images, registration.warps)]
    findings += scan_findings(dict(zip(names, checks, strict=True)))
    settings = {
        "sheet": sheet.name,
        "sheet_sha256": hashlib.sha256(sheet.read_bytes()).hexdigest(),
        "stain": stain_name(response) if response else "auto",
        "calibration": asdict(response) if isinstance(response, Calibration) else None,
        "baseline": design.groups[0],
        "measurer": measurer,
        "blocks": design.blocks,
        "false_discovery_rate": FALSE_DISCOVERY_RATE,
    }
    study = Study(
        spots=_spot_table(detection.spots, measurements),
        measurements=measurements,
        differential=quantities.differential,
        images=images,
        dropped=detection.dropped,
        findings=findings,
        design=design,
        registration=registration,
        shapes=detection.shapes,
        log2_volumes=quantities.log2_volumes,
        settings=settings,
    )
    return study, scans


def _spot_table(spots: pd.DataFrame, measurements: pd.DataFrame) -> pd.DataFrame:
    by_spot = measurements.groupby("spot")
    counts = pd.crosstab(measurements["spot"], measurements["status"])
    counts = counts.reindex(columns=[status.value for status in Status], fill_value=0)
    table = spots.set_index("spot")[["x", "y", "sigma_x", "sigma_y", "overlap"]]
    return (
        table.assign(mean_volume=by_spot["normalized"].mean())
        .join(counts)
        .reset_index()
        .assign(outline=spots["outline"])
    )


def _image_table(
    samples: pd.DataFrame,
    checks: Sequence[ScanCheck],
    surveys: Sequence[Survey],
    warps: Sequence[Warp],
    tables: Sequence[pd.DataFrame],
) -> pd.DataFrame:
    rows = [
        {
            "image": name,
            "file": file,
            "group": group,
            "width": check.shape[1],
            "height": check.shape[0],
            "pixel_size_um": check.pixel_size_um or np.nan,
            "bits": check.bits,
            "levels": check.levels,
            "range_share": check.range_share,
            "spot_sigma": survey.sigma,
            "excluded_share": survey.excluded_share,
            "saturated_share": survey.saturated_share,
            "saturated_spots": (table["status"] == Status.SATURATED).sum(),
            "off_gel_spots": (table["status"] == Status.OFF_GEL).sum(),
            "alignment_score": warp.score,
            "aligned_share": (table["confidence"][table["status"] != Status.OFF_GEL] > DOUBTFUL).mean(),
            "sha256": check.sha256,
        }
        for name, file, group, check, survey, warp, table in zip(
            samples["name"], samples["file"], samples["group"], checks, surveys, warps, tables, strict=True
        )
    ]
    return pd.DataFrame(rows)


def _gel_findings(images: pd.DataFrame, warps: Sequence[Warp]) -> Iterator[Finding]:
    for name, warp in zip(images["image"], warps, strict=True):
        if lies_differently(warp):
            yield Finding(f"Against the reference it lies {warp.orientation}. The warp undoes that.", (name,))
    if doubtful := tuple(images["image"][images["aligned_share"] < WORTH_A_LOOK]):
        yield Finding(
            f"The warp is doubtful at more than {1 - WORTH_A_LOOK:.0%} of the spots. Check the overlay.", doubtful
        )
    if saturated := tuple(images["image"][images["saturated_spots"] > 0]):
        text = "Some spots are saturated. They were fitted on their flanks, flagged, and kept out of the normalisation."
        yield Finding(text, saturated)
