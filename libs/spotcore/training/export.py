"""From a Keras network to the files that run it."""

from pathlib import Path
from typing import Any

import keras
import numpy as np
import onnx
import tensorflow as tf

from spotcore.autoencoder.backends import ENCODER_FILE, NETWORK_FILE, NETWORK_FORMAT, WEIGHTS_FILE
from spotcore.autoencoder.scaling import SIDE
from spotcore.core.arrays import Array
from spotcore.core.versioned import Format
from spotcore.gels.detect.network import DETECTOR_FILE, DETECTOR_FORMAT, STRIDE_PX
from spotcore.training.detector_network import build_detector
from spotcore.training.network import build_network
from spotcore.training.plan import TrainingPlan

WEIGHTS_FORMAT = Format("spotcore-autoencoder-weights", 1)
SAVED_MODEL = "saved_model"
FEWEST_HALVED = 1000  # values; smaller tensors save little, and include constants that must stay exact


def save_weights(network: Any, plan: TrainingPlan, folder: Path) -> None:
    """At half precision, which halves the file. Every export starts from this file, so all agree."""
    weights = {f"weight_{number}": weight.astype(np.float16) for number, weight in enumerate(network.get_weights())}
    WEIGHTS_FORMAT.write_arrays(folder / WEIGHTS_FILE, {"width": plan.width, "skips": plan.skips, **weights})


def export(weights: Path, folder: Path, version: int) -> None:
    """Write the network and its encoder as ONNX, and ``saved_model/<version>`` for TensorFlow Serving."""
    stored = WEIGHTS_FORMAT.read_arrays(weights)
    keras.backend.clear_session()
    network = build_network(skips=bool(stored["skips"]), width=int(stored["width"]))
    network.set_weights([stored[f"weight_{number}"].astype(np.float32) for number in range(len(network.weights))])
    signature = [tf.TensorSpec((None, SIDE, SIDE, 1), tf.float32, name="patches")]

    archive = keras.export.ExportArchive()
    archive.track(network)
    archive.add_endpoint("serving_default", lambda patches: network(patches), input_signature=signature)
    head = keras.Model(network.input, {"parameters": network.output["parameters"]})
    archive.add_endpoint("parameters", lambda patches: head(patches), input_signature=signature)
    archive.write_out(str(folder / SAVED_MODEL / str(version)), verbose=False)

    for model, name in ((network, NETWORK_FILE), (head, ENCODER_FILE)):
        _write_onnx(model, signature, folder / name, NETWORK_FORMAT)


def export_detector(weights: list[Array], folder: Path) -> None:
    """Write the detector as ONNX, at half precision."""
    keras.backend.clear_session()
    network = build_detector()
    network.set_weights([weight.astype(np.float16).astype(np.float32) for weight in weights])
    signature = [tf.TensorSpec(network.input.shape, tf.float32, name="features")]
    _write_onnx(network, signature, folder / DETECTOR_FILE, DETECTOR_FORMAT)


def _write_onnx(model: Any, signature: list[Any], path: Path, stamp: Format) -> None:
    model(
        np.zeros((1, *(side or STRIDE_PX for side in signature[0].shape[1:])), np.float32)
    )  # Keras exports only what it has run
    model.export(str(path), format="onnx", verbose=False, input_signature=signature)
    exported = onnx.load(path)
    _halve_weights(exported.graph)
    onnx.helper.set_model_props(exported, {key: str(value) for key, value in stamp.stamped({}).items()})
    onnx.save(exported, path)


def _halve_weights(graph: onnx.GraphProto) -> None:
    """Store the weights at the half precision that they have anyway. The runtime widens them once, on loading."""
    for tensor in graph.initializer:
        name = tensor.name
        values = onnx.numpy_helper.to_array(tensor)
        if values.dtype == np.float32 and values.size > FEWEST_HALVED:
            tensor.CopyFrom(onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}_half"))
            graph.node.insert(0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT))
