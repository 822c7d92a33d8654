"""What happens around every call: admission, decoding, progress, errors, the log and the metrics."""

import inspect
import queue
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from contextvars import Context
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message_factory import GetMessageClass

from spotcore.client.codec import LARGE_REPLIES, decode, encode, shrink, unknown_field
from spotcore.client.provenance import trailers_of
from spotcore.client.status import to_status
from spotcore.core.deadline import CALLER, Abandoned, stop_if_abandoned
from spotcore.core.errors import BusyError, InputError, LimitError, SpotcoreError
from spotcore.rpc.service import Call, Reply, Service, method_name
from spotcore.server.access import caller_of
from spotcore.server.observe import Metrics, log, logger
from spotcore.server.settings import ServerSettings
from spotcore.storage.store import ObjectStore

REQUEST_ID = "x-request-id"
DEADLINE_SLACK_SECONDS = 0.05  # a caller that hangs up this close to its deadline did so because of it
STOCK_REPLY_BYTES = 4 * 2**20  # the most that a gRPC client takes, unless it is set to take more
LONGEST_LOGGED_CAUSE = 300  # characters, as a cause may quote the request


class Handlers:
    """To gRPC every method is a stream of bytes both ways, which looks the same on the wire.

    So a call can be refused before its request is read, and a garbled request is not an internal error.
    """

    def __init__(self, settings: ServerSettings, store: ObjectStore, metrics: Metrics) -> None:
        self.settings = settings
        self.store = store
        self.metrics = metrics
        self.free_slots = threading.BoundedSemaphore(settings.capacity)
        self.reporting = ThreadPoolExecutor(settings.capacity, thread_name_prefix="reporting")

    def for_service(self, service: Service) -> grpc.GenericRpcHandler:
        """The handler of all of a service's RPCs."""

        def handler(method: MethodDescriptor) -> Any:
            work = getattr(service, method_name(method.name))
            for code in ("OK", "BUSY", "INTERNAL"):  # a rate needs a series that was there before its first event
                self.metrics.calls.labels(service.descriptor.name, method.name, code)
            return grpc.stream_stream_rpc_method_handler(
                lambda pieces, context: self._serve(method, work, pieces, context)
            )

        methods = {method.name: handler(method) for method in service.descriptor.methods}
        return grpc.method_handlers_generic_handler(service.descriptor.full_name, methods)

    def _serve(
        self, method: MethodDescriptor, work: Callable[..., Any], pieces: Iterator[bytes], context: grpc.ServicerContext
    ) -> Iterator[bytes]:
        started = time.monotonic()
        labels = (method.containing_service.name, method.name)
        headers = dict(context.invocation_metadata())
        sent_id = str(headers.get(REQUEST_ID, ""))
        request_id = sent_id if re.fullmatch(r"[\w.-]{1,64}", sent_id) else uuid.uuid4().hex
        allowed_seconds = min(context.time_remaining() or 0, self.settings.max_call_seconds)
        call = Call(request_id, self.store, context.is_active, started + allowed_seconds)
        code = "CANCELLED"
        failure = None
        last_reply = None
        context.set_trailing_metadata(((REQUEST_ID, request_id),))
        try:
            with call.cleanup:
                call.store = self.store.of_caller(caller_of(context, self.settings))
                self._admit(call.cleanup, context, allowed_seconds)
                for reply, is_last in self._replies(method, work, pieces, call, LARGE_REPLIES in headers):
                    if is_last:
                        last_reply = reply  # sent once its slot is free, so that the caller's next call finds it
                    else:
                        yield reply
            code = "OK"
            context.set_trailing_metadata(((REQUEST_ID, request_id), *trailers_of(call)))
            self.metrics.items.labels(*labels).inc(call.items)
        except (Abandoned, grpc.RpcError):
            context.cancel()
        except SpotcoreError as error:
            failure = call.in_callers_words(error)
        except MemoryError:
            failure = LimitError(method.name, "it needs more memory than the server has", "Send less at once.")
        except Exception:
            logger.exception("failed", extra={"fields": {"request_id": request_id}})
            failure = SpotcoreError(
                method.name, "it failed inside the server", f"Its log has the request {request_id}."
            )
        finally:
            if failure:
                code = "BUSY" if isinstance(failure, BusyError) else to_status(failure).code.name
            elif code == "CANCELLED" and call.seconds_left() < DEADLINE_SLACK_SECONDS:
                code = "DEADLINE_EXCEEDED"
            self.metrics.calls.labels(*labels, code).inc()
            if code != "BUSY":
                self.metrics.seconds.labels(*labels).observe(time.monotonic() - started)
            seconds = round(time.monotonic() - started, 4)
            cause = {"cause": failure.cause[:LONGEST_LOGGED_CAUSE]} if failure else {}
            who = {"request_id": request_id, "caller": call.store.caller}
            log("call", **who, method=method.name, code=code, seconds=seconds, **cause)
        if failure:
            status = to_status(failure)
            context.set_trailing_metadata((*status.trailing_metadata, (REQUEST_ID, request_id)))
            context.abort(status.code, status.details)
        if last_reply is not None:
            yield last_reply

    def _admit(self, cleanup: ExitStack, context: grpc.ServicerContext, allowed_seconds: float) -> None:
        if not self.free_slots.acquire(blocking=False):
            raise BusyError("server", f"it is working on {self.settings.capacity} calls", "Try again shortly.")
        cleanup.callback(self.free_slots.release)
        cleanup.enter_context(self.metrics.in_flight.track_inprogress())
        if allowed_seconds == self.settings.max_call_seconds:  # or a silent caller could keep its place for ever
            timer = threading.Timer(allowed_seconds, context.cancel)
            timer.start()
            cleanup.callback(timer.cancel)

    def _replies(
        self,
        method: MethodDescriptor,
        work: Callable[..., Any],
        pieces: Iterator[bytes],
        call: Call,
        may_be_large: bool,
    ) -> Iterator[tuple[bytes, bool]]:
        def packed(reply: Reply) -> bytes:
            stop_if_abandoned()
            message = encode(GetMessageClass(method.output_type)(), reply, call)
            if not may_be_large:
                shrink(message, STOCK_REPLY_BYTES, call)
            return bytes(message.SerializeToString())

        def run() -> Any:
            CALLER.set(call)
            requests = (_parsed(method, piece) for piece in pieces)
            fields = {"requests": requests} if method.client_streaming else _arguments(work, next(requests, None), call)
            result = work(call, **fields)
            return packed(result) if isinstance(result, dict) else result

        if "progress" not in method.output_type.fields_by_name:
            result = Context().run(run)
            if isinstance(result, bytes):
                yield result, True
            else:
                yield from ((packed(reply), False) for reply in result)
            return
        updates: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        call.progress = lambda stage, done, total: updates.put(
            {"progress": {"stage": stage, "done": done, "total": total}}
        )
        future = self.reporting.submit(Context().run, run)
        future.add_done_callback(lambda _: updates.put(None))
        call.cleanup.callback(future.exception)  # its slot stays taken until the work has really stopped
        yield from ((packed(reply), False) for reply in iter(updates.get, None))
        yield future.result(), True


def _parsed(method: MethodDescriptor, piece: bytes) -> Any:
    try:
        request = GetMessageClass(method.input_type).FromString(piece)
    except DecodeError:
        raise InputError(
            method.name, f"its request is not a {method.input_type.name}", "Check the protos in use."
        ) from None
    if unknown := unknown_field(request):
        raise InputError(method.name, f"this server does not know {unknown}", "Upgrade it, or leave the field out.")
    return request


def _arguments(work: Callable[..., Any], request: Any, call: Call) -> dict[str, Any]:
    if request is None:
        raise InputError("request", "there was none", "Send one message.")
    given = {field.name for field, _ in request.ListFields()}
    for name, parameter in list(inspect.signature(work).parameters.items())[1:]:
        if parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD and name not in given:
            raise InputError(name, "it is required", "Set that field of the request.")
    fields: dict[str, Any] = decode(request, call)
    return fields
