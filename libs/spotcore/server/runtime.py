"""A server's life: it binds, warms up, serves and drains."""

import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from spotcore.core.errors import InputError, PluginError
from spotcore.core.settings import MEGABYTE
from spotcore.core.threads import serial_blas
from spotcore.rpc.service import SERVICES, Resources, Service
from spotcore.server.access import TokenCheck, server_credentials
from spotcore.server.handlers import Handlers
from spotcore.server.observe import Metrics, log, log_as_json
from spotcore.server.settings import ServerSettings
from spotcore.server.shared_services import Objects, Plugins
from spotcore.storage.settings import StoreSettings
from spotcore.storage.store import ObjectStore

LIVENESS = "liveness"  # the health check that nothing outside this process can fail
SPARE_THREADS = 8  # for refusals, so that they need not wait
CONNECTION_SECONDS = 120  # a client that must reconnect looks up the replicas again
READY_POLL_SECONDS = 2.0  # more often than Kubernetes probes
# Calls past the capacity wait in gRPC only to be refused; past this many, gRPC itself refuses them.
QUEUED_PER_SLOT = 50
QUEUED_BESIDES = 100
Status = health_pb2.HealthCheckResponse


@serial_blas
def serve(names: Sequence[str], settings: ServerSettings) -> None:
    """Serve until SIGTERM or Ctrl-C, then let running calls finish.

    Parameters
    ----------
    names
        The services. With none, all that load.
    settings
        Addresses, security and limits.

    Raises
    ------
    InputError
        If a port is in use, or other machines could reach the server without TLS and authentication.
    PluginError
        If a named service is unknown or fails to load.
    """
    log_as_json()
    stopping = threading.Event()
    credentials = server_credentials(settings)
    metrics = Metrics()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    resources = Resources(ObjectStore(StoreSettings.read()))
    services = _load_services(names, resources)
    health_service = health.HealthServicer()
    pool = ThreadPoolExecutor(settings.capacity + SPARE_THREADS, thread_name_prefix="call")
    health_service.set("", Status.NOT_SERVING)
    health_service.set(LIVENESS, Status.SERVING)
    probes = grpc.server(ThreadPoolExecutor(2, thread_name_prefix="health"), options=[("grpc.so_reuseport", 0)])
    companions = [companion for service in services.values() for companion in service.companions()]
    served = [*services.values(), *companions, Objects(resources), Plugins(resources)]
    server = _server(served, settings, pool, resources, metrics)
    for listener in (probes, server):
        health_pb2_grpc.add_HealthServicer_to_server(health_service, listener)
    ports = {
        "port": _bind(server, settings, "port", credentials),
        "health_port": _bind(probes, settings, "health_port", None),
    }
    try:
        ports["metrics_port"] = start_http_server(settings.metrics_port, settings.host, metrics.registry)[0].server_port
    except OSError as error:
        raise _port_in_use(settings, "metrics_port") from error
    metrics.capacity.set(settings.capacity)
    probes.start()

    log("warming", services=list(services), **ports)
    for service in services.values():
        if not stopping.is_set():
            service.warm()
    server.start()
    background = ExitStack()
    for service in services.values():
        background.enter_context(service.running())
    was_ready = None
    while not stopping.is_set():
        ready = {service.descriptor.full_name: service.is_ready() for service in services.values()}
        for name, is_ready in {**ready, "": all(ready.values())}.items():
            health_service.set(name, Status.SERVING if is_ready else Status.NOT_SERVING)
        metrics.ready.set(all(ready.values()))
        if was_ready != all(ready.values()):
            was_ready = all(ready.values())
            log("ready" if was_ready else "not ready", services=list(services), host=settings.host, **ports)
        stopping.wait(READY_POLL_SECONDS)

    log("draining")
    metrics.ready.set(0)
    for name in ("", *(service.descriptor.full_name for service in services.values())):
        health_service.set(name, Status.NOT_SERVING)
    time.sleep(settings.drain_delay_seconds)  # calls still arrive until every caller has heard
    server.stop(settings.drain_seconds).wait()
    pool.shutdown()
    background.close()
    probes.stop(0).wait()
    log("stopped")


@serial_blas
def warm(names: Sequence[str]) -> None:
    """Compile what the named services need, or all of them, without serving."""
    for service in _load_services(names, Resources(ObjectStore(StoreSettings.read()))).values():
        service.warm()


def _load_services(names: Sequence[str], resources: Resources) -> dict[str, Service]:
    services = {}
    for name in dict.fromkeys(names or SERVICES.names()):
        try:
            services[name] = SERVICES.load(name, resources=resources)
        except PluginError as error:
            if names:
                raise
            log("left out", service=name, cause=error.cause)
    return services


def _server(
    services: list[Service], settings: ServerSettings, pool: ThreadPoolExecutor, resources: Resources, metrics: Metrics
) -> grpc.Server:
    options = {
        "grpc.so_reuseport": 0,
        "grpc.max_receive_message_length": settings.max_message_mb * MEGABYTE,
        "grpc.max_connection_age_ms": 1000 * CONNECTION_SECONDS,
        "grpc.max_connection_age_grace_ms": min(int(1000 * settings.max_call_seconds), 2**31 - 1),
        "grpc.http2.min_ping_interval_without_data_ms": 10_000,
    }
    handlers = Handlers(settings, resources.store, metrics)
    server = grpc.server(
        pool,
        [handlers.for_service(service) for service in services],
        [TokenCheck(settings, metrics)] if settings.tokens else [],
        list(options.items()),
        maximum_concurrent_rpcs=QUEUED_PER_SLOT * settings.capacity + QUEUED_BESIDES,
    )
    if settings.reflection:
        names = [*(service.descriptor.full_name for service in services), health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, server)
    return server


def _bind(server: grpc.Server, settings: ServerSettings, name: str, credentials: Any) -> int:
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    address = f"{host}:{getattr(settings, name)}"
    try:
        return server.add_secure_port(address, credentials) if credentials else server.add_insecure_port(address)
    except RuntimeError as error:
        raise _port_in_use(settings, name) from error


def _port_in_use(settings: ServerSettings, name: str) -> InputError:
    cause = "it is in use, or not an address of this machine"
    return InputError(f"{settings.host}:{getattr(settings, name)}", cause, f"Set SPOTCORE_{name.upper()} to another.")
