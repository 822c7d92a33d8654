"""A study's state on disk, and what a later run takes from it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.tables import read_table
from spotcore.core.versioned import Format
from spotcore.gels.records import PARAMETERS, Kind
from spotcore.imaging.frame import NO_MARGINS, Frame
from spotcore.matching.warp import Warp
from spotcore.stats.plane import Scale
from spotcore.stats.units import STANDARD
from spotcore.study.engine import Fused
from spotcore.study.inputs.edits import Edits
from spotcore.study.inputs.identifications import read_identifications
from spotcore.study.spot_map import PART_COLUMNS, SpotMap

RUN_FORMAT = Format("spotcore-study", 2)
FUSED_FORMAT = Format("spotcore-fused-image", 2)
SHAPES_FORMAT = Format("spotcore-spot-shapes", 3)
PROTEIN_MODEL_FILE = "state/protein-model.npz"  # only where it is not the shipped one
UNKNOWN_ERROR = 0.1  # of a shape whose study did not store one, as a share of its volume


@dataclass(frozen=True, eq=False)
class StudyState:
    """What a later run goes on from.

    Attributes
    ----------
    reference : str
        The image that set the frame.
    fused : Fused
        The mean of the aligned gels.
    spots : SpotMap
        The spots, with their numbers.
    warps : dict of str to Warp
        By the SHA-256 of each scan's file.
    """

    reference: str
    fused: Fused
    spots: SpotMap
    warps: dict[str, Warp]


@dataclass(frozen=True, eq=False)
class StoredStudy(StudyState):
    """A study as its result folder holds it, whichever release wrote that."""

    folder: Path
    settings: dict[str, Any]
    edits: Edits
    identifications: pd.DataFrame | None
    scales: list[Scale]

    @classmethod
    def read(cls, folder: Path) -> "StoredStudy":
        """Open a result folder. Raises `FormatError` if it is not one, or is damaged."""
        path = folder / "run.json"
        record = RUN_FORMAT.read_json(path)
        with RUN_FORMAT.understood(path):
            tables = record.get("tables", ())
            numbered = enumerate(record["images"], 1)
            settings = dict(record["settings"])
            settings.setdefault("baseline_given", _was_baseline_given(record))
            has_proteins = "identifications" in tables
            return cls(
                reference=str(record["reference"]),
                fused=_read_fused(folder),
                spots=_read_spots(folder),
                warps={image["sha256"]: Warp.load(folder / warp_file(number)) for number, image in numbered},
                folder=folder,
                settings=settings,
                edits=Edits.from_json(record, path),
                identifications=read_identifications(folder / "identifications.csv") if has_proteins else None,
                scales=_read_scales(folder) if "calibration_errors" in tables else [],
            )


def warp_file(number: int) -> str:
    """Numbered, because a sample's name need not be a safe file name."""
    return f"state/warp-{number}.npz"


def write_state(folder: Path, warps: Sequence[Warp], fused: Fused, spots: SpotMap) -> None:
    (folder / "state").mkdir()
    image = {**asdict(fused.frame), "signal": fused.signal, "saturated": fused.saturated}
    FUSED_FORMAT.write_arrays(folder / "state/fused.npz", image)
    parts = {_key(name): np.array(column.tolist()) for name, column in spots.parts.items()}
    shapes = dict(zip(PARAMETERS, spots.shapes.T, strict=True))
    SHAPES_FORMAT.write_arrays(folder / "state/shapes.npz", {**parts, **shapes, "highest": spots.highest})
    for number, warp in enumerate(warps, 1):
        warp.save(folder / warp_file(number))


def _key(column: object) -> str:
    """x and y are also the names of shape parameters."""
    return f"centre_{column}" if column in PARAMETERS else str(column)


def _was_baseline_given(record: dict[str, Any]) -> bool:
    """For a record that does not say: whether its baseline is another than the default would have been."""
    groups = {image["group"].casefold() for image in record["images"]} - {STANDARD}
    default = "control" if "control" in groups else min(groups, default="")
    return bool(record["settings"]["baseline"].casefold() != default)


def _read_scales(folder: Path) -> list[Scale]:
    """The table of errors also holds each marker's place on the reference."""
    table = read_table(folder / "calibration_errors.csv", ["quantity", "position", "value"])
    quantities = table.cells["quantity"].to_numpy()
    return [
        Scale(name, table.numbers("position")[quantities == name], table.numbers("value")[quantities == name])
        for name in dict.fromkeys(quantities)
    ]


def stored_frame(stored: dict[str, Array]) -> Frame:
    """The frame among a file's arrays. Version 1 of the fused image had no margins."""
    rows, columns = map(int, stored["scan_shape"])
    left, top, right, bottom = map(int, stored.get("margins", NO_MARGINS))
    return Frame((rows, columns), stored["binning"].item(), (left, top, right, bottom))


def _read_fused(folder: Path) -> Fused:
    stored = FUSED_FORMAT.read_arrays(path := folder / "state/fused.npz")
    with FUSED_FORMAT.understood(path):
        frame = stored_frame(stored)
        signal, saturated = (stored[name].reshape(frame.shape) for name in ("signal", "saturated"))
        return Fused(frame, signal.astype(np.float32), saturated.astype(bool))


def _read_spots(folder: Path) -> SpotMap:
    stored = SHAPES_FORMAT.read_arrays(path := folder / "state/shapes.npz")
    dropped = read_table(folder / "dropped.csv", ["reason"])
    artefacts = pd.DataFrame({"x": dropped.numbers("x"), "y": dropped.numbers("y"), "reason": dropped.cells["reason"]})
    with SHAPES_FORMAT.understood(path):
        stored = stored if "highest" in stored else _from_version_1(stored, folder)
        # Before version 3 there were no bands, and neither scores nor fit states were kept.
        unrecorded = {"kind": Kind.SPOT.value, "fit": "", "score": np.nan}
        stored = {name: np.full(len(stored["spot"]), value) for name, value in unrecorded.items()} | stored
        parts = pd.DataFrame({name: stored[_key(name)] for name in PART_COLUMNS}).astype(
            {"spot": int, "reason": str, "kind": str, "fit": str}
        )
        shapes = np.column_stack([stored[name] for name in PARAMETERS]).astype(float).reshape(len(parts), -1)
        if not np.isfinite(shapes).all():
            raise ValueError("a shape is not finite")
        return SpotMap(parts, shapes, int(stored["highest"]), artefacts[~artefacts["reason"].isin(parts["reason"])])


def _from_version_1(stored: dict[str, Array], folder: Path) -> dict[str, Array]:
    """It held one shape for each spot, and left the rest to spots.csv."""
    table = read_table(folder / "spots.csv", ["spot"])
    count = len(stored["spot"])
    known = {_key(name): table.numbers(name) for name in ("x", "y", "overlap")}
    unknown = {"reason": "", "volume": 1.0, "shared_error": UNKNOWN_ERROR, "protein_probability": np.nan}
    filled = {name: np.full(count, value) for name, value in unknown.items()}
    return {**stored, **known, **filled, "highest": stored["spot"].max()}
