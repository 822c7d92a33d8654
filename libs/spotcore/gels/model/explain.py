"""From proposed places to a fitted scene."""

import numpy as np

from spotcore.core.arrays import Array
from spotcore.gels.model.fit import Prior
from spotcore.gels.model.scene import Scene
from spotcore.gels.model.shape import CENTRE, COUNT, LOG_SIGMAS, PEAK, TILT, gaussians
from spotcore.gels.model.shape_prior import make_prior
from spotcore.gels.model.trend import clear_spots, learn_trend
from spotcore.gels.prepare.gel import Gel
from spotcore.imaging.filters import at, blur, curvatures
from spotcore.spots.detectors import Proposals

ROUNDS = 2  # of fitting the spots, then the background and the noise
# How far a shape is expected to depart from what was proposed. Looser, and neighbours trade protein by chance.
PEAK_SPREAD = 0.25  # a share
CENTRE_SPREAD = 0.15  # in sigmas
SIZE_SPREAD = 0.08  # in log sigma
FORM_SPREAD = np.array([0.06, 0.03, 0.04, 0.25, 0.03, 0.09, 0.12])  # tilt, skew x and y, flatness, taper, wings, tail
LEEWAY = np.r_[0.6, 0.6, np.full(len(FORM_SPREAD), np.inf)]  # the bounds on all of those but the first two
LEAST_PEAK = 0.1  # of the proposed one
PEAK_SIGMAS = 0.6  # of the typical spot: the scale at which a peak is sought
CONFIRMING_NOISES = 2.2
CONFIRMING_SHARE = 0.2  # of the proposed height
BAND_SLACK = 3  # a hill's outline says less of its shape than a detector says of a spot's
SPOT_GROUND_FREEDOM = 0.15
BAND_GROUND_FREEDOM = 1.0


def explain(gel: Gel, proposals: Proposals, doubtful: Proposals | None = None, *, are_bands: bool = False) -> Scene:
    """Fit a shape to each proposal, all together. The gel's clear spots teach the others their form.

    Parameters
    ----------
    gel : Gel
    proposals : Proposals
        In its working pixels and units.
    doubtful : Proposals, optional
        These get a shape only if the others leave a clear peak there.
    are_bands : bool, optional
        Their shapes are then freer, and the proposed background stays, as a fitted one would take them in.

    Returns
    -------
    Scene
    """
    expected, spread = _expected(proposals, BAND_SLACK if are_bands else 1)
    freedom = BAND_GROUND_FREEDOM if are_bands else SPOT_GROUND_FREEDOM
    scene = Scene(gel, background=proposals.background, ground_freedom=freedom)
    scene.place(expected.copy())

    for number in range(ROUNDS):
        if number == 1 and doubtful is not None:
            more, more_spread = _expected(_confirmed(scene, doubtful), 1)
            expected = np.r_[expected, more]
            spread = np.r_[spread, more_spread]
            scene.place(np.r_[scene.spots, more])
        variance = scene.refit_spots(_prior(gel, expected, spread)).variance
        if not are_bands:
            scene.refit_background()
        scene.refit_noise()
        expected[:, TILT:] = _usual_forms(expected, scene.spots, variance, spread)
    scene.settle(_prior(gel, expected, spread))
    return scene


def _expected(proposals: Proposals, slack: float) -> tuple[Array, Array]:
    """The proposals as shapes, and the spread of each parameter."""
    expected = gaussians(proposals.heights, proposals.xy, 1.0)
    expected[:, LOG_SIGMAS] = np.log(proposals.sigmas)
    spread = np.ones(expected.shape)
    spread[:, CENTRE] = CENTRE_SPREAD * proposals.sigmas
    spread[:, LOG_SIGMAS] = SIZE_SPREAD
    spread[:, TILT:] = FORM_SPREAD
    spread[:, PEAK] = PEAK_SPREAD * proposals.heights
    return expected, slack * spread


def _confirmed(scene: Scene, doubtful: Proposals) -> Proposals:
    """Those at which the sure spots leave a round peak, far above the noise and what their shapes may lack."""
    sigma = PEAK_SIGMAS * scene.gel.sigma
    # For a spot of the typical size, this is about its height.
    peaks = (
        curvatures(blur(scene.gel.signal - scene.model, sigma))[0]
        * (scene.gel.sigma**2 + sigma**2) ** 2
        / scene.gel.sigma**2
    )
    heights = at(peaks, doubtful.xy)
    is_clear = heights > CONFIRMING_NOISES * at(scene.noise, doubtful.xy)
    return doubtful[is_clear & (heights > CONFIRMING_SHARE * doubtful.heights) & ~at(scene.gel.saturated, doubtful.xy)]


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
