"""Stores and services that fail for a while, or for good."""

import http.client
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import spotcore
from helpers import assert_refused, spotcore_command
from servers import Server, environment, free_port
from spotcore.core.errors import ServiceError
from spotcore.storage import buckets
from spotcore.storage.settings import StoreSettings

ERROR = b"<Error><Code>InternalError</Code><Message>Try again.</Message></Error>"
CONTENT = bytes(range(256)) * 24_000  # two parts


@pytest.fixture
def flaky(minio, monkeypatch):
    """Settings that lead to MinIO through a relay, and the faults it is to answer with: (text of a request, status)."""
    faults = []

    class Relay(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if faults and faults[0][0] in self.requestline:
                status, reply = faults.pop(0)[1], ERROR
                headers = [("Content-Type", "application/xml"), ("Content-Length", len(ERROR))]
            else:
                onward = http.client.HTTPConnection("127.0.0.1", minio.port)
                onward.request(self.command, self.path, body, dict(self.headers))
                real = onward.getresponse()
                status, reply = real.status, real.read()
                headers = [header for header in real.getheaders() if header[0] != "Transfer-Encoding"]
                onward.close()
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(reply)

        do_GET = do_PUT = do_POST = do_HEAD = do_DELETE = answer

        def log_message(self, *details):
            pass

    monkeypatch.setattr(buckets, "PART_BYTES", 5 * 2**20)
    with ThreadingHTTPServer(("127.0.0.1", 0), Relay) as relay:
        threading.Thread(target=relay.serve_forever).start()
        yield {**minio.settings, "s3_endpoint": f"http://127.0.0.1:{relay.server_port}"}, faults
        relay.shutdown()


def test_every_kind_of_request_outlasts_faults(flaky, tmp_path):
    settings, faults = flaky
    bucket = buckets.open_bucket(StoreSettings.read(**settings))
    (tmp_path / "scan").write_bytes(CONTENT)
    faults += [("POST", 503)] * 4 + [("PUT", 429), ("scan?uploadId", 200), ("copy HTTP", 200)]
    faults += [("GET", 429)] * 4
    bucket.put("scan", tmp_path / "scan")
    bucket.copy("scan", "copy")
    bucket.get("copy", tmp_path / "copy")
    assert not faults
    assert (tmp_path / "copy").read_bytes() == CONTENT


def test_an_error_in_the_body_of_a_200_is_no_success(flaky, tmp_path):
    settings, faults = flaky
    bucket = buckets.open_bucket(StoreSettings.read(**settings, retry_seconds=0))
    (tmp_path / "scan").write_bytes(CONTENT)
    faults.append(("scan?uploadId", 200))
    with pytest.raises(ServiceError, match="did not complete"):
        bucket.put("scan", tmp_path / "scan")


def test_wrong_keys_are_bad_input_and_a_dead_store_is_waited_for_and_passing(minio, tmp_path):
    words = "store", "get", "results", "--out", tmp_path / "out"
    (tmp_path / "wrong").write_text("wrong-secret")
    wrong = environment(s3_secret_key_file=tmp_path / "wrong")
    assert_refused(spotcore_command(*words, env=minio.env | wrong), "AccessDenied")
    minio.kill()
    dead = spotcore_command(*words, env=minio.env | environment(retry_seconds=5))
    assert dead.returncode == 75 and "the object store" in dead.stderr
    assert "Waiting up to 5 s" in dead.stdout


def test_a_service_that_starts_late_is_waited_for(tmp_path):
    port = free_port()
    with spotcore.Client(f"127.0.0.1:{port}") as client, ThreadPoolExecutor(1) as pool:
        first_call = pool.submit(client.plugins)
        time.sleep(4)
        with Server(tmp_path, "synth", port=port):
            assert first_call.result()


def test_a_call_past_its_deadline_is_passing(server, simulated, tmp_path):
    words = "detect", simulated[0] / "control-1.tif", "--out", tmp_path / "s.csv", "--server", server.address
    late = spotcore_command(*words, env=environment(deadline_seconds=0.001, retry_seconds=0))
    assert late.returncode == 75 and "DEADLINE" in late.stderr
