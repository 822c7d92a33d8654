"""From one measurement table for each image to normalised volumes and tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.spots.describe import Status
from spotcore.stats.design import Design
from spotcore.stats.differential import overall
from spotcore.stats.normalize import loading_factors, soft_log2
from spotcore.study.engine import Engine

CLEAR_SNR = 5
FEWEST_SPOTS = 10
CHANGED_P = 0.05
PASSES = 4


@dataclass(frozen=True, eq=False)
class Quantities:
    factors: Array
    log2_volumes: pd.DataFrame
    differential: pd.DataFrame


def quantify(engine: Engine, tables: Sequence[pd.DataFrame], design: Design, spots: pd.Series) -> Quantities:
    """Normalise and test; then again without the spots that changed, which would drag the others the opposite way."""
    volumes, errors, status = (
        np.column_stack([table[name] for table in tables]) for name in ("volume", "volume_se", "status")
    )
    usable = status == Status.MEASURED
    # Chosen by the spot and not by the value, which would keep a faint image's luckiest values only.
    clear = (volumes > CLEAR_SNR * errors).sum(axis=1) >= 0.75 * np.isfinite(volumes).sum(axis=1)
    basis = np.ones(len(spots), bool)
    for _ in range(PASSES):
        chosen = usable & (clear & basis)[:, None]
        enough = chosen.sum(axis=0).min() >= FEWEST_SPOTS
        factors = loading_factors(volumes, chosen if enough else np.isfinite(volumes))
        logs = pd.DataFrame(soft_log2(volumes / factors, errors / factors), index=spots)
        differential = engine.compare(logs, design)
        basis = ~(overall(differential)["p_value"].reindex(spots) < CHANGED_P).to_numpy()
    return Quantities(factors, logs, differential)
