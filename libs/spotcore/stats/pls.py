"""Partial least squares, for many training sets of one table at once.

A fit needs the table only through X X' v. So the table is never copied, scaled or deflated: each training set is a
mask and a weight for each variable, and all sets share two matrix products for each component.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError

SCALINGS = {"standard": 1.0, "pareto": 0.5, "center": 0.0}  # the power of its SD that a variable is divided by
MOST_COMPONENTS = 10  # as in ropls
LEAST_VARIANCE = 1e-4  # of a variable in a training set, against the whole table; less is rounding in single precision
EXHAUSTED = 1e-4  # the relative size under which a residual, or a new component, is only rounding


class Centred:
    """Samples x variables, with 0 for a missing value."""

    def __init__(self, values: Array, scaling: str, precision: type = np.float64) -> None:
        if scaling not in SCALINGS:
            raise InputError(scaling, "not a scaling", f"Choose from: {', '.join(SCALINGS)}.")
        known = np.ma.masked_invalid(values)
        self.centre = known.mean(axis=0).filled(0)
        spread = known.std(axis=0).filled(0)
        varies = spread > 1e-12 * np.abs(self.centre)
        self.unit = np.where(varies, spread, np.inf)
        self.values = ((known - self.centre) / self.unit).filled(0).astype(precision)
        self.squares = self.values**2
        self.known: Array | None = np.isfinite(values).astype(precision) if np.ma.is_masked(known) else None
        self.power = SCALINGS[scaling]
        self.sizes = ((spread / (spread.max() or 1)) ** (2 - 2 * self.power)).astype(precision)


class TrainingSets:
    """The table as each set centres and scales it, with the set's own mean for a missing value."""

    def __init__(self, table: Centred, masks: Array) -> None:
        self.table = table
        self.masks = masks.astype(table.values.dtype)
        counts = self.masks.sum(axis=1, keepdims=True) if table.known is None else self.masks @ table.known
        sums = self.masks @ table.values
        self.means = sums / np.maximum(counts, 1)
        variance = (self.masks @ table.squares - sums * self.means) / np.maximum(counts - 1, 1)
        self.weights = np.where(
            variance > LEAST_VARIANCE, table.sizes / np.maximum(variance, LEAST_VARIANCE) ** table.power, 0
        )

    def directions(self, vectors: Array) -> Array:
        """X' v, weighted, for (sets, k, samples) vectors that sum to zero on their set and are zero outside it."""
        products = _times(vectors, self.table.values)
        if self.table.known is not None:
            products -= _times(vectors, self.table.known) * self.means[:, None]
        products *= self.weights[:, None]
        return products

    def gram(self, vectors: Array) -> Array:
        """X X' v, for every sample."""
        directions = self.directions(vectors)
        scores = _times(directions, self.table.values.T)
        if self.table.known is not None:
            scores -= _times(directions * self.means[:, None], self.table.known.T)
        return np.asarray(scores - masked_mean(scores, self.masks))


@dataclass(frozen=True, eq=False)
class Component:
    """Scores have length 1 on the training set. ``dual`` gives them as X X' dual."""

    response_scores: Array  # (sets, samples): the residual that the component's weights follow
    dual: Array
    scores: Array
    loadings: Array  # (sets, responses)


@dataclass(frozen=True, eq=False)
class Responses:
    """Class indicators, centred and scaled on each training set. Two classes need only one."""

    scaled: Array  # (sets, responses, samples), zero outside the set
    mean: Array
    spread: Array

    @classmethod
    def of(cls, labels: Array, classes: int, masks: Array) -> "Responses":
        members = indicators(labels, classes).astype(masks.dtype)
        mean = masked_mean(members, masks)
        counts = masks.sum(axis=1)[:, None, None]
        spread = np.sqrt(np.maximum(mean * (1 - mean) * counts / np.maximum(counts - 1, 1), 1e-12))
        return cls((members - mean) / spread * masks[:, None], mean, spread)


def indicators(labels: Array, classes: int) -> Array:
    """From (sets, samples) to (sets, responses, samples)."""
    first = 1 if classes == 2 else 0  # of two classes, one indicator says all
    return np.asarray(labels[:, None] == np.arange(first, classes)[:, None])


def class_scores(responses: Array) -> Array:
    """From (..., responses, samples) to (..., samples, classes)."""
    both = np.concatenate([1 - responses, responses], axis=-2) if responses.shape[-2] == 1 else responses
    return both.swapaxes(-1, -2)


def components(sets: TrainingSets, responses: Array, count: int) -> Iterator[Component]:
    """Those of NIPALS, one after another. Once a set is exhausted, its further components are zero."""
    residuals = responses.copy()
    masks = sets.masks
    duals, all_scores = np.zeros((2, len(residuals), count, residuals.shape[2]), residuals.dtype)
    for number in range(count):
        response_scores, raw = strongest(residuals, sets.gram(residuals))
        overlaps = np.einsum("skn,sn->sk", all_scores[:, :number], raw * masks)
        scores = raw - np.einsum("sk,skn->sn", overlaps, all_scores[:, :number])
        size, raw_size = (np.sqrt((masks * vector**2).sum(axis=1, keepdims=True)) for vector in (scores, raw))
        has_component = (size > EXHAUSTED * raw_size) & (np.abs(residuals).max(axis=(1, 2))[:, None] > EXHAUSTED)
        scale = has_component / np.maximum(size, 1e-30)
        scores = scores * scale
        all_scores[:, number] = scores
        duals[:, number] = (response_scores - np.einsum("sk,skn->sn", overlaps, duals[:, :number])) * scale
        loadings = np.einsum("srn,sn->sr", residuals, scores)
        residuals -= loadings[:, :, None] * (scores * masks)[:, None]
        yield Component(response_scores, duals[:, number], scores, loadings)


def strongest(responses: Array, grams: Array) -> tuple[Array, Array]:
    """The blend of the responses that covaries most with the table, and the same blend of their ``grams``."""
    if responses.shape[1] == 1:
        return responses[:, 0].copy(), grams[:, 0]
    blend = np.linalg.eigh(responses @ grams.swapaxes(1, 2))[1][:, :, -1]
    return np.einsum("sr,srn->sn", blend, responses), np.einsum("sr,srn->sn", blend, grams)


def masked_mean(vectors: Array, masks: Array) -> Array:
    """The mean of (sets, k, samples) vectors over each set's samples, as (sets, k, 1)."""
    return np.asarray(vectors @ masks[:, :, None] / masks.sum(axis=1)[:, None, None])


def _times(vectors: Array, matrix: Array) -> Array:
    """As one large product, which is far quicker than a stack of small ones."""
    return np.asarray(vectors.reshape(-1, vectors.shape[2]) @ matrix).reshape(*vectors.shape[:2], -1)
