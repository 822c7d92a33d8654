"""The built-in gRPC services, a module each.

Each is a `spotcore.rpc.service.Service` that checks a request, calls the library and returns the reply's fields.
The protos document those fields. `array_segmentation` is the shortest to read first.
"""

__all__ = ["ae_inference", "array_segmentation", "classifier", "matcher", "spot_model", "study", "synth"]
