import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pandas as pd
import pytest

import spotcore
from helpers import ROOT, tf_serving_commands
from servers import Process, Server, free_port, wait_for
from spotcore.core.errors import ServiceError
from spotcore.synth.patches import make_patches


@pytest.mark.parametrize("command", tf_serving_commands(), ids=lambda command: ["real", "stand-in"][len(command) - 1])
def test_inference_through_tf_serving(command, exported, simulated, tmp_path):
    port, patches = free_port(), make_patches(9, range(300)).inputs
    flags = {
        "port": port,
        "model_name": "autoencoder",
        "model_base_path": exported / "saved_model",
        "enable_batching": "true",
        "batching_parameters_file": ROOT / "deploy/base/tf-serving/batching.config",
    }
    with ExitStack() as stack:
        inference = stack.enter_context(
            Server(tmp_path, "ae-inference", tf_serving=f"127.0.0.1:{port}", until="not ready")
        )
        assert (inference.health(), inference.health("liveness")) == ("NOT_SERVING", "SERVING")
        serving = stack.enter_context(
            Process([*command, *(f"--{flag}={own}" for flag, own in flags.items())], tmp_path / "tf.log")
        )
        others = stack.enter_context(
            Server(tmp_path, "spot-model", "matcher", "classifier", ae_inference=inference.address)
        )
        serving.until(lambda: inference.health() == "SERVING")
        client = stack.enter_context(
            spotcore.Client(others.address, f"ae-inference={inference.address}", retry_seconds=0)
        )

        np.testing.assert_allclose(
            client.reconstruct_spots(patches).volume, spotcore.reconstruct_spots(patches).volume, rtol=1e-3
        )
        pd.testing.assert_frame_equal(
            client.predict_spots(patches), spotcore.predict_spots(patches), rtol=1e-3, atol=1e-5, check_dtype=False
        )
        served, local = (
            spotcore.run_study(simulated[0] / "samples.csv", measurer="autoencoder", engine=engine)
            for engine in (client, None)
        )
        pd.testing.assert_frame_equal(served.measurements, local.measurements, rtol=1e-3)
        versions = client.versions("autoencoder")
        assert versions["autoencoder"] == "tf-serving autoencoder version 7"
        passed_on = {call["request_id"] for call in inference.events("call", method="RunNetwork")}
        measuring = {call["request_id"] for call in others.events("call", method="MeasureSpots")}
        assert len(passed_on) >= len(served.images)
        assert passed_on <= measuring
        assert inference.events("call", method="RunDetector")

        serving.kill()
        with pytest.raises(ServiceError, match="TensorFlow Serving"):
            client.reconstruct_spots(patches[:1])
        wait_for(lambda: inference.health() == "NOT_SERVING")


FAILING = """
from concurrent.futures import ThreadPoolExecutor
import grpc, numpy as np
from spotcore.core.errors import SpotcoreError
from spotcore.client.backends import TfServingBackend

def refuse(request, context):
    context.abort(grpc.StatusCode[code], "no")

methods = {"Predict": grpc.unary_unary_rpc_method_handler(refuse)}
handler = grpc.method_handlers_generic_handler("tensorflow.serving.PredictionService", methods)
server = grpc.server(ThreadPoolExecutor(1), [handler])
backend = TfServingBackend(f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}")
server.start()
for code in ("INTERNAL", "RESOURCE_EXHAUSTED", "INVALID_ARGUMENT"):
    try:
        backend.predict(np.zeros((1, 56, 56, 1)))
    except SpotcoreError as error:
        print(type(error).__name__, code in str(error))
"""


def test_only_a_refused_request_is_bad_input(monkeypatch):
    monkeypatch.setenv("SPOTCORE_RETRY_SECONDS", "0.5")
    done = subprocess.run([sys.executable, "-c", FAILING], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["ServiceError True", "ServiceError True", "InputError True"]
