"""What the detector's network sees. Each pixel is set against its own surroundings, never against the whole gel."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np

from spotcore.core.arrays import Array
from spotcore.imaging.filters import blur

CHANNELS = 8
SCALES_PX = (0.7, 1.4, 2.8, 5.6, 11.2)
GROUND_SIDE_PX = 41  # wider than any spot that the network looks for
LEAST_TEXTURE = 0.02  # in noises: a clipped ground shows none at all
TEXTURES_PER_UNIT = 4  # heights are linear up to this many, and logarithmic beyond

# The network's outputs.
OUTPUTS = 7
CENTRE_LOGIT, OFFSET_X, OFFSET_Y, LOG_SIGMA_X, LOG_SIGMA_Y, LOG_VOLUME, BACKGROUND = range(OUTPUTS)


@dataclass(frozen=True, eq=False)
class Features:
    """The network's input, and the local scales that its outputs are relative to.

    Attributes
    ----------
    channels : ndarray, shape (rows, columns, 8)
    ground : ndarray
        The signal read from below.
    unit : ndarray
        Of the background above the ground, which comes as an inverse hyperbolic sine.
    height : ndarray
        Of the signal above the ground; a volume comes as the log of its ratio to this.
    """

    channels: Array
    ground: Array
    unit: Array
    height: Array


def local_features(signal: Array) -> Features:
    """From float32 signal in units of its noise, with typical spots of about three pixels' sigma."""
    levels = [blur(signal, scale) for scale in SCALES_PX]
    bands = [finer - coarser for finer, coarser in pairwise(levels)]
    opened = cv2.morphologyEx(levels[1], cv2.MORPH_OPEN, np.ones((GROUND_SIDE_PX, GROUND_SIDE_PX), np.uint8))
    ground = blur(opened, GROUND_SIDE_PX / 5)
    above = signal - ground
    # A geometric mean follows the gaps between spots, and not the spots.
    texture = np.exp(blur(np.log(blur(np.abs(bands[0]), 1.5) + np.float32(LEAST_TEXTURE)), 14))
    unit = TEXTURES_PER_UNIT * texture
    height = np.abs(levels[1] - ground) + unit

    channels = [
        np.arcsinh(above / unit) / 2 - 1,
        np.arcsinh((signal - levels[0]) / texture) / 2,
        np.arcsinh(bands[0] / texture) / 2,
        above / (blur(height, 4) + unit) - np.float32(0.5),
    ]
    for band, scale in zip(bands, SCALES_PX, strict=False):
        channels.append(band / np.sqrt(blur(band * band, 3.5 * scale) + texture * texture))
    return Features(cv2.merge(channels), ground, unit, height)
