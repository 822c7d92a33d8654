"""Reconstructs spots, and predicts their peak and volume."""

import numpy as np

from spotcore.api.v1 import ae_inference_pb2
from spotcore.autoencoder.reconstruct import predict_spots, reconstruct_spots
from spotcore.autoencoder.scaling import SIDE
from spotcore.client.backends import TfServingBackend
from spotcore.client.messages import check_rows
from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.threads import in_parallel
from spotcore.gels.detect.features import CHANNELS
from spotcore.gels.detect.network import LARGEST_TILE_PX, STRIDE_PX, run_onnx
from spotcore.patches.records import BATCH_PATCHES
from spotcore.rpc.service import Call, Reply, Resources, Service
from spotcore.server.inference import configured_backend
from spotcore.server.settings import InferenceSettings

MAX_INPUTS = 4096  # patches: about 50 MB each way


class AeInference(Service):
    """Runs the autoencoder on patches, and the detector's network. ae_inference.proto documents each RPC and field."""

    descriptor = ae_inference_pb2.DESCRIPTOR.services_by_name["AeInferenceService"]

    def __init__(self, resources: Resources) -> None:
        super().__init__(resources)
        self.backend = configured_backend(InferenceSettings.read())

    def warm(self) -> None:
        if not isinstance(self.backend, TfServingBackend):
            for run in (self.backend.reconstruct, self.backend.predict):
                run(np.zeros((1, SIDE, SIDE, 1), np.float32))

    def is_ready(self) -> bool:
        return not isinstance(self.backend, TfServingBackend) or self.backend.is_ready()

    def reconstruct_spots(self, call: Call, patches: Array, background: bool = False) -> Reply:
        check_rows("patches", call.count(patches))
        return {"fits": reconstruct_spots(patches, background=background, backend=self.backend)}

    def predict_spots(self, call: Call, patches: Array) -> Reply:
        check_rows("patches", call.count(patches))
        return {"parameters": predict_spots(patches, backend=self.backend)}

    def run_network(self, call: Call, inputs: Array, head_only: bool = False) -> Reply:
        check_rows("inputs", call.count(inputs), MAX_INPUTS)
        if inputs.shape[1:] != (SIDE, SIDE, 1) or inputs.dtype.kind != "f" or not len(inputs):
            raise InputError(
                "inputs", f"they are {inputs.dtype} of shape {inputs.shape}", f"Give n x {SIDE} x {SIDE} x 1 floats."
            )
        parts = np.split(inputs.astype(np.float32), range(BATCH_PATCHES, len(inputs), BATCH_PATCHES))
        if head_only:
            return {"parameters": np.concatenate(list(in_parallel(self.backend.predict, parts)))}
        spots, parameters = zip(*in_parallel(self.backend.reconstruct, parts), strict=True)
        return {"spots": np.concatenate(spots), "parameters": np.concatenate(parameters)}

    def run_detector(self, call: Call, inputs: Array) -> Reply:
        sides = inputs.shape[1:3]
        fits = all(side and not side % STRIDE_PX and side <= LARGEST_TILE_PX for side in sides)
        if inputs.shape != (1, *sides, CHANNELS) or inputs.ndim != 4 or inputs.dtype.kind != "f" or not fits:
            remedy = (
                f"Give 1 x rows x columns x {CHANNELS} floats, in multiples of {STRIDE_PX} up to {LARGEST_TILE_PX}."
            )
            raise InputError("inputs", f"they are {inputs.dtype} of shape {inputs.shape}", remedy)
        return {"maps": run_onnx(inputs.astype(np.float32))}
