"""A third party's service, with protos of its own, through the client and the command line."""

import os
import subprocess
import sys

import pytest

from helpers import assert_refused, spotcore_command, succeeds
from servers import Server

# Its message and its second RPC have names that spotcore's own protos use too.
PROTO = """
syntax = "proto3";
package rulers;
message Frame { repeated float sides = 1; map<string, string> labels = 2; }
service RulerService {
  rpc Halve(Frame) returns (Frame);
  rpc Compare(Frame) returns (Frame);
}
"""
SERVICE = """
import ruler_pb2
from spotcore.rpc.service import Service

class Ruler(Service):
    descriptor = ruler_pb2.DESCRIPTOR.services_by_name["RulerService"]

    def halve(self, call, sides, labels=None):
        return {"sides": sides / 2, "labels": labels}

    def compare(self, call, sides, labels=None):
        return {"sides": [max(sides)]}
"""
ENTRY_POINTS = """
[spotcore.services]
ruler = ruler_service:Ruler
[spotcore.service_protos]
ruler = ruler_pb2
broken = absent_pb2
"""
CALLER = """
import sys
import spotcore
from spotcore.client.catalogue import find_method

with spotcore.Client(f"ruler={sys.argv[1]}") as client:
    reply = client.call("Halve", sides=[3, 0.5], labels={"unit": "mm"})
    assert reply["sides"].tolist() == [1.5, 0.25]
    assert reply["labels"] == {"unit": "mm"}
    assert client.call("ruler/Compare", sides=[3, 4])["sides"].tolist() == [4]
    assert list(client.versions()["services"]) == ["ruler"]
assert find_method("Compare")[0] == "classifier"
assert not {"numba", "sklearn", "ruler_service", "spotcore_services"} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def ruler(tmp_path_factory):
    """The server's address, and the environment in which the plugin is installed."""
    site = tmp_path_factory.mktemp("site")
    (site / "ruler.proto").write_text(PROTO)
    (site / "ruler_service.py").write_text(SERVICE)
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "-I.", "--python_out=.", "ruler.proto"]
    subprocess.run(protoc, cwd=site, check=True)
    metadata = site / "ruler-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: ruler\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    env = {"PYTHONPATH": os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))}
    with Server(site / "server", "ruler", env=env) as server:
        yield server.address, env


def test_a_light_client_calls_it(ruler):
    address, env = ruler
    done = subprocess.run([sys.executable, "-c", CALLER, address], env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "broken: its stubs failed to load" in done.stderr


def test_the_server_option_takes_its_name_where_it_is_installed(ruler):
    address, env = ruler
    assert "ruler" in succeeds("plugins", "--server", f"ruler={address}", env=env)
    assert_refused(spotcore_command("plugins", "--server", f"ruler={address}"), "names no service", "matcher")
