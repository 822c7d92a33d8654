"""Fits that an edit leaves as they were are not made again: deleting, merging and damage change no shape."""

import hashlib
import pickle
import threading
from dataclasses import fields
from typing import Any

from spotcore.core.arrays import Array
from spotcore.gels.records import FootprintFit, Footprints
from spotcore.matching.warp import Warp
from spotcore.study.engine import Engine, ScanHandle

MOST_BYTES = 500_000_000  # of fits; with the engine's own gels, a share of a laptop's memory


class RememberingEngine:
    """Stands in for an `Engine`, and answers a fit of the same scan, warp and footprints from the measuring before."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._earlier: dict[bytes, bytes] = {}  # pickled, so that no caller can change one
        self._latest: dict[bytes, bytes] = {}
        self._lock = threading.Lock()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._engine, name)

    def start_measuring(self) -> None:
        """Forget what the last measuring did not ask for."""
        self._earlier = self._latest
        self._latest = {}

    def fit_footprints(
        self, scan: ScanHandle, warp: Warp, footprints: Footprints, moves: Array | None = None
    ) -> FootprintFit:
        """As the engine's own."""
        shapes = [getattr(footprints, field.name) for field in fields(footprints)]
        key = hashlib.sha256(pickle.dumps((repr(scan), warp.x, warp.y, warp.positions, shapes, moves))).digest()
        with self._lock:
            stored = self._earlier.pop(key, None)
        stored = stored or pickle.dumps(self._engine.fit_footprints(scan, warp, footprints, moves))
        with self._lock:
            while self._earlier and self._held + len(stored) > MOST_BYTES:
                self._earlier.popitem()
            if self._held + len(stored) <= MOST_BYTES:
                self._latest[key] = stored
        fit: FootprintFit = pickle.loads(stored)
        return fit

    @property
    def _held(self) -> int:
        return sum(map(len, (*self._earlier.values(), *self._latest.values())))
