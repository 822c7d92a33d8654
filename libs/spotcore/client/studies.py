"""Studies that a server runs while its caller is away."""

import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from google.longrunning import operations_pb2

from spotcore.api.v1 import study_pb2
from spotcore.client.connection import Connection
from spotcore.client.status import error_in
from spotcore.core.errors import InputError, SpotcoreError
from spotcore.core.output import Location, check_folder, listed_tables, located, whole_folder
from spotcore.core.progress import Progress, silent
from spotcore.core.tables import read_table
from spotcore.storage.buckets import checked_key

SUBMIT = study_pb2.DESCRIPTOR.services_by_name["StudyService"].methods_by_name["SubmitStudy"]
OPERATIONS = operations_pb2.DESCRIPTOR.services_by_name["Operations"].methods_by_name
POLL_SECONDS = 1.0  # as often as a run writes its progress


@dataclass(frozen=True)
class Operation:
    """What a server says of a submitted study.

    Attributes
    ----------
    name : str
    metadata : StudyProgress
        Its ``sheet``, ``attempts`` and ``progress``.
    result : StudyResult or None
        Its ``files``, ``findings`` and the images ``left_out``, once it has succeeded.
    error : SpotcoreError or None
        Why it ended without a result.
    """

    name: str
    metadata: study_pb2.StudyProgress
    result: study_pb2.StudyResult | None
    error: SpotcoreError | None


class Studies:
    """The caller's studies on the study service. `spotcore.Client.studies` makes one."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def submit(
        self,
        sheet: Location,
        *,
        request_id: str | None = None,
        calibration: Location | None = None,
        markers: Location | None = None,
        **settings: Any,
    ) -> str:
        """Upload a study, and have it started.

        Parameters
        ----------
        sheet : path
            Its scans lie beside it or below it.
        request_id : str, optional
            Your own name for the study. Submitting it again under that name starts no second run.
        calibration, markers, **settings
            As `spotcore.run_study` takes them; the fields of ``StudySettings`` are the settings.

        Returns
        -------
        str
            The operation's name.
        """
        table = read_table(Path(sheet), ["file", "group"])
        for name in ("pi_range", "ladder"):
            if not isinstance(settings.get(name), str | None):
                settings[name] = ",".join(map(str, settings[name]))
        reply = self._connection.call(
            SUBMIT,
            request_id=request_id or uuid.uuid4().hex,  # so that our own retries are safe
            sheet=Path(sheet),
            scans=[{"file": name, "object": table.file(name)} for name in table.cells["file"] if name],
            settings=settings,
            calibration=located(calibration),
            markers=located(markers),
        )
        return str(reply["operation"])

    def get(self, name: str) -> Operation:
        """The operation of this name, as it is now."""
        return _operation(self._connection.send(OPERATIONS["GetOperation"], name=name))

    def all(self) -> list[Operation]:
        """All of the caller's operations."""
        pages = [self._connection.send(OPERATIONS["ListOperations"])]
        while pages[-1].next_page_token:
            pages.append(self._connection.send(OPERATIONS["ListOperations"], page_token=pages[-1].next_page_token))
        return [_operation(message) for page in pages for message in page.operations]

    def fetch(
        self, name: str, out: Location, *, overwrite: bool = False, progress: Progress = silent
    ) -> study_pb2.StudyResult:
        """Wait for a study, and save its results, whole or not at all.

        Parameters
        ----------
        name : str
            The operation's.
        out, overwrite, progress
            As `spotcore.run_study` takes them.

        Returns
        -------
        StudyResult
            With its ``findings``, and the images ``left_out``.

        Raises
        ------
        SpotcoreError
            The study's own error, or that it was cancelled.
        """
        check_folder(Path(out), overwrite=overwrite)
        while (operation := self.get(name)).result is None:
            if operation.error:
                raise operation.error
            reached = operation.metadata.progress
            progress(reached.stage or "Waiting to start", reached.done, reached.total)
            time.sleep(POLL_SECONDS)
        with whole_folder(Path(out), overwrite=overwrite, outdated=listed_tables(Path(out))) as folder:
            for file in operation.result.files:
                path = folder / checked_key(file.name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(self._connection.read(file))
        return operation.result

    def cancel(self, name: str) -> None:
        """Stop a study. One that has ended stays as it is."""
        self._connection.send(OPERATIONS["CancelOperation"], name=name)

    def delete(self, name: str) -> None:
        """Stop a study, and have the server forget it. Its objects stay until they are deleted or cleaned away."""
        self._connection.send(OPERATIONS["DeleteOperation"], name=name)


def _operation(message: Any) -> Operation:
    metadata = study_pb2.StudyProgress.FromString(message.metadata.value)
    result = study_pb2.StudyResult.FromString(message.response.value) if message.HasField("response") else None
    error = None
    if message.HasField("error"):
        error = error_in(message.error) or InputError(message.name, "it was cancelled", "Submit it anew.")
    return Operation(message.name, metadata, result, error)
