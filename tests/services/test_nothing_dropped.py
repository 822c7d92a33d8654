"""What is sent arrives or is refused, and a run records who served it."""

import json
import os
import shutil
import sys
from importlib.metadata import version

import grpc
import numpy as np
import onnx
import pytest

import spotcore
from servers import Server, channel
from spotcore.api.v1 import matcher_pb2, matcher_pb2_grpc
from spotcore.autoencoder.provenance import NETWORK_FILE, SHIPPED, local_versions
from spotcore.core.errors import InputError, ServiceError
from spotcore.core.files import file_hash
from spotcore.server.warming import small_gel, small_points
from spotcore.synth.slide import SlidePlan, write_slide

PLUGIN = """
import numpy as np

class FirstRows:
    def __init__(self, rows=3):
        self.rows = rows

    def match(self, reference, target):
        return np.arange(self.rows), np.arange(self.rows), np.ones(self.rows)
"""


@pytest.mark.parametrize("fields", [{"sed": 1}, {"plan": {"sed": 1}}])
def test_a_misspelt_field_is_refused(client, fields):
    with pytest.raises(InputError, match="no field 'sed'"):
        client.call("MakeGel", **fields)


def test_a_field_from_newer_protos_is_refused(server):
    points = {"x": small_points()[:, 0], "y": small_points()[:, 1]}
    request = matcher_pb2.MatchSpotsRequest(reference=points, target=points)
    request.target.MergeFromString(bytes([15 << 3, 1]))  # the number 1 in field 15
    with channel(server.address) as own, pytest.raises(grpc.RpcError, match="field 15 of Points"):
        matcher_pb2_grpc.MatcherServiceStub(own).MatchSpots(request, 60)


def test_a_plugins_options_reach_it(tmp_path):
    (tmp_path / "first_rows.py").write_text(PLUGIN)
    (package := tmp_path / "first_rows-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: first-rows\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[spotcore.matchers]\nfirst = first_rows:FirstRows\n")
    env = {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    with Server(tmp_path, "matcher", env=env) as server, spotcore.Client(server.address) as client:
        assert len(client.match(small_points(), small_points(), "first", {"rows": 7})) == 7
        with pytest.raises(InputError, match="no option 'row'"):
            client.match(small_points(), small_points(), "first", {"row": 7})


def test_an_array_run_records_its_service(client, tmp_path):
    write_slide(tmp_path, SlidePlan(3, (1, 1), (8, 9)))
    spotcore.run_arrays([tmp_path / "slide.tif"], tmp_path / "out", engine=client)
    software = json.loads((tmp_path / "out/run.json").read_text())["software"]
    assert software["numpy"] == np.__version__
    assert software["services"] == {"array-segmentation": [local_versions()]}


def test_the_model_that_measured_is_recorded_and_a_change_of_it_stops_the_run(server, tmp_path):
    other = shutil.copytree(SHIPPED, tmp_path / "other") / NETWORK_FILE
    network = onnx.load(other)
    network.doc_string = "retrained"
    onnx.save(network, other)
    assert local_versions("autoencoder")["autoencoder"] == f"onnx sha256:{file_hash(SHIPPED / NETWORK_FILE)}"
    with (
        Server(tmp_path, "ae-inference", onnx_model=other.parent) as inference,
        Server(tmp_path, "spot-model", ae_inference=inference.address) as replica,
        spotcore.Client(f"{replica.address},{server.address}") as client,
    ):
        client.detect(small_gel(), "autoencoder")
        versions = client.versions("autoencoder")
        assert versions["autoencoder"] == f"onnx sha256:{file_hash(other)}"
        assert set(versions["services"]) == {"spot-model", "ae-inference"}
        assert versions["services"]["ae-inference"][0]["onnxruntime"] == version("onnxruntime")
        client.detect(small_gel(), "autoencoder")
        with pytest.raises(ServiceError, match="changed during the run"):
            client.versions("autoencoder")
        client.check_measurer("autoencoder")
        client.detect(small_gel(), "autoencoder")
        assert client.versions("autoencoder")["autoencoder"].startswith("onnx")
