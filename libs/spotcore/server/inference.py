"""The inference back end that a server is configured to use."""

from spotcore.autoencoder.backends import BACKENDS, Backend, OnnxBackend
from spotcore.autoencoder.provenance import SHIPPED, onnx_model_name
from spotcore.client.provenance import note_model
from spotcore.core.arrays import Array
from spotcore.server.settings import InferenceSettings


def configured_backend(settings: InferenceSettings) -> Backend:
    """TensorFlow Serving if the settings name one; otherwise ONNX Runtime in this process."""
    if settings.tf_serving:
        options = {"model": settings.tf_model, "version": settings.tf_model_version, "batch": settings.tf_batch}
        return BACKENDS.load("tf-serving", address=settings.tf_serving, **options)
    return ServedOnnxBackend(settings.onnx_model or SHIPPED)


class ServedOnnxBackend(OnnxBackend):
    """ONNX Runtime in a server, whose replies name the model."""

    def reconstruct(self, inputs: Array) -> tuple[Array, Array]:
        outputs = super().reconstruct(inputs)
        note_model(onnx_model_name(self.folder))
        return outputs
