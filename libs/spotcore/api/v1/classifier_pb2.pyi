from spotcore.api.v1 import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ComputeTextureRequest(_message.Message):
    __slots__ = ("regions", "masks", "normalization", "bits")
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    MASKS_FIELD_NUMBER: _ClassVar[int]
    NORMALIZATION_FIELD_NUMBER: _ClassVar[int]
    BITS_FIELD_NUMBER: _ClassVar[int]
    regions: _common_pb2.Tensor
    masks: _common_pb2.Tensor
    normalization: str
    bits: int
    def __init__(self, regions: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., masks: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., normalization: _Optional[str] = ..., bits: _Optional[int] = ...) -> None: ...

class ComputeTextureResponse(_message.Message):
    __slots__ = ("names", "features")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    features: _common_pb2.Tensor
    def __init__(self, names: _Optional[_Iterable[str]] = ..., features: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Machine(_message.Message):
    __slots__ = ("chosen", "mean", "scale", "vectors", "weights", "intercepts", "sigmoid", "kernel", "sigma", "degree")
    CHOSEN_FIELD_NUMBER: _ClassVar[int]
    MEAN_FIELD_NUMBER: _ClassVar[int]
    SCALE_FIELD_NUMBER: _ClassVar[int]
    VECTORS_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    INTERCEPTS_FIELD_NUMBER: _ClassVar[int]
    SIGMOID_FIELD_NUMBER: _ClassVar[int]
    KERNEL_FIELD_NUMBER: _ClassVar[int]
    SIGMA_FIELD_NUMBER: _ClassVar[int]
    DEGREE_FIELD_NUMBER: _ClassVar[int]
    chosen: _common_pb2.Tensor
    mean: _common_pb2.Tensor
    scale: _common_pb2.Tensor
    vectors: _common_pb2.Tensor
    weights: _common_pb2.Tensor
    intercepts: _common_pb2.Tensor
    sigmoid: _common_pb2.Tensor
    kernel: str
    sigma: float
    degree: int
    def __init__(self, chosen: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., mean: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., scale: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., vectors: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., weights: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., intercepts: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., sigmoid: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., kernel: _Optional[str] = ..., sigma: _Optional[float] = ..., degree: _Optional[int] = ...) -> None: ...

class TrainProteinModelRequest(_message.Message):
    __slots__ = ("regions", "is_protein", "gels", "generations", "trials")
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    IS_PROTEIN_FIELD_NUMBER: _ClassVar[int]
    GELS_FIELD_NUMBER: _ClassVar[int]
    GENERATIONS_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    regions: _common_pb2.Tensor
    is_protein: _containers.RepeatedScalarFieldContainer[bool]
    gels: _containers.RepeatedScalarFieldContainer[int]
    generations: int
    trials: int
    def __init__(self, regions: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., is_protein: _Optional[_Iterable[bool]] = ..., gels: _Optional[_Iterable[int]] = ..., generations: _Optional[int] = ..., trials: _Optional[int] = ...) -> None: ...

class Trials(_message.Message):
    __slots__ = ("split", "accuracy", "sensitivity", "specificity", "f")
    SPLIT_FIELD_NUMBER: _ClassVar[int]
    ACCURACY_FIELD_NUMBER: _ClassVar[int]
    SENSITIVITY_FIELD_NUMBER: _ClassVar[int]
    SPECIFICITY_FIELD_NUMBER: _ClassVar[int]
    F_FIELD_NUMBER: _ClassVar[int]
    split: _containers.RepeatedScalarFieldContainer[str]
    accuracy: _containers.RepeatedScalarFieldContainer[float]
    sensitivity: _containers.RepeatedScalarFieldContainer[float]
    specificity: _containers.RepeatedScalarFieldContainer[float]
    f: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, split: _Optional[_Iterable[str]] = ..., accuracy: _Optional[_Iterable[float]] = ..., sensitivity: _Optional[_Iterable[float]] = ..., specificity: _Optional[_Iterable[float]] = ..., f: _Optional[_Iterable[float]] = ...) -> None: ...

class TrainProteinModelResponse(_message.Message):
    __slots__ = ("progress", "model", "trials", "file")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    TRIALS_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    progress: _common_pb2.Progress
    model: Machine
    trials: Trials
    file: _common_pb2.ObjectRef
    def __init__(self, progress: _Optional[_Union[_common_pb2.Progress, _Mapping]] = ..., model: _Optional[_Union[Machine, _Mapping]] = ..., trials: _Optional[_Union[Trials, _Mapping]] = ..., file: _Optional[_Union[_common_pb2.ObjectRef, _Mapping]] = ...) -> None: ...

