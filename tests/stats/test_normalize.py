import numpy as np
import pandas as pd
import pytest

from spotcore.stats.comparison import compare_volumes
from spotcore.stats.design import make_design
from spotcore.stats.differential import compare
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
    found = principal_components(np.r_[values, [[np.nan] * 6]].T)
    scores, shares = found.scores, found.shares
    np.testing.assert_allclose(np.abs(scores), np.abs(left * singular)[:, :2])
    assert shares[0] == pytest.approx(singular[0] ** 2 / (singular**2).sum())


def compared(volumes, errors=0.0):
    design = make_design(pd.DataFrame({"group": list("aaaaaabbbbbb")}), "sheet")
    return compare_volumes(pd.DataFrame(volumes), np.full(volumes.shape, errors), np.isfinite(volumes), design, compare)


@pytest.mark.parametrize(("share", "fold"), [(0.15, 4), (0.12, 1.5)])
def test_changes_all_one_way_do_not_drag_the_other_spots(share, fold):
    rng, changed = np.random.default_rng(2), round(3000 * share)
    volumes = rng.lognormal(8, 1, (3000, 1)) * 2 ** rng.normal(0, 0.14, (3000, 12))
    volumes[:changed, 6:] *= fold
    result = compared(volumes)
    assert (result.hits["spot"] >= changed).mean() < 0.07
    by_total = compare(pd.DataFrame(np.log2(volumes / volumes.sum(axis=0))), result.design)
    assert (by_total["q_value"][changed:] < 0.05).sum() > 0.1 * changed


def test_faint_volumes_neither_drop_out_nor_swamp_the_tests():
    rng = np.random.default_rng(3)
    volumes = rng.lognormal(5, 2, (3000, 1)) * rng.lognormal(0, 0.1, (3000, 12)) + rng.normal(0, 30, (3000, 12))
    result = compared(volumes, 30.0)
    assert (volumes <= 0).mean() > 0.03
    assert result.log2_volumes.std(axis=1).max() < 1
    assert 0.03 < (result.differential["p_value"] < 0.05).mean() < 0.07


def test_an_odd_sample_is_flagged_and_ordinary_ones_seldom():
    rng = np.random.default_rng(4)
    assert sum(principal_components(rng.normal(size=(20, 100))).outliers.any() for _ in range(100)) <= 12
    values = rng.normal(size=(20, 100))
    values[7] *= 3
    assert np.flatnonzero(principal_components(values).outliers).tolist() == [7]
