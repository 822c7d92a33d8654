import contextlib
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from helpers import assert_refused, spotcore_command, succeeds
from spotcore import SpotcoreError, classify_table, compare_table, predict_table

REAL = {
    "pecten": ("tables/pecten.csv", "tables/pecten-groups.csv", None, 766, "linear"),
    "prostate": ("tables/prostate.txt", "tables/prostate-groups.csv", None, 300, "log"),
    "SameSpots": ("tables/SameSpots.csv", None, None, 54, "linear"),
    "sacurine": ("oracles/sacurine/data_matrix.csv", "oracles/sacurine/sample_metadata.csv", "gender", 109, "log"),
}


def volumes(seed=0, groups="ab", each=6):
    rng = np.random.default_rng(seed)
    labels = np.repeat(list(groups), each)
    values = (
        np.random.default_rng(0).lognormal(9, 1, (80, 1))
        * rng.lognormal(0, 0.12, (80, len(labels)))
        * rng.lognormal(0, 0.3, len(labels))
    )
    for number, group in enumerate(groups[1:]):
        values[6 * number : 6 * number + 6, labels == group] *= 3
    names = [f"{group}{number}" for number, group in enumerate(labels)]
    table = pd.DataFrame(values.round(), pd.Index([f"s{row}" for row in range(80)], name="spot"), names)
    return table, pd.DataFrame({"sample": names, "group": labels})


@pytest.fixture
def files(tmp_path):
    table, sheet = volumes()
    table.to_csv(tmp_path / "t.csv")
    sheet.to_csv(tmp_path / "s.csv", index=False)
    return tmp_path / "t.csv", tmp_path / "s.csv"


@pytest.mark.parametrize(("table", "sheet", "group", "rows", "scale"), REAL.values(), ids=REAL)
def test_real_tables_work_as_they_are(real_data, tmp_path, table, sheet, group, rows, scale):
    paths = real_data / table, sheet and real_data / sheet
    compared = compare_table(*paths, tmp_path / "compared", group=group)
    written = pd.read_csv(tmp_path / "compared/differential.csv")
    assert (len(written), written["p_value"].count(), compared.value_scale.scale) == (rows, rows, scale)
    assert written["log2_fold_change"].count() == (rows if scale == "linear" else 0)
    assert compared.comparison.normalization.method == ("robust" if rows == 766 else "none")
    assert not compared.comparison.findings or group
    assert ("no fold changes" in (tmp_path / "compared/report.html").read_text()) == (scale == "log")
    classify_table(*paths, tmp_path / "classified", group=group, permutations=99)
    summary = json.loads((tmp_path / "classified/summary.json").read_text())
    assert (summary["p_value"] == 0.01) == (scale == "log")
    assert len(pd.read_csv(tmp_path / "classified/vip.csv")) == rows
    if group:
        assert summary["conventional"]["q2"] == pytest.approx(0.584, abs=5e-4)


def test_samespots_own_p_values_come_from_the_logs_that_we_test(real_data):
    result = compare_table(real_data / "tables/SameSpots.csv")
    logs = result.comparison.log2_volumes.to_numpy()
    export = pd.read_csv(real_data / "tables/SameSpots.csv", sep=";", skiprows=2, decimal=",", encoding="latin-1")
    theirs = export["Anova (p)"]
    assert result.matrix.annotation["Anova (p) (SameSpots)"].iloc[0] == "0.000879"
    assert (
        result.comparison.design.samples["group"].tolist()
        == ["Health Pool"] * 2 + ["Bladder Cancer Patients (VF3)"] * 2
    )
    np.testing.assert_allclose(ttest_ind(logs[:, :2], logs[:, 2:], axis=1).pvalue, theirs.astype(float), rtol=1e-6)


