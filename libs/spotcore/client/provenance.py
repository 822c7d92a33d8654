"""Each reply's trailers name the software that made it, so a run records the very replicas that served it."""

import json
import threading
from collections.abc import Iterable
from typing import Any

from spotcore.autoencoder.provenance import MEASURER
from spotcore.core.deadline import CALLER, Caller
from spotcore.core.errors import ServiceError
from spotcore.core.software import library_versions

SOFTWARE = "x-spotcore-software"
CALLED = "x-spotcore-called"
MODELS = "x-spotcore-autoencoder"


def note_model(name: str) -> None:
    """Have the call that is being served, if there is one, name this autoencoder in its reply."""
    if call := CALLER.get():
        call.models.add(name)


def trailers_of(call: Caller) -> list[tuple[str, str]]:
    """The trailing metadata of a successful call."""
    trailers = [(SOFTWARE, json.dumps(library_versions()))]
    if call.services:
        trailers.append((CALLED, json.dumps(sorted(call.services))))
    if call.models:
        trailers.append((MODELS, json.dumps(sorted(call.models))))
    return trailers


class Provenance:
    """What the replies to one client have said of their software."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._services: set[tuple[str, str]] = set()  # each gRPC service's name, with its software as JSON
        self._models: set[str] = set()

    def record(self, service: str, trailers: Iterable[tuple[str, Any]]) -> None:
        """Take in a reply's trailers. A server that does not name its software is recorded with no versions."""
        by_key = dict(trailers)
        models = json.loads(by_key.get(MODELS, "[]"))
        services = {(service, by_key.get(SOFTWARE, "{}")), *map(tuple, json.loads(by_key.get(CALLED, "[]")))}
        with self._lock:
            self._services.update(services)
            self._models.update(models)
        if call := CALLER.get():
            call.services.update(services)
            call.models.update(models)

    def forget_models(self) -> None:
        """A run begins, and may have another model than the last."""
        with self._lock:
            self._models.clear()

    def versions(self, names: dict[str, str], measurer: str) -> dict[str, Any]:
        """The record for ``run.json``. ``names`` has the user's name for each gRPC service that belongs in it."""
        with self._lock:
            answered = sorted(self._services)
            models = sorted(self._models)
        services: dict[str, list[dict[str, str]]] = {}
        for service, software in answered:
            if service in names:
                services.setdefault(names[service], []).append(json.loads(software))
        record = {**library_versions(), "services": services}
        if measurer != MEASURER:
            return record
        if len(models) > 1:
            cause = f"its model changed during the run ({' and '.join(models)}), so the gels cannot be compared"
            raise ServiceError("the autoencoder", cause, "Run again when all replicas have one model.")
        return {**record, MEASURER: models[0] if models else None}
