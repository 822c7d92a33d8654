from spotcore.api.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SlideFile(_message.Message):
    __slots__ = ("file", "channel")
    FILE_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    file: _common_pb2.ObjectRef
    channel: str
    def __init__(self, file: _Optional[_Union[_common_pb2.ObjectRef, _Mapping]] = ..., channel: _Optional[str] = ...) -> None: ...

class CheckSlideRequest(_message.Message):
    __slots__ = ("files",)
    FILES_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[SlideFile]
    def __init__(self, files: _Optional[_Iterable[_Union[SlideFile, _Mapping]]] = ...) -> None: ...

class CheckSlideResponse(_message.Message):
    __slots__ = ("stain",)
    STAIN_FIELD_NUMBER: _ClassVar[int]
    stain: str
    def __init__(self, stain: _Optional[str] = ...) -> None: ...

class LayoutFeatures(_message.Message):
    __slots__ = ("block", "row", "column", "id", "name", "other_columns")
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OTHER_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    block: _containers.RepeatedScalarFieldContainer[int]
    row: _containers.RepeatedScalarFieldContainer[int]
    column: _containers.RepeatedScalarFieldContainer[int]
    id: _containers.RepeatedScalarFieldContainer[str]
    name: _containers.RepeatedScalarFieldContainer[str]
    other_columns: _containers.RepeatedCompositeFieldContainer[_common_pb2.TextColumn]
    def __init__(self, block: _Optional[_Iterable[int]] = ..., row: _Optional[_Iterable[int]] = ..., column: _Optional[_Iterable[int]] = ..., id: _Optional[_Iterable[str]] = ..., name: _Optional[_Iterable[str]] = ..., other_columns: _Optional[_Iterable[_Union[_common_pb2.TextColumn, _Mapping]]] = ...) -> None: ...

class LayoutBlocks(_message.Message):
    __slots__ = ("block", "x", "y", "diameter", "columns", "pitch_x", "rows", "pitch_y")
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    DIAMETER_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    PITCH_X_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    PITCH_Y_FIELD_NUMBER: _ClassVar[int]
    block: _containers.RepeatedScalarFieldContainer[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    diameter: _containers.RepeatedScalarFieldContainer[float]
    columns: _containers.RepeatedScalarFieldContainer[int]
    pitch_x: _containers.RepeatedScalarFieldContainer[float]
    rows: _containers.RepeatedScalarFieldContainer[int]
    pitch_y: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, block: _Optional[_Iterable[int]] = ..., x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., diameter: _Optional[_Iterable[float]] = ..., columns: _Optional[_Iterable[int]] = ..., pitch_x: _Optional[_Iterable[float]] = ..., rows: _Optional[_Iterable[int]] = ..., pitch_y: _Optional[_Iterable[float]] = ...) -> None: ...

class Layout(_message.Message):
    __slots__ = ("features", "blocks")
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    BLOCKS_FIELD_NUMBER: _ClassVar[int]
    features: LayoutFeatures
    blocks: LayoutBlocks
    def __init__(self, features: _Optional[_Union[LayoutFeatures, _Mapping]] = ..., blocks: _Optional[_Union[LayoutBlocks, _Mapping]] = ...) -> None: ...

class Pins(_message.Message):
    __slots__ = ("copy", "block", "row", "column", "x", "y")
    COPY_FIELD_NUMBER: _ClassVar[int]
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    copy: _containers.RepeatedScalarFieldContainer[int]
    block: _containers.RepeatedScalarFieldContainer[int]
    row: _containers.RepeatedScalarFieldContainer[int]
    column: _containers.RepeatedScalarFieldContainer[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, copy: _Optional[_Iterable[int]] = ..., block: _Optional[_Iterable[int]] = ..., row: _Optional[_Iterable[int]] = ..., column: _Optional[_Iterable[int]] = ..., x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ...) -> None: ...

class GridGuide(_message.Message):
    __slots__ = ("steps", "xy", "pins")
    STEPS_FIELD_NUMBER: _ClassVar[int]
    XY_FIELD_NUMBER: _ClassVar[int]
    PINS_FIELD_NUMBER: _ClassVar[int]
    steps: _common_pb2.Tensor
    xy: _common_pb2.Tensor
    pins: Pins
    def __init__(self, steps: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., xy: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., pins: _Optional[_Union[Pins, _Mapping]] = ...) -> None: ...

