"""What both commands write beside their tables."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from spotcore.core.files import file_hash
from spotcore.stats.normalization import NONE, Normalization
from spotcore.workflows.tables.scales import ValueScale


def input_hashes(paths: Iterable[Path | None]) -> list[dict[str, Any]]:
    """The name and SHA-256 of each input; for a folder, those of the files that were read."""
    files = [file for path in paths if path for file in (_read_in(path) if path.is_dir() else [path])]
    return [{"file": file.name, "sha256": file_hash(file)} for file in files]


def _read_in(folder: Path) -> list[Path]:
    tables = [folder / name for name in ("volumes.csv", "summary.csv") if (folder / name).exists()]
    return tables[:1] or sorted(file for file in folder.iterdir() if file.suffix.lower() == ".gpr")


def preparation(value_scale: ValueScale, normalization: Normalization) -> dict[str, Any]:
    """The settings by which a table's cells became logs."""
    return {
        "scale": value_scale.scale,
        "normalize": normalization.method != NONE,
        "normalization": normalization.method,
        "reference_spots": list(normalization.reference_spots),
    }


def annotated(table: pd.DataFrame, key: str, annotation: pd.DataFrame) -> pd.DataFrame:
    """Add the input's other columns to a result, by its ``key`` column, and mark those whose names clash."""
    return table.join(annotation.rename(columns={name: f"{name} (input)" for name in table}), on=key)
