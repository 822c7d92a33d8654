from spotcore.api.v1 import common_pb2 as _common_pb2
from spotcore.api.v1 import matcher_pb2 as _matcher_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class CheckScanRequest(_message.Message):
    __slots__ = ("file", "colour")
    FILE_FIELD_NUMBER: _ClassVar[int]
    COLOUR_FIELD_NUMBER: _ClassVar[int]
    file: _common_pb2.ObjectRef
    colour: str
    def __init__(self, file: _Optional[_Union[_common_pb2.ObjectRef, _Mapping]] = ..., colour: _Optional[str] = ...) -> None: ...

class ScanCheck(_message.Message):
    __slots__ = ("sha256", "pixels_sha256", "shape", "bits", "levels", "range_share", "pixel_size_um", "lossy", "likely_stain", "pixel_height_um", "colours", "damage", "damaged_share")
    SHA256_FIELD_NUMBER: _ClassVar[int]
    PIXELS_SHA256_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    BITS_FIELD_NUMBER: _ClassVar[int]
    LEVELS_FIELD_NUMBER: _ClassVar[int]
    RANGE_SHARE_FIELD_NUMBER: _ClassVar[int]
    PIXEL_SIZE_UM_FIELD_NUMBER: _ClassVar[int]
    LOSSY_FIELD_NUMBER: _ClassVar[int]
    LIKELY_STAIN_FIELD_NUMBER: _ClassVar[int]
    PIXEL_HEIGHT_UM_FIELD_NUMBER: _ClassVar[int]
    COLOURS_FIELD_NUMBER: _ClassVar[int]
    DAMAGE_FIELD_NUMBER: _ClassVar[int]
    DAMAGED_SHARE_FIELD_NUMBER: _ClassVar[int]
    sha256: str
    pixels_sha256: str
    shape: _containers.RepeatedScalarFieldContainer[int]
    bits: int
    levels: int
    range_share: float
    pixel_size_um: float
    lossy: bool
    likely_stain: str
    pixel_height_um: float
    colours: _containers.RepeatedScalarFieldContainer[str]
    damage: str
    damaged_share: float
    def __init__(self, sha256: _Optional[str] = ..., pixels_sha256: _Optional[str] = ..., shape: _Optional[_Iterable[int]] = ..., bits: _Optional[int] = ..., levels: _Optional[int] = ..., range_share: _Optional[float] = ..., pixel_size_um: _Optional[float] = ..., lossy: _Optional[bool] = ..., likely_stain: _Optional[str] = ..., pixel_height_um: _Optional[float] = ..., colours: _Optional[_Iterable[str]] = ..., damage: _Optional[str] = ..., damaged_share: _Optional[float] = ...) -> None: ...

class CheckScanResponse(_message.Message):
    __slots__ = ("check",)
    CHECK_FIELD_NUMBER: _ClassVar[int]
    check: ScanCheck
    def __init__(self, check: _Optional[_Union[ScanCheck, _Mapping]] = ...) -> None: ...

class SurveyScanRequest(_message.Message):
    __slots__ = ("scan",)
    SCAN_FIELD_NUMBER: _ClassVar[int]
    scan: _common_pb2.Scan
    def __init__(self, scan: _Optional[_Union[_common_pb2.Scan, _Mapping]] = ...) -> None: ...

class Survey(_message.Message):
    __slots__ = ("frame", "sigma", "clear_spots", "contrast", "saturated_share", "excluded_share")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    SIGMA_FIELD_NUMBER: _ClassVar[int]
    CLEAR_SPOTS_FIELD_NUMBER: _ClassVar[int]
    CONTRAST_FIELD_NUMBER: _ClassVar[int]
    SATURATED_SHARE_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_SHARE_FIELD_NUMBER: _ClassVar[int]
    frame: _common_pb2.Frame
    sigma: float
    clear_spots: int
    contrast: float
    saturated_share: float
    excluded_share: float
    def __init__(self, frame: _Optional[_Union[_common_pb2.Frame, _Mapping]] = ..., sigma: _Optional[float] = ..., clear_spots: _Optional[int] = ..., contrast: _Optional[float] = ..., saturated_share: _Optional[float] = ..., excluded_share: _Optional[float] = ...) -> None: ...

