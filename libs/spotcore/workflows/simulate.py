"""Writing simulated patches, and a contact sheet that shows what was simulated."""

from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from spotcore.core.output import whole_folder
from spotcore.core.progress import Progress, silent
from spotcore.core.versioned import Format
from spotcore.core.writing import write_table
from spotcore.report.contact import contact_sheet, gel_picture, patch_picture
from spotcore.synth.patches import make_patches

PATCHES_FORMAT = Format("spotcore-patches", 1)
PATCHES_PER_FILE = 1000  # about 40 MB
CONTACT_SHEET = "contact-sheet.png"
# The contact sheet is meant to fit one screen.
SHOWN_PATCHES = 48
PATCHES_PER_ROW = 6
SHOWN_SCANS = 12
SCANS_PER_ROW = 4
THUMBNAIL_PX = 400
LARGE_PICTURE_PX = 1400  # for one or two scans


def write_patches(
    out: Path, count: int, seed: int, recipe: str, progress: Progress = silent, *, overwrite: bool
) -> None:
    """Simulate patches, and write them with their truth and a contact sheet.

    Parameters
    ----------
    out, overwrite
        The folder to write, and whether it may hold earlier results.
    count, seed, recipe
        The number of patches; the random seed; 'lifelike' or 'paper'.
    progress
        Told as each file is begun.
    """
    with whole_folder(out, overwrite=overwrite) as folder:
        truths = []
        (folder / "patches").mkdir()
        for first in range(0, count, PATCHES_PER_FILE):
            progress("Making patches", first, count)
            indices = np.arange(first, min(first + PATCHES_PER_FILE, count))
            patches = make_patches(seed, indices.tolist(), recipe)
            masks = patches.masks()
            arrays = {
                "index": indices,
                "inputs": patches.inputs,
                "targets": patches.targets,
                "targets_with_background": patches.targets_with_background,
                "masks": masks,
            }
            path = folder / "patches" / f"{first // PATCHES_PER_FILE:04}.npz"
            PATCHES_FORMAT.write_arrays(path, arrays, compress=False)
            sizes = {"peak": patches.targets.max(axis=(1, 2)), "volume": patches.targets.sum(axis=(1, 2))}
            truths.append(pd.DataFrame({"index": indices, **sizes, "background": patches.ground}))
            if first == 0:
                shown = zip(patches.inputs[:SHOWN_PATCHES], patches.targets, masks, strict=False)
                contact_sheet([patch_picture(*patch) for patch in shown], PATCHES_PER_ROW).save(folder / CONTACT_SHEET)
        write_table(folder / "truth.csv", pd.concat(truths))


def write_contact_sheet(folder: Path) -> list[Path]:
    """Put a picture of the first TIFF scans of ``folder`` into it, and return the paths of all."""
    scans = sorted(folder.glob("*.tif"))
    side = THUMBNAIL_PX if len(scans) > 2 else LARGE_PICTURE_PX
    pictures = [gel_picture(tifffile.imread(path, key=0), side) for path in scans[:SHOWN_SCANS]]
    contact_sheet(pictures, SCANS_PER_ROW).save(folder / CONTACT_SHEET)
    return scans
