"""Takes whole studies, and answers for them as long-running operations."""

import hashlib
import time
import uuid
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path, PureWindowsPath
from typing import Any

from google.longrunning import operations_pb2
from google.protobuf.any_pb2 import Any as Packed
from google.protobuf.message import Message
from google.rpc import code_pb2, status_pb2

from spotcore.api.v1 import study_pb2
from spotcore.client.status import error_kind, status_message
from spotcore.core.deadline import stop_if_abandoned
from spotcore.core.errors import InputError, check_range, misshapen
from spotcore.rpc.service import Call, Reply, Resources, Service
from spotcore.server.settings import StudySettings
from spotcore.server.study_runs import StudyRuns
from spotcore.server.submission import SHEET, Submission
from spotcore.storage.operations import (
    CANCELLED,
    ID_DIGITS,
    OUTCOME,
    PROGRESS,
    REQUEST,
    StoredOperation,
    operations_of,
)
from spotcore.storage.store import digest_of

PAGE_SIZE = 50  # operations; with the files of their results, a page stays well under 4 MiB
LONGEST_WAIT_SECONDS = 30  # as a waiting call takes up one of the server's places
WAIT_POLL_SECONDS = 0.5  # also what a wait leaves of its call's deadline, for the reply


class Study(Service):
    """Stores a study, and has a child process run it. study.proto documents each field."""

    descriptor = study_pb2.DESCRIPTOR.services_by_name["StudyService"]

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self.runs = StudyRuns(resources.store.bucket, StudySettings.read().studies_at_once)

    def companions(self) -> list[Service]:
        return [Operations(self.resources)]

    def running(self) -> AbstractContextManager[None]:
        return self.runs.running()

    def submit_study(
        self,
        call: Call,
        sheet: Path,
        scans: list[dict[str, Any]],
        request_id: str = "",
        settings: dict[str, Any] | None = None,
        **tables: Path,
    ) -> Reply:
        if any(scan.keys() != {"file", "object"} for scan in scans):
            raise InputError("scans", "one lacks its file or its object", "Set both.")
        submission = Submission(
            caller=call.store.caller,
            tables={role: _table(call, path) for role, path in {SHEET: sheet, **tables}.items()},
            scans={scan["file"]: digest_of(scan["object"]) for scan in scans},
            settings=settings or {},
        )
        identifier = hashlib.sha256(request_id.encode()).hexdigest()[:ID_DIGITS] if request_id else uuid.uuid4().hex
        operation = StoredOperation.of(call.store.bucket, call.store.caller, identifier)
        earlier = operation.read(REQUEST)
        if not earlier:
            operation.remove_traces()
            submission.check(call.store)
            with misshapen("settings", "Give finite numbers.", cause="they cannot be stored"):
                operation.write(REQUEST, asdict(submission))
        elif earlier != asdict(submission):
            raise InputError("request_id", "another study was submitted under it", "Give each study its own.")
        self.runs.start(operation)
        return {"operation": operation.name}


class Operations(Service):
    """The standard service for long-running operations. A caller sees its own only."""

    descriptor = operations_pb2.DESCRIPTOR.services_by_name["Operations"]

    def get_operation(self, call: Call, name: str) -> Reply:
        return _described(_named(call, name))

    def wait_operation(self, call: Call, name: str, timeout: dict[str, int] | None = None) -> Reply:
        operation = _named(call, name)
        asked = LONGEST_WAIT_SECONDS if timeout is None else timeout.get("seconds", 0) + timeout.get("nanos", 0) / 1e9
        ends = time.monotonic() + min(asked, LONGEST_WAIT_SECONDS, call.seconds_left() - 2 * WAIT_POLL_SECONDS)
        while time.monotonic() < ends and operation.is_open():
            stop_if_abandoned()
            time.sleep(WAIT_POLL_SECONDS)
        return _described(_named(call, name))

    def list_operations(
        self, call: Call, page_size: int = PAGE_SIZE, page_token: str = "", filter: str = "", **unused: object
    ) -> Reply:
        if filter:
            raise InputError("filter", "this server has none", "Leave it out.")
        check_range("page_size", page_size, 1, 2**31)
        later = [own for own in operations_of(call.store.bucket, call.store.caller) if own.name > page_token]
        page = later[: min(page_size, PAGE_SIZE)]
        return {
            "operations": [_described(operation) for operation in page],
            "next_page_token": page[-1].name if len(page) < len(later) else "",
        }

    def cancel_operation(self, call: Call, name: str) -> Reply:
        operation = _named(call, name)
        if operation.is_open():
            operation.write(CANCELLED, {})
        return {}

    def delete_operation(self, call: Call, name: str) -> Reply:
        _named(call, name).remove()
        return {}


def _table(call: Call, path: Path) -> dict[str, str]:
    """Without the caller's folders, whichever slash parts them."""
    return {"name": PureWindowsPath(call.names[str(path)]).name, "sha256": digest_of(path)}


def _named(call: Call, name: str) -> StoredOperation:
    return StoredOperation.named(call.store.bucket, call.store.caller, name)


def _described(operation: StoredOperation) -> Reply:
    sheet = operation.read(REQUEST).get("tables", {}).get(SHEET, {}).get("name")
    metadata = study_pb2.StudyProgress(sheet=sheet, **operation.read(PROGRESS))
    known = {"name": operation.name, "metadata": _packed(metadata)}
    if operation.has(CANCELLED):
        return {**known, "done": True, "error": status_pb2.Status(code=code_pb2.CANCELLED, message="It was cancelled.")}
    outcome = operation.read(OUTCOME)
    if failure := outcome.get("error"):
        return {**known, "done": True, "error": status_message(error_kind(failure["reason"])(*failure["parts"]))}
    if outcome:
        return {**known, "done": True, "response": _packed(study_pb2.StudyResult(**outcome["result"]))}
    return known


def _packed(message: Message) -> Packed:
    packed = Packed()
    packed.Pack(message)
    return packed
