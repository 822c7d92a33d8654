"""Prepared gels, kept between calls so that a scan is read and prepared only once."""

import pickle
import shutil
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from functools import cached_property
from typing import BinaryIO

from spotcore.matching.pattern import Pattern
from spotcore.study.engine import ScanHandle

KEPT_PIXELS = 30_000_000  # working pixels in memory, about 600 MB
SPILLED_BYTES = 4 * 2**30


class Kept:
    """For a server: a gel gives way once it is unused for ``idle_seconds``, or to one that is ``needed`` again."""

    def __init__(self, idle_seconds: float) -> None:
        self._held: dict[ScanHandle, tuple[Pattern, float]] = {}  # the longest unused first
        self._idle_seconds, self._lock = idle_seconds, threading.Lock()

    def get(self, scan: ScanHandle) -> Pattern | None:
        return self._held.get(scan, (None,))[0]

    def put(self, scan: ScanHandle, pattern: Pattern, *, needed: bool) -> bool:
        with self._lock:
            self._held.pop(scan, None)
            room = KEPT_PIXELS - pattern.detail.size - sum(other.detail.size for other, _ in self._held.values())
            for handle, (other, used) in list(self._held.items()):
                if room < 0 and (needed or time.monotonic() - used > self._idle_seconds):
                    room += other.detail.size
                    del self._held[handle]
            if needed or room >= 0:
                self._held[scan] = pattern, time.monotonic()
        return needed or room >= 0


class Spilling(Kept):
    """For one run: what memory cannot hold goes to a file that has no name, and so is this process's alone."""

    def __init__(self) -> None:
        super().__init__(float("inf"))
        self._places: dict[ScanHandle, int] = {}

    def get(self, scan: ScanHandle) -> Pattern | None:
        if (pattern := super().get(scan)) is None and scan in self._places:
            with self._lock:
                self._file.seek(self._places[scan])
                pattern = pickle.load(self._file)
        return pattern

    def put(self, scan: ScanHandle, pattern: Pattern, *, needed: bool) -> bool:
        if not (held := super().put(scan, pattern, needed=needed)) and scan not in self._places:
            with self._lock, suppress(OSError):  # without room there, it is prepared again
                content, place = pickle.dumps(pattern, 5), self._file.seek(0, 2)
                free = shutil.disk_usage(tempfile.gettempdir()).free
                if place + len(content) < min(SPILLED_BYTES, free) and self._file.write(content) == len(content):
                    self._places[scan] = place
        return held

    @cached_property
    def _file(self) -> BinaryIO:
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
