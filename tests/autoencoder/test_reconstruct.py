import numpy as np
import pytest

from helpers import draw_gaussians
from spotcore import SpotcoreError, fit_spots, predict_spots, reconstruct_spots
from spotcore.autoencoder.backends import SHIPPED
from spotcore.synth.patches import make_patches

MADE = make_patches(777, range(150))
VOLUMES = MADE.targets.sum(axis=(1, 2))


def error(volumes):
    return np.median(np.abs(np.log2(volumes / VOLUMES)))


def test_beats_a_masked_gaussian_fit_on_unseen_patches():
    ours, fitted = reconstruct_spots(MADE.inputs), fit_spots(MADE.inputs, masks=MADE.masks())
    ours_squares, fitted_squares = (((fits.images - MADE.targets) ** 2).sum(axis=(1, 2)) for fits in (ours, fitted))
    assert np.median(ours_squares / fitted_squares) < 0.5
    assert error(ours.volume) < 0.7 * error(fitted.volume)


def test_the_head_alone_agrees_with_the_whole():
    head, whole = predict_spots(MADE.inputs), reconstruct_spots(MADE.inputs)
    np.testing.assert_allclose(head[["peak", "volume"]], whole.parameters, rtol=1e-5)
    assert error(head["volume"]) < 0.12
    assert np.median(np.abs(head["background"] - MADE.ground) / whole.peak) < 0.02


def test_the_background_can_be_kept():
    kept, removed = (reconstruct_spots(MADE.inputs[:5], background=switch) for switch in (True, False))
    np.testing.assert_allclose(kept.images, removed.images + removed.background[:, None, None], atol=1e-6)
    np.testing.assert_array_equal(kept.volume, removed.volume)


@pytest.mark.parametrize(("gain", "offset"), [(1e-6, 0), (60000, 3000), (1e12, -1e12)])
def test_volume_is_proportional_to_the_input(gain, offset):
    scaled = reconstruct_spots(MADE.inputs[:20].astype(float) * gain + offset)
    np.testing.assert_allclose(scaled.volume, gain * reconstruct_spots(MADE.inputs[:20]).volume, rtol=1e-4)


@pytest.mark.parametrize(("shape", "sigma"), [((15, 15), 1.5), ((40, 56), 4), ((200, 180), 18)])
def test_any_size_answers_in_its_own_pixels(shape, sigma):
    patch = draw_gaussians(shape, [(shape[1] / 2, shape[0] / 2 - 0.5, 2000, sigma)])[None]
    fits = reconstruct_spots(patch)
    assert fits.images.shape == patch.shape
    assert fits.volume[0] == pytest.approx(4000 * np.pi * sigma**2, rel=0.06)
    assert predict_spots(patch)["volume"][0] == pytest.approx(4000 * np.pi * sigma**2, rel=0.1)


def test_patches_without_a_spot_are_flagged():
    fits = reconstruct_spots([np.full((56, 56), 7.0), draw_gaussians((56, 56), []), MADE.targets[0]])
    assert fits.flags["no_spot"].tolist() == [True, True, False]
    assert fits.volume[0] == 0


def test_another_back_end_can_stand_in():
    class Echo:
        def reconstruct(self, inputs):
            return inputs, np.zeros((len(inputs), 3))

    patch = draw_gaussians((56, 56), [(28, 28, 50, 3)], noise=0)[None]
    np.testing.assert_allclose(reconstruct_spots(patch, backend=Echo()).images, patch - 1000, atol=1e-3)


def test_bad_arguments_name_the_cause():
    with pytest.raises(SpotcoreError, match="NaN"):
        reconstruct_spots(np.full((1, 56, 56), np.nan))
    with pytest.raises(SpotcoreError, match="Choose from: onnx"):
        reconstruct_spots(MADE.inputs, backend="abacus")
    with pytest.raises(SpotcoreError, match="not a readable"):
        reconstruct_spots(MADE.inputs, model=__file__)


def test_the_shipped_files_are_under_ten_megabytes():
    assert 1e6 < sum(path.stat().st_size for path in SHIPPED.iterdir()) < 1e7
