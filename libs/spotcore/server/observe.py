"""A server's logs and metrics."""

import json
import logging
from datetime import UTC, datetime

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

# The histogram's bounds run from a status call to the default deadline.
BUCKET_SECONDS = (0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120, 600)
logger = logging.getLogger("spotcore")


class JsonLines(logging.Formatter):
    """Formats each record as one line of JSON."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "event": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def log_as_json() -> None:
    """From now on, write this process's log and warnings to standard error as JSON lines."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLines())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(capture=True)
    logger.setLevel(logging.INFO)


def log(event: str, **fields: object) -> None:
    """Log an event, with ``fields`` as further keys of its line."""
    logger.info(event, extra={"fields": fields})


class Metrics:
    """One server's Prometheus metrics. docs/operating.md says what each means."""

    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        rpc = ["rpc_service", "rpc_method"]
        self.calls = Counter(
            "spotcore_calls", "Finished calls; a refusal has the code BUSY.", [*rpc, "code"], registry=self.registry
        )
        self.seconds = Histogram(
            "spotcore_call_seconds", "Time of accepted calls.", rpc, buckets=BUCKET_SECONDS, registry=self.registry
        )
        self.items = Counter(
            "spotcore_items", "Spots, patches, features or samples processed.", rpc, registry=self.registry
        )
        self.in_flight = Gauge("spotcore_calls_in_flight", "Calls being worked on.", registry=self.registry)
        self.capacity = Gauge("spotcore_capacity", "The most calls at once.", registry=self.registry)
        self.ready = Gauge(
            "spotcore_ready", "1 while warm, not draining, and able to reach what it needs.", registry=self.registry
        )
