"""Starts a child process for each open operation that no process is running."""

import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from spotcore.core.errors import SpotcoreError
from spotcore.server.observe import log
from spotcore.storage.buckets import Bucket
from spotcore.storage.operations import StoredOperation, open_operations

LOOK_SECONDS = 30  # between listings of the store, for studies whose run has died
STOP_POLL_SECONDS = 0.2  # how soon a child hears that its server is stopping


class StudyRuns:
    """The child processes of one server, of which at most ``at_once`` are alive."""

    def __init__(self, bucket: Bucket, at_once: int) -> None:
        self._bucket = bucket
        self._pool = ThreadPoolExecutor(at_once, thread_name_prefix="study")
        self._taken_up: set[str] = set()
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Take up what others left unfinished. Afterwards stop the children, whose studies the next server takes up."""
        threading.Thread(target=self._take_up_orphans, daemon=True).start()
        try:
            yield
        finally:
            with self._lock:
                self._stopping.set()
            self._pool.shutdown(cancel_futures=True)

    def start(self, operation: StoredOperation) -> None:
        """Have it run when there is room, unless this server is already seeing to it."""
        with self._lock:
            if operation.folder not in self._taken_up and not self._stopping.is_set():
                self._taken_up.add(operation.folder)
                self._pool.submit(self._run, operation)

    def _take_up_orphans(self) -> None:
        while not self._stopping.is_set():
            try:
                for operation in open_operations(self._bucket):
                    self.start(operation)
            except SpotcoreError as error:
                log("operations unlisted", cause=error.cause)
            self._stopping.wait(LOOK_SECONDS)

    def _run(self, operation: StoredOperation) -> None:
        try:
            if operation.is_open() and not operation.is_claimed():
                self._run_child(operation)
        except (SpotcoreError, OSError) as error:
            log("study not begun", operation=operation.name, cause=str(error))
        finally:
            self._taken_up.discard(operation.folder)

    def _run_child(self, operation: StoredOperation) -> None:
        # In a session of its own, so that a Ctrl-C reaches it only through the server.
        command = [sys.executable, "-P", "-m", "spotcore.server.study_run", operation.folder]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True) as child:
            while child.poll() is None and not self._stopping.is_set():
                with suppress(subprocess.TimeoutExpired):
                    child.wait(STOP_POLL_SECONDS)
            child.terminate()
        if child.returncode:
            log("study interrupted", operation=operation.name, status=child.returncode)
