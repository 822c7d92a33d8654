"""Where the network runs."""

import os
from pathlib import Path
from typing import Protocol

from spotcore.autoencoder.provenance import NETWORK_FILE as NETWORK_FILE
from spotcore.autoencoder.provenance import SHIPPED as SHIPPED
from spotcore.core.arrays import Array
from spotcore.core.networks import onnx_session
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
        spots, parameters = onnx_session(self.folder / NETWORK_FILE, NETWORK_FORMAT).run(
            ["spots", "parameters"], {"patches": inputs}
        )
        return spots, parameters

    def predict(self, inputs: Array) -> Array:
        """See `Backend.predict`."""
        parameters: Array = onnx_session(self.folder / ENCODER_FILE, NETWORK_FORMAT).run(
            ["parameters"], {"patches": inputs}
        )[0]
        return parameters
