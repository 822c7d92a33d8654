"""Fitting a parametric model to each of many patches."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.threads import in_chunks
from spotcore.patches.fitter import FORM, GROUND, HIGHEST, LOWEST, MOST_STEPS, PEAK, WIDTHS, X, Y, compiled_fitter
from spotcore.patches.records import SpotFits, batch_size, checked_patches, is_cut_off
from spotcore.spots.measurers import Measurer
from spotcore.spots.models.profiles import MODELS, SpotModel

LEAST_EVIDENCE = 20.0  # the fall in squared residual, in residual variances, below which there is no spot
SIDES = ("left", "right", "top", "bottom")
# The lowest, first and highest values, in a patch scaled from 0 to 1. They leave room for a spot that fills it.
PEAK_BOUNDS = (0, 1, 4)
BACKGROUND_BOUNDS = (-2, 0, 1)
LEAST_WIDTH_PX = 0.5  # anything narrower is one pixel
FIRST_WIDTH_SHARE = 0.28  # of the shorter side: the widest spot that is tried as a start


def fit_spots(patches: ArrayLike, model: str = "gaussian", masks: ArrayLike | None = None) -> SpotFits:
    """Fit a spot model, on a constant background, to the bright central spot of each patch.

    Parameters
    ----------
    patches : array_like, shape (n, height, width)
        Signal, 5 to 1,024 px a side.
    model : str
        The name of a spot model, such as ``gaussian``, ``diffusion`` or ``bell-asymmetric``.
    masks : array_like of bool, shape (n, height, width) or (height, width), optional
        Which pixels count. By default all do.

    Returns
    -------
    SpotFits
        A patch that cannot be fitted is flagged, and does not affect the others.

    Raises
    ------
    InputError
        If the patches or masks have the wrong shape or type, or a pixel is not finite.
    PluginError
        If no such model is installed.

    Examples
    --------
    >>> import numpy as np
    >>> import spotcore
    >>> y, x = np.indices((25, 25))
    >>> patch = 10 + 100 * np.exp(-((x - 12) ** 2 + (y - 11) ** 2) / 18)
    >>> fits = spotcore.fit_spots([patch])
    >>> print(fits.peak.round(), fits.background.round())
    [100.] [10.]
    """
    spot_model = MODELS.load(model)
    values = checked_patches(patches)
    all_masks = _checked_masks(masks, values.shape)
    bounds = model_bounds(spot_model, values.shape[1:])
    fitter = compiled_fitter()
    count = len(values)
    parameter_count = bounds.shape[1]
    images = np.empty(values.shape, np.float32)
    fitted = np.zeros((count, parameter_count))
    outcome = np.zeros((count, 2))
    low, scale, pixel_counts, total_squares = np.zeros((4, count))

    def work(first: int, last: int) -> None:
        part = slice(first, last)
        flat = np.array(values[part], float, order="C").reshape(last - first, -1)
        mask = np.array(all_masks[part], bool, order="C").reshape(last - first, -1)
        pixel_counts[part] = mask.sum(axis=1)
        mask[pixel_counts[part] <= parameter_count] = True
        low[part] = flat.min(axis=1, where=mask, initial=np.inf)
        scale[part] = flat.max(axis=1, where=mask, initial=-np.inf) - low[part]
        flat -= low[part, None]
        flat /= np.where(scale[part], scale[part], 1)[:, None]
        masked = flat * mask
        total_squares[part] = np.einsum("ij,ij->i", masked, masked) - masked.sum(axis=1) ** 2 / mask.sum(axis=1)
        sides = np.array(spot_model.sides, np.int64)
        drawn = np.empty_like(flat)
        fitter(spot_model.profile, sides, flat, mask, values.shape[2], bounds, fitted[part], drawn, outcome[part])
        scale[part][pixel_counts[part] <= parameter_count] = np.nan
        images[part] = (drawn * scale[part, None]).reshape(-1, *values.shape[1:])

    in_chunks(work, count, batch_size(values))
    peak = fitted[:, PEAK] * scale
    residual, steps = outcome.T
    widths = {f"width_{side}": np.exp(fitted[:, WIDTHS + n]) for side, n in zip(SIDES, spot_model.sides, strict=True)}
    parameters = pd.DataFrame({"x": fitted[:, X], "y": fitted[:, Y], **widths, "form": fitted[:, FORM]})
    parameters.loc[pixel_counts <= parameter_count] = np.nan
    at_bound = np.delete((fitted <= bounds[LOWEST]) | (fitted >= bounds[HIGHEST]), FORM, axis=1)
    flags = {
        "too_few_pixels": pixel_counts <= parameter_count,
        "no_spot": (total_squares - residual) * (pixel_counts - parameter_count) <= LEAST_EVIDENCE * residual + 1e-12,
        "not_converged": steps >= MOST_STEPS,
        "at_bound": at_bound.any(axis=1),
        "cut_off": is_cut_off(images, peak),
    }
    return SpotFits(
        images=images,
        peak=peak,
        volume=images.sum(axis=(1, 2), dtype=float),
        background=low + fitted[:, GROUND] * scale,
        parameters=parameters.assign(squared_residual=residual * scale**2),
        flags=pd.DataFrame(flags),
    )


def model_bounds(model: SpotModel, shape: tuple[int, ...]) -> Array:
    """Lowest, first and highest parameters, for a patch scaled from 0 to 1. The centre stays in the middle half."""
    across, down = ((side - 1) * np.array([0.25, 0.5, 0.75]) for side in shape[::-1])
    width = np.log([LEAST_WIDTH_PX, max(FIRST_WIDTH_SHARE * min(shape), LEAST_WIDTH_PX), max(shape)])
    widths = np.tile(width, (max(model.sides) + 1, 1))
    return np.array([PEAK_BOUNDS, BACKGROUND_BOUNDS, across, down, model.form, *widths]).T.copy()


def _checked_masks(masks: ArrayLike | None, shape: tuple[int, ...]) -> Array:
    values = np.asarray(np.ones(shape[1:], bool) if masks is None else masks)
    if values.shape not in (shape, shape[1:]) or values.dtype.kind not in "biu":
        cause = f"they are {values.dtype} of shape {values.shape}"
        raise InputError("masks", cause, f"Give booleans of shape {shape} or {shape[1:]}.")
    return np.broadcast_to(values, shape)


def model_measurer(model: str = "gaussian") -> Measurer:
    """The measurer that takes each volume from a fit of this spot model."""
    from spotcore.gels.measure.measurers import PatchMeasurer

    return PatchMeasurer(lambda patches: fit_spots(patches, model).volume)
