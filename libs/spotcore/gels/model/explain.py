"""From proposed places to a fitted scene."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.model.fit import Prior
from spotcore.gels.model.scene import Scene
from spotcore.gels.model.shape import CENTRE, COUNT, LOG_SIGMAS, PEAK, TILT, gaussians
from spotcore.gels.model.shape_prior import make_prior
from spotcore.gels.model.trend import clear_spots, learn_trend
from spotcore.gels.prepare.gel import Gel
from spotcore.spots.detectors import Proposals

ROUNDS = 2  # of fitting the spots, then the background and the noise
# How far a shape is expected to depart from what was proposed. Looser, and neighbours trade protein by chance.
PEAK_SPREAD = 0.25  # a share
CENTRE_SPREAD = 0.15  # in sigmas
SIZE_SPREAD = 0.08  # in log sigma
FORM_SPREAD = np.array([0.06, 0.03, 0.04, 0.25, 0.03, 0.09, 0.12])  # tilt, skew x and y, flatness, taper, wings, tail
LEEWAY = np.r_[0.6, 0.6, np.full(len(FORM_SPREAD), np.inf)]  # the bounds on all of those but the first two
LEAST_PEAK = 0.1  # of the proposed one
BAND_SLACK = 3  # a hill's outline says less of its shape than a detector says of a spot's
SPOT_GROUND_FREEDOM = 0.15
BAND_GROUND_FREEDOM = 1.0


def explain(gel: Gel, proposals: Proposals, *, are_bands: bool = False) -> Scene:
    """Fit a shape to each proposal, all together. The gel's clear spots teach the others their form.

    Parameters
    ----------
    gel : Gel
    proposals : Proposals
        In its working pixels and units.
    are_bands : bool, optional
        Their shapes are then freer, and the proposed background stays, as a fitted one would take them in.

    Returns
    -------
    Scene
    """
    expected = gaussians(proposals.heights, proposals.xy, 1.0)
    expected[:, LOG_SIGMAS] = np.log(proposals.sigmas)
    spread = np.ones(expected.shape)
    spread[:, CENTRE] = CENTRE_SPREAD * proposals.sigmas
    spread[:, LOG_SIGMAS] = SIZE_SPREAD
    spread[:, TILT:] = FORM_SPREAD
    spread[:, PEAK] = PEAK_SPREAD * proposals.heights
    spread *= BAND_SLACK if are_bands else 1
    freedom = BAND_GROUND_FREEDOM if are_bands else SPOT_GROUND_FREEDOM
    scene = Scene(gel, background=proposals.background, ground_freedom=freedom)
    scene.place(expected.copy())

    for _ in range(ROUNDS):
        variance = scene.refit_spots(_prior(gel, expected, spread)).variance
        if not are_bands:
            scene.refit_background()
        scene.refit_noise()
        expected[:, TILT:] = _usual_forms(expected, scene.spots, variance, spread)
    scene.settle(_prior(gel, expected, spread))
    return scene


def _prior(gel: Gel, expected: Array, spread: Array) -> Prior:
    prior = make_prior(gel, expected, spread, np.exp(expected[:, LOG_SIGMAS]), LEEWAY)
    prior.lowest[:, PEAK] = LEAST_PEAK * expected[:, PEAK]
    prior.mean[:, PEAK] = expected[:, PEAK]
    prior.precision[:, PEAK] = spread[:, PEAK] ** -2
    return prior


def _usual_forms(expected: Array, fitted: Array, variance: Array, spread: Array) -> Array:
    """The form that the clear spots have at each spot's height: strong ones are flatter, and have wider wings."""
    clear = clear_spots(fitted, variance)
    if not clear.any():
        return expected[:, TILT:]
    heights = np.log(expected[:, PEAK])
    heights = (heights - np.median(heights[clear])).clip(-1, 3)
    terms = np.c_[np.ones(len(expected)), heights / 2]
    known = variance[clear, TILT:COUNT]
    trend, _ = learn_trend(terms[clear], expected[clear, TILT:], fitted[clear, TILT:], known, spread[0, TILT:])
    return np.asarray(terms @ trend)
