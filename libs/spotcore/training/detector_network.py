"""The detector's network in Keras, a small U-Net, and its loss."""

from typing import Any

import keras
from keras import layers, ops

from spotcore.gels.detect import features
from spotcore.training.detector_data import CENTRE_WEIGHT, CROP_SIDE_PX, CROPS_PER_BATCH, SHAPE_WEIGHT, VOLUME_WEIGHT

WIDTHS = (32, 48, 64, 64)  # at a half, a quarter, an eighth and a sixteenth of the resolution
STEADINESS = 1.0  # the weight of a crop agreeing with its shifted mirror image
RIM_PX = 16  # of a crop, where the two views see different surroundings
FIRST_OUTPUTS = (-4.0, 0.0, 0.0, 1.0, 1.0, 1.5, 0.5)


def build_detector() -> Any:
    """From ``features`` of any size that 16 divides, to ``maps`` of that size."""

    def convolve(x: Any, channels: int, size: int = 3, stride: int = 1) -> Any:
        return layers.Conv2D(channels, size, stride, "same", activation="relu", kernel_initializer="he_uniform")(x)

    def residual(x: Any) -> Any:
        change = layers.Conv2D(x.shape[-1], 3, padding="same", kernel_initializer="zeros")(convolve(x, x.shape[-1]))
        return layers.ReLU()(layers.Add()([x, change]))

    inputs = keras.Input((None, None, features.CHANNELS), name="features")
    x = convolve(convolve(inputs, WIDTHS[0], 4, 2), WIDTHS[0])
    skips = []
    for width in WIDTHS[1:]:
        skips.append(x)
        x = residual(convolve(x, width, 4, 2))
    for skip in skips[::-1]:
        x = layers.Conv2DTranspose(skip.shape[-1], 2, 2)(x)
        x = residual(layers.Add()([x, skip]))
    first = keras.initializers.Constant(list(FIRST_OUTPUTS))
    last = layers.Conv2DTranspose(features.OUTPUTS, 4, 2, "same", kernel_initializer="zeros", bias_initializer=first)
    return keras.Model(inputs, layers.Identity(name="maps", dtype="float32")(last(x)))


def detector_loss(maps: Any, targets: Any, shift: Any) -> Any:
    """The errors against the truth, and the disagreement between two views of one crop."""
    return 30 * (_error(maps, targets) + STEADINESS * _disagreement(maps, shift))


def _error(maps: Any, targets: Any) -> Any:
    """Cross-entropy of the centres' marks, and absolute errors of the rest."""
    logit = maps[..., features.CENTRE_LOGIT]
    mark = targets[..., features.CENTRE_LOGIT]
    centres = targets[..., CENTRE_WEIGHT] * (ops.softplus(logit) - mark * logit)
    errors = ops.sqrt((maps[..., 1:] - targets[..., 1 : features.OUTPUTS]) ** 2 + 1e-3)
    shapes = targets[..., SHAPE_WEIGHT] * ops.sum(errors[..., :4], axis=-1)
    volumes = targets[..., VOLUME_WEIGHT] * errors[..., features.LOG_VOLUME - 1]
    return ops.mean(centres + 0.3 * shapes + 0.6 * volumes + 0.04 * errors[..., features.BACKGROUND - 1])


def _disagreement(maps: Any, shift: Any) -> Any:
    size = (CROPS_PER_BATCH, CROP_SIDE_PX - 2 * RIM_PX, CROP_SIDE_PX - 2 * RIM_PX, features.OUTPUTS)
    signs = [-1.0 if output == features.OFFSET_X else 1.0 for output in range(features.OUTPUTS)]
    first = ops.slice(maps[:CROPS_PER_BATCH], (0, RIM_PX, RIM_PX, 0), size)
    second = ops.slice(maps[CROPS_PER_BATCH:, :, ::-1] * signs, (0, RIM_PX - shift[0], RIM_PX - shift[1], 0), size)
    marks = [ops.sigmoid(view[..., features.CENTRE_LOGIT]) for view in (first, second)]
    gaps = ops.sqrt((first[..., 1:] - second[..., 1:]) ** 2 + 1e-4)
    shapes = ops.stop_gradient(marks[0] * marks[1]) * ops.sum(gaps[..., :-1], axis=-1)
    return ops.mean(ops.sqrt((marks[0] - marks[1]) ** 2 + 1e-5) + 0.25 * shapes + 0.03 * gaps[..., -1])
