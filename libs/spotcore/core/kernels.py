"""The decorator for compiled loops, and the cache of their machine code."""

import hashlib
import logging
import os
import re
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching
from platformdirs import user_cache_path

from spotcore.core.files import file_hash

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets loops vectorise, but NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
logger = logging.getLogger(__name__)


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code for later runs."""
    # Without inlining, a fresh and a cached caller reach differently optimised copies of a callee, and round apart.
    options: dict[str, Any] = {"nogil": True, "fastmath": FAST_MATH, "error_model": "numpy", "forceinline": True}
    compiled: Any = numba.njit(**options)(function)
    source = Path(function.__code__.co_filename)
    if source.is_file() and _folder(source):
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


@cache
def _digest(source: Path) -> str:
    """Of a file, and of every file of kernels that it imports."""
    content = source.read_bytes()
    modules = re.findall(r"^from spotcore\.([\w.]+) import", content.decode(), re.MULTILINE)
    files = [Path(__file__).parents[1].joinpath(*module.split(".")).with_suffix(".py") for module in modules]
    callees = [_digest(file) for file in files if file.is_file() and re.search(rb"\n@kernel", file.read_bytes())]
    return hashlib.sha256(content + "".join(callees).encode()).hexdigest()[:16]


@cache
def _folder(source: Path) -> Path | None:
    """numba misses a changed callee in another file, so the folder is named after the callees' sources too."""
    name = _digest(source)
    with suppress(OSError):
        folder = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("spotcore"), name)
        folder.mkdir(parents=True, exist_ok=True)
        return folder
    with suppress(OSError, AttributeError):
        private = Path(tempfile.gettempdir(), f"spotcore-{os.getuid()}")
        private.mkdir(0o700, exist_ok=True)
        stat = private.lstat()
        if stat.st_uid == os.getuid() and not stat.st_mode & 0o077:  # what lies there will be run
            return private / name
    return None


@cache
def _say_compiling() -> None:
    logger.warning("Compiling inner loops. This takes some seconds, and is done only once.")


class _Locator(caching._CacheLocator):
    def __init__(self, function: Any, source: str) -> None:
        self.function = function
        self.source = source

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> "_Locator":
        return cls(py_func, py_file)

    def get_cache_path(self) -> str:
        return str(_folder(Path(self.source)))

    def get_source_stamp(self) -> str:
        return file_hash(Path(self.source))

    def get_disambiguator(self) -> str:
        return f"{self.function.__module__}-{self.function.__code__.co_firstlineno}"


class _Results(caching.CompileResultCacheImpl):
    _locator_classes: Any = (_Locator,)


_FunctionCache: Any = caching.FunctionCache


class _Cache(_FunctionCache):  # type: ignore[misc]
    """numba's own fails on a full disk, and does not read a folder that it cannot write to."""

    _impl_class: Any = _Results

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (found := super().load_overload(sig, target_context)) is None:
            _say_compiling()
        return found

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)