class MeasureSlideRequest(_message.Message):
    __slots__ = ("files", "response", "layout", "layout_file", "segmenter", "gpr", "guide")
    FILES_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FIELD_NUMBER: _ClassVar[int]
    LAYOUT_FILE_FIELD_NUMBER: _ClassVar[int]
    SEGMENTER_FIELD_NUMBER: _ClassVar[int]
    GPR_FIELD_NUMBER: _ClassVar[int]
    GUIDE_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[SlideFile]
    response: _common_pb2.Response
    layout: Layout
    layout_file: _common_pb2.ObjectRef
    segmenter: str
    gpr: bool
    guide: GridGuide
    def __init__(self, files: _Optional[_Iterable[_Union[SlideFile, _Mapping]]] = ..., response: _Optional[_Union[_common_pb2.Response, _Mapping]] = ..., layout: _Optional[_Union[Layout, _Mapping]] = ..., layout_file: _Optional[_Union[_common_pb2.ObjectRef, _Mapping]] = ..., segmenter: _Optional[str] = ..., gpr: _Optional[bool] = ..., guide: _Optional[_Union[GridGuide, _Mapping]] = ...) -> None: ...

class Features(_message.Message):
    __slots__ = ("block", "row", "column", "id", "name", "other_columns", "listed", "x", "y", "diameter", "signal", "signal_se", "snr", "status", "flags", "pixels", "mean", "median", "sd", "saturated_share", "above_1_sd", "above_2_sd", "background_pixels", "background", "background_mean", "background_median", "background_sd", "log2_red_over_green", "log2_red_over_green_loess", "normalizing", "channel", "copy")
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    OTHER_COLUMNS_FIELD_NUMBER: _ClassVar[int]
    LISTED_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    DIAMETER_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_SE_FIELD_NUMBER: _ClassVar[int]
    SNR_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    PIXELS_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    MEDIAN_FIELD_NUMBER: _ClassVar[int]
    SD_FIELD_NUMBER: _ClassVar[int]
    SATURATED_SHARE_FIELD_NUMBER: _ClassVar[int]
    ABOVE_1_SD_FIELD_NUMBER: _ClassVar[int]
    ABOVE_2_SD_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_PIXELS_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_MEAN_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_MEDIAN_FIELD_NUMBER: _ClassVar[int]
    BACKGROUND_SD_FIELD_NUMBER: _ClassVar[int]
    LOG2_RED_OVER_GREEN_FIELD_NUMBER: _ClassVar[int]
    LOG2_RED_OVER_GREEN_LOESS_FIELD_NUMBER: _ClassVar[int]
    NORMALIZING_FIELD_NUMBER: _ClassVar[int]
    CHANNEL_FIELD_NUMBER: _ClassVar[int]
    COPY_FIELD_NUMBER: _ClassVar[int]
    block: _containers.RepeatedScalarFieldContainer[int]
    row: _containers.RepeatedScalarFieldContainer[int]
    column: _containers.RepeatedScalarFieldContainer[int]
    id: _containers.RepeatedScalarFieldContainer[str]
    name: _containers.RepeatedScalarFieldContainer[str]
    other_columns: _containers.RepeatedCompositeFieldContainer[_common_pb2.TextColumn]
    listed: _containers.RepeatedScalarFieldContainer[bool]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    diameter: _containers.RepeatedScalarFieldContainer[float]
    signal: _containers.RepeatedScalarFieldContainer[float]
    signal_se: _containers.RepeatedScalarFieldContainer[float]
    snr: _containers.RepeatedScalarFieldContainer[float]
    status: _containers.RepeatedScalarFieldContainer[str]
    flags: _containers.RepeatedScalarFieldContainer[str]
    pixels: _containers.RepeatedScalarFieldContainer[float]
    mean: _containers.RepeatedScalarFieldContainer[float]
    median: _containers.RepeatedScalarFieldContainer[float]
    sd: _containers.RepeatedScalarFieldContainer[float]
    saturated_share: _containers.RepeatedScalarFieldContainer[float]
    above_1_sd: _containers.RepeatedScalarFieldContainer[float]
    above_2_sd: _containers.RepeatedScalarFieldContainer[float]
    background_pixels: _containers.RepeatedScalarFieldContainer[float]
    background: _containers.RepeatedScalarFieldContainer[float]
    background_mean: _containers.RepeatedScalarFieldContainer[float]
    background_median: _containers.RepeatedScalarFieldContainer[float]
    background_sd: _containers.RepeatedScalarFieldContainer[float]
    log2_red_over_green: _containers.RepeatedScalarFieldContainer[float]
    log2_red_over_green_loess: _containers.RepeatedScalarFieldContainer[float]
    normalizing: _containers.RepeatedScalarFieldContainer[bool]
    channel: _containers.RepeatedScalarFieldContainer[str]
    copy: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, block: _Optional[_Iterable[int]] = ..., row: _Optional[_Iterable[int]] = ..., column: _Optional[_Iterable[int]] = ..., id: _Optional[_Iterable[str]] = ..., name: _Optional[_Iterable[str]] = ..., other_columns: _Optional[_Iterable[_Union[_common_pb2.TextColumn, _Mapping]]] = ..., listed: _Optional[_Iterable[bool]] = ..., x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., diameter: _Optional[_Iterable[float]] = ..., signal: _Optional[_Iterable[float]] = ..., signal_se: _Optional[_Iterable[float]] = ..., snr: _Optional[_Iterable[float]] = ..., status: _Optional[_Iterable[str]] = ..., flags: _Optional[_Iterable[str]] = ..., pixels: _Optional[_Iterable[float]] = ..., mean: _Optional[_Iterable[float]] = ..., median: _Optional[_Iterable[float]] = ..., sd: _Optional[_Iterable[float]] = ..., saturated_share: _Optional[_Iterable[float]] = ..., above_1_sd: _Optional[_Iterable[float]] = ..., above_2_sd: _Optional[_Iterable[float]] = ..., background_pixels: _Optional[_Iterable[float]] = ..., background: _Optional[_Iterable[float]] = ..., background_mean: _Optional[_Iterable[float]] = ..., background_median: _Optional[_Iterable[float]] = ..., background_sd: _Optional[_Iterable[float]] = ..., log2_red_over_green: _Optional[_Iterable[float]] = ..., log2_red_over_green_loess: _Optional[_Iterable[float]] = ..., normalizing: _Optional[_Iterable[bool]] = ..., channel: _Optional[_Iterable[str]] = ..., copy: _Optional[_Iterable[int]] = ...) -> None: ...

