"""Calls to the replicas of one service, with deadlines, retries and the objects that they need."""

import hashlib
import itertools
import json
import logging
import re
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from spotcore.api.v1 import common_pb2
from spotcore.api.v1.common_pb2 import ObjectRef
from spotcore.client.codec import LARGE_REPLIES, decode, encode, unknown_field
from spotcore.client.provenance import Provenance
from spotcore.client.settings import ClientSettings, is_loopback
from spotcore.client.status import from_status
from spotcore.core.deadline import CALLER, seconds_left
from spotcore.core.errors import InputError, MissingError, ScanError, ServiceError
from spotcore.core.files import PIECE_BYTES, file_hash, pieces_of
from spotcore.core.progress import Progress, silent
from spotcore.core.retries import retried

Result = TypeVar("Result")
OBJECTS = common_pb2.DESCRIPTOR.services_by_name["ObjectService"].methods_by_name
logger = logging.getLogger(__name__)
OPTIONS = {
    "grpc.service_config": json.dumps({"loadBalancingConfig": [{"round_robin": {}}]}),
    "grpc.max_receive_message_length": 2**30,  # as the largest message that a server can be set to take
    "grpc.enable_http_proxy": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 5000,  # new replicas are found soon, without flooding DNS
    "grpc.keepalive_time_ms": 30_000,  # so that a long call notices a dead server
}


class Connection:
    """Calls go round the listed addresses, and round all that each name resolves to.

    Parameters
    ----------
    addresses, settings
        'HOST:PORT' of each replica; security, deadlines and retries.
    provenance
        Records which software answered.
    """

    def __init__(
        self, addresses: Sequence[str], settings: ClientSettings, provenance: Provenance | None = None
    ) -> None:
        self.settings = settings
        self.provenance = provenance or Provenance()
        self.channels = [(address, _channel(address, settings)) for address in addresses]
        self._turns = itertools.count()
        self._authorization()  # a faulty token file is named before any work
        self._uploaded: dict[tuple[Path, int, int], str] = {}

    def close(self) -> None:
        """Close the channel to each replica."""
        for _, channel in self.channels:
            channel.close()

    def call(self, method: MethodDescriptor, progress: Progress = silent, /, **fields: Any) -> dict[str, Any]:
        """Fields and the reply are in the library's own types."""

        def attempt() -> dict[str, Any]:
            decoded: dict[str, Any] = decode(self.send(method, progress, **fields), self)
            return decoded

        try:
            return attempt()
        except MissingError:  # the store was cleaned or replaced
            self._uploaded.clear()
            return attempt()

    def send(self, method: MethodDescriptor, progress: Progress = silent, /, **fields: Any) -> Any:
        """As `call`, but the reply is the protobuf message."""
        request = encode(GetMessageClass(method.input_type)(), fields, self)
        reply = self._retried(lambda: _last(self._replies(method, [request]), progress))
        if unknown := unknown_field(reply):
            _warn_of_unknown_field(unknown)
        return reply

    def put(self, content: Path | bytes) -> ObjectRef:
        """Upload a file or bytes, unless the store has them, and return the reference."""
        if isinstance(content, bytes):
            pieces = [content[start : start + PIECE_BYTES] for start in range(0, len(content), PIECE_BYTES)]
            return ObjectRef(sha256=self._upload(hashlib.sha256(content).hexdigest(), lambda: iter(pieces)))
        try:
            stat = content.stat()
            if (key := (content, stat.st_mtime_ns, stat.st_size)) not in self._uploaded:
                self._uploaded[key] = self._upload(file_hash(content), lambda: pieces_of(content))
        except OSError as error:
            raise ScanError(content, f"cannot be read ({error.strerror})", "Check its name and folder.") from error
        return ObjectRef(sha256=self._uploaded[key], name=str(content))

    def read(self, reference: ObjectRef) -> bytes:
        """Download an object, and check it against its hash."""
        request = common_pb2.DownloadRequest(object=reference)

        def download() -> bytes:
            content = b"".join(reply.data for reply in self._replies(OBJECTS["Download"], [request]))
            if hashlib.sha256(content).hexdigest() != reference.sha256:
                raise ServiceError(reference.name or reference.sha256, "it did not arrive intact", "Try again.")
            return content

        return self._retried(download)

    def resolve(self, reference: ObjectRef) -> ObjectRef:
        """A client keeps the reference, as it may not want the content."""
        return reference

    def _upload(self, digest: str, pieces: Callable[[], Iterator[bytes]]) -> str:
        def send() -> str:
            requests = (common_pb2.UploadRequest(data=piece) for piece in pieces())
            return str(_last(self._replies(OBJECTS["Upload"], requests)).object.sha256)

        return digest if self.call(OBJECTS["HasObject"], sha256=digest).get("present") else self._retried(send)

    def _authorization(self) -> list[tuple[str, str]]:
        return [("authorization", f"Bearer {token}") for token in list(self.settings.tokens)[:1]]

    def _retried(self, attempt: Callable[[], Result]) -> Result:
        return retried(attempt, self.settings.retry_seconds)

    def _replies(self, method: MethodDescriptor, requests: Any) -> Iterator[Any]:
        address, channel = self.channels[next(self._turns) % len(self.channels)]
        caller = CALLER.get()
        metadata = [("x-request-id", caller.request_id if caller else uuid.uuid4().hex)]
        metadata += [(LARGE_REPLIES, "true"), *self._authorization()]
        path = f"/{method.containing_service.full_name}/{method.name}"
        reply_type = GetMessageClass(method.output_type)
        open_stream: Any = channel.stream_stream if method.client_streaming else channel.unary_stream
        send = open_stream(path, GetMessageClass(method.input_type).SerializeToString, reply_type.FromString)
        replies = send(
            requests if method.client_streaming else requests[0],
            seconds_left(self.settings.deadline_seconds),
            tuple(metadata),
        )
        try:
            yield from replies
            self.provenance.record(method.containing_service.name, replies.trailing_metadata())
        except grpc.RpcError as failure:
            raise from_status(failure, address) from None
        finally:
            replies.cancel()


@cache
def _warn_of_unknown_field(unknown: str) -> None:
    """Not an error, so that servers can be upgraded first: a new field never changes what the others mean."""
    logger.warning("A server sent %s, which this release does not know. Upgrade spotcore to get it.", unknown)


def _last(replies: Iterator[Any], progress: Progress = silent) -> Any:
    last = None
    for last in replies:
        if "progress" in last.DESCRIPTOR.fields_by_name and last.HasField("progress"):
            progress(last.progress.stage, last.progress.done, last.progress.total)
    return last


def _channel(address: str, settings: ClientSettings) -> grpc.Channel:
    """Nothing leaves this machine unencrypted, unless a mesh is said to see to that."""
    if not (parts := re.fullmatch(r"([\w.-]+|\[[0-9a-fA-F:]+\]):\d{1,5}", address)):
        raise InputError(address, "not an address", "Give it as HOST:PORT.")
    target = f"dns:///{address}"
    options = list(OPTIONS.items())
    files = settings.ca_file, settings.client_key_file, settings.client_cert_file
    if bool(settings.client_key_file) != bool(settings.client_cert_file):
        raise InputError(
            "TLS", "a client certificate needs its key", "Set SPOTCORE_CLIENT_CERT_FILE and SPOTCORE_CLIENT_KEY_FILE."
        )
    if not any(files) and (settings.mesh or is_loopback(parts[1])):
        return grpc.insecure_channel(target, options)
    return grpc.secure_channel(
        target, grpc.ssl_channel_credentials(*(file.read_bytes() if file else None for file in files)), options
    )
