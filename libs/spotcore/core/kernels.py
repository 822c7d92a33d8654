"""The decorator for compiled loops."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything that lets loops vectorise, but NaN and infinity keep their meaning.
FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


@cache
def _source_hash() -> str:
    """numba misses a changed callee in another file, so the cache folder is named after all kernel sources."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    return hashlib.sha256(b"".join(source for source in sources if b"@kernel" in source)).hexdigest()[:16]


def kernel(function: Function) -> Function:
    """Compile on first use, without the GIL, and keep the machine code for later runs."""
    # Without inlining, a fresh and a cached caller reach differently optimised copies of a callee, and round apart.
    options: dict[str, Any] = {"nogil": True, "fastmath": FAST_MATH, "error_model": "numpy", "forceinline": True}
    compiled = numba.njit(**options)(function)
    settings: Any = config
    chosen = settings.CACHE_DIR
    settings.CACHE_DIR = str(Path(chosen or user_cache_path("spotcore"), _source_hash()))
    try:
        compiled.enable_caching()
    except RuntimeError:
        pass  # no folder is writable: compile in every process
    finally:
        settings.CACHE_DIR = chosen
    return cast(Function, compiled)
