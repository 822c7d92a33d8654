"""A study's fused and aligned gels as TIFF files, for other programs."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from spotcore.core.arrays import Array
from spotcore.core.output import Location, check_folder, whole_folder
from spotcore.core.writing import write_table
from spotcore.study.outputs.results import Study

ZERO_LEVEL = 1000  # of no signal, which leaves room for noise below it; level 0 is off the gel
HIGHEST_LEVEL = 65_000  # short of the top, which readers take for saturation
UM_PER_CM = 10_000
NAME_CHARACTERS = 100


def export_gels(study: Location | Study, out: Location, *, overwrite: bool = False) -> pd.DataFrame:
    """Write a study's fused image, and each of its images warped onto the reference, as 16-bit TIFF.

    Levels are linear in signal, with spots bright and the smooth background taken off. The images are normalised,
    and share one scale. A study from before 0.3 gives the fused image alone.

    Parameters
    ----------
    study : path or Study
    out : path
        The folder for ``fused.tif``, the other images, and ``gels.csv``, which lists them.
    overwrite : bool
        Replace files in ``out``.

    Returns
    -------
    DataFrame
        A row for each ``file``: its ``image`` and ``group``, the ``zero_level`` of no signal, the
        ``signal_per_level``, the ``binning``, in pixels of the reference along a side of its own, and the ``x`` and
        ``y`` of its first pixel on the reference.

    Examples
    --------
    >>> import pathlib, spotcore
    >>> from spotcore.synth.study import StudyPlan, write_study
    >>> _ = write_study(pathlib.Path(), StudyPlan(gels_per_group=1, shape=(200, 240), spots=60))
    >>> spotcore.export_gels(spotcore.run_study("samples.csv"), "aligned")["file"].tolist()
    ['fused.tif', '1-control-1.tif', '2-treated-1.tif']
    """
    check_folder(Path(out), overwrite=overwrite)
    study = study if isinstance(study, Study) else Study.open(study)
    images = range(len(study.images) if study.has_gels else 0)
    highest = max((_highest(study.normalized_gel(index)) for index in images), default=1.0)
    with whole_folder(Path(out), overwrite=overwrite) as folder:
        step = _write(folder / "fused.tif", study, study.fused.signal, _highest(study.fused.signal))
        rows = [("fused.tif", "", "", step)]
        for index in images:
            name, group = study.images[["image", "group"]].iloc[index]
            safe_name = re.sub(r"[^\w-]+", "_", name)[:NAME_CHARACTERS]
            file = f"{index + 1}-{safe_name}.tif"
            rows.append((file, name, group, _write(folder / file, study, study.normalized_gel(index), highest)))
        table = pd.DataFrame(rows, columns=["file", "image", "group", "signal_per_level"])
        frame = study.fused.frame
        x, y = frame.to_scan(np.zeros(2))
        table = table.assign(zero_level=ZERO_LEVEL, binning=frame.binning, x=x, y=y)
        write_table(folder / "gels.csv", table)
    return table


def _highest(signal: Array) -> float:
    return float(np.nanmax(signal, initial=1e-30))


def _write(path: Path, study: Study, signal: Array, highest: float) -> float:
    """Returns the signal of one level."""
    step = highest / (HIGHEST_LEVEL - ZERO_LEVEL)
    levels = np.nan_to_num(np.rint(signal / step + ZERO_LEVEL).clip(1, HIGHEST_LEVEL)).astype(np.uint16)
    reference = study.images[study.images["image"] == study.alignment.reference]
    sides_um = reference.reindex(columns=["pixel_size_um", "pixel_height_um"]).to_numpy(float).ravel()
    if len(sides_um) and np.isfinite(sides_um).all():
        across, down = UM_PER_CM / (sides_um * study.fused.frame.binning)
        tifffile.imwrite(path, levels, resolution=(across, down), resolutionunit="centimeter")
    else:
        tifffile.imwrite(path, levels)
    return step
