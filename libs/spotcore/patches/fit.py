"""Fitting a parametric model to each of many patches."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.threads import in_chunks
from spotcore.patches.fitter import FORM, GROUND, MOST_STEPS, PEAK, WIDTHS, X, Y, compiled_fitter
from spotcore.patches.records import SpotFits, batch_size, checked_patches, is_cut_off
from spotcore.spots.measurers import Measurer
from spotcore.spots.models.profiles import MODELS, SpotModel

LEAST_EVIDENCE = 20.0  # the fall in squared residual, in residual variances, below which there is no spot
SIDES = ("left", "right", "top", "bottom")


def fit_spots(patches: ArrayLike, model: str = "gaussian", masks: ArrayLike | None = None) -> SpotFits:
    """Fit ``model`` on a constant background to the bright, central spot of each of (n, height, width) patches.

    ``masks`` say which pixels count, for each patch or for all. A hopeless patch is flagged; it fails no other.
    """
    chosen, values = MODELS.load(model), checked_patches(patches)
    used = _checked_masks(masks, values.shape)
    bounds, fitter = model_bounds(chosen, values.shape[1:]), compiled_fitter()
    count, size = len(values), bounds.shape[1]
    images, fitted, outcome = np.empty(values.shape, np.float32), np.zeros((count, size)), np.zeros((count, 2))
    low, scale, pixels, spread = np.zeros((4, count))

    def work(first: int, last: int) -> None:
        part = slice(first, last)
        flat, mask = (
            np.array(array[part], kind, order="C").reshape(last - first, -1)
            for array, kind in ((values, float), (used, bool))
        )
        pixels[part] = mask.sum(axis=1)
        mask[pixels[part] <= size] = True
        low[part] = flat.min(axis=1, where=mask, initial=np.inf)
        scale[part] = flat.max(axis=1, where=mask, initial=-np.inf) - low[part]
        flat -= low[part, None]
        flat /= np.where(scale[part], scale[part], 1)[:, None]
        seen = flat * mask
        spread[part] = np.einsum("ij,ij->i", seen, seen) - seen.sum(axis=1) ** 2 / mask.sum(axis=1)
        sides, drawn = np.array(chosen.sides, np.int64), np.empty_like(flat)
        fitter(chosen.profile, sides, flat, mask, values.shape[2], bounds, fitted[part], drawn, outcome[part])
        scale[part][pixels[part] <= size] = np.nan
        images[part] = (drawn * scale[part, None]).reshape(-1, *values.shape[1:])

    in_chunks(work, count, batch_size(values))
    peak, (residual, steps) = fitted[:, PEAK] * scale, outcome.T
    widths = {f"width_{side}": np.exp(fitted[:, WIDTHS + n]) for side, n in zip(SIDES, chosen.sides, strict=True)}
    parameters = pd.DataFrame({"x": fitted[:, X], "y": fitted[:, Y], **widths, "form": fitted[:, FORM]})
    parameters.loc[pixels <= size] = np.nan
    at_bound = np.delete((fitted <= bounds[0]) | (fitted >= bounds[2]), FORM, axis=1)
    flags = {
        "too_few_pixels": pixels <= size,
        "no_spot": (spread - residual) * (pixels - size) <= LEAST_EVIDENCE * residual + 1e-12,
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
    width = np.log([0.5, max(0.28 * min(shape), 0.5), max(shape)])
    return np.array([[0, 1, 4], [-2, 0, 1], across, down, model.form, *[width] * (max(model.sides) + 1)]).T.copy()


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
