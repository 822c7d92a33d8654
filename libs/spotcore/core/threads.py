"""One thread pool for all work, arranged so that results do not depend on its size."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ContextDecorator
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from spotcore.core.deadline import stop_if_abandoned
from spotcore.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

THREAD_NAME = "spotcore"
MOST_BY_DEFAULT = 8  # every thread may hold a whole scan


def thread_count() -> int:
    """``SPOTCORE_THREADS``, or else the number of usable cores, up to `MOST_BY_DEFAULT`."""
    setting = os.environ.get("SPOTCORE_THREADS")
    if not setting:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        return min(cores, MOST_BY_DEFAULT)
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError("SPOTCORE_THREADS", f"{setting!r} is not a number of threads", "Set it to 1 or more.")
    return int(setting)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child inherits the pool without its threads."""
    return ThreadPoolExecutor(threads, thread_name_prefix=THREAD_NAME)


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Results in the items' order, with only a few held at a time. Inside the pool, it runs in place."""
    threads = thread_count()

    def checked(item: Item) -> Result:
        stop_if_abandoned()
        return function(item)

    if threads == 1 or threading.current_thread().name.startswith(THREAD_NAME):
        yield from map(checked, items)
        return
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(_pool(threads, os.getpid()).submit(copy_context().run, checked, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def in_chunks(function: Callable[[int, int], None], count: int, size: int) -> None:
    """Call ``function(start, stop)`` on fixed slices of ``range(count)``."""
    if count <= size:
        stop_if_abandoned()
        function(0, count)
        return
    for _ in in_parallel(lambda start: function(start, min(start + size, count)), range(0, count, size)):
        pass


class _SerialBlas(ContextDecorator):
    """Holds BLAS at one thread while any caller is inside: its threaded sums differ in the last digits."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0
        self._controller: Any = None
        self._limit: Any = None

    def __enter__(self) -> None:
        with self._lock:
            if not self._callers:
                import scipy.linalg  # noqa: F401  # SciPy brings its own BLAS, which must be loaded to be found

                self._controller = self._controller or ThreadpoolController()
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._callers += 1

    def __exit__(self, *details: object) -> None:
        with self._lock:
            self._callers -= 1
            if not self._callers:
                self._limit.restore_original_limits()


serial_blas = _SerialBlas()
