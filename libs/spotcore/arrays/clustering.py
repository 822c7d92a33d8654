"""Segmenters that cluster pixels: Protracted K-means NeT, its refinement, and the baselines of their paper."""

import numpy as np
from scipy import ndimage
from scipy.special import expit

from spotcore.arrays.segmenters import Cutouts
from spotcore.core.arrays import Array

ITERATIONS = 30  # at most; two clusters settle sooner
NEIGHBOURS = np.pad(np.ones((1, 3, 3), bool), [(1, 1), (0, 0), (0, 0)])  # within one patch
LOWERED = 0.9  # the paper's threshold, as a share of the dimmest spot pixel
LEAST_CLUSTER_SD = 0.02  # of a patch's; keeps a cluster from collapsing on one value
BACKGROUND_SDS = 3  # a pixel this near the background's mean is background


class KMeans:
    """The brighter of two clusters of pixel values."""

    def segment(self, spots: Cutouts) -> Array:
        return two_means(spots.patches[:, None])


class GaussianMixture:
    """The brighter of two normal distributions, fitted by expectation-maximisation."""

    def segment(self, spots: Cutouts) -> Array:
        values = _standardized(spots.patches)
        bright = two_means(spots.patches[:, None]).astype(np.float32)
        for _ in range(ITERATIONS):
            logs = []
            for share in (bright, 1 - bright):
                mean, spread = _moments(values, share)
                spread = np.maximum(spread, LEAST_CLUSTER_SD)
                logs.append(np.log((_sum(share) + 1e-6) / spread) - ((values - mean) / spread) ** 2 / 2)
            bright = expit(logs[0] - logs[1])
        return np.asarray((bright > 0.5) & (values > _moments(values, 1 - bright)[0]))


class MultiFeature:
    """k-means on a pixel's value, the mean around it, and its nearness to the centre."""

    def segment(self, spots: Cutouts) -> Array:
        features = spots.patches, ndimage.uniform_filter(spots.patches, (1, 3, 3)), -spots.distances
        return two_means(np.stack([_standardized(feature) for feature in features], axis=1))


class ProtractedNet:
    """From k-means, takes in the more even of the adjoining pieces above nine tenths of the dimmest spot pixel.

    The paper keeps a round only if the spot's mean over SD rises, which dimmer pixels seldom bring about.
    So the first round is always kept, unless ``literal``.
    """

    def __init__(self, literal: bool = False) -> None:
        self.literal = literal

    def segment(self, spots: Cutouts) -> Array:
        spot = two_means(spots.patches[:, None])
        values = spots.patches - _moments(spots.patches, ~spot)[0]  # or the threshold would follow the scanner's offset
        for number in range(ITERATIONS):
            dimmest = np.where(spot, values, np.inf).min(axis=(1, 2), keepdims=True)
            grown = spot | _even_pieces(values, spot, ~spot & (values >= LOWERED * dimmest))
            better = (_evenness(values, grown) > _evenness(values, spot)) | (number == 0 and not self.literal)
            if not better.any():
                break
            spot = np.where(better, grown, spot)
        return spot


class RefinedNet:
    """From k-means, decides each pixel on either side of the boundary by its value, or else by its neighbours'."""

    def segment(self, spots: Cutouts) -> Array:
        values = spots.patches
        spot = two_means(spots.patches[:, None])
        bright, bright_sd = _moments(values, spot)
        dark, dark_sd = _moments(values, ~spot)
        boundary = ndimage.binary_dilation(spot, NEIGHBOURS) & ~ndimage.binary_erosion(spot, NEIGHBOURS)
        like_spot = np.abs(values - bright) < bright_sd
        like_ground = np.abs(values - dark) < BACKGROUND_SDS * dark_sd
        beyond = (~spot & ~boundary).astype(np.float32)
        sums, counts = (ndimage.uniform_filter(image, (1, 3, 3)) for image in (values * beyond, beyond))
        neighbours = np.where(counts > 0.05, sums / np.maximum(counts, 0.05), dark)
        nearer = np.abs(values - bright) < 0.5 * np.abs(values - neighbours)
        return np.asarray(np.where(boundary, like_spot | (~like_ground & nearer), spot))


def two_means(features: Array) -> Array:
    """Lloyd's iterations on (n, features, side, side), from the pixels with the least and most of the first."""
    flat = features.reshape(*features.shape[:2], -1)
    rows = np.arange(len(features))
    low, high = (flat[rows, :, pick(flat[:, 0], axis=1)][..., None] for pick in (np.argmin, np.argmax))
    bright = np.zeros(flat[:, 0].shape, bool)
    for _ in range(ITERATIONS):
        before = bright
        bright = ((flat - (low + high) / 2) * (high - low)).sum(axis=1) > 0
        if (before == bright).all():
            break
        high, low = (
            flat
            @ cluster[..., None].astype(flat.dtype)
            / np.maximum(cluster.sum(axis=1), 1)[:, None, None].astype(flat.dtype)
            for cluster in (bright, ~bright)
        )
    return bright.reshape(features[:, 0].shape)


def _even_pieces(values: Array, spot: Array, candidates: Array) -> Array:
    """Those that touch the spot and whose mean over SD is at least the average of such pieces."""
    pieces, count = ndimage.label(candidates, NEIGHBOURS)
    sizes, sums, squares, touching, patch_of_piece = (
        np.bincount(pieces.ravel(), np.broadcast_to(weights, pieces.shape).ravel(), count + 1)
        for weights in (
            1,
            values,
            values.astype(float) ** 2,
            ndimage.binary_dilation(spot, NEIGHBOURS),
            np.arange(len(spot))[:, None, None],
        )
    )
    patch_of_piece = np.rint(patch_of_piece / sizes).astype(int)
    means = sums / sizes
    spreads = np.sqrt(np.maximum(squares / sizes - means**2, 0))
    adjoining = (touching > 0) & (np.arange(count + 1) > 0)
    # A single pixel has no SD, and so is as even as can be; it does not count towards the average.
    counted = adjoining & (spreads > 1e-6 * np.abs(means))
    evenness = np.where(counted, means / np.maximum(spreads, 1e-30), np.inf)
    totals, numbers = (
        np.bincount(patch_of_piece[counted], weights, len(spot)) for weights in (evenness[counted], None)
    )
    return np.asarray((adjoining & (evenness >= (totals / np.maximum(numbers, 1))[patch_of_piece]))[pieces])


def _evenness(values: Array, mask: Array) -> Array:
    mean, spread = _moments(values, mask)
    return np.asarray(mean / np.maximum(spread, 1e-20))


def _moments(values: Array, weights: Array) -> tuple[Array, Array]:
    total = np.maximum(_sum(weights), 1e-6).astype(np.float32)
    mean = _sum(values * weights) / total
    return mean, np.sqrt(_sum((values - mean) ** 2 * weights) / total)


def _standardized(values: Array) -> Array:
    mean, spread = _moments(values, np.ones_like(values))
    return np.asarray((values - mean) / np.maximum(spread, 1e-20))


def _sum(values: Array) -> Array:
    return np.asarray(values.sum(axis=(1, 2), keepdims=True))
