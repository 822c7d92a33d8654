"""Timing, and where the real data lie."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")
Row = dict[str, Any]


def timed(work: Callable[[], Result], repeats: int = 3) -> tuple[Result, float]:
    """The result and the best time, which leaves out loading and compiling if there is more than one run."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return result, min(times)


def run_python(*words: object) -> tuple[float, float]:
    """Seconds and peak megabytes of a new Python process."""
    # Through a small go-between, because a child starts out with its parent's peak.
    watch = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-c", watch, sys.executable, *map(str, words)]
    kilobytes, seconds = timed(lambda: subprocess.check_output(command), 1)
    return seconds, int(kilobytes) / 1024


def real(name: str) -> Path:
    """The path of a file among the real data; the benchmark ends if it is missing."""
    path = Path(os.environ.get("SPOTCORE_TEST_DATA", "unset"), name)
    if not path.exists():
        sys.exit(f"{name} was not found: set SPOTCORE_TEST_DATA.")
    return path
