"""The synth command."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from spotcore.cli.console import progress_bars, say
from spotcore.core.output import whole_folder
from spotcore.core.versioned import Format
from spotcore.core.writing import write_table
from spotcore.report.contact import contact_sheet, gel_picture, patch_picture
from spotcore.synth.patches import make_patches

PATCHES_FORMAT = Format("spotcore-patches", 1)
PATCHES_PER_FILE = 1000
SHOWN_PATCHES, SHOWN_GELS = 48, 12
SHEET = "contact-sheet.png"


def write_patches(out: Path, count: int, seed: int, recipe: str, *, overwrite: bool) -> None:
    with whole_folder(out, overwrite=overwrite) as folder, progress_bars() as progress:
        truths = []
        (folder / "patches").mkdir()
        for first in range(0, count, PATCHES_PER_FILE):
            progress("Making patches", first, count)
            indices = np.arange(first, min(first + PATCHES_PER_FILE, count))
            made = make_patches(seed, indices.tolist(), recipe)
            masks = made.masks()
            arrays = {
                "inputs": made.inputs,
                "targets": made.targets,
                "targets_with_background": made.targets_with_background,
            }
            path = folder / "patches" / f"{first // PATCHES_PER_FILE:04}.npz"
            PATCHES_FORMAT.write_arrays(path, {"index": indices, **arrays, "masks": masks}, compress=False)
            sizes = {"peak": made.targets.max(axis=(1, 2)), "volume": made.targets.sum(axis=(1, 2))}
            truths.append(pd.DataFrame({"index": indices, **sizes, "background": made.ground}))
            if not first:
                shown = zip(made.inputs[:SHOWN_PATCHES], made.targets, masks, strict=False)
                contact_sheet([patch_picture(*patch) for patch in shown], 6).save(folder / SHEET)
        write_table(folder / "truth.csv", pd.concat(truths))
    say(f"{count:,} patches: {out}. Look at {out / SHEET}")


@contextmanager
def simulated(out: Path, *, overwrite: bool) -> Iterator[Path]:
    """A folder for scans, which then get a contact sheet."""
    with whole_folder(out, overwrite=overwrite) as folder:
        yield folder
        scans = sorted(folder.glob("*.tif"))
        pages = [tifffile.imread(path, key=0) for path in scans[:SHOWN_GELS]]
        contact_sheet([gel_picture(page, 400 if len(scans) > 2 else 1400) for page in pages], 4).save(folder / SHEET)
    say(f"{len(scans)} scan{'s' * (len(scans) > 1)}: {out}. Look at {out / SHEET}")
