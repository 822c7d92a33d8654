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
MOST_COMPONENTS = 10


class Centred:
    """Samples x variables, with 0 for a missing value."""

    def __init__(self, values: Array, scaling: str, precision: type = np.float64) -> None:
        if scaling not in SCALINGS:
            raise InputError(scaling, "not a scaling", f"Choose from: {', '.join(SCALINGS)}.")
        known = np.ma.masked_invalid(values)
        self.centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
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
        self.table, self.masks = table, masks.astype(table.values.dtype)
        counts = self.masks.sum(axis=1, keepdims=True) if table.known is None else self.masks @ table.known
        sums = self.masks @ table.values
        self.means = sums / np.maximum(counts, 1)
        variance = (self.masks @ table.squares - sums * self.means) / np.maximum(counts - 1, 1)
        self.weights = np.where(variance > 1e-4, table.sizes / np.maximum(variance, 1e-4) ** table.power, 0)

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

    pull: Array  # (sets, samples): the residual that the component's weights follow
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
    return np.asarray(labels[:, None] == np.arange(classes == 2, classes)[:, None])


def class_scores(responses: Array) -> Array:
    """From (..., responses, samples) to (..., samples, classes)."""
    both = np.concatenate([1 - responses, responses], axis=-2) if responses.shape[-2] == 1 else responses
    return both.swapaxes(-1, -2)


def components(sets: TrainingSets, responses: Array, count: int) -> Iterator[Component]:
    """Those of NIPALS, one after another. Once a set is exhausted, its further components are zero."""
    left, masks = responses.copy(), sets.masks
    duals, earlier = np.zeros((2, len(left), count, left.shape[2]), left.dtype)
    for number in range(count):
        pull, raw = strongest(left, sets.gram(left))
        overlaps = np.einsum("skn,sn->sk", earlier[:, :number], raw * masks)
        scores = raw - np.einsum("sk,skn->sn", overlaps, earlier[:, :number])
        size, before = (np.sqrt((masks * vector**2).sum(axis=1, keepdims=True)) for vector in (scores, raw))
        alive = (size > 1e-4 * before) & (np.abs(left).max(axis=(1, 2))[:, None] > 1e-4)
        scale = alive / np.maximum(size, 1e-30)
        earlier[:, number] = scores = scores * scale
        duals[:, number] = (pull - np.einsum("sk,skn->sn", overlaps, duals[:, :number])) * scale
        loadings = np.einsum("srn,sn->sr", left, scores)
        left -= loadings[:, :, None] * (scores * masks)[:, None]
        yield Component(pull, duals[:, number], scores, loadings)


def strongest(responses: Array, grams: Array) -> tuple[Array, Array]:
    """The blend of the responses that covaries most with the table, and the same blend of their ``grams``."""
    if responses.shape[1] == 1:
        return responses[:, 0].copy(), grams[:, 0]
    blend = np.linalg.eigh(responses @ grams.swapaxes(1, 2))[1][:, :, -1]
    return np.einsum("sr,srn->sn", blend, responses), np.einsum("sr,srn->sn", blend, grams)


def masked_mean(vectors: Array, masks: Array) -> Array:
    return np.asarray(vectors @ masks[:, :, None] / masks.sum(axis=1)[:, None, None])


def _times(vectors: Array, matrix: Array) -> Array:
    """As one large product, which is far quicker than a stack of small ones."""
    return np.asarray(vectors.reshape(-1, vectors.shape[2]) @ matrix).reshape(*vectors.shape[:2], -1)
