from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DataType(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    DATA_TYPE_UNSPECIFIED: _ClassVar[DataType]
    DATA_TYPE_BOOL: _ClassVar[DataType]
    DATA_TYPE_UINT8: _ClassVar[DataType]
    DATA_TYPE_UINT16: _ClassVar[DataType]
    DATA_TYPE_INT64: _ClassVar[DataType]
    DATA_TYPE_FLOAT32: _ClassVar[DataType]
    DATA_TYPE_FLOAT64: _ClassVar[DataType]
    DATA_TYPE_TEXT: _ClassVar[DataType]
DATA_TYPE_UNSPECIFIED: DataType
DATA_TYPE_BOOL: DataType
DATA_TYPE_UINT8: DataType
DATA_TYPE_UINT16: DataType
DATA_TYPE_INT64: DataType
DATA_TYPE_FLOAT32: DataType
DATA_TYPE_FLOAT64: DataType
DATA_TYPE_TEXT: DataType

class ObjectRef(_message.Message):
    __slots__ = ("sha256", "name")
    SHA256_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    name: str
    def __init__(self, sha256: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class UploadRequest(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class UploadResponse(_message.Message):
    __slots__ = ("object",)
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    object: ObjectRef
    def __init__(self, object: _Optional[_Union[ObjectRef, _Mapping]] = ...) -> None: ...

class DownloadRequest(_message.Message):
    __slots__ = ("object",)
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    object: ObjectRef
    def __init__(self, object: _Optional[_Union[ObjectRef, _Mapping]] = ...) -> None: ...

class DownloadResponse(_message.Message):
    __slots__ = ("data",)
    DATA_FIELD_NUMBER: _ClassVar[int]
    data: bytes
    def __init__(self, data: _Optional[bytes] = ...) -> None: ...

class HasObjectRequest(_message.Message):
    __slots__ = ("sha256",)
    SHA256_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    def __init__(self, sha256: _Optional[str] = ...) -> None: ...

class HasObjectResponse(_message.Message):
    __slots__ = ("present",)
    PRESENT_FIELD_NUMBER: _ClassVar[int]
    present: bool
    def __init__(self, present: _Optional[bool] = ...) -> None: ...

class DeleteObjectRequest(_message.Message):
    __slots__ = ("sha256",)
    SHA256_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    def __init__(self, sha256: _Optional[str] = ...) -> None: ...

class DeleteObjectResponse(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class ListPluginsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Plugin(_message.Message):
    __slots__ = ("kind", "name", "package", "problem")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    PACKAGE_FIELD_NUMBER: _ClassVar[int]
    PROBLEM_FIELD_NUMBER: _ClassVar[int]
    kind: str
    name: str
    package: str
    problem: str
    def __init__(self, kind: _Optional[str] = ..., name: _Optional[str] = ..., package: _Optional[str] = ..., problem: _Optional[str] = ...) -> None: ...

class ListPluginsResponse(_message.Message):
    __slots__ = ("plugins",)
    PLUGINS_FIELD_NUMBER: _ClassVar[int]
    plugins: _containers.RepeatedCompositeFieldContainer[Plugin]
    def __init__(self, plugins: _Optional[_Iterable[_Union[Plugin, _Mapping]]] = ...) -> None: ...

class Progress(_message.Message):
    __slots__ = ("stage", "done", "total")
    STAGE_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    stage: str
    done: int
    total: int
    def __init__(self, stage: _Optional[str] = ..., done: _Optional[int] = ..., total: _Optional[int] = ...) -> None: ...

class Tensor(_message.Message):
    __slots__ = ("shape", "type", "data", "object", "values", "texts")
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    DATA_FIELD_NUMBER: _ClassVar[int]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    shape: _containers.RepeatedScalarFieldContainer[int]
    type: DataType
    data: bytes
    object: ObjectRef
    values: _containers.RepeatedScalarFieldContainer[float]
    texts: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, shape: _Optional[_Iterable[int]] = ..., type: _Optional[_Union[DataType, str]] = ..., data: _Optional[bytes] = ..., object: _Optional[_Union[ObjectRef, _Mapping]] = ..., values: _Optional[_Iterable[float]] = ..., texts: _Optional[_Iterable[str]] = ...) -> None: ...

class Points(_message.Message):
    __slots__ = ("x", "y")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ...) -> None: ...

class Response(_message.Message):
    __slots__ = ("stain", "stored", "levels")
    STAIN_FIELD_NUMBER: _ClassVar[int]
    STORED_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    stain: str
    stored: _containers.RepeatedScalarFieldContainer[float]
    levels: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, stain: _Optional[str] = ..., stored: _Optional[_Iterable[float]] = ..., levels: _Optional[_Iterable[float]] = ...) -> None: ...

class Scan(_message.Message):
    __slots__ = ("file", "response", "colour")
    FILE_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    COLOUR_FIELD_NUMBER: _ClassVar[int]
    file: ObjectRef
    response: Response
    colour: str
    def __init__(self, file: _Optional[_Union[ObjectRef, _Mapping]] = ..., response: _Optional[_Union[Response, _Mapping]] = ..., colour: _Optional[str] = ...) -> None: ...

class Frame(_message.Message):
    __slots__ = ("scan_shape", "binning", "exact_binning", "margins")
    SCAN_SHAPE_FIELD_NUMBER: _ClassVar[int]
    BINNING_FIELD_NUMBER: _ClassVar[int]
    EXACT_BINNING_FIELD_NUMBER: _ClassVar[int]
    MARGINS_FIELD_NUMBER: _ClassVar[int]
    scan_shape: _containers.RepeatedScalarFieldContainer[int]
    binning: int
    exact_binning: float
    margins: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, scan_shape: _Optional[_Iterable[int]] = ..., binning: _Optional[int] = ..., exact_binning: _Optional[float] = ..., margins: _Optional[_Iterable[int]] = ...) -> None: ...

