"""Teams that share a server, with whatever client they have."""

import shutil
import subprocess
from contextlib import closing

import grpc
import numpy as np
import pytest

from helpers import ROOT
from servers import Server
from spotcore.api.v1 import synth_pb2, synth_pb2_grpc
from spotcore.client.catalogue import find_method
from spotcore.client.codec import decode
from spotcore.client.connection import OBJECTS, Connection
from spotcore.client.settings import ClientSettings
from spotcore.core.errors import AccessError, MissingError, ServiceError


def connect(server, **settings):
    return closing(Connection([server.address], ClientSettings.read(retry_seconds=0, **settings)))


def test_named_tokens_keep_objects_private_and_can_be_withdrawn(tmp_path):
    for name in "abc":
        (tmp_path / name).write_text(name * 20)
    (tmp_path / "all").write_text(f"liver: {'a' * 20}\nplants: {'b' * 20}\n{'c' * 20}\n")
    with Server(tmp_path, "synth", token_file=tmp_path / "all") as server:
        with connect(server, token_file=tmp_path / "a") as liver:
            scan = liver.put(b"scan")
            for name in "bc":
                with connect(server, token_file=tmp_path / name) as other:
                    assert not other.call(OBJECTS["HasObject"], sha256=scan.sha256)
                    with pytest.raises(MissingError):
                        other.read(scan)
                    other.call(OBJECTS["DeleteObject"], sha256=scan.sha256)
            assert liver.read(scan) == b"scan"
            liver.call(OBJECTS["DeleteObject"], sha256=scan.sha256)
            with pytest.raises(MissingError):
                liver.read(scan)
            (tmp_path / "all").write_text(f"liver: {'d' * 20}\n")
            with pytest.raises(AccessError):
                liver.put(b"scan")
            (tmp_path / "a").write_text("d" * 20)
            assert liver.put(b"scan") == scan
        assert {line["caller"] for line in server.events("call", method="HasObject")} == {"liver", "plants", ""}


def test_certificates_name_the_caller_and_can_be_replaced(secrets, tmp_path):
    live = shutil.copytree(secrets, tmp_path / "live")
    subprocess.run([ROOT / "deploy/make-secrets", tmp_path / "next"], check=True)
    tls = {"tls_cert_file": live / "tls.crt", "tls_key_file": live / "tls.key", "tls_client_ca_file": live / "ca.crt"}

    def upload(folder):
        own = {"client_cert_file": folder / "tls.crt", "client_key_file": folder / "tls.key"}
        with connect(server, ca_file=folder / "ca.crt", **own) as connection:
            connection.put(b"scan")

    with Server(tmp_path, "synth", **tls) as server:
        upload(secrets)
        shutil.copytree(tmp_path / "next", live, dirs_exist_ok=True)
        upload(tmp_path / "next")
        with pytest.raises(ServiceError):
            upload(secrets)
        assert {line["caller"] for line in server.events("call")} == {"spotcore"}


def test_a_stock_client_gets_a_large_reply_in_parts(tmp_path):
    with Server(tmp_path, "synth") as server, connect(server) as ours:
        whole = ours.call(find_method("MakePatches")[1], count=200)
        assert sum(part.nbytes for part in whole.values() if isinstance(part, np.ndarray)) > 4 * 2**20
        assert not server.events("call", method="Download")
        with grpc.insecure_channel(server.address, [("grpc.enable_http_proxy", 0)]) as stock:
            reply = synth_pb2_grpc.SynthServiceStub(stock).MakePatches(synth_pb2.MakePatchesRequest(count=200))
        np.testing.assert_equal(decode(reply, ours)["inputs"], whole["inputs"])
