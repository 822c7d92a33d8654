"""TensorFlow runs in child processes only, as it does for users."""

import subprocess
import sys

import numpy as np

from helpers import assert_refused, spotcore_command
from spotcore import reconstruct_spots
from spotcore.autoencoder.backends import OnnxBackend
from spotcore.autoencoder.scaling import to_network
from spotcore.synth.patches import make_patches

MADE = make_patches(778, range(32))
SERVE = """
import sys, numpy as np, tensorflow as tf
model, inputs = tf.saved_model.load(sys.argv[1]), tf.constant(np.load("inputs.npy"))
whole, head = (model.signatures[name](patches=inputs) for name in ("serving_default", "parameters"))
np.savez("outputs.npz", head=head["parameters"], **whole)
"""


def test_the_shipped_weights_export_to_a_saved_model_that_agrees_with_onnx(exported, tmp_path):
    inputs = to_network(MADE.inputs)[0]
    np.save(tmp_path / "inputs.npy", inputs)
    subprocess.run([sys.executable, "-c", SERVE, exported / "saved_model/7"], cwd=tmp_path, check=True)
    with np.load(tmp_path / "outputs.npz") as served:
        for backend in (OnnxBackend(), OnnxBackend(exported)):
            spots, parameters = backend.reconstruct(inputs)
            np.testing.assert_allclose(backend.predict(inputs), parameters, atol=1e-4)
            np.testing.assert_allclose(served["spots"], spots, atol=1e-4)
            np.testing.assert_allclose([served["parameters"], served["head"]], [parameters] * 2, atol=1e-4)


def test_training_learns_and_resumes_after_a_kill(tmp_path):
    words = ["train", "--rounds", "3", "--out", tmp_path / "model"]
    checkpoint = tmp_path / "model.checkpoint.npz"
    with subprocess.Popen([sys.executable, "-m", "spotcore", *words]) as first:
        while not checkpoint.exists():
            try:
                assert first.wait(0.2) is None, "training ended without a checkpoint"
            except subprocess.TimeoutExpired:
                continue
        first.kill()
    assert not (tmp_path / "model").exists()
    with np.load(checkpoint) as stored:
        assert 0 < stored["done"] < 3
    assert "Resuming" in spotcore_command(*words).stdout
    images = reconstruct_spots(MADE.inputs, model=tmp_path / "model").images
    assert np.median(((images - MADE.targets) ** 2).sum(axis=(1, 2)) / (MADE.targets**2).sum(axis=(1, 2))) < 0.1
    assert_refused(spotcore_command(*words, "--seed", 2, "--overwrite"), "other settings")