class ScoreRegionsRequest(_message.Message):
    __slots__ = ("regions", "model")
    REGIONS_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    regions: _common_pb2.Tensor
    model: Machine
    def __init__(self, regions: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., model: _Optional[_Union[Machine, _Mapping]] = ...) -> None: ...

class ScoreRegionsResponse(_message.Message):
    __slots__ = ("probabilities",)
    PROBABILITIES_FIELD_NUMBER: _ClassVar[int]
    probabilities: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, probabilities: _Optional[_Iterable[float]] = ...) -> None: ...

class FindComponentsRequest(_message.Message):
    __slots__ = ("values", "count", "standardize")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    STANDARDIZE_FIELD_NUMBER: _ClassVar[int]
    values: _common_pb2.Tensor
    count: int
    standardize: bool
    def __init__(self, values: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., count: _Optional[int] = ..., standardize: _Optional[bool] = ...) -> None: ...

class Components(_message.Message):
    __slots__ = ("scores", "shares", "outliers")
    SCORES_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    OUTLIERS_FIELD_NUMBER: _ClassVar[int]
    scores: _common_pb2.Tensor
    shares: _containers.RepeatedScalarFieldContainer[float]
    outliers: _containers.RepeatedScalarFieldContainer[bool]
    def __init__(self, scores: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., shares: _Optional[_Iterable[float]] = ..., outliers: _Optional[_Iterable[bool]] = ...) -> None: ...

class FindComponentsResponse(_message.Message):
    __slots__ = ("components",)
    COMPONENTS_FIELD_NUMBER: _ClassVar[int]
    components: Components
    def __init__(self, components: _Optional[_Union[Components, _Mapping]] = ...) -> None: ...

class ClassifyRequest(_message.Message):
    __slots__ = ("values", "labels", "subjects", "batches", "classifier", "scaling", "permutations")
    VALUES_FIELD_NUMBER: _ClassVar[int]
    LABELS_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    BATCHES_FIELD_NUMBER: _ClassVar[int]
    CLASSIFIER_FIELD_NUMBER: _ClassVar[int]
    SCALING_FIELD_NUMBER: _ClassVar[int]
    PERMUTATIONS_FIELD_NUMBER: _ClassVar[int]
    values: _common_pb2.Tensor
    labels: _containers.RepeatedScalarFieldContainer[int]
    subjects: _containers.RepeatedScalarFieldContainer[int]
    batches: _containers.RepeatedScalarFieldContainer[int]
    classifier: str
    scaling: str
    permutations: int
    def __init__(self, values: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., labels: _Optional[_Iterable[int]] = ..., subjects: _Optional[_Iterable[int]] = ..., batches: _Optional[_Iterable[int]] = ..., classifier: _Optional[str] = ..., scaling: _Optional[str] = ..., permutations: _Optional[int] = ...) -> None: ...

class ComponentFigures(_message.Message):
    __slots__ = ("component", "r2x", "r2y", "q2", "r2x_cumulative", "r2y_cumulative", "q2_cumulative")
    COMPONENT_FIELD_NUMBER: _ClassVar[int]
    R2X_FIELD_NUMBER: _ClassVar[int]
    R2Y_FIELD_NUMBER: _ClassVar[int]
    Q2_FIELD_NUMBER: _ClassVar[int]
    R2X_CUMULATIVE_FIELD_NUMBER: _ClassVar[int]
    R2Y_CUMULATIVE_FIELD_NUMBER: _ClassVar[int]
    Q2_CUMULATIVE_FIELD_NUMBER: _ClassVar[int]
    component: _containers.RepeatedScalarFieldContainer[int]
    r2x: _containers.RepeatedScalarFieldContainer[float]
    r2y: _containers.RepeatedScalarFieldContainer[float]
    q2: _containers.RepeatedScalarFieldContainer[float]
    r2x_cumulative: _containers.RepeatedScalarFieldContainer[float]
    r2y_cumulative: _containers.RepeatedScalarFieldContainer[float]
    q2_cumulative: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, component: _Optional[_Iterable[int]] = ..., r2x: _Optional[_Iterable[float]] = ..., r2y: _Optional[_Iterable[float]] = ..., q2: _Optional[_Iterable[float]] = ..., r2x_cumulative: _Optional[_Iterable[float]] = ..., r2y_cumulative: _Optional[_Iterable[float]] = ..., q2_cumulative: _Optional[_Iterable[float]] = ...) -> None: ...

