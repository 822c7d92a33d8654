from spotcore.api.v1 import common_pb2 as _common_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ReconstructSpotsRequest(_message.Message):
    __slots__ = ("patches", "background")
    PATCHES_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    patches: _common_pb2.Tensor
    background: bool
    def __init__(self, patches: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., background: _Optional[bool] = ...) -> None: ...

class ReconstructSpotsResponse(_message.Message):
    __slots__ = ("fits",)
    FITS_FIELD_NUMBER: _ClassVar[int]
    fits: _common_pb2.SpotFits
    def __init__(self, fits: _Optional[_Union[_common_pb2.SpotFits, _Mapping]] = ...) -> None: ...

class PredictSpotsRequest(_message.Message):
    __slots__ = ("patches",)
    PATCHES_FIELD_NUMBER: _ClassVar[int]
    patches: _common_pb2.Tensor
    def __init__(self, patches: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class PredictSpotsResponse(_message.Message):
    __slots__ = ("parameters",)
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    parameters: _common_pb2.SpotParameters
    def __init__(self, parameters: _Optional[_Union[_common_pb2.SpotParameters, _Mapping]] = ...) -> None: ...

class RunNetworkRequest(_message.Message):
    __slots__ = ("inputs", "head_only")
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    HEAD_ONLY_FIELD_NUMBER: _ClassVar[int]
    inputs: _common_pb2.Tensor
    head_only: bool
    def __init__(self, inputs: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., head_only: _Optional[bool] = ...) -> None: ...

class RunNetworkResponse(_message.Message):
    __slots__ = ("spots", "parameters")
    SPOTS_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    spots: _common_pb2.Tensor
    parameters: _common_pb2.Tensor
    def __init__(self, spots: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., parameters: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class RunDetectorRequest(_message.Message):
    __slots__ = ("inputs",)
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    inputs: _common_pb2.Tensor
    def __init__(self, inputs: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class RunDetectorResponse(_message.Message):
    __slots__ = ("maps",)
    MAPS_FIELD_NUMBER: _ClassVar[int]
    maps: _common_pb2.Tensor
    def __init__(self, maps: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...