class SurveyScanResponse(_message.Message):
    __slots__ = ("survey",)
    SURVEY_FIELD_NUMBER: _ClassVar[int]
    survey: Survey
    def __init__(self, survey: _Optional[_Union[Survey, _Mapping]] = ...) -> None: ...

class Spots(_message.Message):
    __slots__ = ("spot", "x", "y", "volume", "volume_se", "status", "peak", "score", "sigma_x", "sigma_y", "overlap", "outline", "kind", "fit")
    SPOT_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    VOLUME_FIELD_NUMBER: _ClassVar[int]
    VOLUME_SE_FIELD_NUMBER: _ClassVar[int]
    STATUS_FIELD_NUMBER: _ClassVar[int]
    PEAK_FIELD_NUMBER: _ClassVar[int]
    SCORE_FIELD_NUMBER: _ClassVar[int]
    SIGMA_X_FIELD_NUMBER: _ClassVar[int]
    SIGMA_Y_FIELD_NUMBER: _ClassVar[int]
    OVERLAP_FIELD_NUMBER: _ClassVar[int]
    OUTLINE_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    FIT_FIELD_NUMBER: _ClassVar[int]
    spot: _containers.RepeatedScalarFieldContainer[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    volume: _containers.RepeatedScalarFieldContainer[float]
    volume_se: _containers.RepeatedScalarFieldContainer[float]
    status: _containers.RepeatedScalarFieldContainer[str]
    peak: _containers.RepeatedScalarFieldContainer[float]
    score: _containers.RepeatedScalarFieldContainer[float]
    sigma_x: _containers.RepeatedScalarFieldContainer[float]
    sigma_y: _containers.RepeatedScalarFieldContainer[float]
    overlap: _containers.RepeatedScalarFieldContainer[float]
    outline: _containers.RepeatedScalarFieldContainer[str]
    kind: _containers.RepeatedScalarFieldContainer[str]
    fit: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, spot: _Optional[_Iterable[int]] = ..., x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., volume: _Optional[_Iterable[float]] = ..., volume_se: _Optional[_Iterable[float]] = ..., status: _Optional[_Iterable[str]] = ..., peak: _Optional[_Iterable[float]] = ..., score: _Optional[_Iterable[float]] = ..., sigma_x: _Optional[_Iterable[float]] = ..., sigma_y: _Optional[_Iterable[float]] = ..., overlap: _Optional[_Iterable[float]] = ..., outline: _Optional[_Iterable[str]] = ..., kind: _Optional[_Iterable[str]] = ..., fit: _Optional[_Iterable[str]] = ...) -> None: ...

class Shapes(_message.Message):
    __slots__ = ("peak", "x", "y", "log_sigma_x", "log_sigma_y", "tilt", "skew_x", "skew_y", "flatness", "taper", "wings", "tail")
    PEAK_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    LOG_SIGMA_X_FIELD_NUMBER: _ClassVar[int]
    LOG_SIGMA_Y_FIELD_NUMBER: _ClassVar[int]
    TILT_FIELD_NUMBER: _ClassVar[int]
    SKEW_X_FIELD_NUMBER: _ClassVar[int]
    SKEW_Y_FIELD_NUMBER: _ClassVar[int]
    FLATNESS_FIELD_NUMBER: _ClassVar[int]
    TAPER_FIELD_NUMBER: _ClassVar[int]
    WINGS_FIELD_NUMBER: _ClassVar[int]
    TAIL_FIELD_NUMBER: _ClassVar[int]
    peak: _containers.RepeatedScalarFieldContainer[float]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    log_sigma_x: _containers.RepeatedScalarFieldContainer[float]
    log_sigma_y: _containers.RepeatedScalarFieldContainer[float]
    tilt: _containers.RepeatedScalarFieldContainer[float]
    skew_x: _containers.RepeatedScalarFieldContainer[float]
    skew_y: _containers.RepeatedScalarFieldContainer[float]
    flatness: _containers.RepeatedScalarFieldContainer[float]
    taper: _containers.RepeatedScalarFieldContainer[float]
    wings: _containers.RepeatedScalarFieldContainer[float]
    tail: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, peak: _Optional[_Iterable[float]] = ..., x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., log_sigma_x: _Optional[_Iterable[float]] = ..., log_sigma_y: _Optional[_Iterable[float]] = ..., tilt: _Optional[_Iterable[float]] = ..., skew_x: _Optional[_Iterable[float]] = ..., skew_y: _Optional[_Iterable[float]] = ..., flatness: _Optional[_Iterable[float]] = ..., taper: _Optional[_Iterable[float]] = ..., wings: _Optional[_Iterable[float]] = ..., tail: _Optional[_Iterable[float]] = ...) -> None: ...

