"""A finished study, and its files."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import FormatError
from spotcore.core.findings import Finding
from spotcore.core.writing import write_tables
from spotcore.stats.comparison import Comparison
from spotcore.stats.design import Design
from spotcore.stats.plane import Scale
from spotcore.study.align import Alignment
from spotcore.study.engine import Fused
from spotcore.study.inputs.edits import Edits
from spotcore.study.outputs.cautions import Caution
from spotcore.study.spot_map import SpotMap
from spotcore.study.stored import PROTEIN_MODEL_FILE, RUN_FORMAT, warp_file, write_state
from spotcore.texture.model import save_protein_model
from spotcore.texture.svm import Svm

TABLES = ("differential", "spots", "volumes", "images", "dropped", "measurements")
OPTIONAL_TABLES = ("ratios", "calibration_errors", "identifications")


@dataclass(frozen=True, eq=False)
class Study:
    """A finished study, as `run_study` returns it.

    Its tables are those of the result folder, under the same names. An optional one is None where there is none.

    Attributes
    ----------
    spots : DataFrame
        A row for each spot: its place on the reference in pixels, its size, mean volume and cautions.
    measurements : DataFrame
        A row for each spot and image, with ``volume``, ``normalized`` and ``status``.
    images : DataFrame
        A row for each image, with its design and its quality figures.
    findings : list of Finding
        What the user should know about the scans and samples.
    cautions : list of Caution
        What speaks against single spots, the gravest first.
    comparison : Comparison
        The normalisation and the tests.
    alignment : Alignment
        The reference, and each image's warp.
    fused : Fused
        The mean of the aligned gels.
    spot_map : SpotMap
        The spots' shapes.
    fits : ndarray, shape (spots, images, 4)
        How each fitted shape differs from the map's: its shift in pixels, and the log of its stretch, along x and y.
    scales : list of Scale
        Of pI and MW.
    identifications : DataFrame or None
    edits : Edits
        All that were applied.
    protein_model : Svm or None
        None for the shipped one.
    settings, software : dict
        As ``run.json`` records them.

    Examples
    --------
    >>> import tempfile, pathlib, spotcore
    >>> from spotcore.synth.study import StudyPlan, write_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = write_study(pathlib.Path(folder), StudyPlan(gels_per_group=2, shape=(200, 240), spots=60))
    ...     study = spotcore.run_study(f"{folder}/samples.csv")
    >>> list(study.volumes)
    ['spot', 'control-1', 'control-2', 'treated-1', 'treated-2']
    """

    spots: pd.DataFrame
    measurements: pd.DataFrame
    images: pd.DataFrame
    findings: list[Finding]
    cautions: list[Caution]
    comparison: Comparison
    alignment: Alignment
    fused: Fused
    spot_map: SpotMap
    fits: Array
    scales: list[Scale]
    identifications: pd.DataFrame | None
    edits: Edits
    protein_model: Svm | None
    settings: dict[str, Any]
    software: dict[str, Any]

    @property
    def volumes(self) -> pd.DataFrame:
        """``spot``, then each image's normalised volume."""
        return self._wide("normalized")

    @property
    def ratios(self) -> pd.DataFrame | None:
        """``spot``, then each image's ratio to the pooled standard of its gel."""
        return self._wide("ratio_to_standard") if "ratio_to_standard" in self.measurements else None

    @property
    def calibration_errors(self) -> pd.DataFrame | None:
        """Each pI and MW marker beside what the others say of it."""
        return pd.concat([scale.markers for scale in self.scales]) if self.scales else None

    @property
    def dropped(self) -> pd.DataFrame:
        """``x``, ``y`` and ``reason`` of each shape that is not a spot."""
        return self.spot_map.dropped

    @property
    def design(self) -> Design:
        """The groups, their true sizes and the contrasts."""
        return self.comparison.design

    @property
    def differential(self) -> pd.DataFrame:
        """A row for each spot and contrast, with its change in log2, its interval, p and q."""
        return self._with_cautions(self.comparison.differential)

    @property
    def hits(self) -> pd.DataFrame:
        """The spots that differ at a false discovery rate of 5%, the surest first."""
        return self._with_cautions(self.comparison.hits)

    def by_image(self, column: str) -> Array:
        """A column of the measurements, as spots x images."""
        return self.measurements[column].to_numpy().reshape(len(self.spots), len(self.images))

    def _with_cautions(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.join(self.spots.set_index("spot")["cautions"], on="spot")

    def _wide(self, column: str) -> pd.DataFrame:
        columns = dict(zip(self.images["image"], self.by_image(column).T, strict=True))
        return pd.DataFrame({"spot": self.spots["spot"], **columns})


def optional_files(folder: Path) -> list[str]:
    """The optional tables that an earlier study wrote there. Left beside a new one, they would pass for its own."""
    try:
        listed = RUN_FORMAT.read_json(folder / "run.json").get("tables", ())
    except FormatError:
        return []
    return [f"{name}.csv" for name in OPTIONAL_TABLES if name in listed]


def write_study(study: Study, folder: Path) -> None:
    """Write the tables, the state and ``run.json`` into an empty folder."""
    tables = {name: table for name in (*TABLES, *OPTIONAL_TABLES) if (table := getattr(study, name)) is not None}
    write_tables(folder, tables, only_csv=("measurements",))
    write_state(folder, study.alignment.warps, study.fused, study.spot_map)
    if study.protein_model:
        save_protein_model(folder / PROTEIN_MODEL_FILE, study.protein_model)
    warps = [warp_file(number) for number in range(1, len(study.images) + 1)]
    record = {
        "software": study.software,
        "settings": study.settings,
        "reference": study.alignment.reference,
        "images": study.images[["image", "file", "sha256", "group", "stain"]].assign(warp=warps).to_dict("records"),
        "tables": list(tables),
        "findings": [asdict(finding) for finding in study.findings],
        "edits": [edit.fields for edit in study.edits.edits],
    }
    RUN_FORMAT.write_json(folder / "run.json", record)
