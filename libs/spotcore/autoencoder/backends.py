"""Where the network runs."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import onnxruntime

from spotcore.core.arrays import Array
from spotcore.core.plugins import Registry
from spotcore.core.versioned import Format

SHIPPED = Path(__file__).parent / "shipped"
NETWORK_FILE, WEIGHTS_FILE = "autoencoder.onnx", "weights.npz"
NETWORK_FORMAT = Format("spotcore-autoencoder", 1)


class Backend(Protocol):
    """A plugin of the group ``spotcore.inference_backends``. Calls take float32 (n, 56, 56, 1), from any thread."""

    def reconstruct(self, inputs: Array) -> tuple[Array, Array]:
        """The spots, shaped as the inputs, and the head's (n, 3) log peak, log volume and background."""

    def predict(self, inputs: Array) -> Array:
        """The head's output alone, without running the decoder."""


BACKENDS: Registry[Backend] = Registry("inference_backends")


class OnnxBackend:
    """ONNX Runtime, in this process. ``model`` names a file from ``spotcore train`` in place of the shipped one."""

    def __init__(self, model: str | os.PathLike[str] = SHIPPED / NETWORK_FILE) -> None:
        try:
            self._session = _session(Path(model), Path(model).stat().st_mtime_ns)
        except Exception as error:  # the runtime's errors share no base class
            raise NETWORK_FORMAT.unreadable(Path(model), error) from error
        NETWORK_FORMAT.checked(Path(model), dict(self._session.get_modelmeta().custom_metadata_map))

    def reconstruct(self, inputs: Array) -> tuple[Array, Array]:
        spots, parameters = self._session.run(["spots", "parameters"], {"patches": inputs})
        return spots, parameters

    def predict(self, inputs: Array) -> Array:
        options = onnxruntime.RunOptions()
        options.only_execute_path_to_fetches = True
        parameters: Array = self._session.run(["parameters"], {"patches": inputs}, options)[0]
        return parameters


@lru_cache(4)
def _session(path: Path, modified: int) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # batches run side by side on our own pool
    return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