SAVED = {
    "turned": lambda table, path: table.T.rename_axis("sample").assign(remark="fine").to_csv(path),
    "semicolons": lambda table, path: table.to_csv(path, sep=";", decimal=","),
    "annotated": lambda table, path: table.assign(x=1.5, protein="actin").to_csv(path),
    "from R": lambda table, path: table.to_csv(path, sep="\t", index_label=False),
    "upper case": lambda table, path: table.rename(columns=str.upper).to_csv(path),
    "with a total": lambda table, path: pd.concat([table, table.sum().to_frame("Total").T]).to_csv(path),
    "with units": lambda table, path: path.write_text(table.to_csv().replace("\n", "\n-" + ",-" * 12 + "\n", 1)),
    "titled": lambda table, path: path.write_text("My volumes\n\n" + table.to_csv()),
    "turned and titled": lambda table, path: path.write_text("My volumes\n\n" + table.T.to_csv()),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_table_gives_the_same_however_it_was_saved(files, save):
    expected = compare_table(*files).comparison
    assert set(expected.hits["spot"]) >= {f"s{row}" for row in range(6)}
    save(volumes()[0], files[0])
    pd.testing.assert_frame_equal(compare_table(*files).comparison.differential, expected.differential)


@pytest.mark.parametrize(("scale", "base"), [("log2", 2), ("log10", 10), ("ln", np.e)])
def test_nothing_is_logged_twice_and_offset_logs_are_normalised(files, scale, base):
    linear, unnormalised = (compare_table(*files, normalize=how).differential for how in (None, "none"))
    (np.log(volumes()[0]) / np.log(base)).to_csv(files[0])
    pd.testing.assert_frame_equal(compare_table(*files, scale=scale).differential, linear)
    pd.testing.assert_frame_equal(compare_table(*files, scale=scale, normalize="none").differential, unnormalised)
    guessed = compare_table(*files, normalize="none").differential
    np.testing.assert_allclose(guessed["p_value"], unnormalised["p_value"], rtol=1e-6)
    assert guessed["log2_fold_change"].isna().all()


def test_percent_volumes_with_zeros_and_gaps_are_linear(files):
    table = volumes()[0]
    table = 100 * table / table.sum()
    table.iloc[10, :6] = 0
    table.iloc[11, 0] = np.nan
    table.to_csv(files[0], na_rep="NA")
    result = compare_table(*files).differential
    assert result["log2_fold_change"][10] > 1
    assert result["samples"][11] == 11


def test_labels_stay_text_and_run_as_no_formula(tmp_path):
    table = volumes(each=2)[0].set_axis(["NA", "1E3", "007", "=A1"], axis=1).rename({"s0": "=1+1", "s1": "<i>"})
    table.to_csv(tmp_path / "t.csv")
    (tmp_path / "s.csv").write_text("gel,Condition\nNA,NA\n1E3,NA\n007,1E3\n=A1,1E3\n")
    said = succeeds("compare", tmp_path / "t.csv", "--samples", tmp_path / "s.csv", "--out", tmp_path / "out")
    assert "n = 2 (1E3), 2 (NA)" in said
    assert "counted as independent" in (page := (tmp_path / "out/report.html").read_text())
    assert "<i>" not in page
    assert (tmp_path / "out/tested.csv").read_text().startswith("spot,NA,1E3,007,'=A1\n'=1+1,")
    sheet = openpyxl.load_workbook(tmp_path / "out/results.xlsx")["differential"]
    assert [(cell.value, cell.data_type) for cell in sheet[2][:2]] == [("=1+1", "s"), ("NA vs 1E3", "s")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda sheet: sheet.assign(batch=sheet["group"]), "batch is confounded with group"),
        (lambda sheet: sheet.replace("a0", "z"), "lacks the sample 'z'"),
        (lambda sheet: sheet.replace("a0", "a1"), "listed twice"),
        (lambda sheet: sheet.rename(columns={"group": "sex"}).assign(age=3), "--group"),
        (lambda sheet: sheet.assign(group=["A ", *sheet["group"][1:]]), "only in case"),
    ],
)
def test_a_sheet_that_cannot_answer_is_refused(files, tmp_path, change, cause):
    change(volumes()[1]).to_csv(files[1], index=False)
    for command in ("compare", "classify")[: 1 + ("batch" in cause)]:
        assert_refused(spotcore_command(command, files[0], "--samples", files[1], "--out", tmp_path / "out"), cause)
    assert not (tmp_path / "out").exists()


def test_a_word_among_the_numbers_is_named(files):
    table = volumes()[0].astype(object)
    table.iloc[4, 2] = "n.d."
    table.to_csv(files[0])
    with pytest.raises(SpotcoreError, match=r"row 6: a2 is 'n\.d\.'"):
        compare_table(*files)


