from spotcore.api.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class MakePatchesRequest(_message.Message):
    __slots__ = ("seed", "first", "count", "recipe")
    SEED_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    RECIPE_FIELD_NUMBER: _ClassVar[int]
    seed: int
    first: int
    count: int
    recipe: str
    def __init__(self, seed: _Optional[int] = ..., first: _Optional[int] = ..., count: _Optional[int] = ..., recipe: _Optional[str] = ...) -> None: ...

class MakePatchesResponse(_message.Message):
    __slots__ = ("inputs", "targets", "masks")
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    TARGETS_FIELD_NUMBER: _ClassVar[int]
    MASKS_FIELD_NUMBER: _ClassVar[int]
    inputs: _common_pb2.Tensor
    targets: _common_pb2.Tensor
    masks: _common_pb2.Tensor
    def __init__(self, inputs: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., targets: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., masks: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class GelPlan(_message.Message):
    __slots__ = ("seed", "width", "height", "spots", "sigma_px")
    SEED_FIELD_NUMBER: _ClassVar[int]
    WIDTH_FIELD_NUMBER: _ClassVar[int]
    HEIGHT_FIELD_NUMBER: _ClassVar[int]
    SPOTS_FIELD_NUMBER: _ClassVar[int]
    SIGMA_PX_FIELD_NUMBER: _ClassVar[int]
    seed: int
    width: int
    height: int
    spots: int
    sigma_px: float
    def __init__(self, seed: _Optional[int] = ..., width: _Optional[int] = ..., height: _Optional[int] = ..., spots: _Optional[int] = ..., sigma_px: _Optional[float] = ...) -> None: ...

class TrueSpots(_message.Message):
    __slots__ = ("spot", "x", "y", "volume", "sigma", "snr", "image", "log2_fold_change")
    SPOT_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    VOLUME_FIELD_NUMBER: _ClassVar[int]
    SIGMA_FIELD_NUMBER: _ClassVar[int]
    SNR_FIELD_NUMBER: _ClassVar[int]
    IMAGE_FIELD_NUMBER: _ClassVar[int]
    LOG2_FOLD_CHANGE_FIELD_NUMBER: _ClassVar[int]
    spot: _containers.RepeatedScalarFieldContainer[int]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    volume: _containers.RepeatedScalarFieldContainer[float]
    sigma: _containers.RepeatedScalarFieldContainer[float]
    snr: _containers.RepeatedScalarFieldContainer[float]
    image: _containers.RepeatedScalarFieldContainer[str]
    log2_fold_change: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, spot: _Optional[_Iterable[int]] = ..., x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., volume: _Optional[_Iterable[float]] = ..., sigma: _Optional[_Iterable[float]] = ..., snr: _Optional[_Iterable[float]] = ..., image: _Optional[_Iterable[str]] = ..., log2_fold_change: _Optional[_Iterable[float]] = ...) -> None: ...

class MakeGelRequest(_message.Message):
    __slots__ = ("plan",)
    PLAN_FIELD_NUMBER: _ClassVar[int]
    plan: GelPlan
    def __init__(self, plan: _Optional[_Union[GelPlan, _Mapping]] = ...) -> None: ...

class MakeGelResponse(_message.Message):
    __slots__ = ("files", "truth")
    FILES_FIELD_NUMBER: _ClassVar[int]
    TRUTH_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[_common_pb2.ObjectRef]
    truth: TrueSpots
    def __init__(self, files: _Optional[_Iterable[_Union[_common_pb2.ObjectRef, _Mapping]]] = ..., truth: _Optional[_Union[TrueSpots, _Mapping]] = ...) -> None: ...

class MakeStudyRequest(_message.Message):
    __slots__ = ("plan", "gels_per_group", "changed_share", "dige")
    PLAN_FIELD_NUMBER: _ClassVar[int]
    GELS_PER_GROUP_FIELD_NUMBER: _ClassVar[int]
    CHANGED_SHARE_FIELD_NUMBER: _ClassVar[int]
    DIGE_FIELD_NUMBER: _ClassVar[int]
    plan: GelPlan
    gels_per_group: int
    changed_share: float
    dige: bool
    def __init__(self, plan: _Optional[_Union[GelPlan, _Mapping]] = ..., gels_per_group: _Optional[int] = ..., changed_share: _Optional[float] = ..., dige: _Optional[bool] = ...) -> None: ...

