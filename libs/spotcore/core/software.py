"""The versions that a result records, so that it can be made again."""

from functools import cache
from importlib.metadata import version

# Those whose arithmetic reaches the results.
LIBRARIES = ("spotcore", "numpy", "scipy", "numba", "pandas", "opencv-python-headless", "scikit-learn", "onnxruntime")
_version = cache(version)  # a process goes on running what it imported, whatever is installed later


def library_versions() -> dict[str, str]:
    """The version of spotcore and of each numerical library in this process, by package name."""
    return {name: _version(name) for name in LIBRARIES}
