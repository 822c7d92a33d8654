"""The process that runs one submitted study: ``python -m spotcore.server.study_run FOLDER``.

It holds a claim on the operation, so that no two processes run it. If it dies or loses the store it leaves no outcome,
and a server starts another, which goes on from the checkpoints.
"""

import signal
import sys
import time
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from spotcore.client.status import reason_of
from spotcore.core.errors import SpotcoreError
from spotcore.core.files import pieces_of
from spotcore.core.staging import staging_folder
from spotcore.server.observe import log, log_as_json, logger
from spotcore.server.submission import Submission
from spotcore.storage.claims import Claim
from spotcore.storage.operations import OUTCOME, PROGRESS, REQUEST, StoredOperation
from spotcore.storage.publishing import files_below
from spotcore.storage.settings import StoreSettings
from spotcore.storage.store import ObjectStore

MOST_ATTEMPTS = 10  # outlasts a few restarts, and ends a study that runs out of memory every time
PROGRESS_SECONDS = 1.0  # between writes of the progress, each of which also looks for a cancellation


class _Withdrawn(Exception):
    """The operation was cancelled or deleted."""


def run_operation(store: ObjectStore, operation: StoredOperation) -> None:
    """Run a study and store its outcome, unless another process does so first. A passing fault is raised."""
    with staging_folder(Path(gettempdir())) as scratch:
        claim = Claim(store.bucket, operation.folder, scratch)
        with claim.held():
            request = operation.read(REQUEST)
            if not operation.awaits(request):
                return
            try:
                outcome: dict[str, Any] = {"result": _result(store, operation, request, claim, scratch)}
            except _Withdrawn:
                return
            except SpotcoreError as error:
                if error.is_passing:
                    raise
                outcome = _failure(error)
            except Exception:
                logger.exception("failed", extra={"fields": {"operation": operation.name}})
                outcome = _failure(SpotcoreError(operation.name, "it failed inside the server", "See its log."))
            claim.check()
            if operation.awaits(request):
                operation.write(OUTCOME, outcome)
                log("study ended", operation=operation.name, has_result="result" in outcome)


def _result(
    store: ObjectStore, operation: StoredOperation, request: dict[str, Any], claim: Claim, scratch: Path
) -> dict[str, Any]:
    from spotcore.study.run import run_study

    out = scratch / "results"
    submission = Submission(**request)
    attempts = operation.read(PROGRESS).get("attempts", 0) + 1
    if attempts > MOST_ATTEMPTS:
        cause = f"its run was cut short {MOST_ATTEMPTS} times"
        raise SpotcoreError(operation.name, cause, "See the server's log, and check its memory.")
    next_write = 0.0

    def report(stage: str, done: int, total: int) -> None:
        nonlocal next_write
        if time.monotonic() < next_write:
            return
        if not operation.awaits(request):
            raise _Withdrawn
        claim.check()
        operation.write(PROGRESS, {"attempts": attempts, "progress": {"stage": stage, "done": done, "total": total}})
        next_write = time.monotonic() + PROGRESS_SECONDS

    log("study begun", operation=operation.name, caller=submission.caller, attempt=attempts)
    report("Fetching the scans", 0, len(submission.scans))
    with submission.arguments(store) as arguments:
        study = run_study(**arguments, out=out, progress=report)
    objects = store.of_caller(submission.caller)
    return {
        "files": [{"name": name, "sha256": objects.put(pieces_of(path))} for name, path in files_below(out).items()],
        "findings": [*map(str, study.findings), *study.design.notes],
        "left_out": [name for gel in study.left_out for name in gel.names],
    }


def _failure(error: SpotcoreError) -> dict[str, Any]:
    return {"error": {"reason": reason_of(type(error)), "parts": [error.subject, error.cause, error.remedy]}}


def main(folder: str) -> None:
    """Run the operation that lies under this key of the configured bucket."""
    log_as_json()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # unwinds, and so gives up the claim
    store = ObjectStore(StoreSettings.read())
    operation = StoredOperation(store.bucket, folder)
    try:
        run_operation(store, operation)
    except SpotcoreError as error:
        log("study interrupted", operation=operation.name, cause=error.cause)


if __name__ == "__main__":
    main(sys.argv[1])