class MakeStudyResponse(_message.Message):
    __slots__ = ("progress", "files", "truth")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    FILES_FIELD_NUMBER: _ClassVar[int]
    TRUTH_FIELD_NUMBER: _ClassVar[int]
    progress: _common_pb2.Progress
    files: _containers.RepeatedCompositeFieldContainer[_common_pb2.ObjectRef]
    truth: TrueSpots
    def __init__(self, progress: _Optional[_Union[_common_pb2.Progress, _Mapping]] = ..., files: _Optional[_Iterable[_Union[_common_pb2.ObjectRef, _Mapping]]] = ..., truth: _Optional[_Union[TrueSpots, _Mapping]] = ...) -> None: ...

class MakeSlideRequest(_message.Message):
    __slots__ = ("seed", "blocks", "spots", "snr_db", "degrees", "shape", "two_colours")
    SEED_FIELD_NUMBER: _ClassVar[int]
    BLOCKS_FIELD_NUMBER: _ClassVar[int]
    SPOTS_FIELD_NUMBER: _ClassVar[int]
    SNR_DB_FIELD_NUMBER: _ClassVar[int]
    DEGREES_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    TWO_COLOURS_FIELD_NUMBER: _ClassVar[int]
    seed: int
    blocks: _containers.RepeatedScalarFieldContainer[int]
    spots: _containers.RepeatedScalarFieldContainer[int]
    snr_db: float
    degrees: float
    shape: str
    two_colours: bool
    def __init__(self, seed: _Optional[int] = ..., blocks: _Optional[_Iterable[int]] = ..., spots: _Optional[_Iterable[int]] = ..., snr_db: _Optional[float] = ..., degrees: _Optional[float] = ..., shape: _Optional[str] = ..., two_colours: _Optional[bool] = ...) -> None: ...

class TrueFeatures(_message.Message):
    __slots__ = ("block", "row", "column", "id", "x", "y", "signal", "changed")
    BLOCK_FIELD_NUMBER: _ClassVar[int]
    ROW_FIELD_NUMBER: _ClassVar[int]
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    X_FIELD_NUMBER: _ClassVar[int]
    Y_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    CHANGED_FIELD_NUMBER: _ClassVar[int]
    block: _containers.RepeatedScalarFieldContainer[int]
    row: _containers.RepeatedScalarFieldContainer[int]
    column: _containers.RepeatedScalarFieldContainer[int]
    id: _containers.RepeatedScalarFieldContainer[str]
    x: _containers.RepeatedScalarFieldContainer[float]
    y: _containers.RepeatedScalarFieldContainer[float]
    signal: _containers.RepeatedScalarFieldContainer[float]
    changed: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, block: _Optional[_Iterable[int]] = ..., row: _Optional[_Iterable[int]] = ..., column: _Optional[_Iterable[int]] = ..., id: _Optional[_Iterable[str]] = ..., x: _Optional[_Iterable[float]] = ..., y: _Optional[_Iterable[float]] = ..., signal: _Optional[_Iterable[float]] = ..., changed: _Optional[_Iterable[bool]] = ...) -> None: ...

class MakeSlideResponse(_message.Message):
    __slots__ = ("files", "truth")
    FILES_FIELD_NUMBER: _ClassVar[int]
    TRUTH_FIELD_NUMBER: _ClassVar[int]
    files: _containers.RepeatedCompositeFieldContainer[_common_pb2.ObjectRef]
    truth: TrueFeatures
    def __init__(self, files: _Optional[_Iterable[_Union[_common_pb2.ObjectRef, _Mapping]]] = ..., truth: _Optional[_Union[TrueFeatures, _Mapping]] = ...) -> None: ...
