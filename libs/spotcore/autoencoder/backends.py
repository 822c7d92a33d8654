"""Where the network runs."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import onnxruntime

from spotcore.autoencoder.provenance import NETWORK_FILE as NETWORK_FILE
from spotcore.autoencoder.provenance import SHIPPED as SHIPPED
from spotcore.core.arrays import Array
from spotcore.core.plugins import Registry
from spotcore.core.versioned import Format

ENCODER_FILE = "encoder.onnx"
WEIGHTS_FILE = "weights.npz"
NETWORK_FORMAT = Format("spotcore-autoencoder", 1)


class Backend(Protocol):
    """A plugin of the group ``spotcore.inference_backends``. Calls take float32 (n, 56, 56, 1), from any thread."""

    def reconstruct(self, inputs: Array) -> tuple[Array, Array]:
        """The spots, shaped as the inputs, and the head's (n, 3) log peak, log volume and background."""

    def predict(self, inputs: Array) -> Array:
        """The head's output alone, without running the decoder."""


BACKENDS: Registry[Backend] = Registry("inference_backends")


class OnnxBackend:
    """ONNX Runtime, in this process. ``model`` names a folder from ``spotcore train`` in place of the shipped one."""

    def __init__(self, model: str | os.PathLike[str] = SHIPPED) -> None:
        self.folder = Path(model)

    def reconstruct(self, inputs: Array) -> tuple[Array, Array]:
        """See `Backend.reconstruct`."""
        spots, parameters = _session(self.folder / NETWORK_FILE).run(["spots", "parameters"], {"patches": inputs})
        return spots, parameters

    def predict(self, inputs: Array) -> Array:
        """See `Backend.predict`."""
        parameters: Array = _session(self.folder / ENCODER_FILE).run(["parameters"], {"patches": inputs})[0]
        return parameters


def _session(path: Path) -> onnxruntime.InferenceSession:
    try:
        session = _loaded(path.resolve(), path.stat().st_mtime_ns)
    except Exception as error:  # the runtime's errors share no base class
        raise NETWORK_FORMAT.unreadable(path, error) from error
    NETWORK_FORMAT.checked(path, dict(session.get_modelmeta().custom_metadata_map))
    return session


@lru_cache(4)
def _loaded(path: Path, modified: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # batches run side by side on our own pool
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