class Slide(_message.Message):
    __slots__ = ("features", "channels", "pitch", "degrees", "pixel_size_um", "stain", "notes", "preview", "preview_step", "pixel_height_um", "steps", "doubts")
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    CHANNELS_FIELD_NUMBER: _ClassVar[int]
    PITCH_FIELD_NUMBER: _ClassVar[int]
    DEGREES_FIELD_NUMBER: _ClassVar[int]
    PIXEL_SIZE_UM_FIELD_NUMBER: _ClassVar[int]
    STAIN_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_FIELD_NUMBER: _ClassVar[int]
    PREVIEW_STEP_FIELD_NUMBER: _ClassVar[int]
    PIXEL_HEIGHT_UM_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    DOUBTS_FIELD_NUMBER: _ClassVar[int]
    features: Features
    channels: _containers.RepeatedScalarFieldContainer[str]
    pitch: _containers.RepeatedScalarFieldContainer[float]
    degrees: float
    pixel_size_um: float
    stain: str
    notes: _containers.RepeatedScalarFieldContainer[str]
    preview: _common_pb2.Tensor
    preview_step: int
    pixel_height_um: float
    steps: _common_pb2.Tensor
    doubts: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, features: _Optional[_Union[Features, _Mapping]] = ..., channels: _Optional[_Iterable[str]] = ..., pitch: _Optional[_Iterable[float]] = ..., degrees: _Optional[float] = ..., pixel_size_um: _Optional[float] = ..., stain: _Optional[str] = ..., notes: _Optional[_Iterable[str]] = ..., preview: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., preview_step: _Optional[int] = ..., pixel_height_um: _Optional[float] = ..., steps: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., doubts: _Optional[_Iterable[str]] = ...) -> None: ...

class MeasureSlideResponse(_message.Message):
    __slots__ = ("slide", "gpr")
    SLIDE_FIELD_NUMBER: _ClassVar[int]
    GPR_FIELD_NUMBER: _ClassVar[int]
    slide: Slide
    gpr: _common_pb2.ObjectRef
    def __init__(self, slide: _Optional[_Union[Slide, _Mapping]] = ..., gpr: _Optional[_Union[_common_pb2.ObjectRef, _Mapping]] = ...) -> None: ...
