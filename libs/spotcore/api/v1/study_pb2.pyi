from spotcore.api.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SubmitStudyRequest(_message.Message):
    __slots__ = ("request_id", "sheet", "scans", "settings", "calibration", "markers")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SHEET_FIELD_NUMBER: _ClassVar[int]
    SCANS_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    CALIBRATION_FIELD_NUMBER: _ClassVar[int]
    MARKERS_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    sheet: _common_pb2.ObjectRef
    scans: _containers.RepeatedCompositeFieldContainer[ListedScan]
    settings: StudySettings
    calibration: _common_pb2.ObjectRef
    markers: _common_pb2.ObjectRef
    def __init__(self, request_id: _Optional[str] = ..., sheet: _Optional[_Union[_common_pb2.ObjectRef, _Mapping]] = ..., scans: _Optional[_Iterable[_Union[ListedScan, _Mapping]]] = ..., settings: _Optional[_Union[StudySettings, _Mapping]] = ..., calibration: _Optional[_Union[_common_pb2.ObjectRef, _Mapping]] = ..., markers: _Optional[_Union[_common_pb2.ObjectRef, _Mapping]] = ...) -> None: ...

class ListedScan(_message.Message):
    __slots__ = ("file", "object")
    FILE_FIELD_NUMBER: _ClassVar[int]
    OBJECT_FIELD_NUMBER: _ClassVar[int]
    file: str
    object: _common_pb2.ObjectRef
    def __init__(self, file: _Optional[str] = ..., object: _Optional[_Union[_common_pb2.ObjectRef, _Mapping]] = ...) -> None: ...

class StudySettings(_message.Message):
    __slots__ = ("stain", "colour", "reference", "baseline", "factor", "contrasts", "normalize", "max_q", "max_p", "min_fold", "pi_range", "ladder")
    STAIN_FIELD_NUMBER: _ClassVar[int]
    COLOUR_FIELD_NUMBER: _ClassVar[int]
    REFERENCE_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    FACTOR_FIELD_NUMBER: _ClassVar[int]
    CONTRASTS_FIELD_NUMBER: _ClassVar[int]
    NORMALIZE_FIELD_NUMBER: _ClassVar[int]
    MAX_Q_FIELD_NUMBER: _ClassVar[int]
    MAX_P_FIELD_NUMBER: _ClassVar[int]
    MIN_FOLD_FIELD_NUMBER: _ClassVar[int]
    PI_RANGE_FIELD_NUMBER: _ClassVar[int]
    LADDER_FIELD_NUMBER: _ClassVar[int]
    stain: str
    colour: str
    reference: str
    baseline: str
    factor: str
    contrasts: _containers.RepeatedScalarFieldContainer[str]
    normalize: str
    max_q: float
    max_p: float
    min_fold: float
    pi_range: str
    ladder: str
    def __init__(self, stain: _Optional[str] = ..., colour: _Optional[str] = ..., reference: _Optional[str] = ..., baseline: _Optional[str] = ..., factor: _Optional[str] = ..., contrasts: _Optional[_Iterable[str]] = ..., normalize: _Optional[str] = ..., max_q: _Optional[float] = ..., max_p: _Optional[float] = ..., min_fold: _Optional[float] = ..., pi_range: _Optional[str] = ..., ladder: _Optional[str] = ...) -> None: ...

class SubmitStudyResponse(_message.Message):
    __slots__ = ("operation",)
    OPERATION_FIELD_NUMBER: _ClassVar[int]
    operation: str
    def __init__(self, operation: _Optional[str] = ...) -> None: ...

class StudyProgress(_message.Message):
    __slots__ = ("progress", "attempts", "sheet")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    ATTEMPTS_FIELD_NUMBER: _ClassVar[int]
    SHEET_FIELD_NUMBER: _ClassVar[int]
    progress: _common_pb2.Progress
    attempts: int
    sheet: str
    def __init__(self, progress: _Optional[_Union[_common_pb2.Progress, _Mapping]] = ..., attempts: _Optional[int] = ..., sheet: _Optional[str] = ...) -> None: ...

class StudyResult(_message.Message):
    __slots__ = ("files", "findings", "left_out")
    FILES_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    LEFT_OUT_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[_common_pb2.ObjectRef]
    findings: _containers.RepeatedScalarFieldContainer[str]
    left_out: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, files: _Optional[_Iterable[_Union[_common_pb2.ObjectRef, _Mapping]]] = ..., findings: _Optional[_Iterable[str]] = ..., left_out: _Optional[_Iterable[str]] = ...) -> None: ...
