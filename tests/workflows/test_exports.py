import shutil

import numpy as np
import pandas as pd
import pytest

from helpers import ROOT, run_r
from spotcore import SpotcoreError, compare_table

NAMES = [f"gel {number}" for number in (1, 2, 3, 10, 11, 12)]
GROUPS = pd.DataFrame({"sample": NAMES, "group": ["control"] * 3 + ["treated"] * 3})
RNG = np.random.default_rng(0)
VOLUMES = pd.DataFrame(RNG.lognormal(7, 1, (30, 1)) * RNG.lognormal(0, 0.1, (30, 6)), columns=NAMES).round(2)
VOLUMES = VOLUMES.rename(index=lambda row: row + 101).rename_axis("spot")


def long_table(path):
    table = VOLUMES.reset_index().melt("spot", var_name="Gel Name", value_name="Norm Qty")
    table.rename(columns={"spot": "SSP"}).assign(Quantity=RNG.random(180), Quality=RNG.random(180)).to_csv(
        path, index=False
    )


def delta2d(path):
    raw = (VOLUMES * RNG.random((30, 6))).rename(columns="raw volume '{}'".format)
    table = raw.join(VOLUMES.rename(columns="percent volume '{}'".format)).assign(**{"t-test": 0.0123456789})
    table.to_csv(path, sep=";", decimal=",")


def thousands(path):
    VOLUMES.map("{:,.2f}".format).to_csv(path)


def european_thousands(path):
    VOLUMES.map(lambda value: f"{value:,.2f}".translate(str.maketrans(",.", ".,"))).to_csv(path, sep=";")


def footnote(path):
    path.write_text(VOLUMES.to_csv() + "* exported on Monday\n")


@pytest.mark.parametrize("write", [long_table, delta2d, thousands, european_thousands, footnote])
def test_exports_give_the_plain_tables_values(tmp_path, write):
    write(tmp_path / "export.csv")
    GROUPS[["group", "sample"]].to_csv(tmp_path / "groups.csv", index=False)
    matrix = compare_table(tmp_path / "export.csv", tmp_path / "groups.csv").matrix
    assert matrix.values.index.tolist() == VOLUMES.index.astype(str).tolist()
    np.testing.assert_allclose(matrix.values[NAMES], VOLUMES)
    if write is delta2d:
        assert matrix.annotation.iloc[0].to_dict() == {"t-test (Delta2D)": "0.0123"}


def test_numbered_samples_and_groups_on_another_worksheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        GROUPS.assign(sample=range(1, 7)).set_axis(["gel no", "diet"], axis=1).to_excel(
            book, sheet_name="a", index=False
        )
        VOLUMES.set_axis(range(1, 7), axis=1).set_axis(range(1, 31)).to_excel(book, sheet_name="b")
    for sheet in (None, tmp_path / "book.xlsx"):
        np.testing.assert_allclose(compare_table(tmp_path / "book.xlsx", sheet).matrix.values, VOLUMES)


@pytest.mark.parametrize(
    ("forward", "design"), [(3, "cbind(rep(c(1, -1), each = 3))"), (4, "cbind(rep(c(1, -1), c(4, 2)), 1)"), (6, "NULL")]
)
def test_dye_swaps_and_ratios_against_zero_equal_limmas(tmp_path, forward, design):
    rng = np.random.default_rng(1)
    signs = np.where(np.arange(6) < forward, 1, -1)
    ratios = rng.normal(0, 1, (60, 6)) * rng.lognormal(-1.5, 0.5, (60, 1)) + np.outer(np.arange(60) < 5, signs)
    pd.DataFrame(ratios, columns=NAMES).rename_axis("id").to_csv(tmp_path / "m.csv")
    dyes = {"Cy5": np.where(signs > 0, "treated", "control"), "Cy3": np.where(signs > 0, "control", "treated")}
    pd.DataFrame({"slide": NAMES, **(dyes if forward < 6 else {"group": "treated"})}).to_csv(
        tmp_path / "t.csv", index=False
    )
    ours = compare_table(tmp_path / "m.csv", tmp_path / "t.csv", tmp_path / "out", scale="log2").differential
    script = f"""fit <- eBayes(lmFit(as.matrix(read.csv("m.csv")[-1]), {design}), trend = TRUE)
    write.csv(data.frame(change = fit$coefficients[, 1], p = fit$p.value[, 1]))"""
    theirs = run_r(tmp_path, script)
    np.testing.assert_allclose(ours["log2_fold_change"], theirs["change"], atol=1e-6)
    np.testing.assert_allclose(ours["p_value"], theirs["p"], rtol=1e-4)


def test_the_first_releases_arrays_are_compared_from_any_of_their_files(tmp_path):
    folder = ROOT / "tests/fixtures/arrays-1"
    (tmp_path / "gpr").mkdir()
    for file in folder.glob("*.gpr"):
        shutil.copy(file, tmp_path / "gpr")
    sheet = tmp_path / "groups.csv"
    sheet.write_text("slide,group\nslide-1,a\nslide-2,a\nslide-3,b\nslide-4,b\n")
    stored = pd.read_csv(folder / "summary.csv", index_col="id")
    for source in (folder, folder / "summary.csv", folder / "features.csv"):
        result = compare_table(source, sheet)
        np.testing.assert_allclose(result.matrix.values, stored, rtol=1e-5, atol=1e-3)
        assert result.comparison.normalization.method == "none"
    from_gpr = compare_table(tmp_path / "gpr", sheet, tmp_path / "out").matrix.values
    assert from_gpr["slide-1"].corr(stored["slide-1"]) > 0.98
    sheet.write_text("slide,group\nslide-1,a\nslide-9,b\n")
    with pytest.raises(SpotcoreError, match="lacks the sample 'slide-9'"):
        compare_table(folder, sheet)
