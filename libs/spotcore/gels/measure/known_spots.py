"""Measuring known spots on one scan. Each keeps close to the shape and place that the whole study gave it."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.status import Status
from spotcore.core.threads import serial_blas
from spotcore.gels.measure.table import describe
from spotcore.gels.model.fit import Prior
from spotcore.gels.model.scene import STEPS, Scene
from spotcore.gels.model.shape import (
    CENTRE,
    COUNT,
    FORM,
    LOG_SIGMAS,
    PEAK,
    SKEW_X,
    SKEW_Y,
    TAPER,
    TILT,
    X,
    mean_sigma,
    sigmas,
)
from spotcore.gels.model.shape_prior import HIGHEST, LOWEST, make_prior
from spotcore.gels.model.trend import clear_spots, learn_trend, place_terms
from spotcore.gels.prepare.gel import Gel
from spotcore.gels.records import Measured
from spotcore.imaging.filters import at
from spotcore.spots.measurers import Measurer, load_measurer

ROUNDS = 4
SMEAR_NOISE = 0.4  # a band of a smear must not be read as a spot that other gels have there
SHARED = slice(X, COUNT)
# How far a spot may differ from gel to gel: x and y in sigmas, then the form. The gel's clear spots set the rest.
FIRST_SPREAD = np.array([0.15, 0.15, 0.08, 0.08, 0.04, 0.02, 0.03, 0.12, 0.015, 0.04, 0.05])
LEAST_SPREAD, MOST_SPREAD = 0.15 * FIRST_SPREAD, 2.5 * FIRST_SPREAD
FIXED, LOOSE = 0.02, 5.0  # slacks


def carry(spots: Array, centres: Array, jacobians: Array) -> Array:
    """Shapes as they appear at new ``centres``, under the local linear maps of a warp."""
    (sx, sy), tilt = sigmas(spots).T, spots[:, TILT]
    covariance = np.stack([sx**2, tilt * sx * sy, tilt * sx * sy, sy**2], axis=1).reshape(-1, 2, 2)
    covariance = jacobians @ covariance @ jacobians.swapaxes(1, 2)
    variances, turn = covariance[:, [0, 1], [0, 1]], jacobians / np.linalg.norm(jacobians, axis=1, keepdims=True)
    moved = spots.copy()
    moved[:, CENTRE], moved[:, LOG_SIGMAS] = centres, np.log(variances) / 2
    moved[:, TILT] = covariance[:, 0, 1] / np.sqrt(variances.prod(axis=1))
    moved[:, [SKEW_X, SKEW_Y]] = (turn @ spots[:, [SKEW_X, SKEW_Y], None])[..., 0]
    moved[:, TAPER] *= turn[:, 1, 1]
    return moved


@serial_blas
def measure_spots(gel: Gel, shapes: Array, measurer: str | Measurer, slack: Array | None = None) -> Measured:
    """A row for each of ``shapes``, given in the scan's pixels. Volumes are unbiased, so they may be negative.

    ``slack`` widens or narrows how far each may depart from its given place and form; 1 is usual.
    """
    shared = gel.spots_from_scan(shapes)
    shared[:, FORM] = shared[:, FORM].clip(LOWEST, HIGHEST)
    on_gel = np.flatnonzero(gel.covers(shared[:, CENTRE]))
    shared, scene = shared[on_gel], Scene(gel, SMEAR_NOISE)
    slack = np.ones((len(shared), 1)) if slack is None else slack[on_gel, None]
    shared[:, PEAK] = at(scene.residual, shared[:, CENTRE])
    scene.place(shared)
    scene.refit_spots(_prior(scene, shared, 0.1 * LEAST_SPREAD), steps=2)

    terms, spread = place_terms(shared[:, CENTRE], gel.signal.shape), FIRST_SPREAD
    units, expected = _units(shared), shared.copy()
    for _ in range(ROUNDS):
        scene.refit_background()
        variance = scene.refit_spots(_prior(scene, expected, slack * spread)).variance
        scene.refit_noise()
        if (clear := clear_spots(scene.spots, variance) & (slack[:, 0] == 1)).any():
            before, fitted = (((spots - shared)[:, SHARED] / units)[clear] for spots in (expected, scene.spots))
            trend, spread = learn_trend(terms[clear], before, fitted, (variance[:, SHARED] / units**2)[clear], spread)
            expected[:, SHARED] = shared[:, SHARED] + units * (terms @ trend)
            spread = spread.clip(LEAST_SPREAD, MOST_SPREAD)
    scene.refit_background()
    scene.settle(_prior(scene, expected, slack * spread), STEPS)
    table = describe(scene, load_measurer(measurer)).set_axis(on_gel).reindex(range(len(shapes)))
    fitted = shapes.copy()
    fitted[on_gel] = gel.spots_to_scan(scene.spots)
    return Measured(table.fillna({"status": Status.OFF_GEL.value}), fitted)


def _units(spots: Array) -> Array:
    units = np.ones((len(spots), len(FIRST_SPREAD)))
    units[:, :2] = mean_sigma(spots)[:, None]
    return units


def _prior(scene: Scene, expected: Array, spread: Array) -> Prior:
    mean, units = np.c_[scene.spots[:, PEAK], expected[:, SHARED]], _units(expected)
    # Where a spot is absent, it must not grow into whatever else lies there.
    return make_prior(
        scene.gel, mean, np.c_[np.ones(len(mean)), units * spread], 1.2 * units[:, :2], 3 * MOST_SPREAD[2:]
    )
