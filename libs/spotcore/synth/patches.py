"""Patches of 56 x 56 px around one spot, with their truth. A patch depends only on the seed and its index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.kernels import kernel
from spotcore.synth.distortions import CENTRE, SIDE, distorted_offsets
from spotcore.synth.edges import HALF
from spotcore.synth.recipes import RECIPES, Contents
from spotcore.synth.shapes import add_shape

NUMBERS = 800  # uniform numbers set aside for each patch's recipe
SURFACE_POINTS = 15
SURFACE_DEGREE = 5
STREAK_SHARE = 0.12  # of lifelike patches, along each axis
CORRELATED_SHARE = 0.25  # have noise that neighbouring pixels share
SHOT_SHARE = 0.3  # have noise that grows with the signal
DUSTY_SHARE = 0.15  # have specks
SALTED_SHARE = 0.08  # have single black and white pixels
CLIPPED_SHARE = 0.05  # are saturated


@dataclass(frozen=True, eq=False)
class Patches:
    """Simulated patches, with their truth.

    Attributes
    ----------
    inputs : ndarray of float32, shape (n, 56, 56)
        What a scanner would see.
    targets : ndarray, same shape
        The central spot alone.
    ground : ndarray, shape (n,)
        The constant part of the background.
    spots : ndarray, shape (n, 56, 56)
        All spots, with nothing else.
    """

    inputs: Array
    targets: Array
    ground: Array
    spots: Array

    @property
    def targets_with_background(self) -> Array:
        """The central spot on its constant background."""
        return np.asarray(self.targets + self.ground[:, None, None])

    def masks(self) -> Array:
        """The watershed basin of each central spot."""
        return np.array([central_basin(spots, target) for spots, target in zip(self.spots, self.targets, strict=True)])


def make_patches(
    seed: int,
    indices: Sequence[int],
    recipe: str = "lifelike",
    *,
    neighbours: bool = True,
    noise: bool = True,
    background: bool = True,
) -> Patches:
    """Simulate patches around one spot each.

    Parameters
    ----------
    seed : int
    indices : sequence of int
        Which patches of that seed's endless series, from 0.
    recipe : {"lifelike", "paper"}
    neighbours, noise, background : bool
        False leaves out the neighbours, the noise with its flaws, or the varying background, and changes nothing else.

    Returns
    -------
    Patches

    Raises
    ------
    InputError
        If the recipe is unknown, there is no index, or a number is negative.
    """
    if recipe not in RECIPES:
        raise InputError(recipe, "not a recipe", f"Choose from: {', '.join(RECIPES)}.")
    if not len(indices) or min(seed, *indices) < 0:
        raise InputError("patches", "no index, or a negative seed or index", "Give whole numbers from 0.")
    generators = [np.random.default_rng([seed, index]) for index in indices]
    numbers = np.array([rng.random(NUMBERS) for rng in generators])
    used = 0

    def draw(*shape: int) -> Array:
        nonlocal used
        first = used
        used += int(np.prod(shape))
        return numbers[:, first:used].reshape(len(numbers), *shape)

    contents = RECIPES[recipe](draw)
    peak = contents.peak * (neighbours | (np.arange(contents.peak.shape[1]) == 0))
    targets, spots = np.zeros((2, len(numbers), SIDE * SIDE), np.float32)
    _draw_spots(
        contents.shapes.radii, contents.shapes.boxiness, peak, contents.xy, *contents.distortion, targets, spots
    )
    targets = targets.reshape(-1, SIDE, SIDE)
    spots = spots.reshape(-1, SIDE, SIDE)
    ground = contents.ground.astype(np.float32)
    inputs = spots + ground[:, None, None]
    for number, (rng, image) in enumerate(zip(generators, inputs, strict=True)):
        varying = _background(rng, contents, number)  # drawn in any case, so that the noise stays the same
        if background:
            image += varying
        if noise:
            _add_noise_and_flaws(rng, image, contents, number)
    return Patches(inputs, targets, ground, spots)


def central_basin(image: Array, spot: Array) -> Array:
    """The watershed basin of ``image`` that holds the top of ``spot``."""
    from skimage.morphology import local_maxima
    from skimage.segmentation import watershed

    core = spot > 0.9 * spot.max()
    markers = np.where(core, 1, 2 * (local_maxima(image) & (spot < 0.5 * image)))
    return np.asarray(watershed(-image, markers) == 1)


@kernel
def _draw_spots(
    radii: Array, boxiness: Array, peak: Array, xy: Array, kind: Array, parameters: Array, targets: Array, spots: Array
) -> None:
    dx, dy = np.empty(SIDE * SIDE), np.empty(SIDE * SIDE)
    for patch in range(len(peak)):
        for spot in range(peak.shape[1]):
            if peak[patch, spot] > 0:
                distorted_offsets(
                    kind[patch, spot], parameters[patch, spot], xy[patch, spot, 0], xy[patch, spot, 1], dx, dy
                )
                add_shape(radii[patch, spot], boxiness[patch, spot], peak[patch, spot], dx, dy, spots[patch])
            if spot == 0:
                for pixel in range(SIDE * SIDE):
                    targets[patch, pixel] = spots[patch, pixel]


@cache
def _surface_basis() -> tuple[Array, Array]:
    """From values on a grid to the coefficients of their polynomial fit, and from those to pixels."""

    def powers(points: int) -> Array:
        y, x = np.meshgrid(*[np.linspace(-1, 1, points)] * 2, indexing="ij")
        orders = [(i, j) for i in range(SURFACE_DEGREE + 1) for j in range(SURFACE_DEGREE + 1 - i)]
        return np.stack([(x**i * y**j).ravel() for i, j in orders], axis=1)

    return np.linalg.pinv(powers(SURFACE_POINTS)), (powers(SIDE) - powers(SIDE).mean(axis=0)).astype(np.float32)


def _background(rng: np.random.Generator, contents: Contents, number: int) -> Array:
    fit, pixels = _surface_basis()
    surface = pixels @ (fit @ rng.uniform(-1, 1, SURFACE_POINTS**2)).astype(np.float32)
    ranked = np.sort(surface)[[len(surface) // 20, -len(surface) // 20]]
    varying = (surface * np.float32(contents.waviness[number] / np.abs(ranked).max())).reshape(SIDE, SIDE)
    if contents.lifelike:
        height = contents.peak[number, 0]
        offsets = np.arange(SIDE, dtype=np.float32) - CENTRE
        for axis, (chance, place, strength, slope) in enumerate(rng.random((2, 4)).tolist()):
            line = np.float32(0.2 * (slope - 0.5) * contents.waviness[number]) * offsets / np.float32(2)
            if chance < STREAK_SHARE:  # a streak, most often through the spot
                width = np.float32(contents.shapes.radii[number, 0, 2 * axis, HALF])
                line = line + np.float32(0.3 * strength * height) * np.exp(
                    -(((offsets - 200 * (place - 0.5) ** 3) / width) ** 2)
                )
            varying += line[:, None] if axis else line
    return np.asarray(varying)


def _add_noise_and_flaws(rng: np.random.Generator, image: Array, contents: Contents, number: int) -> None:
    grain: Array = rng.standard_normal(image.shape, np.float32)
    height = contents.peak[number, 0]
    correlated, shot, dusty, salted, clipped, amount = rng.random(6) if contents.lifelike else np.ones(6)
    if correlated < CORRELATED_SHARE:
        grain = cv2.GaussianBlur(grain, (0, 0), 0.5 + 4 * correlated)
        grain *= np.float32(0.5) / grain.std()
    if shot < SHOT_SHARE:
        grain *= np.sqrt(0.5 + np.maximum(image - contents.ground[number], 0) / height)
    image += np.float32(contents.noise[number]) * grain
    if dusty < DUSTY_SHARE:
        offsets = np.arange(SIDE)
        for x, y, radius, strength in rng.random((1 + int(20 * dusty), 4)):
            across, down = (np.exp(-(((offsets - SIDE * place) / (0.7 + 0.7 * radius)) ** 2)) for place in (x, y))
            image += 2 * strength * height * np.outer(down, across)
    if salted < SALTED_SHARE:
        flipped = rng.integers(0, image.size, int(150 * amount))
        image.flat[flipped] = np.where(flipped % 2, image.max(), image.min())
    if clipped < CLIPPED_SHARE:
        np.minimum(image, contents.ground[number] + height * (0.6 + 0.4 * amount), out=image)
