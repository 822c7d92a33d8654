"""A two-group study with planted changes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from spotcore.core.tables import write_table
from spotcore.core.threads import in_parallel
from spotcore.synth.gel import Conditions, make_gel
from spotcore.synth.proteome import make_proteome


@dataclass(frozen=True)
class StudyPlan:
    seed: int = 0
    gels_per_group: int = 5
    shape: tuple[int, int] = (640, 800)
    spots: int = 700
    sigma: float = 2.6
    changed_share: float = 0.08
    fold_changes: tuple[float, ...] = (2, 1 / 2, 3, 1 / 3)
    biological_sd_log2: float = 0.15
    conditions: Conditions = Conditions()  # noqa: RUF009  # frozen


def write_study(folder: Path, plan: StudyPlan) -> pd.DataFrame:
    """Write the scans, ``samples.csv`` and ``truth.csv``; return the truth, a row for each spot and image."""
    rng = np.random.default_rng(plan.seed)
    proteome = make_proteome(rng, shape=plan.shape, spots=plan.spots, sigma=plan.sigma)
    changed = rng.random(plan.spots) < plan.changed_share
    effect = np.where(changed, np.log2(rng.choice(plan.fold_changes, plan.spots)), 0.0)
    groups = ["control"] * plan.gels_per_group + ["treated"] * plan.gels_per_group
    names = [f"{group}-{index % plan.gels_per_group + 1}" for index, group in enumerate(groups)]

    def run(index: int) -> pd.DataFrame:
        own = np.random.default_rng([plan.seed, index + 1])
        loading = own.normal(0, 0.3)
        change = effect * (groups[index] == "treated") + own.normal(0, plan.biological_sd_log2, plan.spots)
        gel = make_gel(own, proteome, proteome.volume * 2 ** (change + loading), plan.conditions)
        tifffile.imwrite(folder / f"{names[index]}.tif", gel.image)
        return gel.truth.assign(image=names[index], log2_fold_change=effect[gel.truth["spot"]])

    folder.mkdir(parents=True, exist_ok=True)
    truth = pd.concat(in_parallel(run, range(len(names))), ignore_index=True)
    write_table(folder / "samples.csv", pd.DataFrame({"file": [f"{name}.tif" for name in names], "group": groups}))
    write_table(folder / "truth.csv", truth)
    return truth
