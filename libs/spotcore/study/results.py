"""A finished study, and its files."""

from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.findings import Finding
from spotcore.core.tables import write_table
from spotcore.core.versioned import Format
from spotcore.spots.shape import PARAMETERS
from spotcore.stats.design import Design
from spotcore.stats.differential import overall
from spotcore.study.registration import Registration

RUN_FORMAT = Format("spotcore-study", 1)
FUSED_FORMAT = Format("spotcore-fused-image", 1)
SHAPES_FORMAT = Format("spotcore-spot-shapes", 1)
TABLES = ("spots", "measurements", "volumes", "differential", "images", "dropped")
LIBRARIES = ("spotcore", "numpy", "scipy", "numba", "pandas")
FALSE_DISCOVERY_RATE = 0.05


@dataclass(frozen=True, eq=False)
class Study:
    """The tables are those of the result folder, under the same names."""

    spots: pd.DataFrame
    measurements: pd.DataFrame
    differential: pd.DataFrame
    images: pd.DataFrame
    dropped: pd.DataFrame
    findings: list[Finding]
    design: Design
    registration: Registration
    shapes: Array
    log2_volumes: pd.DataFrame  # as tested
    settings: dict[str, Any]

    @property
    def volumes(self) -> pd.DataFrame:
        wide = self.measurements["normalized"].to_numpy().reshape(len(self.spots), len(self.images))
        return pd.DataFrame({"spot": self.spots["spot"], **dict(zip(self.images["image"], wide.T, strict=True))})

    @property
    def tested(self) -> bool:
        return bool(overall(self.differential)["p_value"].notna().any())

    @property
    def hits(self) -> pd.DataFrame:
        """The spots that differ at a false discovery rate of 5%, the surest first."""
        tests = overall(self.differential)
        return tests[tests["q_value"] < FALSE_DISCOVERY_RATE].sort_values("p_value", kind="stable").reset_index()


def write_study(study: Study, folder: Path) -> None:
    for name in TABLES:
        write_table(folder / f"{name}.csv", getattr(study, name))
    state, fused = folder / "state", study.registration.fused
    state.mkdir()
    FUSED_FORMAT.write_arrays(
        state / "fused.npz", {**asdict(fused.frame), "signal": fused.signal, "saturated": fused.saturated}
    )
    shapes = dict(zip(PARAMETERS, study.shapes.T, strict=True))
    SHAPES_FORMAT.write_arrays(state / "shapes.npz", {"spot": study.spots["spot"].to_numpy(), **shapes})
    # Numbered, because a sample's name need not be a safe file name.
    warps = [f"state/warp-{number}.npz" for number in range(1, len(study.images) + 1)]
    for path, warp in zip(warps, study.registration.warps, strict=True):
        warp.save(folder / path)
    inputs = study.images[["image", "file", "sha256", "group", "stain"]].assign(warp=warps)
    record = {
        "software": {name: version(name) for name in LIBRARIES},
        "settings": study.settings,
        "reference": study.images["image"].iloc[study.registration.reference],
        "images": inputs.to_dict("records"),
        "findings": [asdict(finding) for finding in study.findings],
    }
    RUN_FORMAT.write_json(folder / "run.json", record)
