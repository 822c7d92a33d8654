"""The gel pipeline, written once against the engine protocol."""

import hashlib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.errors import ScanError
from spotcore.core.files import file_hash
from spotcore.core.findings import Finding
from spotcore.core.progress import Progress, each
from spotcore.scans.choice import choose_responses
from spotcore.scans.stain import Calibration, stain_name
from spotcore.scans.stored import check_header
from spotcore.spots.describe import Status
from spotcore.stats.comparison import FALSE_DISCOVERY_RATE, Comparison, compare_volumes
from spotcore.stats.design import Design, make_design
from spotcore.stats.plane import with_scales
from spotcore.study.channels import Images
from spotcore.study.copies import count_copies_once
from spotcore.study.engine import Engine, ScanHandle
from spotcore.study.identifications import protein_names, read_identifications
from spotcore.study.mapping import Mapper
from spotcore.study.measuring import FIT_COLUMNS, by_spot
from spotcore.study.options import Options
from spotcore.study.quality import image_findings, image_table
from spotcore.study.results import Study
from spotcore.study.sheet import read_sheet
from spotcore.study.spot_edits import spot_names

MEASURED_COLUMNS = ["spot", "image", "x", "y", "volume", "normalized", "status", "volume_se", "overlap", "confidence"]


def analyse(engine: Engine, sheet: Path, options: Options, progress: Progress) -> tuple[Study, Images]:
    listed, findings = _surveyed(engine, sheet, options, progress)
    mapper, edits = Mapper(engine, options, progress), options.all_edits
    mapped = mapper.continued(listed, options.earlier) if options.earlier else mapper.anew(listed)
    images, warps, spots = mapped.images, mapped.registration.warps, mapped.spots.spots
    if spots.empty:
        raise ScanError(sheet, "no spots were found on its scans", "Check the scans and their stain.")
    tables = [
        by_spot(table, mapped.spots, [edit for edit in edits.doing("damage") if at in images.gel_of(edit["image"])])
        for at, table in enumerate(mapped.tables)
    ]
    design = make_design(images.samples, sheet, options.question)
    volumes, errors, status = (
        np.column_stack([own[name] for own in tables]) for name in ("volume", "volume_se", "status")
    )
    comparison = compare_volumes(
        pd.DataFrame(volumes, spots["spot"]), errors, status == Status.MEASURED, design, engine.compare
    )
    measurements = _measurements(tables, images.names, comparison)
    quality = image_table(images, warps, tables, spots[["x", "y"]].to_numpy())
    quality.insert(list(quality).index("stain") + 1, "loading", comparison.factors)
    if factor := options.question.factor:
        quality[factor.lower()] = images.samples["level"]

    scales = options.markers.scales(spots, dict(zip(images.names, warps, strict=True))) if options.markers else []
    spots = with_scales(_with_counts(spots, measurements), scales)
    if names := spot_names(edits):
        spots["name"] = spots["spot"].map(names).fillna("")
    identifications = options.earlier.identifications if options.earlier else None
    if options.identifications:
        identifications = read_identifications(options.identifications, spots=spots["spot"])
    if identifications is not None:
        spots["protein"] = spots["spot"].map(protein_names(identifications)).fillna("")
    study = Study(
        spots=spots,
        measurements=measurements,
        images=quality,
        findings=[*findings, *image_findings(images, quality, warps)],
        comparison=comparison,
        registration=mapped.registration,
        spot_map=mapped.spots,
        fits=np.stack([table[FIT_COLUMNS] for table in tables], axis=1),
        scales=scales,
        identifications=identifications,
        edits=edits,
        settings=_settings(sheet, options, design),
    )
    return study, images


def _surveyed(engine: Engine, sheet: Path, options: Options, progress: Progress) -> tuple[Images, list[Finding]]:
    """Whatever can be refused is refused here, before the long work."""
    samples = read_sheet(sheet, options.question.factor)
    make_design(samples, sheet, options.question)
    engine.check_measurer(options.measurer)
    options.new_edits.check_images(list(samples["name"]))
    if options.identifications:
        read_identifications(options.identifications)
    for path in samples["path"]:
        check_header(path)
    checks = list(each(progress, "Checking the scans", engine.check, list(samples["path"])))
    responses = choose_responses(list(samples["path"]), list(samples["stain"]), checks, options.response)
    samples, findings = count_copies_once(samples, checks)
    scans = [ScanHandle(path, own) for path, own in zip(samples["path"], responses, strict=True)]
    images = Images(samples, scans, checks, list(each(progress, "Sizing spots and noise", engine.survey, scans)))
    excluded = options.all_edits.doing("exclude")
    if not len(kept := images.kept_without([edit["image"] for edit in excluded])):
        raise excluded[-1].error("it leaves no gel")
    make_design(samples.iloc[kept], sheet, options.question)
    return images, findings


def _measurements(tables: list[pd.DataFrame], names: list[str], comparison: Comparison) -> pd.DataFrame:
    units, columns = comparison.design.units, MEASURED_COLUMNS.copy()
    columns += ["ratio_to_standard"] * bool(units.standards.any())
    ratios = 2 ** units.ratios(comparison.log2_volumes.to_numpy())
    tables = [
        table.assign(image=name, normalized=table["volume"] / factor, ratio_to_standard=ratio)
        for table, name, factor, ratio in zip(tables, names, comparison.factors, ratios.T, strict=True)
    ]
    return pd.concat(tables).sort_values("spot", kind="stable", ignore_index=True)[columns]


def _with_counts(spots: pd.DataFrame, measurements: pd.DataFrame) -> pd.DataFrame:
    statuses = measurements["status"].to_numpy().reshape(len(spots), -1)
    counts = {status.value: (statuses == status.value).sum(axis=1) for status in Status}
    table = spots.assign(mean_volume=measurements.groupby("spot")["normalized"].mean().to_numpy(), **counts)
    last = ["outline", "protein_probability"]
    return table[[*table.columns.drop(last), *last]]


def _settings(sheet: Path, options: Options, design: Design) -> dict[str, Any]:
    response, earlier = options.response, options.earlier
    return {
        "sheet": sheet.name,
        "sheet_sha256": file_hash(sheet),
        "stain": stain_name(response) if response else "auto",
        "calibration": asdict(response) if isinstance(response, Calibration) else None,
        **asdict(options.question),
        "baseline": design.groups[0],
        "measurer": options.measurer,
        "blocks": design.blocks,
        "false_discovery_rate": FALSE_DISCOVERY_RATE,
        "protein_model_sha256": hashlib.sha256(options.protein_model.weights.tobytes()).hexdigest(),
        "least_protein": options.least_protein,
        "from": earlier and earlier.folder.resolve().name,
    }