class Dropped(_message.Message):
    __slots__ = ("x", "y", "reason")
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    reason: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., reason: _Optional[_Iterable[str]] = ...) -> None: ...

class DetectSpotsRequest(_message.Message):
    __slots__ = ("image", "measurer", "detector")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    MEASURER_FIELD_NUMBER: _ClassVar[int]
    DETECTOR_FIELD_NUMBER: _ClassVar[int]
    image: _common_pb2.Image
    measurer: str
    detector: str
    def __init__(self, image: _Optional[_Union[_common_pb2.Image, _Mapping]] = ..., measurer: _Optional[str] = ..., detector: _Optional[str] = ...) -> None: ...

class Detection(_message.Message):
    __slots__ = ("spots", "shapes", "regions", "dropped")
    SPOTS_FIELD_NUMBER: _ClassVar[int]
    SHAPES_FIELD_NUMBER: _ClassVar[int]
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    DROPPED_FIELD_NUMBER: _ClassVar[int]
    spots: Spots
    shapes: Shapes
    regions: _common_pb2.Tensor
    dropped: Dropped
    def __init__(self, spots: _Optional[_Union[Spots, _Mapping]] = ..., shapes: _Optional[_Union[Shapes, _Mapping]] = ..., regions: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., dropped: _Optional[_Union[Dropped, _Mapping]] = ...) -> None: ...

class DetectSpotsResponse(_message.Message):
    __slots__ = ("detection",)
    DETECTION_FIELD_NUMBER: _ClassVar[int]
    detection: Detection
    def __init__(self, detection: _Optional[_Union[Detection, _Mapping]] = ...) -> None: ...

class MeasureSpotsRequest(_message.Message):
    __slots__ = ("image", "shapes", "measurer", "slack")
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    SHAPES_FIELD_NUMBER: _ClassVar[int]
    MEASURER_FIELD_NUMBER: _ClassVar[int]
    SLACK_FIELD_NUMBER: _ClassVar[int]
    image: _common_pb2.Image
    shapes: Shapes
    measurer: str
    slack: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, image: _Optional[_Union[_common_pb2.Image, _Mapping]] = ..., shapes: _Optional[_Union[Shapes, _Mapping]] = ..., measurer: _Optional[str] = ..., slack: _Optional[_Iterable[float]] = ...) -> None: ...

class Measured(_message.Message):
    __slots__ = ("table", "shapes")
    TABLE_FIELD_NUMBER: _ClassVar[int]
    SHAPES_FIELD_NUMBER: _ClassVar[int]
    table: Spots
    shapes: Shapes
    def __init__(self, table: _Optional[_Union[Spots, _Mapping]] = ..., shapes: _Optional[_Union[Shapes, _Mapping]] = ...) -> None: ...

class MeasureSpotsResponse(_message.Message):
    __slots__ = ("measured",)
    MEASURED_FIELD_NUMBER: _ClassVar[int]
    measured: Measured
    def __init__(self, measured: _Optional[_Union[Measured, _Mapping]] = ...) -> None: ...