class PermutedFigures(_message.Message):
    __slots__ = ("correlation", "r2y", "q2")
    CORRELATION_FIELD_NUMBER: _ClassVar[int]
    R2Y_FIELD_NUMBER: _ClassVar[int]
    Q2_FIELD_NUMBER: _ClassVar[int]
    correlation: _containers.RepeatedScalarFieldContainer[float]
    r2y: _containers.RepeatedScalarFieldContainer[float]
    q2: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, correlation: _Optional[_Iterable[float]] = ..., r2y: _Optional[_Iterable[float]] = ..., q2: _Optional[_Iterable[float]] = ...) -> None: ...

class Conventional(_message.Message):
    __slots__ = ("components", "by_component", "rmsee", "scores", "vip", "permutations")
    COMPONENTS_FIELD_NUMBER: _ClassVar[int]
    BY_COMPONENT_FIELD_NUMBER: _ClassVar[int]
    RMSEE_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    VIP_FIELD_NUMBER: _ClassVar[int]
    PERMUTATIONS_FIELD_NUMBER: _ClassVar[int]
    components: int
    by_component: ComponentFigures
    rmsee: float
    scores: _common_pb2.Tensor
    vip: _containers.RepeatedScalarFieldContainer[float]
    permutations: PermutedFigures
    def __init__(self, components: _Optional[int] = ..., by_component: _Optional[_Union[ComponentFigures, _Mapping]] = ..., rmsee: _Optional[float] = ..., scores: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., vip: _Optional[_Iterable[float]] = ..., permutations: _Optional[_Union[PermutedFigures, _Mapping]] = ...) -> None: ...

class Discrimination(_message.Message):
    __slots__ = ("q2", "accuracy", "balanced_accuracy", "p_value", "folds", "repeats", "scores", "permuted_q2", "conventional", "model")
    class ModelEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Tensor
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...
    Q2_FIELD_NUMBER: _ClassVar[int]
    ACCURACY_FIELD_NUMBER: _ClassVar[int]
    BALANCED_ACCURACY_FIELD_NUMBER: _ClassVar[int]
    P_VALUE_FIELD_NUMBER: _ClassVar[int]
    FOLDS_FIELD_NUMBER: _ClassVar[int]
    REPEATS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    PERMUTED_Q2_FIELD_NUMBER: _ClassVar[int]
    CONVENTIONAL_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    q2: float
    accuracy: float
    balanced_accuracy: float
    p_value: float
    folds: int
    repeats: int
    scores: _common_pb2.Tensor
    permuted_q2: _containers.RepeatedScalarFieldContainer[float]
    conventional: Conventional
    model: _containers.MessageMap[str, _common_pb2.Tensor]
    def __init__(self, q2: _Optional[float] = ..., accuracy: _Optional[float] = ..., balanced_accuracy: _Optional[float] = ..., p_value: _Optional[float] = ..., folds: _Optional[int] = ..., repeats: _Optional[int] = ..., scores: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., permuted_q2: _Optional[_Iterable[float]] = ..., conventional: _Optional[_Union[Conventional, _Mapping]] = ..., model: _Optional[_Mapping[str, _common_pb2.Tensor]] = ...) -> None: ...

class ClassifyResponse(_message.Message):
    __slots__ = ("progress", "discrimination")
    PROGRESS_FIELD_NUMBER: _ClassVar[int]
    DISCRIMINATION_FIELD_NUMBER: _ClassVar[int]
    progress: _common_pb2.Progress
    discrimination: Discrimination
    def __init__(self, progress: _Optional[_Union[_common_pb2.Progress, _Mapping]] = ..., discrimination: _Optional[_Union[Discrimination, _Mapping]] = ...) -> None: ...

class PredictClassesRequest(_message.Message):
    __slots__ = ("values", "classifier", "model")
    class ModelEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _common_pb2.Tensor
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...
    VALUES_FIELD_NUMBER: _ClassVar[int]
    CLASSIFIER_FIELD_NUMBER: _ClassVar[int]
    MODEL_FIELD_NUMBER: _ClassVar[int]
    values: _common_pb2.Tensor
    classifier: str
    model: _containers.MessageMap[str, _common_pb2.Tensor]
    def __init__(self, values: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., classifier: _Optional[str] = ..., model: _Optional[_Mapping[str, _common_pb2.Tensor]] = ...) -> None: ...

class PredictClassesResponse(_message.Message):
    __slots__ = ("scores",)
    SCORES_FIELD_NUMBER: _ClassVar[int]
    scores: _common_pb2.Tensor
    def __init__(self, scores: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ...) -> None: ...

