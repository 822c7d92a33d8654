"""Prepared gels, held between calls so that a scan is read and prepared only once."""

from __future__ import annotations

import pickle
import shutil
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, BinaryIO

from spotcore.study.engine import ScanHandle

if TYPE_CHECKING:
    from spotcore.gels.align import GelPattern

PIXELS_IN_MEMORY = 30_000_000  # working pixels, about 600 MB
BYTES_ON_DISK = 4 * 2**30


class GelCache:
    """Holds gels in memory, and those that do not fit there on disk.

    A study visits its gels in turn, so evicting the oldest would miss every time. A gel gives way only once it has been
    unused for ``idle_seconds``, or to one that is ``needed`` at once, such as the reference.
    """

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._in_memory: dict[ScanHandle, tuple[GelPattern, float]] = {}  # the longest unused first
        self._on_disk = _DiskCache(idle_seconds)
        self._lock = threading.Lock()

    def get(self, scan: ScanHandle) -> GelPattern | None:
        entry = self._in_memory.get(scan)
        return entry[0] if entry else self._on_disk.get(scan)

    def put(self, scan: ScanHandle, pattern: GelPattern, *, needed: bool) -> None:
        with self._lock:
            self._in_memory.pop(scan, None)
            taken = sum(other.detail.size for other, _ in self._in_memory.values())
            room = PIXELS_IN_MEMORY - pattern.detail.size - taken
            for handle, (other, last_used) in list(self._in_memory.items()):
                if room < 0 and (needed or time.monotonic() - last_used > self._idle_seconds):
                    room += other.detail.size
                    del self._in_memory[handle]
            if needed or room >= 0:
                self._in_memory[scan] = pattern, time.monotonic()
                return
        self._on_disk.put(scan, pattern)


class _DiskCache:
    """A file that has no name, and so is this process's alone. Once idle, it starts over."""

    def __init__(self, idle_seconds: float) -> None:
        self._idle_seconds = idle_seconds
        self._offsets: dict[ScanHandle, int] = {}
        self._last_used = time.monotonic()
        self._lock = threading.Lock()

    def get(self, scan: ScanHandle) -> GelPattern | None:
        with self._lock:
            if scan not in self._offsets:
                return None
            self._last_used = time.monotonic()
            self._file.seek(self._offsets[scan])
            pattern: GelPattern = pickle.load(self._file)
        return pattern

    def put(self, scan: ScanHandle, pattern: GelPattern) -> None:
        with self._lock, suppress(OSError):  # without room there, it is prepared again
            if scan in self._offsets:
                return
            if time.monotonic() - self._last_used > self._idle_seconds:
                self._offsets.clear()
                self._file.truncate(0)
            content = pickle.dumps(pattern, 5)
            offset = self._file.seek(0, 2)
            room = min(BYTES_ON_DISK, shutil.disk_usage(tempfile.gettempdir()).free)
            if offset + len(content) < room and self._file.write(content) == len(content):
                self._offsets[scan] = offset
                self._last_used = time.monotonic()

    @cached_property
    def _file(self) -> BinaryIO:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
