"""Inference back ends that run the autoencoder in another process."""

import time
from typing import Any

import grpc
import numpy as np

from spotcore.client.client import Client
from spotcore.client.connection import OPTIONS
from spotcore.client.provenance import note_model
from spotcore.core.arrays import Array
from spotcore.core.deadline import seconds_left
from spotcore.core.errors import InputError, ServiceError
from spotcore.core.retries import brief_in_a_server, retried
from spotcore.core.settings import RetrySettings

CALL_SECONDS = 60  # for one batch, which takes well under a second
STATUS_SECONDS = 1.5  # less than the time between a server's checks of readiness
RECONNECT_SECONDS = 120  # how soon new replicas are found
# These blame the request. The rest, such as INTERNAL and RESOURCE_EXHAUSTED from a full GPU, may pass.
REFUSALS = (grpc.StatusCode.INVALID_ARGUMENT, grpc.StatusCode.FAILED_PRECONDITION, grpc.StatusCode.UNIMPLEMENTED)


class ServiceBackend:
    """Runs the network in the ae-inference service at ``address``. See `spotcore.autoencoder.backends.Backend`."""

    def __init__(self, address: str) -> None:
        self.client = Client(address)

    def reconstruct(self, inputs: Array) -> tuple[Array, Array]:
        """The spots and their (n, 3) parameters, for (n, 56, 56, 1) inputs in the network's units."""
        reply = self.client.call("RunNetwork", inputs=inputs)
        return reply["spots"], reply["parameters"]

    def predict(self, inputs: Array) -> Array:
        """The (n, 3) parameters alone, which is quicker."""
        return np.asarray(self.client.call("RunNetwork", inputs=inputs, head_only=True)["parameters"])

    def run_detector(self, inputs: Array) -> Array:
        """The detector's maps, for the features of one tile."""
        return np.asarray(self.client.call("RunDetector", inputs=inputs)["maps"])


class TfServingBackend:
    """Runs the network in TensorFlow Serving, over plain gRPC. See `spotcore.autoencoder.backends.Backend`.

    Parameters
    ----------
    address
        Its 'HOST:PORT'.
    model, version
        What to ask it for; by default the latest version.
    batch
        Patches in a request; no more than its ``max_batch_size``.

    Raises
    ------
    InputError
        If the 'tfserving' extra is not installed.
    """

    def __init__(self, address: str, model: str = "autoencoder", version: int | None = None, batch: int = 32) -> None:
        try:  # here, because the official stubs load all of TensorFlow
            from tensorflow_serving.apis import model_pb2
        except ImportError as error:
            raise InputError(
                "tf-serving", "its client is not installed", "Install spotcore with its 'tfserving' extra."
            ) from error
        self.address = address
        self.batch = batch
        self.spec = model_pb2.ModelSpec(name=model)
        if version:
            self.spec.version.value = version
        self.retry_seconds = RetrySettings.read().retry_seconds
        self._channel = self._open()
        self._opened = time.monotonic()

    def reconstruct(self, inputs: Array) -> tuple[Array, Array]:
        """The spots and their (n, 3) parameters, for (n, 56, 56, 1) inputs in the network's units."""
        spots, parameters = self._run("serving_default", inputs, ["spots", "parameters"])
        return spots, parameters

    def predict(self, inputs: Array) -> Array:
        """The (n, 3) parameters alone, which is quicker."""
        return self._run("parameters", inputs, ["parameters"])[0]

    def is_ready(self) -> bool:
        """Its health service does not follow the model, so the model is asked for."""
        from tensorflow_serving.apis import get_model_status_pb2 as statuses
        from tensorflow_serving.apis.model_service_pb2_grpc import ModelServiceStub

        try:
            reply = ModelServiceStub(self._current()).GetModelStatus(
                statuses.GetModelStatusRequest(model_spec=self.spec), STATUS_SECONDS
            )
        except grpc.RpcError:
            return False
        return any(version.state == statuses.ModelVersionStatus.AVAILABLE for version in reply.model_version_status)

    def _run(self, signature: str, inputs: Array, outputs: list[str]) -> list[Array]:
        import tensorflow as tf

        parts = np.split(inputs.astype(np.float32), range(self.batch, len(inputs), self.batch))
        replies = [self._predicted(signature, tf.make_tensor_proto(part)) for part in parts]
        return [np.concatenate([tf.make_ndarray(reply.outputs[name]) for reply in replies]) for name in outputs]

    def _predicted(self, signature: str, tensor: Any) -> Any:
        from tensorflow_serving.apis.predict_pb2 import PredictRequest
        from tensorflow_serving.apis.prediction_service_pb2_grpc import PredictionServiceStub

        request = PredictRequest(model_spec=self.spec, inputs={"patches": tensor})
        request.model_spec.signature_name = signature

        def attempt() -> Any:
            try:
                return PredictionServiceStub(self._current()).Predict(request, seconds_left(CALL_SECONDS))
            except grpc.RpcError as failure:
                kind = InputError if failure.code() in REFUSALS else ServiceError
                cause = f"{failure.code().name}: {failure.details()}"
                raise kind(
                    "TensorFlow Serving", cause, "Check that it runs, and its model and batch settings."
                ) from None

        reply = retried(attempt, brief_in_a_server(self.retry_seconds))
        note_model(f"tf-serving {self.spec.name} version {reply.model_spec.version.value}")
        return reply

    def _current(self) -> grpc.Channel:
        """It never closes a connection itself, so new replicas are found only by opening another."""
        if time.monotonic() - self._opened > RECONNECT_SECONDS:
            self._channel = self._open()
            self._opened = time.monotonic()
        return self._channel

    def _open(self) -> grpc.Channel:
        options = {name: value for name, value in OPTIONS.items() if "keepalive" not in name}
        return grpc.insecure_channel(f"dns:///{self.address}", list(options.items()))
