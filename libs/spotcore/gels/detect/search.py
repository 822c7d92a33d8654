"""Finding the spots that explain a gel: add what the residual shows, split and remove what fits better that way."""

import cv2
import numpy as np
from scipy.spatial import KDTree

from spotcore.core.arrays import Array
from spotcore.gels.detect.artefacts import LONGEST_ASPECT
from spotcore.gels.detect.trials import try_halved, try_without
from spotcore.gels.model.neighbours import Neighbours
from spotcore.gels.model.scene import Scene
from spotcore.gels.model.shape import (
    CENTRE,
    FORM,
    LOG_SIGMAS,
    PEAK,
    TILT,
    gaussians,
    mean_sigma,
    principal_sigmas,
    render,
)
from spotcore.gels.model.shape_prior import ShapePrior
from spotcore.gels.prepare.gel import Gel
from spotcore.imaging.filters import at
from spotcore.imaging.peaks import find_peaks

ROUNDS = 4
PEAK_SCALES = (0.65, 1.2)  # in typical sigmas
PEAK_THRESHOLD = 2.5
EVIDENCE = 25.0  # the fall in chi-squared that earns a spot of typical size its place
CROWDED, INSEPARABLE = 0.3, 0.65  # overlaps with the closest neighbour


def search(gel: Gel) -> Scene:
    scene, norms = Scene(gel), ShapePrior.first(gel)
    for number in range(ROUNDS):
        scene.exchange(np.zeros(len(scene.spots), bool), _new_spots(scene, norms))
        scene.refit_spots(norms.prior(scene.spots))
        scene.refit_background()
        variance = scene.refit_spots(norms.prior(scene.spots))
        scene.refit_noise()
        norms = norms.learnt(scene.spots, variance)
        _prune(scene, norms, variance)
        # Until the first round has shown what is usual, only what would else be lost as a smear is split.
        doubled = _is_smear(scene, norms) | (_looks_doubled(scene, norms) & (number > 0))
        try_halved(scene, norms, np.flatnonzero(doubled), 1.1 * _evidence(scene)[doubled])
        smear = _is_smear(scene, norms)
        scene.background += render(scene.spots[smear], scene.background.shape)
        scene.exchange(smear, scene.spots[:0])
        scene.refit_background()
    for _ in range(2):
        _prune(scene, norms, scene.refit_spots(norms.prior(scene.spots)))
        scene.refit_background()
    scene.refit_spots(norms.prior(scene.spots))
    for _ in range(3):
        near = Neighbours.of(scene.spots)
        chosen = np.flatnonzero(_inseparable(scene, near))
        try_without(scene, norms, near, chosen, np.full(len(chosen), 1e9))
    scene.settle(norms.prior(scene.spots))
    return scene


def _new_spots(scene: Scene, norms: ShapePrior) -> Array:
    residual, sigma = scene.unexplained(), scene.gel.sigma
    new = scene.spots[:0] if len(scene.spots) else _clipped_spots(scene.gel)
    for factor in PEAK_SCALES:
        scale = max(factor * sigma, 0.9)
        xy, curvature = find_peaks(residual, scene.noise, scale, PEAK_THRESHOLD)
        spots = gaussians(curvature * (sigma**2 + scale**2) ** 2 / sigma**2, xy, sigma)
        spots[:, FORM] = norms.usual(spots)
        # A peak on top of a known spot is that spot's business.
        free = _apart(spots, scene.spots, 1.2) & _apart(spots, new, 2.0) & ~at(scene.gel.outside, xy)
        new = np.r_[new, spots[free]]
    return new


def _clipped_spots(gel: Gel) -> Array:
    """A wide clipped top curves only at its rim, so it gets its spot at the middle instead."""
    _, _, boxes, centres = cv2.connectedComponentsWithStats((gel.saturated & ~gel.outside).view(np.uint8))
    sides, area = boxes[1:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]], boxes[1:, cv2.CC_STAT_AREA]
    single = (sides.min(axis=1) > 2 * gel.sigma) & (sides.max(axis=1) < 2 * sides.min(axis=1))
    single &= area > 0.55 * sides.prod(axis=1)
    xy = centres[1:][single]
    spots = gaussians(2 * at(gel.signal, xy), xy, 1.0)
    spots[:, LOG_SIGMAS] = np.log(0.4 * sides[single])
    return spots


def _apart(spots: Array, others: Array, least_sigmas: float) -> Array:
    if not len(others):
        return np.ones(len(spots), bool)
    distance, index = KDTree(others[:, CENTRE]).query(spots[:, CENTRE])
    return np.asarray(distance > least_sigmas * mean_sigma(others)[index])


def _prune(scene: Scene, norms: ShapePrior, variance: Array) -> None:
    """Drop the spots that their neighbours, or nothing at all, can stand in for."""
    # Peak over its error, squared, is about what removal would cost; only the unclear cases are worth a trial.
    strength = scene.spots[:, PEAK] ** 2 / variance[:, PEAK]
    hopeless = (Neighbours.of(scene.spots).overlap[:, 0] < CROWDED) & (strength < 0.3 * EVIDENCE)
    scene.exchange(hopeless, scene.spots[:0])
    near, needed = Neighbours.of(scene.spots), _evidence(scene)
    closest, overlap = near.index[:, 0], near.overlap[:, 0]
    needed = np.maximum(needed, np.where(overlap > 0.2, needed[closest], 0))
    needed *= 1 + 10 * np.maximum(overlap - 0.35, 0)  # the closer two are, the likelier that they are one odd spot
    needed[_inseparable(scene, near)] = 1e9
    chosen = np.flatnonzero(strength[~hopeless] < needed * np.where(overlap > CROWDED, 6, 2))
    try_without(scene, norms, near, chosen, needed[chosen])


def _evidence(scene: Scene) -> Array:
    """A flaw in a shape costs chi-squared in proportion to its area, so larger spots must gain more."""
    return np.asarray(EVIDENCE * np.maximum(mean_sigma(scene.spots) / scene.gel.sigma, 1) ** 2)


def _contrast(scene: Scene) -> Array:
    return np.asarray(scene.spots[:, PEAK] / at(scene.texture, scene.spots[:, CENTRE]))


def _looks_doubled(scene: Scene, norms: ShapePrior) -> Array:
    excess = scene.spots[:, LOG_SIGMAS] - norms.usual(scene.spots)[:, :2]
    return np.asarray(((excess.max(axis=1) > 0.15) | (np.abs(scene.spots[:, TILT]) > 0.15)) & (_contrast(scene) > 3))


def _is_smear(scene: Scene, norms: ShapePrior) -> Array:
    """Too long for a spot, or too wide for its contrast: the background's own texture grows steeply with scale."""
    longest, shortest = principal_sigmas(scene.spots)
    width = longest / np.exp(norms.usual(scene.spots)[:, :2].mean(axis=1))
    return np.asarray((longest > LONGEST_ASPECT * shortest) | ((width > 1.6) & (_contrast(scene) < 0.5 * width**3)))


def _inseparable(scene: Scene, near: Neighbours) -> Array:
    """Spots on top of another, or closer to it than the clipped area between them is wide."""
    xy, gel = scene.spots[:, CENTRE], scene.gel
    other, overlap = xy[near.index[:, 0]], near.overlap[:, 0]
    depth = np.minimum(cv2.distanceTransform(gel.saturated.view(np.uint8), cv2.DIST_L2, 3), 10 * gel.sigma)
    hidden = np.hypot(*(xy - other).T) < 2 * at(depth, (xy + other) / 2)
    return np.asarray((overlap > INSEPARABLE) | (hidden & (overlap > 0)))
