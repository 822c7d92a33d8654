"""What both commands write beside their tables."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd


def input_hashes(paths: Iterable[Path | None]) -> list[dict[str, Any]]:
    files = [path / "volumes.csv" if path.is_dir() else path for path in paths if path]
    return [{"file": file.name, "sha256": hashlib.sha256(file.read_bytes()).hexdigest()} for file in files]


def annotated(table: pd.DataFrame, key: str, annotation: pd.DataFrame) -> pd.DataFrame:
    return table.join(annotation, on=key, rsuffix=" (input)")
