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
SECOND_DIFFERENCE_SDS = 1.95  # the mean size of a second difference of white noise


def reconstruct_spots(
    patches: ArrayLike, *, background: bool = False, backend: str | Backend = "onnx", **options: object
) -> SpotFits:
    """Redraw the bright central spot of each patch, without its neighbours and noise.

    Parameters
    ----------
    patches : array_like, shape (n, height, width)
        Signal, 5 to 1,024 px a side.
    background : bool
        Keep the constant background in the images.
    backend : str or Backend
        Where the network runs; by default in this process.
    **options
        For the back end. ``onnx`` takes ``model``, a folder from ``spotcore train``.

    Returns
    -------
    SpotFits
        Peak and volume are read off the images; ``parameters`` has those that `predict_spots` gives.

    Raises
    ------
    InputError
        If the patches have the wrong shape or type, or a pixel is not finite.
    PluginError
        If no such back end is installed.

    Examples
    --------
    >>> import numpy as np
    >>> import spotcore
    >>> y, x = np.indices((56, 56))
    >>> patch = 10 + 100 * np.exp(-((x - 28) ** 2 + (y - 28) ** 2) / 50)
    >>> fits = spotcore.reconstruct_spots([patch])
    >>> print(fits.images.shape, fits.peak.round(-1))
    (1, 56, 56) [100.]
    """
    values = checked_patches(patches)
    network = _backend(backend, options)
    images = np.empty(values.shape, np.float32)
    predicted = np.empty((len(values), 3))
    has_no_spot = np.empty(len(values), bool)

    def work(first: int, last: int) -> None:
        part = slice(first, last)
        inputs, offset, scale = to_network(_resized(values[part], (SIDE, SIDE)))
        spots, parameters = network.reconstruct(inputs)
        images[part] = _resized(spots[..., 0], values.shape[1:]) * scale[:, None, None]
        predicted[part] = _in_patch_units(parameters, offset, scale, values.shape)
        noise = np.abs(np.diff(values[part].astype(np.float32), 2, axis=2)).mean(axis=(1, 2)) / SECOND_DIFFERENCE_SDS
        has_no_spot[part] = np.linalg.norm(images[part].astype(float), axis=(1, 2)) <= LEAST_EVIDENCE * noise

    in_chunks(work, len(values), batch_size(values))
    peak = images.max(axis=(1, 2)).astype(float)
    volume = images.sum(axis=(1, 2), dtype=float)
    flags = pd.DataFrame({"no_spot": has_no_spot, "cut_off": is_cut_off(images, peak)})
    if background:
        images += predicted[:, 2, None, None].astype(np.float32)
    return SpotFits(
        images, peak, volume, predicted[:, 2], pd.DataFrame(predicted[:, :2], columns=["peak", "volume"]), flags
    )


def predict_spots(patches: ArrayLike, *, backend: str | Backend = "onnx", **options: object) -> pd.DataFrame:
    """Estimate the size of each patch's central spot without drawing it, which is faster.

    Parameters
    ----------
    patches : array_like, shape (n, height, width)
        Signal, 5 to 1,024 px a side.
    backend : str or Backend
        Where the network runs; by default in this process.
    **options
        For the back end, as in `reconstruct_spots`.

    Returns
    -------
    DataFrame
        A row for each patch: ``peak``, ``volume`` and ``background``, in the patches' units.

    Raises
    ------
    InputError
        If the patches have the wrong shape or type, or a pixel is not finite.
    PluginError
        If no such back end is installed.

    Examples
    --------
    >>> import numpy as np
    >>> import spotcore
    >>> y, x = np.indices((56, 56))
    >>> patch = 10 + 100 * np.exp(-((x - 28) ** 2 + (y - 28) ** 2) / 50)
    >>> spotcore.predict_spots([patch])["peak"].round(-1).tolist()
    [100.0]
    """
    values = checked_patches(patches)
    network = _backend(backend, options)
    predicted = np.empty((len(values), 3))

    def work(first: int, last: int) -> None:
        inputs, offset, scale = to_network(_resized(values[first:last], (SIDE, SIDE)))
        predicted[first:last] = _in_patch_units(network.predict(inputs), offset, scale, values.shape)

    in_chunks(work, len(values), batch_size(values))
    return pd.DataFrame(predicted, columns=["peak", "volume", "background"])


def autoencoder_measurer(backend: str | Backend = "onnx") -> PatchMeasurer:
    """The measurer that takes each volume from the network's reconstruction."""
    return PatchMeasurer(lambda patches: reconstruct_spots(patches, backend=backend).volume)


def _backend(backend: str | Backend, options: dict[str, object]) -> Backend:
    return BACKENDS.load(backend, **options) if isinstance(backend, str) else backend


def _in_patch_units(parameters: Array, offset: Array, scale: Array, shape: tuple[int, ...]) -> Array:
    log_peak, log_volume, level = parameters.T.astype(float)
    pixel_area = shape[1] * shape[2] / SIDE**2
    return np.stack([scale * np.exp(log_peak), scale * pixel_area * np.exp(log_volume), offset + scale * level], axis=1)


def _resized(images: Array, shape: tuple[int, ...]) -> Array:
    if images.shape[1:] == shape:
        return images
    method = cv2.INTER_AREA if images[0].size > np.prod(shape) else cv2.INTER_LINEAR
    return np.array([cv2.resize(image.astype(float), shape[::-1], interpolation=method) for image in images])
