from spotcore.api.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class MatchSpotsRequest(_message.Message):
    __slots__ = ("reference", "target", "method", "graph", "k", "options_json")
    REFERENCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    GRAPH_FIELD_NUMBER: _ClassVar[int]
    K_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_JSON_FIELD_NUMBER: _ClassVar[int]
    reference: _common_pb2.Points
    target: _common_pb2.Points
    method: str
    graph: str
    k: int
    options_json: str
    def __init__(self, reference: _Optional[_Union[_common_pb2.Points, _Mapping]] = ..., target: _Optional[_Union[_common_pb2.Points, _Mapping]] = ..., method: _Optional[str] = ..., graph: _Optional[str] = ..., k: _Optional[int] = ..., options_json: _Optional[str] = ...) -> None: ...

class Pairs(_message.Message):
    __slots__ = ("reference", "target", "probability")
    REFERENCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    PROBABILITY_FIELD_NUMBER: _ClassVar[int]
    reference: _containers.RepeatedScalarFieldContainer[int]
    target: _containers.RepeatedScalarFieldContainer[int]
    probability: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, reference: _Optional[_Iterable[int]] = ..., target: _Optional[_Iterable[int]] = ..., probability: _Optional[_Iterable[float]] = ...) -> None: ...

class MatchSpotsResponse(_message.Message):
    __slots__ = ("pairs",)
    PAIRS_FIELD_NUMBER: _ClassVar[int]
    pairs: Pairs
    def __init__(self, pairs: _Optional[_Union[Pairs, _Mapping]] = ...) -> None: ...

class Warp(_message.Message):
    __slots__ = ("x", "y", "positions", "confidences", "score")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    POSITIONS_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCES_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    positions: _common_pb2.Points
    confidences: _containers.RepeatedScalarFieldContainer[float]
    score: float
    def __init__(self, x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., positions: _Optional[_Union[_common_pb2.Points, _Mapping]] = ..., confidences: _Optional[_Iterable[float]] = ..., score: _Optional[float] = ...) -> None: ...

class Landmarks(_message.Message):
    __slots__ = ("x", "y", "target_x", "target_y")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    TARGET_X_FIELD_NUMBER: _ClassVar[int]
    TARGET_Y_FIELD_NUMBER: _ClassVar[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    target_x: _containers.RepeatedScalarFieldContainer[float]
    target_y: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., target_x: _Optional[_Iterable[float]] = ..., target_y: _Optional[_Iterable[float]] = ...) -> None: ...

class AlignGelsRequest(_message.Message):
    __slots__ = ("reference", "target", "start", "landmarks")
    REFERENCE_FIELD_NUMBER: _ClassVar[int]
    TARGET_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    LANDMARKS_FIELD_NUMBER: _ClassVar[int]
    reference: _common_pb2.Image
    target: _common_pb2.Scan
    start: Warp
    landmarks: Landmarks
    def __init__(self, reference: _Optional[_Union[_common_pb2.Image, _Mapping]] = ..., target: _Optional[_Union[_common_pb2.Scan, _Mapping]] = ..., start: _Optional[_Union[Warp, _Mapping]] = ..., landmarks: _Optional[_Union[Landmarks, _Mapping]] = ...) -> None: ...

class AlignGelsResponse(_message.Message):
    __slots__ = ("warp",)
    WARP_FIELD_NUMBER: _ClassVar[int]
    warp: Warp
    def __init__(self, warp: _Optional[_Union[Warp, _Mapping]] = ...) -> None: ...

class MapPointsRequest(_message.Message):
    __slots__ = ("warp", "points", "inverse")
    WARP_FIELD_NUMBER: _ClassVar[int]
    POINTS_FIELD_NUMBER: _ClassVar[int]
    INVERSE_FIELD_NUMBER: _ClassVar[int]
    warp: Warp
    points: _common_pb2.Points
    inverse: bool
    def __init__(self, warp: _Optional[_Union[Warp, _Mapping]] = ..., points: _Optional[_Union[_common_pb2.Points, _Mapping]] = ..., inverse: _Optional[bool] = ...) -> None: ...

class MapPointsResponse(_message.Message):
    __slots__ = ("points", "confidences")
    POINTS_FIELD_NUMBER: _ClassVar[int]
    CONFIDENCES_FIELD_NUMBER: _ClassVar[int]
    points: _common_pb2.Points
    confidences: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, points: _Optional[_Union[_common_pb2.Points, _Mapping]] = ..., confidences: _Optional[_Iterable[float]] = ...) -> None: ...

class WarpScanRequest(_message.Message):
    __slots__ = ("scan", "warp")
    SCAN_FIELD_NUMBER: _ClassVar[int]
    WARP_FIELD_NUMBER: _ClassVar[int]
    scan: _common_pb2.Scan
    warp: Warp
    def __init__(self, scan: _Optional[_Union[_common_pb2.Scan, _Mapping]] = ..., warp: _Optional[_Union[Warp, _Mapping]] = ...) -> None: ...

class WarpScanResponse(_message.Message):
    __slots__ = ("file",)
    FILE_FIELD_NUMBER: _ClassVar[int]
    file: _common_pb2.ObjectRef
    def __init__(self, file: _Optional[_Union[_common_pb2.ObjectRef, _Mapping]] = ...) -> None: ...

class WarpImageRequest(_message.Message):
    __slots__ = ("scan", "warp", "frame")
    SCAN_FIELD_NUMBER: _ClassVar[int]
    WARP_FIELD_NUMBER: _ClassVar[int]
    FRAME_FIELD_NUMBER: _ClassVar[int]
    scan: _common_pb2.Scan
    warp: Warp
    frame: _common_pb2.Frame
    def __init__(self, scan: _Optional[_Union[_common_pb2.Scan, _Mapping]] = ..., warp: _Optional[_Union[Warp, _Mapping]] = ..., frame: _Optional[_Union[_common_pb2.Frame, _Mapping]] = ...) -> None: ...

class Warped(_message.Message):
    __slots__ = ("signal", "unit", "contrast", "weight", "saturated")
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    CONTRAST_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    SATURATED_FIELD_NUMBER: _ClassVar[int]
    signal: _common_pb2.Tensor
    unit: float
    contrast: float
    weight: _common_pb2.Tensor
    saturated: _common_pb2.Tensor
    def __init__(self, signal: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., unit: _Optional[float] = ..., contrast: _Optional[float] = ..., weight: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., saturated: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class WarpImageResponse(_message.Message):
    __slots__ = ("warped",)
    WARPED_FIELD_NUMBER: _ClassVar[int]
    warped: Warped
    def __init__(self, warped: _Optional[_Union[Warped, _Mapping]] = ...) -> None: ...
