"""The sixth stage: put the images on one scale. It is the first to look at the groups."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.status import Status
from spotcore.core.threads import serial_blas
from spotcore.stats.comparison import Normalized, normalize_volumes
from spotcore.stats.design import make_design
from spotcore.study.align import Alignment
from spotcore.study.context import Context
from spotcore.study.copies import count_near_copies_once
from spotcore.study.measure import Measurements


@serial_blas
def normalize_images(context: Context, sheet: Path, alignment: Alignment, measurements: Measurements) -> Normalized:
    """Count copies of a gel once, and find what each image's volumes are divided by.

    Parameters
    ----------
    context : Context
        The options, with the question and the normalisation.
    sheet : Path
        Named in errors.
    alignment : Alignment
    measurements : Measurements

    Returns
    -------
    Normalized

    Raises
    ------
    SpotcoreError
        Where the data cannot decide the normalisation, or copies of one gel are listed as different samples.
    """
    spots = measurements.spot_map.spots
    volumes = measurements.column("volume")
    is_measured = measurements.column("status") == Status.MEASURED
    samples, copies = count_near_copies_once(
        alignment.images.samples,
        np.where(is_measured, volumes, np.nan),
        alignment.warps,
        spots[["x", "y"]].to_numpy(),
        float(spots[["sigma_x", "sigma_y"]].median().mean()),
    )
    normalized = normalize_volumes(
        pd.DataFrame(volumes, spots["spot"], alignment.images.names),
        measurements.column("volume_se"),
        is_measured,
        make_design(samples, sheet, context.options.question),
        context.options.normalization,
    )
    return replace(normalized, findings=[*copies, *normalized.findings])
