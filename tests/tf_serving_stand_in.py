"""Serves a real SavedModel through TensorFlow Serving's own stubs, with its flags, limits and status codes."""

import argparse
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import tensorflow as tf
from tensorflow_serving.apis import (
    get_model_status_pb2,
    model_service_pb2_grpc,
    predict_pb2,
    prediction_service_pb2_grpc,
)


class StandIn(prediction_service_pb2_grpc.PredictionServiceServicer, model_service_pb2_grpc.ModelServiceServicer):
    def __init__(self, flags):
        self.name, self.version = flags.model_name, max(int(path.name) for path in flags.model_base_path.iterdir())
        self.model = tf.saved_model.load(str(flags.model_base_path / str(self.version)))
        self.most = int(re.search(r"max_batch_size \{ value: (\d+)", flags.batching_parameters_file.read_text())[1])

    def GetModelStatus(self, request, context):
        self._find(request.model_spec, context)
        return get_model_status_pb2.GetModelStatusResponse(
            model_version_status=[{"version": self.version, "state": "AVAILABLE"}]
        )

    def Predict(self, request, context):
        self._find(request.model_spec, context)
        if request.model_spec.signature_name not in self.model.signatures:
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "no such signature")
        inputs = {name: tf.constant(tf.make_ndarray(tensor)) for name, tensor in request.inputs.items()}
        if any(len(tensor) > self.most for tensor in inputs.values()):
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "larger than the maximum input batch size")
        reply = predict_pb2.PredictResponse(model_spec={"name": self.name, "version": {"value": self.version}})
        for name, tensor in self.model.signatures[request.model_spec.signature_name](**inputs).items():
            reply.outputs[name].CopyFrom(tf.make_tensor_proto(tensor))
            reply.outputs[name].ClearField("tensor_content")  # the real one answers in float_val
            reply.outputs[name].float_val[:] = tensor.numpy().ravel().tolist()
        return reply

    def _find(self, spec, context):
        if spec.name != self.name or spec.version.value not in (0, self.version):
            context.abort(grpc.StatusCode.NOT_FOUND, "no such servable")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    for flag, kind in {
        "port": int,
        "model_name": str,
        "model_base_path": Path,
        "batching_parameters_file": Path,
    }.items():
        parser.add_argument(f"--{flag}", type=kind, required=True)
    flags = parser.parse_known_args()[0]
    server, servicer = grpc.server(ThreadPoolExecutor(4)), StandIn(flags)
    prediction_service_pb2_grpc.add_PredictionServiceServicer_to_server(servicer, server)
    model_service_pb2_grpc.add_ModelServiceServicer_to_server(servicer, server)
    server.add_insecure_port(f"127.0.0.1:{flags.port}")
    server.start()
    server.wait_for_termination()
