import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.stats import ncx2

from helpers import draw_gaussians, simulated_gel
from spotcore import SpotcoreError, detect_spots, fit_spots
from spotcore.patches.fit import model_bounds
from spotcore.spots.models.profiles import MODELS
from spotcore.synth.patches import make_patches
from spotcore.synth.score import score_detection


def fall(r, s):
    return np.maximum(r - s, 0) / (1 - s)


# The documented profiles, written out plainly.
FORMULAS = {
    "gaussian": lambda r, s: 0.5 ** fall(r, s) ** 2,
    "pi": lambda r, s: np.where(fall(r, s) < 1, 1 - fall(r, s) ** 2 / 2, np.maximum(2 - fall(r, s), 0) ** 2 / 2),
    "bell": lambda r, s: 1 / (1 + r ** (2 * s)),
    "sigmoid": lambda r, s: (1 + np.exp(-s)) / (1 + np.exp(np.minimum(s * (r - 1), 99))),
    "diffusion": lambda r, s: ncx2.cdf(s**2 / 2, 3, r**2 * (np.log(16) + 0.7 * s**2) / 2) / ncx2.cdf(s**2 / 2, 3, 0),
}


def formula_of(name):
    return next(formula for word, formula in FORMULAS.items() if word in name)


def test_there_are_eleven():
    assert len(MODELS.working) == 11


@pytest.mark.parametrize("name", MODELS.names())
def test_profiles_and_their_derivatives(name):
    model, formula, r = MODELS.load(name), formula_of(name), np.linspace(0.013, 5, 90)
    out, form = np.empty((3, len(r))), model.form[1] + 0.1
    model.profile(r, form, out)
    by_r, by_form = ((formula(r + a, form + b) - formula(r - a, form - b)) / 2e-6 for a, b in 1e-6 * np.eye(2))
    np.testing.assert_allclose(out, [formula(r, form), by_r, by_form], atol=1e-6)


@pytest.mark.parametrize("name", MODELS.names())
def test_optima_are_as_good_as_scipys(name):
    made, model = make_patches(2, range(5), neighbours=False), MODELS.load(name)
    low, span = made.inputs.min(axis=(1, 2), keepdims=True), np.ptp(made.inputs, axis=(1, 2), keepdims=True)
    patches, (y, x) = (made.inputs - low) / span, np.indices((56, 56))
    mask = np.hypot(x - 27, y - 28) < 20
    fits, bounds = fit_spots(patches, name, mask), model_bounds(model, (56, 56))
    bounds[2, 4] += 1e-9  # SciPy refuses a fixed parameter

    def misfit(spot, patch):
        (peak, ground, x0, y0, form), (left, right, top, bottom) = spot[:5], np.exp(spot[5:])[list(model.sides)]
        dx, dy = x[mask] - x0, y[mask] - y0
        r = np.hypot(dx / np.where(dx < 0, left, right), dy / np.where(dy < 0, top, bottom))
        return ground + peak * formula_of(name)(r, form) - patch[mask]

    for patch, image, ground in zip(patches, fits.images, fits.background, strict=True):
        theirs = least_squares(misfit, bounds[1], bounds=bounds[::2], args=[patch], method="trf")
        assert ((image + ground - patch)[mask] ** 2).sum() < 2 * theirs.cost * 1.002


def test_answers_in_the_patches_own_units():
    patch = draw_gaussians((31, 45), [(20.5, 16.2, 4000, 3)], noise=0).round().astype(np.uint16)
    fits = fit_spots(patch[None])
    assert [fits.peak[0], fits.background[0], fits.volume[0]] == pytest.approx([4000, 1000, 72000 * np.pi], rel=1e-3)
    assert fits.parameters.iloc[0, :3].tolist() == pytest.approx([20.5, 16.2, 3 * np.sqrt(np.log(4))], abs=0.01)
    assert not fits.flags.to_numpy().any()


def test_hopeless_patches_are_flagged_and_spare_the_rest():
    good, wide = (draw_gaussians((40, 40), [(20, 20, 500, sigma)]) for sigma in (3, 15))
    masks = np.ones((5, 40, 40), bool)
    masks[3] = False
    fits = fit_spots([good, np.ones((40, 40)), draw_gaussians((40, 40), []), good, wide], masks=masks)
    assert fits.volume[0] == fit_spots([good]).volume[0]
    assert fits.flags["no_spot"][:3].tolist() == [False, True, True]
    assert fits.volume[1] == 0
    assert fits.flags["too_few_pixels"].tolist() == np.isnan(fits.volume).tolist() == [False, False, False, True, False]
    assert fits.flags["cut_off"][4]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([np.zeros((9, 9))], "shape"),
        ([np.zeros((0, 9, 9))], "none"),
        ([np.zeros((1, 2, 9))], "cannot be used"),
        ([[np.zeros((9, 9)), np.zeros((8, 8))]], "differ in size"),
        ([np.full((1, 9, 9), np.nan)], "patch 0 holds NaN"),
        ([np.zeros((1, 9, 9)), "M2"], "four-gaussians"),
        ([np.zeros((1, 9, 9)), "pi", np.ones((8, 8), bool)], "masks"),
    ],
)
def test_bad_arguments_name_the_cause(arguments, cause):
    with pytest.raises(SpotcoreError, match=cause):
        fit_spots(*arguments)


def test_measurers_give_volumes_and_the_joint_fit_beats_the_outline():
    gel = simulated_gel(12, spots=350)
    names = ["joint", "outline", "diffusion", "autoencoder"]
    error = {
        name: score_detection(gel.truth, detect_spots(gel.image, measurer=name))["volume_error_log2"] for name in names
    }
    assert 2 * error["joint"] < error["outline"] < 0.5
    assert max(error["diffusion"], error["autoencoder"]) < 0.15
    with pytest.raises(SpotcoreError, match="not a measurer"):
        detect_spots(gel.image, measurer="ruler")
