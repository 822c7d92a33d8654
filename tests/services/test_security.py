import subprocess

import grpc
import psutil
import pytest
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import spotcore
from helpers import ROOT, assert_refused, spotcore_command
from servers import Server, environment
from spotcore.api.v1.common_pb2 import ObjectRef
from spotcore.core.errors import AccessError, InputError, MissingError, ServiceError


def tls(secrets):
    return {"tls_cert_file": secrets / "tls.crt", "tls_key_file": secrets / "tls.key"}


def call(server, **settings):
    with spotcore.Client(server.address, retry_seconds=0, **settings) as client:
        return client.call("MakePatches", count=1)["inputs"].shape


@pytest.mark.parametrize("given", ["nothing", "tls", "token"])
def test_beyond_loopback_it_needs_both_tls_and_authentication(secrets, tmp_path, given):
    settings = {"nothing": {}, "tls": tls(secrets), "token": {"token_file": secrets / "token"}}[given]
    done = spotcore_command(
        "serve", "synth", "--host", "0.0.0.0", env=environment(store_folder=tmp_path, **settings), timeout=60
    )
    assert_refused(done, "TLS and authentication")


def test_by_default_every_port_is_on_loopback(server):
    listening = [own.laddr.ip for own in psutil.Process(server.process.pid).net_connections() if own.status == "LISTEN"]
    assert [address.removeprefix("::ffff:") for address in listening] == ["127.0.0.1"] * 3


def test_a_token_guards_calls_and_reflection_and_stays_out_of_the_log(secrets, tmp_path):
    (tmp_path / "wrong").write_text("w" * 40)
    (tmp_path / "two").write_text(f"{'n' * 40}\n{(secrets / 'token').read_text()}")
    with Server(tmp_path, "synth", token_file=tmp_path / "two", **tls(secrets)) as server:
        assert call(server, ca_file=secrets / "ca.crt", token_file=secrets / "token") == (1, 56, 56)
        for token in (None, tmp_path / "wrong"):
            with pytest.raises(AccessError):
                call(server, ca_file=secrets / "ca.crt", token_file=token)
        with pytest.raises(ServiceError):
            call(server, token_file=secrets / "token")
        trust = grpc.ssl_channel_credentials((secrets / "ca.crt").read_bytes())
        with (
            grpc.secure_channel(server.address, trust, [("grpc.enable_http_proxy", 0)]) as own,
            pytest.raises(grpc.RpcError, match="UNAUTHENTICATED"),
        ):
            ProtoReflectionDescriptorDatabase(own).get_services()
        assert server.health() == "SERVING"
        assert (secrets / "token").read_text().strip() not in server.log.read_text()


def test_only_client_certificates_of_the_named_authority_pass(secrets, tmp_path):
    subprocess.run([ROOT / "deploy/make-secrets", tmp_path], check=True)
    with Server(tmp_path, "synth", tls_client_ca_file=tmp_path / "ca.crt", **tls(secrets)) as server:

        def with_certificate(folder):
            return call(
                server,
                ca_file=secrets / "ca.crt",
                client_cert_file=folder and folder / "tls.crt",
                client_key_file=folder and folder / "tls.key",
            )

        assert with_certificate(tmp_path) == (1, 56, 56)
        for folder in (None, secrets):
            with pytest.raises(ServiceError):
                with_certificate(folder)


def test_a_reference_reaches_nothing_but_the_store(client, server, simulated):
    scan = simulated[0] / "control-1.tif"
    for place in (str(scan), scan.as_uri(), f"../../..{scan}", f"http://{server.address}/scan.tif"):
        with pytest.raises(InputError, match="sha256"):
            client.call("CheckScan", file=ObjectRef(sha256=place))
        with pytest.raises(MissingError):
            client.call("CheckScan", file=ObjectRef(sha256="0" * 64, name=place))