class Fused(_message.Message):
    __slots__ = ("frame", "signal", "saturated")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    SATURATED_FIELD_NUMBER: _ClassVar[int]
    frame: Frame
    signal: Tensor
    saturated: Tensor
    def __init__(self, frame: _Optional[_Union[Frame, _Mapping]] = ..., signal: _Optional[_Union[Tensor, _Mapping]] = ..., saturated: _Optional[_Union[Tensor, _Mapping]] = ...) -> None: ...

class Image(_message.Message):
    __slots__ = ("scan", "fused")
    SCAN_FIELD_NUMBER: _ClassVar[int]
    FUSED_FIELD_NUMBER: _ClassVar[int]
    scan: Scan
    fused: Fused
    def __init__(self, scan: _Optional[_Union[Scan, _Mapping]] = ..., fused: _Optional[_Union[Fused, _Mapping]] = ...) -> None: ...

class TextColumn(_message.Message):
    __slots__ = ("name", "values")
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    name: str
    values: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., values: _Optional[_Iterable[str]] = ...) -> None: ...

class SpotParameters(_message.Message):
    __slots__ = ("x", "y", "width_left", "width_right", "width_top", "width_bottom", "form", "squared_residual", "peak", "volume", "background")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    WIDTH_LEFT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_RIGHT_FIELD_NUMBER: _ClassVar[int]
    WIDTH_TOP_FIELD_NUMBER: _ClassVar[int]
    WIDTH_BOTTOM_FIELD_NUMBER: _ClassVar[int]
    FORM_FIELD_NUMBER: _ClassVar[int]
    SQUARED_RESIDUAL_FIELD_NUMBER: _ClassVar[int]
    PEAK_FIELD_NUMBER: _ClassVar[int]
    VOLUME_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    width_left: _containers.RepeatedScalarFieldContainer[float]
    width_right: _containers.RepeatedScalarFieldContainer[float]
    width_top: _containers.RepeatedScalarFieldContainer[float]
    width_bottom: _containers.RepeatedScalarFieldContainer[float]
    form: _containers.RepeatedScalarFieldContainer[float]
    squared_residual: _containers.RepeatedScalarFieldContainer[float]
    peak: _containers.RepeatedScalarFieldContainer[float]
    volume: _containers.RepeatedScalarFieldContainer[float]
    background: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., width_left: _Optional[_Iterable[float]] = ..., width_right: _Optional[_Iterable[float]] = ..., width_top: _Optional[_Iterable[float]] = ..., width_bottom: _Optional[_Iterable[float]] = ..., form: _Optional[_Iterable[float]] = ..., squared_residual: _Optional[_Iterable[float]] = ..., peak: _Optional[_Iterable[float]] = ..., volume: _Optional[_Iterable[float]] = ..., background: _Optional[_Iterable[float]] = ...) -> None: ...

class SpotFlags(_message.Message):
    __slots__ = ("too_few_pixels", "no_spot", "not_converged", "at_bound", "cut_off")
    TOO_FEW_PIXELS_FIELD_NUMBER: _ClassVar[int]
    NO_SPOT_FIELD_NUMBER: _ClassVar[int]
    NOT_CONVERGED_FIELD_NUMBER: _ClassVar[int]
    AT_BOUND_FIELD_NUMBER: _ClassVar[int]
    CUT_OFF_FIELD_NUMBER: _ClassVar[int]
    too_few_pixels: _containers.RepeatedScalarFieldContainer[bool]
    no_spot: _containers.RepeatedScalarFieldContainer[bool]
    not_converged: _containers.RepeatedScalarFieldContainer[bool]
    at_bound: _containers.RepeatedScalarFieldContainer[bool]
    cut_off: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, too_few_pixels: _Optional[_Iterable[bool]] = ..., no_spot: _Optional[_Iterable[bool]] = ..., not_converged: _Optional[_Iterable[bool]] = ..., at_bound: _Optional[_Iterable[bool]] = ..., cut_off: _Optional[_Iterable[bool]] = ...) -> None: ...

class SpotFits(_message.Message):
    __slots__ = ("images", "peak", "volume", "background", "parameters", "flags")
    IMAGES_FIELD_NUMBER: _ClassVar[int]
    PEAK_FIELD_NUMBER: _ClassVar[int]
    VOLUME_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    images: Tensor
    peak: _containers.RepeatedScalarFieldContainer[float]
    volume: _containers.RepeatedScalarFieldContainer[float]
    background: _containers.RepeatedScalarFieldContainer[float]
    parameters: SpotParameters
    flags: SpotFlags
    def __init__(self, images: _Optional[_Union[Tensor, _Mapping]] = ..., peak: _Optional[_Iterable[float]] = ..., volume: _Optional[_Iterable[float]] = ..., background: _Optional[_Iterable[float]] = ..., parameters: _Optional[_Union[SpotParameters, _Mapping]] = ..., flags: _Optional[_Union[SpotFlags, _Mapping]] = ...) -> None: ...
