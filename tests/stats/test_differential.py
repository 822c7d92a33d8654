import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from helpers import run_r
from spotcore.core.errors import DesignError
from spotcore.stats.design import Question, make_design
from spotcore.stats.differential import compare, q_values

LIMMA = """
y <- as.matrix(read.csv("y.csv")); s <- read.csv("s.csv")
fit <- eBayes(lmFit(y, model.matrix(~ group + batch, s))[, 2:3], trend = TRUE)
one <- function(k) topTable(fit, k, Inf, sort.by = "none", confint = TRUE)[c("logFC", "CI.L", "P.Value", "adj.P.Val")]
all <- topTable(fit, 1:2, Inf, sort.by = "none")
write.csv(rbind(one(1), one(2), data.frame(logFC = NA, CI.L = NA, all[c("P.Value", "adj.P.Val")])), row.names = FALSE)
"""


def design_of(baseline=None, factor=None, contrasts=(), **columns):
    question = Question(baseline, factor, tuple(contrasts))
    return make_design(pd.DataFrame({name: list(values) for name, values in columns.items()}), "sheet", question)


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
    ours = compare(values, make_design(samples, "sheet"))[["log2_fold_change", "ci_low", "p_value", "q_value"]]
    np.testing.assert_allclose(ours, run_r(tmp_path, LIMMA), rtol=1e-6)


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


def noisy(rng, spots, samples):
    level = rng.uniform(10, 20, (spots, 1))
    return pd.DataFrame(level + rng.normal(size=(spots, samples)) * rng.lognormal(0, 0.4, (spots, 1)) * 4 / level)


def limma(folder, values, samples, fit):
    values.to_csv(folder / "y.csv", index=False)
    samples.to_csv(folder / "s.csv", index=False)
    script = f"""
    y <- as.matrix(read.csv("y.csv")); s <- read.csv("s.csv", colClasses = "character")
    fit <- eBayes({fit}, trend = TRUE)
    columns <- c("logFC", "CI.L", "CI.R", "t", "P.Value", "adj.P.Val")
    one <- function(k) topTable(fit, k, Inf, sort.by = "none", confint = TRUE)[columns]
    write.csv(do.call(rbind, lapply(seq_len(ncol(fit)), one)), row.names = FALSE)"""
    return run_r(folder, script)


def test_equals_limma_with_two_factors_and_a_named_contrast(tmp_path):
    samples = pd.DataFrame(
        {"group": list("aaaaabbbbbbb"), "level": list("xxxyyxxyyyyy"), "batch": list("121212121212")}
    )
    values = noisy(np.random.default_rng(5), 300, 12)
    design = design_of(factor="time", contrasts=["late only = b:y - a:y"], **samples)
    assert design.contrast_names == ["b vs a", "time: y vs x", "interaction: b vs a by y vs x", "late only"]
    weights = "cbind(c(-1,-1,1,1,0)/2, c(-1,1,-1,1,0)/2, c(1,-1,-1,1,0), c(0,-1,0,1,0))"
    theirs = limma(
        tmp_path,
        values,
        samples,
        f"contrasts.fit(lmFit(y, model.matrix(~ 0 + paste(group, level) + batch, s)), {weights})",
    )
    np.testing.assert_allclose(compare(values, design).iloc[:, 2:8], theirs, rtol=1e-6)


def test_equals_limma_with_pairs_and_missing_cells(tmp_path):
    rng = np.random.default_rng(6)
    samples = pd.DataFrame({"group": list("aaaaaabbbbbb"), "subject": list("123456" * 2)})
    values = noisy(rng, 300, 12) + np.tile(rng.normal(size=(300, 6)), 2)
    for row in range(0, 300, 2):
        values.iloc[row, rng.choice(12, 2)] = np.nan
    theirs = limma(tmp_path, values, samples, "lmFit(y, model.matrix(~ group + subject, s))[, 2]")
    np.testing.assert_allclose(compare(values, design_of(**samples)).iloc[:, 2:8], theirs, rtol=1e-6)


