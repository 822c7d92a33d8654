"""Reconstructing the central spot of each patch with the autoencoder."""

import cv2
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.autoencoder.backends import BACKENDS, Backend
from spotcore.autoencoder.scaling import SIDE, to_network
from spotcore.core.arrays import Array
from spotcore.core.threads import in_chunks
from spotcore.gels.measure.measurers import PatchMeasurer
from spotcore.patches.records import SpotFits, batch_size, checked_patches, is_cut_off

LEAST_EVIDENCE = 5.0  # the spot's size against the noise, in standard deviations, below which it is flagged


def reconstruct_spots(
    patches: ArrayLike, *, background: bool = False, backend: str | Backend = "onnx", **options: object
) -> SpotFits:
    """The bright, central spot of each of (n, height, width) patches, without its neighbours and noise.

    With ``background``, the images keep their constant background. Peak and volume are read off the reconstruction;
    ``parameters`` has those that the bottleneck predicts. ``options`` go to the back end: ``onnx`` takes ``model``.
    """
    values, network = checked_patches(patches), _backend(backend, options)
    images, head, absent = np.empty(values.shape, np.float32), np.empty((len(values), 3)), np.empty(len(values), bool)

    def work(first: int, last: int) -> None:
        part = slice(first, last)
        inputs, offset, scale = to_network(_resized(values[part], (SIDE, SIDE)))
        spots, parameters = network.reconstruct(inputs)
        images[part] = _resized(spots[..., 0], values.shape[1:]) * scale[:, None, None]
        head[part] = _in_own_units(parameters, offset, scale, values.shape)
        noise = np.abs(np.diff(values[part].astype(np.float32), 2, axis=2)).mean(axis=(1, 2)) / 1.95
        absent[part] = np.linalg.norm(images[part].astype(float), axis=(1, 2)) <= LEAST_EVIDENCE * noise

    in_chunks(work, len(values), batch_size(values))
    peak, volume = images.max(axis=(1, 2)).astype(float), images.sum(axis=(1, 2), dtype=float)
    flags = pd.DataFrame({"no_spot": absent, "cut_off": is_cut_off(images, peak)})
    if background:
        images += head[:, 2, None, None].astype(np.float32)
    return SpotFits(images, peak, volume, head[:, 2], pd.DataFrame(head[:, :2], columns=["peak", "volume"]), flags)


def predict_spots(patches: ArrayLike, *, backend: str | Backend = "onnx", **options: object) -> pd.DataFrame:
    """``peak``, ``volume`` and ``background`` of each patch's central spot, from the encoder and its head alone."""
    values, network = checked_patches(patches), _backend(backend, options)
    head = np.empty((len(values), 3))

    def work(first: int, last: int) -> None:
        inputs, offset, scale = to_network(_resized(values[first:last], (SIDE, SIDE)))
        head[first:last] = _in_own_units(network.predict(inputs), offset, scale, values.shape)

    in_chunks(work, len(values), batch_size(values))
    return pd.DataFrame(head, columns=["peak", "volume", "background"])


def autoencoder_measurer(backend: str | Backend = "onnx") -> PatchMeasurer:
    return PatchMeasurer(lambda patches: reconstruct_spots(patches, backend=backend).volume)


def _backend(backend: str | Backend, options: dict[str, object]) -> Backend:
    return BACKENDS.load(backend, **options) if isinstance(backend, str) else backend


def _in_own_units(parameters: Array, offset: Array, scale: Array, shape: tuple[int, ...]) -> Array:
    log_peak, log_volume, level = parameters.T.astype(float)
    pixel = shape[1] * shape[2] / SIDE**2
    return np.stack([scale * np.exp(log_peak), scale * pixel * np.exp(log_volume), offset + scale * level], axis=1)


def _resized(images: Array, shape: tuple[int, ...]) -> Array:
    if images.shape[1:] == shape:
        return images
    method = cv2.INTER_AREA if images[0].size > np.prod(shape) else cv2.INTER_LINEAR
    return np.array([cv2.resize(image.astype(float), shape[::-1], interpolation=method) for image in images])
