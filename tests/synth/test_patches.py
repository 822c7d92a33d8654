import numpy as np
import pytest
from scipy.stats import ncx2

from spotcore.synth.distortions import CENTRE, NUMBERS, SIDE, distorted_offsets, random_distortions
from spotcore.synth.edges import LEVELS, RANGES, TEMPLATES, edge_radii
from spotcore.synth.patches import make_patches
from spotcore.synth.recipes import BORDER, paper
from spotcore.synth.shapes import add_shape

FORMULAS = {
    "gaussian": lambda x, sigma, d: np.exp(-(np.maximum(x - d, 0) ** 2) / (2 * sigma**2)),
    "diffusion": lambda x, a, d: ncx2.cdf(a**2 / 2, 3, x**2 / d / 2),
    "spline": lambda x, a, b: np.where(
        x < a + b / 2, 1 - 2 * (np.maximum(x - a, 0) / b) ** 2, 2 * ((x - a - b) / b) ** 2
    ),
    "bell": lambda x, a, b: 1 / (1 + (x / a) ** (2 * b)),
    "sigmoid": lambda x, a, d: 1 / (1 + np.exp(a * (x - d))),
    "cosine": lambda x, a, d: (1 + np.cos(np.maximum(x - d, 0) / a * np.pi)) / 2,
}


@pytest.mark.parametrize("name", TEMPLATES)
@pytest.mark.parametrize("share", [0, 0.37, 1])
def test_edges_follow_their_formulas(name, share):
    template = TEMPLATES.index(name)
    first, second = RANGES[template] @ [1 - share, share]
    radii = edge_radii(np.array([template]), np.array([first]), np.array([second]))[0]
    formula = FORMULAS[name]
    np.testing.assert_allclose(formula(radii, first, second) / formula(1e-9, first, second), LEVELS, atol=1e-3)


def test_elliptic_interpolation_of_gaussian_edges_is_a_gaussian_in_each_quadrant():
    radii = edge_radii(np.zeros(4, int), np.array([3.0, 6, 4, 9]), np.zeros(4))
    dy, dx = (offsets.ravel() for offsets in np.indices((56, 56)) - 27.3)
    image = np.zeros(dx.size, np.float32)
    add_shape(radii, 0.0, 2.0, dx, dy, image)
    expected = 2 * np.exp(-((dx / np.where(dx < 0, 3, 6)) ** 2 + (dy / np.where(dy < 0, 4, 9)) ** 2) / 2)
    np.testing.assert_allclose(image, expected, atol=2e-3)


def test_each_distortion_bends_without_folding():
    kinds, parameters = random_distortions(np.random.default_rng(0).random((400, NUMBERS)))
    np.testing.assert_allclose(np.bincount(kinds) / 400, [0.62, 0.13, 0.13, 0.13], atol=0.05)
    dx, dy = np.empty((2, SIDE, SIDE))
    for kind in range(4):
        distorted_offsets(kind, parameters[kinds == kind][0], CENTRE, CENTRE, dx.reshape(-1), dy.reshape(-1))
        (x_by_row, x_by_column), (y_by_row, y_by_column) = np.gradient(dx), np.gradient(dy)
        assert np.abs(dx - (np.arange(SIDE) - CENTRE)).max() > 0.1
        assert (x_by_column * y_by_row - x_by_row * y_by_column).min() > 0.2


def test_the_papers_recipe_keeps_to_its_ranges():
    rng = np.random.default_rng(1)
    contents = paper(lambda *shape: rng.random((500, *shape)))
    assert set((contents.peak[:, 1:] > 0).sum(axis=1)) == set(range(9))
    assert (np.abs(contents.xy[:, 1:] - CENTRE).max(axis=2) > CENTRE - BORDER).all()
    assert (contents.peak[:, 0] <= 0.9).all()
    assert (contents.peak[:, 0] + contents.ground <= 1).all()
    assert (contents.noise > 0).mean() == pytest.approx(0.8, abs=0.05)
    assert 0.018 < contents.noise.max() ** 2 <= 0.02


@pytest.mark.parametrize("recipe", ["paper", "lifelike"])
def test_a_patch_depends_only_on_seed_and_index(recipe):
    many = make_patches(3, range(40), recipe)
    np.testing.assert_array_equal(make_patches(3, [31, 2], recipe).inputs, many.inputs[[31, 2]])
    assert not np.array_equal(make_patches(4, [31], recipe).inputs[0], many.inputs[31])
    bare = make_patches(3, range(40), recipe, neighbours=False, noise=False, background=False)
    np.testing.assert_array_equal(bare.inputs, many.targets_with_background)


def test_the_mask_holds_the_spot_and_leaves_out_neighbours():
    made = make_patches(5, range(60))
    masks, neighbours = made.masks(), made.spots - made.targets
    assert np.median((made.targets * masks).sum(axis=(1, 2)) / made.targets.sum(axis=(1, 2))) > 0.9
    assert (neighbours * masks).sum() < 0.25 * neighbours.sum()
