"""Trained networks, run by ONNX Runtime."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from spotcore.core.versioned import Format


def onnx_session(path: Path, stamp: Format) -> Any:
    """The loaded network of a file. Raises `FormatError` unless the file bears this stamp."""
    try:
        session = _loaded(path.resolve(), path.stat().st_mtime_ns)
    except Exception as error:  # the runtime's errors share no base class
        raise stamp.unreadable(path, error) from error
    stamp.checked(path, dict(session.get_modelmeta().custom_metadata_map))
    return session


@lru_cache(6)
def _loaded(path: Path, modified: int) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # batches run side by side on our own pool
    options.enable_cpu_mem_arena = False  # it would hold on to the memory of the largest image
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
