"""The one place where errors become status codes, and status codes errors."""

import re

import grpc
from google.protobuf.any_pb2 import Any as Packed
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from spotcore.core import errors
from spotcore.core.errors import SpotcoreError

DOMAIN = "spotcore"
LONGEST_TEXT = 300  # statuses travel as headers, which are small
Code = grpc.StatusCode
CODES: dict[type[SpotcoreError], grpc.StatusCode] = {
    errors.InputError: Code.INVALID_ARGUMENT,
    errors.ScanError: Code.INVALID_ARGUMENT,
    errors.TableError: Code.INVALID_ARGUMENT,
    errors.FormatError: Code.INVALID_ARGUMENT,
    errors.PluginError: Code.INVALID_ARGUMENT,
    errors.DesignError: Code.FAILED_PRECONDITION,
    errors.AlignmentError: Code.FAILED_PRECONDITION,
    errors.MissingError: Code.NOT_FOUND,
    errors.LimitError: Code.RESOURCE_EXHAUSTED,
    errors.DeadlineError: Code.DEADLINE_EXCEEDED,
    errors.BusyError: Code.RESOURCE_EXHAUSTED,
    errors.AccessError: Code.UNAUTHENTICATED,
    errors.ServiceError: Code.UNAVAILABLE,
    errors.OutputError: Code.UNAVAILABLE,
}
# What gRPC itself says, without an ErrorInfo.
TRANSPORT_ERRORS: dict[grpc.StatusCode, tuple[type[SpotcoreError], str]] = {
    Code.UNAVAILABLE: (errors.ServiceError, "Check the address, the TLS settings, and that it runs."),
    Code.CANCELLED: (errors.ServiceError, "Try again."),
    Code.INTERNAL: (errors.ServiceError, "Try again."),  # a stream that broke
    Code.DEADLINE_EXCEEDED: (errors.DeadlineError, "Try again, or raise SPOTCORE_DEADLINE_SECONDS."),
    Code.RESOURCE_EXHAUSTED: (errors.LimitError, "Send less at once."),
    Code.UNIMPLEMENTED: (errors.InputError, "Start that service there, or give its own address as NAME=HOST:PORT."),
}


def reason_of(kind: type[SpotcoreError]) -> str:
    """An error class's ``ErrorInfo`` reason, such as INPUT_ERROR."""
    return re.sub("(?<=[a-z])(?=[A-Z])", "_", kind.__name__).upper() if kind in CODES else "INTERNAL"


def to_status(error: SpotcoreError) -> grpc.Status:
    """The status that carries an error's kind, subject, cause and remedy to the caller."""
    status: grpc.Status = rpc_status.to_status(status_message(error))
    return status


def status_message(error: SpotcoreError) -> status_pb2.Status:
    """The same as a message, such as an operation holds."""
    parts = {name: errors.printable(getattr(error, name))[:LONGEST_TEXT] for name in ("subject", "cause", "remedy")}
    detail = Packed()
    detail.Pack(error_details_pb2.ErrorInfo(reason=reason_of(type(error)), domain=DOMAIN, metadata=parts))
    code = CODES.get(type(error), Code.INTERNAL)
    return status_pb2.Status(code=code.value[0], message=str(error)[:LONGEST_TEXT], details=[detail])


def error_kind(reason: str) -> type[SpotcoreError]:
    """The error class that has this ``ErrorInfo`` reason."""
    return next((kind for kind in CODES if reason_of(kind) == reason), SpotcoreError)


def error_in(status: status_pb2.Status) -> SpotcoreError | None:
    """The error that `status_message` was given; None for a status that is not ours."""
    info = error_details_pb2.ErrorInfo()
    if any(detail.Unpack(info) for detail in status.details) and info.domain == DOMAIN:
        return error_kind(info.reason)(info.metadata["subject"], info.metadata["cause"], info.metadata["remedy"])
    return None


def from_status(failure: grpc.RpcError, address: str) -> SpotcoreError:
    """The error that the server raised, or else the nearest to what gRPC says of the call to ``address``."""
    status = rpc_status.from_call(failure)
    if status and (error := error_in(status)):
        return error
    details = (failure.details() or "")[:LONGEST_TEXT]
    kind, remedy = TRANSPORT_ERRORS.get(failure.code(), (SpotcoreError, "See the server's log."))
    if "Concurrent RPC" in details:
        kind = errors.BusyError
    return kind(address, f"{failure.code().name}: {details}", remedy)
