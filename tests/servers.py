"""Real server processes on loopback, for tests and benchmarks."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=120):
    """The condition's first true value. A refused connection counts as not yet."""
    ends = time.monotonic() + seconds
    while time.monotonic() < ends:
        with suppress(OSError):
            if value := condition():
                return value
        time.sleep(0.05)
    raise TimeoutError(condition)


def fetch(url):
    with DIRECT.open(url, timeout=10) as reply:
        return reply.read().decode()


def channel(address):
    return grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)])


def health(port, service=""):
    with channel(f"127.0.0.1:{port}") as own, suppress(grpc.RpcError):
        reply = health_pb2_grpc.HealthStub(own).Check(health_pb2.HealthCheckRequest(service=service), 10)
        return health_pb2.HealthCheckResponse.ServingStatus.Name(reply.status)


class Process:
    def __init__(self, command, log, env=None, **options):
        self.log = Path(log)
        self.log.parent.mkdir(parents=True, exist_ok=True)
        with self.log.open("w") as file:
            self.process = subprocess.Popen(
                list(map(str, command)), stdout=file, stderr=file, env={**os.environ, **(env or {})}, **options
            )

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def until(self, condition):
        def checked():
            assert self.process.poll() is None, self.log.read_text()[-3000:]
            return condition()

        try:
            return wait_for(checked)
        except BaseException:
            self.kill()
            raise


class Server(Process):
    """`spotcore serve`. Settings are named as in the environment, without the prefix."""

    def __init__(self, folder, *services, env=None, until="ready", **settings):
        settings = {"port": 0, "store_folder": folder / "store", **settings}
        env = {**(env or {}), **environment(**settings)}
        super().__init__(
            [sys.executable, "-m", "spotcore", "serve", *services], folder / f"{secrets.token_hex(4)}.log", env
        )
        self.ports = self.until(lambda: self.events(until))[0]
        self.address = f"127.0.0.1:{self.ports['port']}"

    def events(self, name, **fields):
        lines = [json.loads(line) for line in self.log.read_text().split("\n")[:-1] if line.startswith("{")]
        return [line for line in lines if line.items() >= {"event": name, **fields}.items()]

    def health(self, service=""):
        return health(self.ports["health_port"], service)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(fetch(f"http://127.0.0.1:{self.ports['metrics_port']}/metrics"))
        samples = (sample for family in families for sample in family.samples if sample.name == name)
        return sum(sample.value for sample in samples if sample.labels.items() >= labels.items())


def environment(**settings):
    return {f"SPOTCORE_{name.upper()}": str(value) for name, value in settings.items()}


class Minio(Process):
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        folder.mkdir(parents=True, exist_ok=True)
        for name in ("access-key", "secret-key"):
            if not (folder / name).exists():
                (folder / name).write_text(secrets.token_hex(10))
        self.settings = {
            "s3_endpoint": f"http://127.0.0.1:{self.port}",
            "s3_access_key_file": folder / "access-key",
            "s3_secret_key_file": folder / "secret-key",
        }
        self.start()
        subprocess.run(
            [sys.executable, "-m", "spotcore", "store", "create"], env={**os.environ, **self.env}, check=True
        )

    @property
    def env(self):
        return environment(**self.settings, store_folder=self.folder / "copies")

    def start(self):
        env = dict.fromkeys(["MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER"], "off") | {
            "MINIO_ROOT_USER": (self.folder / "access-key").read_text().strip(),
            "MINIO_ROOT_PASSWORD": (self.folder / "secret-key").read_text().strip(),
            "HOME": str(self.folder),
        }
        command = ["minio", "server", "--quiet", "--address", f"127.0.0.1:{self.port}", self.folder / "data"]
        super().__init__(command, self.folder / "minio.log", env)
        self.until(lambda: fetch(f"{self.settings['s3_endpoint']}/minio/health/cluster") == "")
