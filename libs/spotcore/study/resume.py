"""Checkpoints, so that a study that was cut short goes on from the gels that it had finished.

Each costly call of the engine is stored under a hash of all that decides its result. So a rerun needs no record of
where the last one stopped, and a changed scan, option or release finds nothing that no longer holds.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

from platformdirs import user_cache_path

from spotcore.core.errors import FormatError, OutputError, SpotcoreError
from spotcore.core.files import file_hash
from spotcore.core.software import library_versions
from spotcore.gels.records import DEFAULT_MEASURER
from spotcore.study.engine import Engine, ScanHandle
from spotcore.study.snapshots import fingerprint, load_snapshot, save_snapshot

FOLDER_SETTING = "SPOTCORE_RESUME_FOLDER"
KEPT_SECONDS = 7 * 86_400  # a run that nobody has repeated by then is given up
MOST_BYTES = 2 * 2**30  # of one run's checkpoints; as much is left free on their disk, for the results
# Warped images are not among these: they are large, and quick to make again.
GEL_CALLS = frozenset({"survey", "align", "fit_footprints"})
MEASURER_CALLS = frozenset({"detect", "measure"})


@contextmanager
def resumable(engine: Engine, measurer: str) -> Iterator[Engine]:
    """Surround a run, whose checkpoints stay only if it is interrupted or meets a passing fault.

    Parameters
    ----------
    engine : Engine
        Does the work for which there is no checkpoint.
    measurer : str
        The run's. Any but the default is run again, as its plugin or model may have been replaced meanwhile.

    Yields
    ------
    Engine
        The one to work with.
    """
    folder = Path(os.environ.get(FOLDER_SETTING) or user_cache_path("spotcore") / "resume")
    calls = GEL_CALLS | MEASURER_CALLS if measurer == DEFAULT_MEASURER else GEL_CALLS
    checkpoints = _CheckpointedEngine(engine, folder, calls)
    try:
        yield cast(Engine, checkpoints)
    except SpotcoreError as error:
        if not error.is_passing:
            checkpoints.discard()
        raise
    checkpoints.discard()


class _CheckpointedEngine:
    def __init__(self, engine: Engine, folder: Path, calls: frozenset[str]) -> None:
        self._engine = engine
        self._folder = folder
        self._calls = calls
        self._used: set[Path] = set()
        self._bytes_written = 0
        self._scan_hash = cache(file_hash)
        self._software = [type(engine).__name__, library_versions(), _last_change_of_code()]

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._engine, name)
        return partial(self._result, name, method) if name in self._calls else method

    def discard(self) -> None:
        """Remove this run's checkpoints, and those of runs that were given up."""
        for path in list(self._folder.glob("checkpoint-*.npz")):
            with suppress(OSError):
                if path in self._used or time.time() - path.stat().st_mtime > KEPT_SECONDS:
                    path.unlink()

    def _result(self, name: str, method: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
        try:
            key = fingerprint([self._software, name, [self._by_content(value) for value in arguments], named])
        except (TypeError, OSError):  # a plugin's own object, or a scan that the engine will say is unreadable
            return method(*arguments, **named)
        path = self._folder / f"checkpoint-{key}.npz"
        self._used.add(path)
        with suppress(FormatError):  # not there, or damaged
            return load_snapshot(object, path)
        result = method(*arguments, **named)
        with suppress(OSError, OutputError):  # without room for checkpoints, the study still runs
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if self._bytes_written < MOST_BYTES < shutil.disk_usage(self._folder).free:
                save_snapshot(result, path, overwrite=True, compress=False)
                self._bytes_written += path.stat().st_size
        return result

    def _by_content(self, value: Any) -> Any:
        return replace(value, path=Path(self._scan_hash(value.path))) if isinstance(value, ScanHandle) else value


@cache
def _last_change_of_code() -> int:
    """In ns. A checkout changes without a new version."""
    return max(path.stat().st_mtime_ns for path in Path(__file__).parents[1].rglob("*.py"))