@pytest.mark.parametrize("classifier", ["pls-da", "ga-svm"])
def test_a_saved_model_predicts_new_samples(tmp_path, classifier, monkeypatch):
    from spotcore.texture.classifier import GeneticClassifier

    monkeypatch.setattr(GeneticClassifier.__init__, "__defaults__", (3, 30))
    table, sheet = volumes(groups="abc")
    table.to_csv(tmp_path / "t.csv")
    sheet.to_csv(tmp_path / "s.csv", index=False)
    permutations = 99 if classifier == "pls-da" else None
    summary = classify_table(
        tmp_path / "t.csv", tmp_path / "s.csv", tmp_path / "fit", classifier=classifier, permutations=permutations
    ).summary
    assert summary["accuracy"] > 0.8
    assert [pair["classes"] for pair in summary["pairs"]] == [["a", "b"], ["a", "c"], ["b", "c"]]
    assert summary["p_value"] == (permutations and 0.01)
    assert set(pd.read_csv(tmp_path / "fit/vip.csv")["variable"][:12]) == {f"s{row}" for row in range(12)}
    new, truth = volumes(1, "abc")
    for saved in (50 * new[::-1], new.T):
        saved.to_csv(tmp_path / "new.csv")
        assert predict_table(tmp_path / "new.csv", tmp_path / "fit")["predicted"].tolist() == truth["group"].tolist()
    new[1:].to_csv(tmp_path / "new.csv")
    assert_refused(
        spotcore_command("classify", tmp_path / "new.csv", "--model", tmp_path / "fit", "--out", tmp_path / "no"),
        "lacks the variable 's0'",
    )


def test_unmatched_spot_lists_are_classified_by_their_cells(tmp_path):
    rng = np.random.default_rng(0)
    rows = []
    for number in range(14):
        spots = pd.DataFrame(
            {"pi": rng.uniform(4, 7, 600), "mw": rng.uniform(10, 100, 600), "volume": rng.lognormal(8, 0.3, 600)}
        )
        spots.loc[(spots["pi"] > 6) & (spots["mw"] > 70), "volume"] *= 1 + 2 * (number % 2)
        spots.to_csv(tmp_path / f"{number}.csv", index=False)
        rows.append(f"{number}.csv,{'ab'[number % 2]}\n")
    (tmp_path / "lists.csv").write_text("file,group\n" + "".join(rows[:12]))
    succeeds("classify", tmp_path / "lists.csv", "--cells", "3x3", "--linear-mw", "--out", tmp_path / "fit")
    best = pd.read_csv(tmp_path / "fit/vip.csv").iloc[0]
    assert (best["variable"], best["log_ratio"] > 1) == ("pI 6 to 7, MW 70 to 100", True)
    assert "What differs, b vs a" in (tmp_path / "fit/report.html").read_text()
    (tmp_path / "new.csv").write_text("file\n12.csv\n13.csv\n")
    assert predict_table(tmp_path / "new.csv", tmp_path / "fit")["predicted"].tolist() == ["a", "b"]


def test_a_study_is_a_table(analysed, tmp_path):
    study, out = analysed
    again = compare_table(out).comparison.hits["spot"].astype(int)
    assert len(set(again) & set(study.hits["spot"])) > 0.85 * len(study.hits)
    assert classify_table(out, permutations=0).summary["accuracy"] > 0.8
    with pytest.raises(SpotcoreError, match="--markers"):
        classify_table(out, cells="4x4")


CELLS = st.sampled_from(["a", "b", "c", "d", "group", "spot", "x", "pi", "1", "2.5", "-3", "0", "", "NA", "1e400", '"'])


@given(st.lists(st.lists(CELLS, max_size=6), max_size=6), st.booleans(), st.booleans())
def test_any_table_gives_a_result_or_our_error(tmp_path_factory, rows, with_sheet, with_header):
    folder = tmp_path_factory.getbasetemp()
    (folder / "any.csv").write_text("\n".join(map(",".join, [list("abcd")] * with_header + rows)))
    (folder / "sheet.csv").write_text("name,group\na,1\nb,1\nc,2\nd,2\n")
    with contextlib.suppress(SpotcoreError):
        assert len(compare_table(folder / "any.csv", folder / "sheet.csv" if with_sheet else None).differential)
