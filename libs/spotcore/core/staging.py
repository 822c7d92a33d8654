"""The hidden folder in which results are made, their move into place, and what a killed run leaves of both.

A run holds an operating-system lock in its staging folder, which ends with the process however that ends. So the next
run can tell a dead run's folder from a live one's, undo its unfinished move, and remove it.
"""

import errno
import json
import os
import secrets
import shutil
import socket
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from spotcore.core.errors import OutputError

HIDDEN = ".spotcore-"  # begins every name that is ours and no part of a result
STAGING = f"{HIDDEN}partial-"
LOCK = f"{HIDDEN}lock"
RECORD = "run.json"  # the first to go and the last to come, so results that have it are whole
NEW = "new"
OLD = "old"
ALIVE = "alive"  # locked for as long as the run lives
HOST = "host"  # the machine's name, written once that lock is held
JOURNAL = "moves.json"  # there while a move is unfinished
# A network file system may not share locks between machines, so another machine's run is judged by its age too.
LONGEST_RUN_SECONDS = 7 * 86_400
LOCK_WAIT_SECONDS = 30  # a move takes milliseconds
LOCK_POLL_SECONDS = 0.05  # about as long as a move


@contextmanager
def staging_folder(parent: Path) -> Iterator[Path]:
    """Yield an empty, private folder below ``parent``. It is removed afterwards, or after a kill by the next run."""
    clear_leftovers(parent)
    staging = parent / f"{STAGING}{secrets.token_hex(6)}"
    alive = FileLock(staging / ALIVE, timeout=0, thread_local=False)
    try:
        staging.mkdir(mode=0o700, parents=True)
        with suppress(OSError, NotImplementedError):  # a file system without locks
            alive.acquire()
            (staging / HOST).write_text(socket.gethostname())
        (staging / NEW).mkdir()
        yield staging / NEW
    finally:
        alive.release()
        if not (staging / JOURNAL).exists():
            shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def locked(folder: Path, new: Path) -> Iterator[None]:
    """Keep other runs from moving results into ``folder``. The lock names the staging folder that ``new`` is in."""
    staging = new.parent
    claim = staging / LOCK
    claim.mkdir()
    (claim / staging.name).touch()
    give_up = time.monotonic() + LOCK_WAIT_SECONDS
    try:
        while not _took_lock(claim, folder):
            if time.monotonic() > give_up:
                raise OutputError(folder, "another run is writing here", f"If none is, remove {LOCK} from it.")
            time.sleep(LOCK_POLL_SECONDS)
            recover(folder)
        yield
    finally:
        _unlock(folder, staging.name)


def move_in(new: Path, folder: Path, outdated: Iterable[str]) -> None:
    """Move all that is in ``new`` into ``folder``, in place of its namesakes and the ``outdated``; or else nothing."""
    staging = new.parent
    coming = [entry.name for entry in new.iterdir()]
    going = [name for name in {*coming, *outdated} if os.path.lexists(folder / name)]
    (staging / OLD).mkdir()
    journal = {"folder": "" if staging.parent == folder else folder.name, "going": going, "coming": coming}
    draft = staging / f"{JOURNAL}.draft"
    draft.write_text(json.dumps(journal))
    draft.replace(staging / JOURNAL)
    try:
        for source, target in _moves(staging):
            source.rename(target)
    except BaseException:
        _undo(staging)
        raise
    (staging / JOURNAL).unlink()


def recover(folder: Path) -> None:
    """Put a result folder back as it was before a killed run, and remove what that run left in it or beside it."""
    parent = folder.resolve().parent
    clear_leftovers(folder)
    clear_leftovers(parent)
    with suppress(OSError):
        for holder in list((folder / LOCK).iterdir()):
            if not (folder / holder.name).exists() and not (parent / holder.name).exists():
                _unlock(folder, holder.name)
        (folder / LOCK).rmdir()  # only if it names no holder


def clear_leftovers(parent: Path) -> None:
    """Remove the staging folders of this user's dead runs. One that cannot be judged or removed stays."""
    for staging in list(parent.glob(f"{STAGING}*")):
        with suppress(OSError, NotImplementedError, ValueError):
            if not _can_be_judged(staging):
                continue
            with FileLock(staging / ALIVE, timeout=0):  # a live run's raises a TimeoutError, which is an OSError
                if (staging / JOURNAL).exists():
                    _recover_move(staging)
            shutil.rmtree(staging)


def _can_be_judged(staging: Path) -> bool:
    """Whether a free lock would mean that its run is dead."""
    stat = staging.lstat()
    if staging.is_symlink() or (os.name == "posix" and stat.st_uid != os.getuid()):
        return False
    is_ancient = time.time() - stat.st_mtime > LONGEST_RUN_SECONDS
    if (staging / HOST).exists():
        return is_ancient or (staging / HOST).read_text() == socket.gethostname()
    # Without a journal, nothing says where earlier results in it belong.
    return is_ancient and ((staging / JOURNAL).exists() or not (staging / OLD).exists())


def _recover_move(staging: Path) -> None:
    """Undo it, unless it was complete, or other results have been put there since."""
    records = [target for _, target in _moves(staging) if target.name == RECORD]
    if not any((staging / NEW).iterdir()) or any(_is_newer(record, staging) for record in records):
        (staging / JOURNAL).unlink()
    else:
        _undo(staging, spare_newer=True)


def _is_newer(path: Path, staging: Path) -> bool:
    """Whether it is a file that was written after the move began."""
    return path.is_file() and path.stat().st_mtime_ns > (staging / JOURNAL).stat().st_mtime_ns


def _moves(staging: Path) -> list[tuple[Path, Path]]:
    """The source and target of each step in the journal."""
    journal = json.loads((staging / JOURNAL).read_text())
    folder = staging.parent / journal["folder"]
    going = sorted(journal["going"], key=lambda name: (name != RECORD, name))
    coming = sorted(journal["coming"], key=lambda name: (name == RECORD, name))
    moves_out = [(folder / name, staging / OLD / name) for name in going]
    moves_in = [(staging / NEW / name, folder / name) for name in coming]
    return moves_out + moves_in


def _undo(staging: Path, *, spare_newer: bool = False) -> None:
    for source, target in reversed(_moves(staging)):
        if spare_newer and _is_newer(target, staging):
            continue
        if os.path.lexists(target) and not os.path.lexists(source):
            target.rename(source)
    (staging / JOURNAL).unlink()


def _took_lock(claim: Path, folder: Path) -> bool:
    """A folder cannot be renamed onto one that has something in it."""
    try:
        claim.rename(folder / LOCK)
    except OSError as error:
        if isinstance(error, FileExistsError) or error.errno == errno.ENOTEMPTY:
            return False
        raise
    return True


def _unlock(folder: Path, holder: str) -> None:
    """Neither step can touch the lock of another holder."""
    with suppress(OSError):
        (folder / LOCK / holder).unlink()
        (folder / LOCK).rmdir()
