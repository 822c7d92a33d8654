"""Prepared gels, kept between calls so that a scan is read and prepared only once."""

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

KEPT_PIXELS = 30_000_000  # working pixels in memory, about 600 MB
SPILLED_BYTES = 4 * 2**30


class GelCache:
    """In memory, a gel gives way once it is unused for ``idle_seconds``, or to one that is ``needed`` again."""

    def __init__(self, idle_seconds: float) -> None:
        self._held: dict[ScanHandle, tuple[GelPattern, float]] = {}  # the longest unused first
        self._idle_seconds, self._lock, self._spill = idle_seconds, threading.Lock(), _Spill(idle_seconds)

    def get(self, scan: ScanHandle) -> GelPattern | None:
        return self._held.get(scan, (None,))[0] or self._spill.get(scan)

    def put(self, scan: ScanHandle, pattern: GelPattern, *, needed: bool) -> None:
        with self._lock:
            self._held.pop(scan, None)
            room = KEPT_PIXELS - pattern.detail.size - sum(other.detail.size for other, _ in self._held.values())
            for handle, (other, used) in list(self._held.items()):
                if room < 0 and (needed or time.monotonic() - used > self._idle_seconds):
                    room += other.detail.size
                    del self._held[handle]
            if needed or room >= 0:
                self._held[scan] = pattern, time.monotonic()
                return
        self._spill.put(scan, pattern)


class _Spill:
    """What memory cannot hold, in a file that has no name and so is this process's alone. Once idle, it starts over."""

    def __init__(self, idle_seconds: float) -> None:
        self._places: dict[ScanHandle, int] = {}
        self._idle_seconds, self._used, self._lock = idle_seconds, time.monotonic(), threading.Lock()

    def get(self, scan: ScanHandle) -> GelPattern | None:
        with self._lock:
            if scan not in self._places:
                return None
            self._used = time.monotonic()
            self._file.seek(self._places[scan])
            pattern: GelPattern = pickle.load(self._file)
        return pattern

    def put(self, scan: ScanHandle, pattern: GelPattern) -> None:
        with self._lock, suppress(OSError):  # without room there, it is prepared again
            if scan in self._places:
                return
            if time.monotonic() - self._used > self._idle_seconds:
                self._places.clear()
                self._file.truncate(0)
            content, place = pickle.dumps(pattern, 5), self._file.seek(0, 2)
            free = shutil.disk_usage(tempfile.gettempdir()).free
            if place + len(content) < min(SPILLED_BYTES, free) and self._file.write(content) == len(content):
                self._places[scan], self._used = place, time.monotonic()

    @cached_property
    def _file(self) -> BinaryIO:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
