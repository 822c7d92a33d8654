import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from helpers import program
from spotcore.core.errors import DesignError
from spotcore.stats.design import make_design
from spotcore.stats.differential import compare, q_values

LIMMA = """
suppressMessages(library(limma))
y <- as.matrix(read.csv("y.csv")); s <- read.csv("s.csv")
fit <- eBayes(lmFit(y, model.matrix(~ group + batch, s))[, 2:3], trend = TRUE)
one <- function(k) topTable(fit, k, Inf, sort.by = "none", confint = TRUE)[c("logFC", "CI.L", "P.Value", "adj.P.Val")]
all <- topTable(fit, 1:2, Inf, sort.by = "none")
write.csv(rbind(one(1), one(2), data.frame(logFC = NA, CI.L = NA, all[c("P.Value", "adj.P.Val")])), row.names = FALSE)
"""


def design_of(baseline=None, **columns):
    return make_design(pd.DataFrame({name: list(values) for name, values in columns.items()}), "sheet", baseline)


def false_positives(values, design):
    return (compare(pd.DataFrame(values), design)["p_value"] < 0.05).mean()


def test_equals_limma_with_three_unbalanced_groups_and_a_batch(tmp_path):
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"group": list("aaaabbbccccc"), "batch": list("xyxyxyyxxyyx")})
    level = rng.uniform(10, 20, (400, 1))
    values = pd.DataFrame(level + rng.normal(size=(400, 12)) * rng.lognormal(0, 0.4, (400, 1)) * 4 / level)
    values.iloc[:40, 4:7] += 1
    values.to_csv(tmp_path / "y.csv", index=False)
    samples.to_csv(tmp_path / "s.csv", index=False)
    if subprocess.run([program("Rscript"), "-e", "library(limma)"], capture_output=True).returncode:
        pytest.skip("limma is not installed")
    (tmp_path / "limma.R").write_text(LIMMA)
    done = subprocess.run(["Rscript", "limma.R"], cwd=tmp_path, capture_output=True, text=True, check=True)
    ours = compare(values, make_design(samples, "sheet"))[["log2_fold_change", "ci_low", "p_value", "q_value"]]
    np.testing.assert_allclose(ours, pd.read_csv(io.StringIO(done.stdout)), rtol=1e-6)


def test_q_values_equal_scipy_and_pass_over_gaps():
    p = np.random.default_rng(0).random(50) ** 3
    np.testing.assert_allclose(q_values(np.r_[np.nan, p]), np.r_[np.nan, false_discovery_control(p)])


def test_technical_replicates_are_not_counted_as_samples():
    rng = np.random.default_rng(1)
    values = np.repeat(rng.normal(size=(3000, 6)), 3, axis=1) + rng.normal(0, 0.3, (3000, 18))
    groups = "a" * 9 + "b" * 9
    design = design_of(group=groups, subject=np.repeat(list("123456"), 3))
    assert design.sizes.tolist() == [3, 3]
    assert 0.035 < false_positives(values, design) < 0.065
    assert false_positives(values, design_of(group=groups)) > 0.2


@pytest.mark.parametrize("block", ["subject", "batch", "gel"])
def test_pairing_removes_what_the_pairs_share(block):
    rng = np.random.default_rng(2)
    values = np.tile(rng.normal(0, 2, (500, 4)), 2) + rng.normal(0, 0.1, (500, 8)) + np.repeat([0, 0.5], 4)
    assert false_positives(values, design_of(group="aaaabbbb", **{block: "12341234"})) > 0.99
    assert false_positives(values, design_of(group="aaaabbbb")) < 0.1


@pytest.mark.parametrize("block", ["batch", "dye"])
def test_a_confounded_design_is_refused(block):
    with pytest.raises(DesignError, match=f"{block} is confounded"):
        design_of(group="aabb", **{block: "1122"})


def test_one_sample_in_a_group_gives_fold_changes_only():
    values = pd.DataFrame(np.random.default_rng(3).normal(size=(50, 5)))
    result = compare(values, design_of(group="aabbc")).set_index("contrast")
    np.testing.assert_allclose(result.loc["c vs a", "log2_fold_change"], values[4] - values[[0, 1]].mean(axis=1))
    assert result.loc["c vs a", "p_value"].isna().all()
    assert result.loc["b vs a", "p_value"].notna().all()


def test_missing_cells_use_the_samples_that_are_left():
    values = pd.DataFrame(np.random.default_rng(4).normal(size=(50, 6)))
    values.iloc[0, 0] = values.iloc[1, :2] = values.iloc[2, :3] = values.iloc[3] = np.nan
    result = compare(values, design_of(group="aaabbb"))[:4]
    assert result["log2_fold_change"][0] == pytest.approx(values.iloc[0, 3:].mean() - values.iloc[0, 1:3].mean())
    assert result["log2_fold_change"].notna().tolist() == [True, True, False, False]
    assert result["p_value"].notna().tolist() == [True, False, False, False]


def test_baseline_and_standard():
    assert design_of(group=["b", "Control", "A"]).groups == ["Control", "A", "b"]
    assert design_of(group=["b", "A"]).groups == ["A", "b"]
    assert design_of("b", group=["b", "A"]).groups == ["b", "A"]
    assert design_of(group=["a", "b", "standard"] * 2, gel="111222").groups == ["a", "b"]
    with pytest.raises(DesignError, match="no group is called 'c'"):
        design_of("c", group="ab")
