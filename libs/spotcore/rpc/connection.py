"""Calls to the replicas of one service, with deadlines, retries and the objects that they need."""

import hashlib
import itertools
import json
import random
import re
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from spotcore.api.v1 import common_pb2
from spotcore.api.v1.common_pb2 import ObjectRef
from spotcore.core.deadline import CALLER, seconds_left, stop_if_abandoned
from spotcore.core.errors import BusyError, InputError, MissingError, ScanError, ServiceError
from spotcore.core.files import PIECE_BYTES, file_hash, pieces_of
from spotcore.core.progress import Progress, silent
from spotcore.rpc.codec import decode, encode
from spotcore.rpc.settings import ClientSettings, is_loopback
from spotcore.rpc.status import from_status

Result = TypeVar("Result")
OBJECTS = common_pb2.DESCRIPTOR.services_by_name["ObjectService"].methods_by_name
FIRST_CONTACT_SECONDS = 3  # a wrong address should not take a minute to show
OPTIONS = {
    "grpc.service_config": json.dumps({"loadBalancingConfig": [{"round_robin": {}}]}),
    "grpc.max_receive_message_length": 2**30,
    "grpc.enable_http_proxy": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1000,
    "grpc.dns_min_time_between_resolutions_ms": 5000,
    "grpc.keepalive_time_ms": 30_000,
}


def retried(attempt: Callable[[], Result], patience: Callable[[], float]) -> Result:
    """Again after a refusal or an outage, with growing, jittered pauses. A busy server is waited for the longest."""
    failing_since = None
    for number in itertools.count():
        try:
            return attempt()
        except (ServiceError, BusyError) as error:
            failing_since = failing_since or time.monotonic()
            if time.monotonic() - failing_since >= seconds_left(
                patience() * (10 if isinstance(error, BusyError) else 1)
            ):
                raise
        stop_if_abandoned()
        time.sleep(random.uniform(0.5, 1) * min(0.02 * 2 ** min(number, 10), 1))
    raise AssertionError


class Connection:
    """Calls go round the listed addresses, and round all that each name resolves to."""

    def __init__(self, addresses: Sequence[str], settings: ClientSettings) -> None:
        self.settings, self.answered = settings, False
        self.channels = [(address, _channel(address, settings)) for address in addresses]
        self._turns, self._token = itertools.count(), settings.tokens[:1]
        self._stored: dict[tuple[Path, int, int], str] = {}

    def close(self) -> None:
        for _, channel in self.channels:
            channel.close()

    def call(self, method: MethodDescriptor, progress: Progress = silent, /, **fields: Any) -> dict[str, Any]:
        """Fields and the reply are in the library's own types."""

        def attempt() -> dict[str, Any]:
            request = encode(GetMessageClass(method.input_type)(), fields, self)
            reply = self._retried(lambda: _last(self._replies(method, [request]), progress))
            decoded: dict[str, Any] = decode(reply, self)
            return decoded

        try:
            return attempt()
        except MissingError:  # the store was cleaned or replaced
            self._stored.clear()
            return attempt()

    def put(self, content: Path | bytes) -> ObjectRef:
        if isinstance(content, bytes):
            pieces = [content[start : start + PIECE_BYTES] for start in range(0, len(content), PIECE_BYTES)]
            return ObjectRef(sha256=self._upload(hashlib.sha256(content).hexdigest(), lambda: iter(pieces)))
        try:
            facts = content.stat()
            if (key := (content, facts.st_mtime_ns, facts.st_size)) not in self._stored:
                self._stored[key] = self._upload(file_hash(content), lambda: pieces_of(content))
        except OSError as error:
            raise ScanError(content, f"cannot be read ({error.strerror})", "Check its name and folder.") from error
        return ObjectRef(sha256=self._stored[key], name=str(content))

    def read(self, reference: ObjectRef) -> bytes:
        request = common_pb2.DownloadRequest(object=reference)
        content = self._retried(lambda: b"".join(reply.data for reply in self._replies(OBJECTS["Download"], [request])))
        if hashlib.sha256(content).hexdigest() != reference.sha256:
            raise MissingError(reference.name or reference.sha256, "it did not arrive intact", "Try again.")
        return content

    def resolve(self, reference: ObjectRef) -> ObjectRef:
        return reference

    def _upload(self, digest: str, pieces: Callable[[], Iterator[bytes]]) -> str:
        def send() -> str:
            requests = (common_pb2.UploadRequest(data=piece) for piece in pieces())
            return str(_last(self._replies(OBJECTS["Upload"], requests)).object.sha256)

        return digest if self.call(OBJECTS["HasObject"], sha256=digest).get("present") else self._retried(send)

    def _retried(self, attempt: Callable[[], Result]) -> Result:
        most = self.settings.retry_seconds
        return retried(attempt, lambda: most if self.answered else min(most, FIRST_CONTACT_SECONDS))

    def _replies(self, method: MethodDescriptor, requests: Any) -> Iterator[Any]:
        (address, channel), caller = self.channels[next(self._turns) % len(self.channels)], CALLER.get()
        metadata = [("x-request-id", caller.request_id if caller else uuid.uuid4().hex)]
        metadata += [("authorization", f"Bearer {token}") for token in self._token]
        path, reply = f"/{method.containing_service.full_name}/{method.name}", GetMessageClass(method.output_type)
        kind: Any = channel.stream_stream if method.client_streaming else channel.unary_stream
        send = kind(path, GetMessageClass(method.input_type).SerializeToString, reply.FromString)
        replies = send(
            requests if method.client_streaming else requests[0],
            seconds_left(self.settings.deadline_seconds),
            tuple(metadata),
        )
        try:
            yield from replies
            self.answered = True
        except grpc.RpcError as failure:
            error = from_status(failure, address)
            self.answered |= error.subject != address
            raise error from None
        finally:
            replies.cancel()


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
    target, options = f"dns:///{address}", list(OPTIONS.items())
    files = settings.ca_file, settings.client_key_file, settings.client_cert_file
    if bool(files[1]) != bool(files[2]):
        raise InputError(
            "TLS", "a client certificate needs its key", "Set SPOTCORE_CLIENT_CERT_FILE and SPOTCORE_CLIENT_KEY_FILE."
        )
    if not any(files) and (settings.mesh or is_loopback(parts[1])):
        return grpc.insecure_channel(target, options)
    return grpc.secure_channel(
        target, grpc.ssl_channel_credentials(*(file.read_bytes() if file else None for file in files)), options
    )
