"""From the results of the stages to the tables that users read."""

from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.files import file_hash
from spotcore.core.status import Status
from spotcore.stats.comparison import Comparison
from spotcore.stats.plane import Scale, with_scales
from spotcore.study.align import Alignment
from spotcore.study.context import Context
from spotcore.study.engine import Fused
from spotcore.study.images import StudyImages
from spotcore.study.measure import FIT_COLUMNS, Measurements
from spotcore.study.outputs.cautions import in_words, spot_cautions
from spotcore.study.outputs.quality import image_findings, image_table
from spotcore.study.outputs.results import Study

MEASURED_COLUMNS = ["spot", "image", "x", "y", "volume", "normalized", "status", "volume_se", "overlap", "confidence"]


def tabulate(
    context: Context,
    sheet: Path,
    listed: StudyImages,
    alignment: Alignment,
    fused: Fused,
    measurements: Measurements,
    comparison: Comparison,
) -> Study:
    """Gather the stages' results. ``listed`` are all images of the sheet, the excluded ones too."""
    options = context.options
    images = alignment.images
    spots = measurements.spot_map.spots
    long_table = _long_table(measurements, images.names, comparison)

    quality = image_table(images, alignment.warps, measurements.tables, spots[["x", "y"]].to_numpy())
    quality.insert(list(quality).index("stain") + 1, "loading", comparison.factors)
    quality["subject"] = comparison.design.samples["subject"]  # with those that copies were given
    if options.factor:
        quality[options.factor.lower()] = images.samples["level"]

    scales = _scales(context, spots, listed, alignment, fused)
    spots = with_scales(_with_counts(spots, long_table), scales)
    cautions = spot_cautions(spots, measurements, images, fused, comparison)
    spots["cautions"] = in_words(cautions, spots["spot"])

    return Study(
        spots=spots,
        measurements=long_table,
        images=quality,
        findings=[
            *(gel.finding for gel in alignment.left_out),
            *comparison.findings,
            *images.findings,
            *image_findings(images, quality, alignment.warps),
        ],
        cautions=cautions,
        comparison=comparison,
        alignment=alignment,
        fused=fused,
        spot_map=measurements.spot_map,
        fits=np.stack([table[FIT_COLUMNS] for table in measurements.tables], axis=1),
        scales=scales,
        identifications=options.earlier.identifications if options.earlier else None,
        edits=options.all_edits,
        protein_model=None if options.has_shipped_model else options.protein_model,
        software=context.engine.versions(options.measurer),
        settings={
            "sheet": sheet.name,
            "sheet_sha256": file_hash(sheet),
            **options.settings,
            "baseline": comparison.design.groups[0],
            "blocks": comparison.design.blocks,
            **comparison.criteria.settings,
        },
    )


def _scales(
    context: Context, spots: pd.DataFrame, listed: StudyImages, alignment: Alignment, fused: Fused
) -> list[Scale]:
    options = context.options
    if options.markers is None:
        return options.earlier.scales if options.earlier else []
    warps = dict(zip(alignment.images.names, alignment.warps, strict=True))
    # Markers may have been read off a gel that has left the study.
    for name, scan in zip(listed.names, listed.scans, strict=True):
        if name not in warps and name in set(options.markers.images):
            warps[name] = context.engine.align(fused, scan)
    return options.markers.scales(spots, warps)


def _long_table(measurements: Measurements, names: list[str], comparison: Comparison) -> pd.DataFrame:
    units = comparison.design.units
    columns = [*MEASURED_COLUMNS, "ratio_to_standard"] if units.standards.any() else MEASURED_COLUMNS
    ratios = 2 ** units.ratios(comparison.log2_volumes.to_numpy())
    tables = [
        table.assign(image=name, normalized=table["volume"] / factor, ratio_to_standard=ratio)
        for table, name, factor, ratio in zip(measurements.tables, names, comparison.factors, ratios.T, strict=True)
    ]
    return pd.concat(tables).sort_values("spot", kind="stable", ignore_index=True)[columns]


def _with_counts(spots: pd.DataFrame, measurements: pd.DataFrame) -> pd.DataFrame:
    statuses = measurements["status"].to_numpy().reshape(len(spots), -1)
    counts = {status.value: (statuses == status.value).sum(axis=1) for status in Status}
    table = spots.assign(mean_volume=measurements.groupby("spot")["normalized"].mean().to_numpy(), **counts)
    last = ["outline", "protein_probability"]
    return table[[*table.columns.drop(last), *last]]
