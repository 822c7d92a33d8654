"""Which trained network gave a result."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from spotcore.core.files import file_hash
from spotcore.core.software import library_versions

MEASURER = "autoencoder"
SHIPPED = Path(__file__).parent / "shipped"
NETWORK_FILE = "autoencoder.onnx"


def local_versions(measurer: str = "") -> dict[str, Any]:
    """What ``run.json`` records of work that is done in this process.

    Parameters
    ----------
    measurer
        The name of the run's measurer.

    Returns
    -------
    dict
        The version of each library, and under ``autoencoder`` the shipped model's name, if that is the measurer.
    """
    if measurer == MEASURER:
        return {**library_versions(), MEASURER: onnx_model_name(SHIPPED)}
    return library_versions()


def onnx_model_name(folder: Path) -> str:
    """``onnx sha256:`` and the hash of the network in a folder from ``spotcore train``."""
    network = folder / NETWORK_FILE
    return f"onnx sha256:{_hash(network.resolve(), network.stat().st_mtime_ns)}"


@lru_cache(4)
def _hash(path: Path, modified: int) -> str:
    return file_hash(path)
