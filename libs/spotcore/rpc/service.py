"""What a service is: a class with a method for each RPC, and nothing else."""

import re
import tempfile
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from google.protobuf.descriptor import ServiceDescriptor

from spotcore.api.v1.common_pb2 import ObjectRef
from spotcore.core.arrays import Array
from spotcore.core.errors import SpotcoreError
from spotcore.core.files import pieces_of
from spotcore.core.plugins import Registry
from spotcore.core.progress import Progress, silent
from spotcore.storage.store import ObjectStore

if TYPE_CHECKING:
    from spotcore.study.local_engine import LocalEngine

Reply = dict[str, Any]  # by field, in the library's own types
IDLE_SECONDS = 30  # a prepared gel that is unused for so long may give way to another
LONGEST_NAME = 1000  # characters of a caller's name for an object, which errors repeat


@dataclass(frozen=True, eq=False)
class Resources:
    """What the services of one process share."""

    store: ObjectStore

    @cached_property
    def engine(self) -> "LocalEngine":
        """Does the work, and keeps recently prepared gels for the next call."""
        from spotcore.study.local_engine import LocalEngine

        return LocalEngine(IDLE_SECONDS)


class Service:
    """The base of every plugin of the group ``spotcore.services``.

    The RPC ``DoThat`` is the method ``do_that(call, **fields)``. It gets the `Call` and the request's fields that
    are set, decoded, so a parameter without a default is a required field. It returns a dictionary of the reply's
    fields.

    Parameters
    ----------
    resources
        What the services of this process share.

    Attributes
    ----------
    descriptor
        The service in its generated stubs.
    """

    descriptor: ClassVar[ServiceDescriptor]

    def __init__(self, resources: Resources) -> None:
        self.resources = resources

    def warm(self) -> None:
        """Load and compile, so that the first call is as quick as the rest."""

    def companions(self) -> list["Service"]:
        """Further gRPC services that are served with this one."""
        return []

    def running(self) -> AbstractContextManager[None]:
        """Surrounds the time in which it is served, for work that goes on between calls."""
        return nullcontext()

    def is_ready(self) -> bool:
        """Whether what it depends on can be reached. The health check asks every few seconds."""
        return True


SERVICES: Registry[Service] = Registry("services")


def method_name(rpc: str) -> str:
    """The name of an RPC's method: ``do_that`` for ``DoThat``."""
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", rpc).lower()


@dataclass(eq=False)
class Call:
    """One call's deadline, its way to the store, and what it has done.

    Attributes
    ----------
    request_id
        Names the call in the log.
    ends
        The deadline, in seconds of `time.monotonic`.
    progress
        Streams to the caller, if the reply has a ``progress`` field.
    cleanup
        Unwound when the call ends.
    names
        The caller's name for each local file that it sent.
    models, services
        The autoencoders and services that worked for it, which the reply's trailers name.
    """

    request_id: str
    store: ObjectStore
    is_active: Callable[[], bool]
    ends: float
    progress: Progress = silent
    items: int = 1  # for the metrics: the spots, patches or samples that it dealt with
    cleanup: ExitStack = field(default_factory=ExitStack)
    names: dict[str, str] = field(default_factory=dict)
    models: set[str] = field(default_factory=set)
    services: set[tuple[str, str]] = field(default_factory=set)

    def is_waiting(self) -> bool:
        """Whether the caller still wants the reply."""
        return self.is_active() and self.seconds_left() > 0

    def seconds_left(self) -> float:
        """The time until the deadline; negative after it."""
        return self.ends - time.monotonic()

    def count(self, rows: Array) -> int:
        """Take the rows of an array for this call's items."""
        self.items = len(rows) if rows.ndim else 0
        return self.items

    @cached_property
    def folder(self) -> Path:
        """For files of the reply."""
        return Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(prefix="spotcore-call-")))

    def put(self, content: Path | bytes) -> ObjectRef:
        """Store a file or bytes for the reply, and return the reference."""
        if isinstance(content, bytes):
            return ObjectRef(sha256=self.store.put([content]))
        return ObjectRef(sha256=self.store.put(pieces_of(content)), name=content.name)

    def read(self, reference: ObjectRef) -> bytes:
        """The content of an object of the request."""
        return self.resolve(reference).read_bytes()

    def resolve(self, reference: ObjectRef) -> Path:
        """A local file with the content of an object of the request."""
        name = reference.name[:LONGEST_NAME] or reference.sha256[:12]
        path = self.store.fetch(reference.sha256, name)
        self.names[str(path)] = name
        return path

    def in_callers_words(self, error: SpotcoreError) -> SpotcoreError:
        """With the caller's names for its objects, and none of this machine's paths."""
        parts = [error.subject, error.cause, error.remedy]
        for path, name in {**self.names, str(self.store.local): "the store"}.items():
            parts = [part.replace(path, name) for part in parts]
        return type(error)(*parts)
