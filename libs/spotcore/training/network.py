"""The autoencoder in Keras: three downsamplings, a dense bottleneck with a parameter head, and a decoder."""

from typing import Any

import keras
from keras import layers

from spotcore.autoencoder.scaling import SIDE

TYPICAL_LOG_VOLUME = 5.5  # in the network's units; the head starts there
BOTTLENECK = 160  # units of the bottleneck


def build_network(*, skips: bool, width: int) -> Any:
    """Outputs ``spots``, and ``parameters`` straight from the bottleneck: log peak, log volume and background."""

    def convolve(x: Any, channels: int, size: int = 3, stride: int = 1) -> Any:
        return layers.Conv2D(channels, size, stride, "same", activation="relu", kernel_initializer="he_uniform")(x)

    def dense(x: Any, units: int) -> Any:
        return layers.Dense(units, "relu", kernel_initializer="he_uniform")(x)

    patches = keras.Input((SIDE, SIDE, 1), name="patches")
    fine = convolve(patches, width, 4, 2)
    middle = convolve(convolve(fine, 2 * width, 3, 2), 2 * width)
    coarse = convolve(convolve(middle, 3 * width, 3, 2), 3 * width)
    code = dense(dense(layers.Flatten()(coarse), BOTTLENECK), BOTTLENECK)
    head = layers.Dense(3, kernel_initializer="zeros", bias_initializer=_constant(0, TYPICAL_LOG_VOLUME, 0))
    parameters = layers.Identity(name="parameters")(head(dense(code, 96)))

    x = layers.Reshape((7, 7, 3 * width))(dense(code, 7 * 7 * 3 * width))
    for skip, channels in ((coarse, 3 * width), (middle, 2 * width)):
        x = convolve(layers.Add()([x, skip]) if skips else x, channels)
        x = layers.Conv2DTranspose(channels - width, 2, 2, activation="relu")(x)
    x = convolve(layers.Add()([x, fine]) if skips else x, width)
    last = layers.Conv2DTranspose(1, 4, 2, "same", kernel_initializer="zeros", bias_initializer=_constant(-3))
    # Softplus lets the far field be exactly dark; noise there would add up in the volume.
    spots = layers.Activation("softplus", name="spots")(last(x))
    return keras.Model(patches, {"spots": spots, "parameters": parameters})


def _constant(*values: float) -> Any:
    return keras.initializers.Constant(list(values))
