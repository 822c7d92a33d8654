"""The synth command."""

from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from spotcore.cli.console import progress_bars, say
from spotcore.core.errors import InputError
from spotcore.core.output import whole_folder
from spotcore.core.tables import write_table
from spotcore.core.versioned import Format
from spotcore.report.contact import contact_sheet, gel_picture, patch_picture
from spotcore.scans.stored import check_size
from spotcore.synth.gel import make_gel
from spotcore.synth.patches import make_patches
from spotcore.synth.proteome import make_proteome
from spotcore.synth.study import StudyPlan, write_study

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


def write_gels(out: Path, plan: StudyPlan, *, as_study: bool, overwrite: bool) -> None:
    check_size("synth", *plan.shape)
    if plan.spots * plan.sigma**2 > np.prod(plan.shape) / 4:
        raise InputError("synth", "so many spots of that size would cover the gel", "Ask for fewer, or a larger gel.")
    with whole_folder(out, overwrite=overwrite) as folder:
        if as_study:
            write_study(folder, plan)
        else:
            rng = np.random.default_rng(plan.seed)
            gel = make_gel(rng, make_proteome(rng, shape=plan.shape, spots=plan.spots, sigma=plan.sigma))
            tifffile.imwrite(folder / "gel.tif", gel.image)
            write_table(folder / "truth.csv", gel.truth)
        scans = sorted(folder.glob("*.tif"))
        pictures = [gel_picture(tifffile.imread(path), 400 if as_study else 1400) for path in scans[:SHOWN_GELS]]
        contact_sheet(pictures, 4).save(folder / SHEET)
    say(f"{len(scans)} gel{'s' * as_study}: {out}. Look at {out / SHEET}")
