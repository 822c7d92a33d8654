"""What both commands write beside their tables."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from spotcore.core.files import file_hash
from spotcore.stats.normalization import NONE, Normalization
from spotcore.workflows.tables.scales import Reading


def input_hashes(paths: Iterable[Path | None]) -> list[dict[str, Any]]:
    files = [path / "volumes.csv" if path.is_dir() else path for path in paths if path]
    return [{"file": file.name, "sha256": file_hash(file)} for file in files]


def preparation(reading: Reading, normalization: Normalization) -> dict[str, Any]:
    """The settings by which a table's cells became logs."""
    return {
        "scale": reading.scale,
        "normalize": normalization.method != NONE,
        "normalization": normalization.method,
        "reference_spots": list(normalization.reference_spots),
    }


def annotated(table: pd.DataFrame, key: str, annotation: pd.DataFrame) -> pd.DataFrame:
    return table.join(annotation.rename(columns={name: f"{name} (input)" for name in table}), on=key)