class Samples(_message.Message):
    __slots__ = ("group", "level", "subject", "batch", "gel", "dye", "against")
    GROUP_FIELD_NUMBER: _ClassVar[int]
    LEVEL_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    GEL_FIELD_NUMBER: _ClassVar[int]
    DYE_FIELD_NUMBER: _ClassVar[int]
    AGAINST_FIELD_NUMBER: _ClassVar[int]
    group: _containers.RepeatedScalarFieldContainer[str]
    level: _containers.RepeatedScalarFieldContainer[str]
    subject: _containers.RepeatedScalarFieldContainer[str]
    batch: _containers.RepeatedScalarFieldContainer[str]
    gel: _containers.RepeatedScalarFieldContainer[str]
    dye: _containers.RepeatedScalarFieldContainer[str]
    against: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, group: _Optional[_Iterable[str]] = ..., level: _Optional[_Iterable[str]] = ..., subject: _Optional[_Iterable[str]] = ..., batch: _Optional[_Iterable[str]] = ..., gel: _Optional[_Iterable[str]] = ..., dye: _Optional[_Iterable[str]] = ..., against: _Optional[_Iterable[str]] = ...) -> None: ...

class CompareRequest(_message.Message):
    __slots__ = ("log2_volumes", "samples", "baseline", "factor", "contrasts")
    LOG2_VOLUMES_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    BASELINE_FIELD_NUMBER: _ClassVar[int]
    FACTOR_FIELD_NUMBER: _ClassVar[int]
    CONTRASTS_FIELD_NUMBER: _ClassVar[int]
    log2_volumes: _common_pb2.Tensor
    samples: Samples
    baseline: str
    factor: str
    contrasts: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, log2_volumes: _Optional[_Union[_common_pb2.Tensor, _Mapping]] = ..., samples: _Optional[_Union[Samples, _Mapping]] = ..., baseline: _Optional[str] = ..., factor: _Optional[str] = ..., contrasts: _Optional[_Iterable[str]] = ...) -> None: ...

class Differential(_message.Message):
    __slots__ = ("spot", "contrast", "log2_fold_change", "ci_low", "ci_high", "statistic", "p_value", "q_value", "samples")
    SPOT_FIELD_NUMBER: _ClassVar[int]
    CONTRAST_FIELD_NUMBER: _ClassVar[int]
    LOG2_FOLD_CHANGE_FIELD_NUMBER: _ClassVar[int]
    CI_LOW_FIELD_NUMBER: _ClassVar[int]
    CI_HIGH_FIELD_NUMBER: _ClassVar[int]
    STATISTIC_FIELD_NUMBER: _ClassVar[int]
    P_VALUE_FIELD_NUMBER: _ClassVar[int]
    Q_VALUE_FIELD_NUMBER: _ClassVar[int]
    SAMPLES_FIELD_NUMBER: _ClassVar[int]
    spot: _containers.RepeatedScalarFieldContainer[int]
    contrast: _containers.RepeatedScalarFieldContainer[str]
    log2_fold_change: _containers.RepeatedScalarFieldContainer[float]
    ci_low: _containers.RepeatedScalarFieldContainer[float]
    ci_high: _containers.RepeatedScalarFieldContainer[float]
    statistic: _containers.RepeatedScalarFieldContainer[float]
    p_value: _containers.RepeatedScalarFieldContainer[float]
    q_value: _containers.RepeatedScalarFieldContainer[float]
    samples: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, spot: _Optional[_Iterable[int]] = ..., contrast: _Optional[_Iterable[str]] = ..., log2_fold_change: _Optional[_Iterable[float]] = ..., ci_low: _Optional[_Iterable[float]] = ..., ci_high: _Optional[_Iterable[float]] = ..., statistic: _Optional[_Iterable[float]] = ..., p_value: _Optional[_Iterable[float]] = ..., q_value: _Optional[_Iterable[float]] = ..., samples: _Optional[_Iterable[int]] = ...) -> None: ...

class CompareResponse(_message.Message):
    __slots__ = ("differential", "groups", "sizes", "notes")
    DIFFERENTIAL_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    SIZES_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    differential: Differential
    groups: _containers.RepeatedScalarFieldContainer[str]
    sizes: _containers.RepeatedScalarFieldContainer[int]
    notes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, differential: _Optional[_Union[Differential, _Mapping]] = ..., groups: _Optional[_Iterable[str]] = ..., sizes: _Optional[_Iterable[int]] = ..., notes: _Optional[_Iterable[str]] = ...) -> None: ...
