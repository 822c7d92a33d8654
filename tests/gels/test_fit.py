import numpy as np
import pytest
from scipy.optimize import least_squares

from spotcore.gels.model.fit import Prior, fit_groups
from spotcore.gels.model.shape import COUNT, TILE, TILE_HEIGHT, TILE_WIDTH, fill_tile, gaussians, integrate, render

ODD = np.array([80, 7.3, 4.1, 1.1, 0.8, 0.2, -0.15, 0.2, 0.7, 0.1, 0.25, 0.4])


def formula(spot, x, y):
    """The documented shape, written out plainly."""
    peak, x0, y0, log_sx, log_sy, tilt, skew_x, skew_y, flatness, taper, wings, tail = spot
    u, v = (x - x0) / np.exp(log_sx), (y - y0) / np.exp(log_sy)
    up = np.minimum(v, 0)
    big_u = (
        u * (1 - skew_x * u / np.hypot(1, u) - taper * v / np.hypot(1, v)) / (1 + wings * (u**2 / (9 + u**2) - 0.13))
    )
    big_v = v * (1 - skew_y * v / np.hypot(1, v)) / (1 + tail * up**2 / (9 + up**2))
    c = np.expm1(flatness)
    e = np.exp(-np.log2(2 + c) * ((big_u**2 + big_v**2) / 2 - tilt * big_u * big_v))
    return peak * (1 + c) * e / (1 + c * e)


def test_derivatives_equal_finite_differences_of_the_formula():
    rows, (y, x) = np.empty(COUNT * TILE, np.float32), np.indices((TILE_HEIGHT, TILE_WIDTH))
    fill_tile(ODD, 0.0, 0.0, rows)
    for row, step in zip(rows.reshape(COUNT, TILE_HEIGHT, TILE_WIDTH), 1e-6 * np.eye(COUNT), strict=True):
        expected = (formula(ODD + step, x, y) - formula(ODD - step, x, y)) / 2e-6
        np.testing.assert_allclose(row, expected, atol=2e-3 * np.abs(expected).max())


def test_volume_and_centre_equal_sums_of_the_formula():
    y, x = np.mgrid[-60:60, -60:60]
    height = formula(ODD, x, y)
    area, centre, _ = integrate(ODD[None], np.zeros((16, 16), np.float32))
    assert area[0] * ODD[0] == pytest.approx(height.sum(), rel=1e-3)
    np.testing.assert_allclose(centre[0], [np.average(x, weights=height), np.average(y, weights=height)], atol=0.01)


def test_an_overlapping_pair_reaches_scipys_optimum_and_errors():
    y, x = np.indices((48, 56))
    truth = gaussians(np.array([60.0, 35]), np.array([[23.0, 24], [30.5, 25]]), 3.0)
    image = sum(formula(spot, x, y) for spot in truth) + np.random.default_rng(0).normal(size=x.shape)
    start = truth + np.r_[10, 1, -1, 0.2, 0.2, np.zeros(COUNT - 5)]
    precision = np.tile(np.r_[np.full(5, 1e-9), np.full(COUNT - 5, 1e12)], (2, 1))
    residual = np.float32(image - render(start, x.shape))
    prior = Prior(start, precision, start - 99, start + 99)
    fit = fit_groups(residual, np.ones_like(residual), start, np.array([0, 2]), prior, 30, ground_freedom=1e-6)

    def misfit(free):
        return (image - sum(formula(np.r_[spot, np.zeros(COUNT - 5)], x, y) for spot in free.reshape(2, 5))).ravel()

    best = least_squares(misfit, start[:, :5].ravel())
    errors = np.sqrt(np.diag(np.linalg.inv(best.jac.T @ best.jac)))
    assert (np.abs(fit.spots[:, :5].ravel() - best.x) < errors).all()
    np.testing.assert_allclose(np.sqrt(fit.variance[:, :5]).ravel(), errors, rtol=0.05)