def test_subjects_measured_over_time_are_the_replicates_of_their_group():
    rng = np.random.default_rng(7)
    values = np.repeat(rng.normal(size=(4000, 8)), 3, axis=1) + rng.normal(0, 0.2, (4000, 24))
    design = design_of(
        factor="day", group=np.repeat(list("ab"), 12), level="123" * 8, subject=np.repeat(list("stuvwxyz"), 3)
    )
    assert design.sizes.tolist() == [4, 4]
    rates = (compare(pd.DataFrame(values), design).set_index("contrast")["p_value"] < 0.05).groupby(level=0).mean()
    assert len(rates) == 7
    assert rates.between(0.035, 0.065).all()


def test_channels_of_one_gel_are_not_independent():
    rng = np.random.default_rng(8)
    gels = np.repeat(rng.normal(size=(4000, 6)), 2, axis=1) + rng.normal(0, 0.3, (4000, 12))
    columns = {"group": "aaaaaabbbbbb", "dye": "35" * 6}
    assert 0.035 < false_positives(gels, design_of(**columns, gel="112233445566")) < 0.065
    assert false_positives(gels, design_of(**columns)) > 0.12
    with pytest.raises(DesignError, match="gel is confounded"):
        design_of(group="aabb", gel="1122")


def test_two_dyes_with_a_standard_are_compared_as_ratios():
    rng = np.random.default_rng(9)
    values = np.tile(rng.normal(0, 2, (500, 6)), 2) + rng.normal(0, 0.1, (500, 12)) + np.repeat([0, 0.6, 0, 0], 3)
    assert false_positives(values, design_of(group=[*"aaabbb", *["standard"] * 6], gel="123456" * 2)) > 0.99
    with pytest.raises(DesignError, match="gel '6' has no standard"):
        design_of(group=[*"aaabbb", *["standard"] * 5], gel="12345612345")


def test_a_dye_bias_is_taken_out_of_an_unbalanced_swap():
    rng = np.random.default_rng(10)
    dyes = "333335" + "555553"
    values = rng.normal(0, 0.2, (3000, 12)) + rng.normal(0, 0.4, (3000, 1)) * (np.array(list(dyes)) == "5")
    assert false_positives(values, design_of(group="a" * 6 + "b" * 6, dye=dyes)) < 0.065
    assert false_positives(values, design_of(group="a" * 6 + "b" * 6)) > 0.2


@pytest.mark.parametrize(
    ("text", "name", "weights"),
    [
        ("both = (drug-1 + 2 mg) / 2 - control", "both", [-1, 0.5, 0.5]),
        ("drug-1-2 mg", "drug-1-2 mg", [0, -1, 1]),
        ("x=0.5*drug-1 - control*0.5", "x", [-0.5, 0, 0.5]),
    ],
)
def test_contrasts_may_name_any_group(text, name, weights):
    contrast = design_of(contrasts=[text], group=["control", "2 mg", "drug-1"] * 2).contrasts[-1]
    assert (contrast.name, contrast.weights.tolist()) == (name, [weights])


@pytest.mark.parametrize("text", ["a", "a + b", "a * b", "a - c", "__import__('os')", "a - b + 1", "(a - b) / 0", ""])
def test_what_is_no_contrast_is_refused(text):
    with pytest.raises(DesignError, match="contrast"):
        design_of(contrasts=[text], group="aabb")


def test_an_empty_cell_or_a_confounded_factor_is_refused():
    with pytest.raises(DesignError, match="no sample of b has the time y"):
        design_of(factor="time", group="aaaabb", level="xxyyxx")
    with pytest.raises(DesignError, match="batch is confounded with 'time: y vs x'"):
        design_of(factor="time", group="aaaabbbb", level="xxyyxxyy", batch="11221122")
