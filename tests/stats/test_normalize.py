import numpy as np
import pandas as pd
import pytest

from spotcore.core.errors import DesignError, InputError
from spotcore.stats.comparison import compare_volumes
from spotcore.stats.design import Question, make_design
from spotcore.stats.differential import compare
from spotcore.stats.normalization import Normalization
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
    scores = found.scores
    shares = found.shares
    np.testing.assert_allclose(np.abs(scores), np.abs(left * singular)[:, :2])
    assert shares[0] == pytest.approx(singular[0] ** 2 / (singular**2).sum())


def compared(volumes, errors=0.0):
    design = make_design(pd.DataFrame({"group": list("aaaaaabbbbbb")}), "sheet")
    return compare_volumes(pd.DataFrame(volumes), np.full(volumes.shape, errors), np.isfinite(volumes), design, compare)


@pytest.mark.parametrize(("share", "fold"), [(0.15, 4), (0.12, 1.5)])
def test_changes_all_one_way_do_not_drag_the_other_spots(share, fold):
    rng = np.random.default_rng(2)
    changed = round(3000 * share)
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


def simulated(seed, each=4, share=0.0, fold=2.0, noise=0.2, loading=0.15, spots=500):
    """Log2 volumes with the first spots changed in the second group, and the true log2 loading."""
    rng = np.random.default_rng(seed)
    loadings = rng.normal(0, loading, 2 * each)
    logs = rng.normal(12, 1.5, (spots, 1)) + rng.normal(0, noise, (spots, 2 * each)) + loadings
    logs[: round(share * spots), each:] += np.log2(fold)
    return logs, loadings - loadings.mean()


def two_groups(logs, *choice):
    each = logs.shape[1] // 2
    design = make_design(pd.DataFrame({"group": ["a"] * each + ["b"] * each}), "sheet")
    volumes = pd.DataFrame(2**logs).add_prefix("gel")
    normalization = Normalization.parse(*choice)
    return compare_volumes(volumes, np.zeros(logs.shape), np.isfinite(logs), design, compare, normalization)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("each", "fold"), [(3, 1.5), (3, 1 / 1.5), (4, 2), (6, 4)])
def test_two_fifths_changed_one_way_leave_the_factors_right(seed, each, fold):
    logs, loadings = simulated(seed, each, 0.4, fold)
    result = two_groups(logs)
    np.testing.assert_allclose(np.log2(result.factors), loadings, atol=0.05)
    assert (result.hits["spot"] >= 200).mean() < 0.1
    assert result.basis[200:].mean() > 0.9
    assert result.basis[:200].mean() < 0.15
    assert not any(finding.images for finding in result.findings)


def test_each_group_and_level_is_centred_on_its_own_unchanged_spots():
    logs, loadings = simulated(0, 6)
    logs[:200, 3:6] += 1
    logs[350:, 9:] -= 1
    samples = pd.DataFrame({"group": list("aaaaaabbbbbb"), "level": list("111222111222")})
    design = make_design(samples, "sheet", Question(factor="time"))
    result = compare_volumes(pd.DataFrame(2**logs), np.zeros(logs.shape), np.isfinite(logs), design, compare)
    np.testing.assert_allclose(np.log2(result.factors), loadings, atol=0.06)


@pytest.mark.parametrize("share", [0.6, 0.8])
def test_a_changed_majority_stops_and_the_named_options_decide(share):
    logs, _ = simulated(1, share=share, loading=0.05)
    with pytest.raises(DesignError, match=r"--reference-spots.*--normalize none.*--normalize total"):
        two_groups(logs)
    for choice in (["none"], [None, ",".join(map(str, range(470, 500)))]):
        changes = two_groups(logs, *choice).differential["log2_fold_change"]
        np.testing.assert_allclose([changes[:300].mean(), changes[400:].mean()], [1, 0], atol=0.08)
    assert two_groups(logs, "majority").differential["log2_fold_change"][:300].mean() == pytest.approx(0, abs=0.03)
    assert np.ptp((2 ** two_groups(logs, "total").log2_volumes).sum().pipe(np.log)) < 1e-9


def test_reference_spots_come_from_a_table_and_must_exist(tmp_path):
    (tmp_path / "stable.csv").write_text("name,spot\nactin,12\ntubulin,40\n")
    chosen = Normalization.parse(None, str(tmp_path / "stable.csv"))
    assert chosen == Normalization.parse(None, "12, 40") == Normalization.parse(**chosen.settings)
    with pytest.raises(InputError, match="no spot 900"):
        two_groups(simulated(0)[0], None, "12,900")
    with pytest.raises(InputError, match="contradicts"):
        Normalization.parse("total", "12")


def named(logs, words):
    return [finding.images for finding in two_groups(logs).findings if words in finding.text]


@pytest.mark.parametrize("each", [3, 4, 8])
def test_samples_and_groups_that_do_not_fit_are_named(each):
    logs, _ = simulated(2, each, 0.15, 3)
    swapped = logs[:, [each, *range(1, each), 0, *range(each + 1, 2 * each)]]
    assert sorted(named(swapped, "looks like")) == [("gel0",), (f"gel{each}",)]
    noisy = logs + np.random.default_rng(0).normal(0, 0.7, (500, 1)) * (np.arange(2 * each) == 1)
    assert named(noisy, "far from all") == [("gel1",)]
    assert named((logs - 12) * np.repeat([1, 0.85], each) + 12, "bent") == [
        tuple(f"gel{at}" for at in range(each, 2 * each))
    ]


def test_ordinary_studies_raise_no_alarm():
    assert not any(two_groups(simulated(seed, 2 + seed % 5, 0.05 * (seed % 3))[0]).findings for seed in range(30))
