"""The result of any one stage as a file, to look at or to go on from.

A snapshot is work in progress, not a result: only the release that wrote it reads it, and another runs the stage again.
"""

import dataclasses
import hashlib
import json
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import FormatError
from spotcore.core.output import Location, whole_file
from spotcore.core.software import library_versions
from spotcore.core.versioned import Format

SNAPSHOT_FORMAT = Format("spotcore-snapshot", 1)
Stage = TypeVar("Stage")


def save_snapshot(result: object, path: Location, *, overwrite: bool = False, compress: bool = True) -> None:
    """Write a stage's result as ``.npz``, without pickling.

    Parameters
    ----------
    result : object
        One of the library's dataclasses, holding arrays, tables, plain values and further dataclasses.
    path : path
    overwrite, compress : bool, optional
    """
    arrays: dict[str, Array] = {}
    outline = json.dumps(_encoded(result, arrays))
    with whole_file(Path(path), overwrite=overwrite) as draft:
        content = {"release": library_versions()["spotcore"], "outline": outline, **arrays}
        SNAPSHOT_FORMAT.write_arrays(draft, content, compress=compress)


def fingerprint(value: object) -> str:
    """The SHA-256 of anything that a snapshot can hold. All else raises `TypeError`."""
    arrays: dict[str, Array] = {}
    digest = hashlib.sha256(json.dumps(_encoded(value, arrays)).encode())
    for array in arrays.values():
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(array.tobytes())
    return digest.hexdigest()


def load_snapshot(kind: type[Stage], path: Location) -> Stage:
    """Read what `save_snapshot` wrote.

    Parameters
    ----------
    kind : type
        The result that is expected, such as ``Alignment``.
    path : path

    Returns
    -------
    object
        Of that type.

    Raises
    ------
    FormatError
        If the file is damaged, holds another result, or comes from another release.
    """
    arrays = SNAPSHOT_FORMAT.read_arrays(Path(path))
    with SNAPSHOT_FORMAT.understood(Path(path)):
        if str(arrays["release"]) != library_versions()["spotcore"]:
            raise FormatError(path, f"spotcore {arrays['release']} wrote it", "Run the stage again.")
        result = _decoded(json.loads(str(arrays["outline"])), arrays)
        if not isinstance(result, kind):
            raise TypeError(f"it holds no {kind.__name__}")
    return result


def _encoded(value: Any, arrays: dict[str, Array]) -> Any:
    """Plain values stay as they are. All else becomes a pair of its kind and its content."""
    if isinstance(value, Enum):
        return ["enum", [_name(value), value.value]]
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Path):
        return ["path", str(value)]
    if isinstance(value, np.ndarray) and value.dtype != object:
        arrays[f"array_{len(arrays)}"] = value
        return ["array", f"array_{len(arrays) - 1}"]
    if isinstance(value, np.ndarray):
        return ["objects", [_encoded(item, arrays) for item in value]]
    if isinstance(value, list | tuple):
        return [type(value).__name__, [_encoded(item, arrays) for item in value]]
    if isinstance(value, dict):
        return ["dict", [_encoded(item, arrays) for item in value.items()]]
    if isinstance(value, pd.DataFrame):
        columns = [(name, str(column.dtype), column.to_numpy()) for name, column in value.items()]
        return ["table", [_encoded(part, arrays) for part in (columns, value.index.to_numpy(), value.index.name)]]
    fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.init}
    return ["record", [_name(value), _encoded(fields, arrays)]]


def _decoded(value: Any, arrays: dict[str, Array]) -> Any:
    if not isinstance(value, list):
        return value
    kind, content = value
    if kind == "path":
        return Path(content)
    if kind == "array":
        return arrays[content]
    items = [_decoded(item, arrays) for item in content]
    match kind:
        case "enum":
            return _class(items[0])(items[1])
        case "record":
            return _class(items[0])(**items[1])
        case "objects":
            return np.array(items, object)
        case "table":
            index = pd.Index(items[1], name=items[2])
            return pd.DataFrame({name: pd.Series(column, index, dtype) for name, dtype, column in items[0]}, index)
    return {"list": list, "tuple": tuple, "dict": dict}[kind](items)


def _name(value: object) -> str:
    return f"{type(value).__module__}:{type(value).__name__}"


def _class(name: str) -> Any:
    """Only the library's own records: a file must not choose what is called."""
    module, _, title = name.partition(":")
    is_ours = module.startswith("spotcore.") and "__" not in module
    found = getattr(import_module(module), title) if is_ours else None
    if not isinstance(found, type) or not (dataclasses.is_dataclass(found) or issubclass(found, Enum)):
        raise TypeError(f"{name} is no record")
    return found
