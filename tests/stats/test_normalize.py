import numpy as np
import pytest

from spotcore.stats.normalize import loading_factors, soft_log2
from spotcore.stats.pca import principal_components


def test_loading_ignores_a_minority_of_large_changes_and_missing_values():
    rng = np.random.default_rng(0)
    loading = np.array([1, 2, 0.5, 1])
    volumes = rng.lognormal(8, 1.5, (1000, 1)) * rng.lognormal(0, 0.1, (1000, 4)) * loading
    volumes[:150, 2:] *= 4
    np.testing.assert_allclose(loading_factors(volumes, rng.random(volumes.shape) > 0.1), loading, rtol=0.02)


def test_soft_log_is_the_log_above_noise_and_level_below_zero():
    logs = soft_log2(np.array([[4096.0, 0, -50, np.nan]]), np.array([[8.0, 8, 8, np.nan]]))[0]
    np.testing.assert_allclose(logs, [12, 3, 3, np.nan], atol=1e-4)


def test_components_equal_those_of_a_singular_value_decomposition():
    values = np.random.default_rng(1).normal(size=(80, 6))
    left, singular, _ = np.linalg.svd(values.T - values.T.mean(axis=0), full_matrices=False)
    scores, shares = principal_components(np.r_[values, [[np.nan] * 6]])
    np.testing.assert_allclose(np.abs(scores), np.abs(left * singular)[:, :2])
    assert shares[0] == pytest.approx(singular[0] ** 2 / (singular**2).sum())