class Footprints(_message.Message):
    __slots__ = ("frame", "boxes", "values", "centres", "sigmas", "heights", "common", "spread")
    FRAME_FIELD_NUMBER: _ClassVar[int]
    BOXES_FIELD_NUMBER: _ClassVar[int]
    VALUES_FIELD_NUMBER: _ClassVar[int]
    CENTRES_FIELD_NUMBER: _ClassVar[int]
    SIGMAS_FIELD_NUMBER: _ClassVar[int]
    HEIGHTS_FIELD_NUMBER: _ClassVar[int]
    COMMON_FIELD_NUMBER: _ClassVar[int]
    SPREAD_FIELD_NUMBER: _ClassVar[int]
    frame: _common_pb2.Frame
    boxes: _common_pb2.Tensor
    values: _common_pb2.Tensor
    centres: _common_pb2.Tensor
    sigmas: _common_pb2.Tensor
    heights: _containers.RepeatedScalarFieldContainer[float]
    common: _common_pb2.Tensor
    spread: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, frame: _Optional[_Union[_common_pb2.Frame, _Mapping]] = ..., boxes: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., values: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., centres: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., sigmas: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., heights: _Optional[_Iterable[float]] = ..., common: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., spread: _Optional[_Iterable[float]] = ...) -> None: ...

class FitFootprintsRequest(_message.Message):
    __slots__ = ("scan", "warp", "footprints", "moves")
    SCAN_FIELD_NUMBER: _ClassVar[int]
    WARP_FIELD_NUMBER: _ClassVar[int]
    FOOTPRINTS_FIELD_NUMBER: _ClassVar[int]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    scan: _common_pb2.Scan
    warp: _matcher_pb2.Warp
    footprints: Footprints
    moves: _common_pb2.Tensor
    def __init__(self, scan: _Optional[_Union[_common_pb2.Scan, _Mapping]] = ..., warp: _Optional[_Union[_matcher_pb2.Warp, _Mapping]] = ..., footprints: _Optional[_Union[Footprints, _Mapping]] = ..., moves: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class FootprintFit(_message.Message):
    __slots__ = ("amounts", "errors", "moves", "usual_moves", "spread", "saturated", "unit", "residual", "precision")
    AMOUNTS_FIELD_NUMBER: _ClassVar[int]
    ERRORS_FIELD_NUMBER: _ClassVar[int]
    MOVES_FIELD_NUMBER: _ClassVar[int]
    USUAL_MOVES_FIELD_NUMBER: _ClassVar[int]
    SPREAD_FIELD_NUMBER: _ClassVar[int]
    SATURATED_FIELD_NUMBER: _ClassVar[int]
    UNIT_FIELD_NUMBER: _ClassVar[int]
    RESIDUAL_FIELD_NUMBER: _ClassVar[int]
    PRECISION_FIELD_NUMBER: _ClassVar[int]
    amounts: _containers.RepeatedScalarFieldContainer[float]
    errors: _containers.RepeatedScalarFieldContainer[float]
    moves: _common_pb2.Tensor
    usual_moves: _common_pb2.Tensor
    spread: _containers.RepeatedScalarFieldContainer[float]
    saturated: _containers.RepeatedScalarFieldContainer[bool]
    unit: float
    residual: _common_pb2.Tensor
    precision: _common_pb2.Tensor
    def __init__(self, amounts: _Optional[_Iterable[float]] = ..., errors: _Optional[_Iterable[float]] = ..., moves: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., usual_moves: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., spread: _Optional[_Iterable[float]] = ..., saturated: _Optional[_Iterable[bool]] = ..., unit: _Optional[float] = ..., residual: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., precision: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class FitFootprintsResponse(_message.Message):
    __slots__ = ("fit",)
    FIT_FIELD_NUMBER: _ClassVar[int]
    fit: FootprintFit
    def __init__(self, fit: _Optional[_Union[FootprintFit, _Mapping]] = ...) -> None: ...

class FitSpotsRequest(_message.Message):
    __slots__ = ("patches", "model", "masks")
    PATCHES_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    MASKS_FIELD_NUMBER: _ClassVar[int]
    patches: _common_pb2.Tensor
    model: str
    masks: _common_pb2.Tensor
    def __init__(self, patches: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., model: _Optional[str] = ..., masks: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class FitSpotsResponse(_message.Message):
    __slots__ = ("fits",)
    FITS_FIELD_NUMBER: _ClassVar[int]
    fits: _common_pb2.SpotFits
    def __init__(self, fits: _Optional[_Union[_common_pb2.SpotFits, _Mapping]] = ...) -> None: ...
