"""The one table, the user's own hits, tags, and a study in a notebook."""

import json
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

from helpers import ROOT, assert_refused, assert_same_tables, spotcore_command, succeeds
from spotcore import SpotcoreError, Study, compare_table, run_study
from spotcore.imaging.frame import Frame
from spotcore.study.engine import Fused
from spotcore.study.inputs.strip_and_ladder import StripAndLadder


def edits_file(folder, *edits):
    (folder / "edits.json").write_text(json.dumps({"format": "spotcore-edits", "format_version": 1, "edits": edits}))
    return folder / "edits.json"


def test_one_row_has_everything_about_a_spot(analysed):
    out = analysed[1]
    results = pd.read_csv(out / "results.csv")
    tests = pd.read_csv(out / "differential.csv")
    pd.testing.assert_frame_equal(results[list(tests)], tests)
    assert {"name", "protein", "x", "y", "pi", "mw"} <= set(results)
    assert set(pd.read_csv(out / "results.csv", dtype=str)["hit"]) == {"true", "false"}
    assert (results["hit"] == (tests["q_value"] < 0.05)).all()
    ratios = 2 ** tests["log2_fold_change"]
    np.testing.assert_allclose(results["fold_change"], np.where(ratios >= 1, ratios, -1 / ratios), rtol=1e-5)
    treated = pd.read_csv(out / "volumes.csv").filter(like="treated")
    np.testing.assert_allclose(results["mean_treated"], treated.mean(axis=1), rtol=1e-5, atol=0.01)
    is_clear = treated.min(axis=1) > 0
    np.testing.assert_allclose(
        results["cv_treated"][is_clear], (treated.std(axis=1) / treated.mean(axis=1))[is_clear], rtol=1e-3
    )


def test_the_workbook_is_ready_to_send(analysed):
    book = openpyxl.load_workbook(analysed[1] / "results.xlsx")
    sheet = book.worksheets[0]
    assert (sheet.title, sheet.freeze_panes, sheet.auto_filter.ref) == ("results", "B2", sheet.dimensions)
    formats = {title.value: cell.number_format for title, cell in zip(sheet[1], sheet[2], strict=True)}
    assert (formats["fold_change"], formats["cv_control"]) == ("+0.00;-0.00", "0.0%")
    meanings = {row[0]: row[1] for row in book["columns"].values}
    assert set(formats) <= set(meanings)
    assert "q < 0.05" in meanings["hit"]


def test_an_opened_study_is_the_one_that_was_saved(analysed, tmp_path):
    study, out = analysed
    opened = Study.open(out)
    pd.testing.assert_frame_equal(opened.results, study.results, rtol=1e-3, check_dtype=False)
    assert opened.cautions == study.cautions
    opened.save(tmp_path)
    assert (tmp_path / "spots.csv").read_bytes() == (out / "spots.csv").read_bytes()
    assert (tmp_path / "differential.csv").read_bytes() == (out / "differential.csv").read_bytes()
    gel = study.aligned_gel(1)
    np.testing.assert_allclose(Study.open(tmp_path).aligned_gel(1).signal, gel.signal, atol=0.3 / gel.contrast)
    assert f"<td>{study.hits['spot'][0]}</td>" in opened._repr_html_()


@pytest.mark.parametrize("name", ["study-1", "study-2"])
def test_a_released_study_opens_and_is_saved(name, tmp_path):
    folder = ROOT / "tests/fixtures" / name
    Study.open(folder).save(tmp_path)
    stored = pd.read_csv(folder / "differential.csv")
    pd.testing.assert_frame_equal(Study.open(tmp_path).results[list(stored)], stored, check_dtype=False)


@pytest.mark.parametrize("file", ["spots.csv", "measurements.csv", "state/analysis.npz", "state/gel-1.npz"])
def test_a_damaged_folder_is_named(analysed, tmp_path, file):
    folder = shutil.copytree(analysed[1], tmp_path / "study")
    (folder / file).write_bytes((folder / file).read_bytes()[:900])
    with pytest.raises(SpotcoreError, match="study"):
        Study.open(folder).plot("montage")


def test_other_criteria_measure_nothing_and_give_what_a_fresh_run_gives(simulated, analysed, tmp_path):
    sheet = simulated[0] / "samples.csv"
    stages = set()
    limits = {"max_p": 0.2, "min_fold": 1.3}
    study = run_study(
        sheet, tmp_path / "again", earlier=analysed[1], progress=lambda stage, *_: stages.add(stage), **limits
    )
    assert stages == {"Storing the gels", "Drawing the report"}
    results = study.results
    assert (results["hit"] == ((results["p_value"] < 0.2) & (results["fold_change"].abs() >= 1.3))).all()
    assert set(study.select("hits")) == set(results["spot"][results["hit"]]) != set(analysed[0].hits["spot"])
    page = (tmp_path / "again/report.html").read_text(encoding="utf-8")
    assert "p &lt; 0.2 and at least 1.3-fold" in page
    assert "does not control the false discovery rate" in page
    succeeds("study", sheet, "--max-p", 0.2, "--min-fold", 1.3, "--out", tmp_path / "fresh")
    for name in ("differential", "spots", "volumes"):
        assert (tmp_path / f"again/{name}.csv").read_bytes() == (tmp_path / f"fresh/{name}.csv").read_bytes()
    assert (
        run_study(sheet, earlier=tmp_path / "again", max_q=0.1).comparison.criteria.words
        == "q < 0.1 and at least 1.3-fold"
    )


def test_a_changed_scan_is_measured_again(sheet, simulated, analysed):
    listed = sheet("")
    shutil.copy(simulated[0] / "samples.csv", listed)
    (listed.parent / "treated-1.tif").write_bytes(b"no image")
    with pytest.raises(SpotcoreError, match="treated-1"):
        run_study(listed, earlier=analysed[1], max_p=0.01)


@pytest.mark.parametrize("words", [["--max-q", 5], ["--max-p", 0], ["--min-fold", 0.5], ["--min-fold", "nan"]])
def test_impossible_criteria_are_refused(simulated, tmp_path, words):
    assert_refused(spotcore_command("study", simulated[0] / "samples.csv", *words, "--out", tmp_path), words[0])


def test_a_test_of_three_groups_takes_the_largest_change_among_them():
    logs = np.random.default_rng(0).normal(12, 0.02, (9, 60))
    logs[3:6, :2] += [0.6, 0.3]
    logs[6:, :2] -= [0.6, 0.3]
    table = pd.DataFrame(2**logs, [f"s{n}" for n in range(9)]).add_prefix("v").assign(group=np.repeat(list("abc"), 3))
    assert compare_table(table, min_fold=2).hits[["spot", "contrast"]].to_numpy().tolist() == [["v0", "any group"]]


def test_a_tag_stands_for_its_spots(simulated, analysed, tmp_path):
    steady = [int(spot) for spot in analysed[0].results.query("p_value > 0.3").nlargest(4, "mean_control")["spot"]]
    tags = [{"action": "tag", "spot": spot, "tag": "House keeping"} for spot in steady]
    edits = edits_file(tmp_path, *tags, {"action": "untag", "spot": steady[0], "tag": "house keeping"})
    sheet = simulated[0] / "samples.csv"
    study = run_study(sheet, tmp_path / "out", earlier=analysed[1], edits=edits)
    expected = sorted(steady[1:])
    assert study.select("house keeping, 1") == [*expected, 1]
    assert list(study.results.query("tags == 'House keeping'")["spot"]) == expected
    for result in (
        compare_table(study, reference_spots="house keeping"),
        run_study(sheet, earlier=tmp_path / "out", reference_spots="house keeping"),
    ):
        assert result.comparison.normalization.reference_spots == tuple(map(str, expected))
    with pytest.raises(SpotcoreError, match="hits, House keeping"):
        study.select("housekeeping")
    for edit, cause in (
        ({"spot": 1, "tag": "12"}, "start with a letter"),
        ({"spot": 9999, "tag": "a"}, "no spot 9999"),
    ):
        with pytest.raises(SpotcoreError, match=cause):
            run_study(sheet, earlier=analysed[1], edits=edits_file(tmp_path, {"action": "tag", **edit}))


def test_frames_and_studies_stand_for_files(simulated, analysed, tmp_path, monkeypatch):
    study, out = analysed
    monkeypatch.chdir(simulated[0])
    sheet = pd.read_csv("samples.csv")
    pd.testing.assert_frame_equal(run_study(sheet).differential, study.differential)
    compare_table(out, out=tmp_path / "folder")
    compare_table(study, out=tmp_path / "object")
    assert_same_tables(tmp_path / "object", tmp_path / "folder")
    compared = compare_table(study.volumes.set_index("spot"), study.images[["image", "group"]], scale="linear")
    assert len({int(spot) for spot in compared.hits["spot"]} & set(study.hits["spot"])) >= 0.8 * len(study.hits)
    with pytest.raises(SpotcoreError, match=r"^sheet: no column 'group'"):
        run_study(sheet.drop(columns="group"))
    with pytest.raises(SpotcoreError, match="a list is no table"):
        compare_table([1, 2])


def test_the_strip_and_the_ladder_give_the_scales():
    signal = np.full((300, 500), np.nan, np.float32)
    signal[:, 50:451] = 0
    gel = Fused(Frame((300, 500)), signal, np.zeros(signal.shape, bool))
    bands = pd.DataFrame({"x": [70, 71, 69, 200], "y": [200, 40, 120, 90], "reason": ["ladder band"] * 3 + ["dust"]})
    pi, mw = StripAndLadder.parse("4-7", "25,100,50").scales(gel, bands)
    np.testing.assert_allclose(pi(np.array([78, 264, 450])), [4, 5.5, 7])
    np.testing.assert_allclose(mw(np.array([40, 80, 200])), [100, 100 / 2**0.5, 25])
    with pytest.raises(SpotcoreError, match="4 masses, but the gel has 3 bands, at y = 40, 120, 200"):
        StripAndLadder.parse(None, [100, 50, 25, 10]).scales(gel, bands)
    for pi_range, ladder in (("3-10 NL", None), ("4", None), ("4,70", None), (None, "50,50"), (None, "a,b")):
        with pytest.raises(SpotcoreError, match=r"--pi-range|--ladder"):
            StripAndLadder.parse(pi_range, ladder)


def test_the_strip_reaches_a_study_and_a_detection(simulated, analysed, tmp_path):
    study = run_study(simulated[0] / "samples.csv", earlier=analysed[1], pi_range=(3, 10))
    succeeds(
        "detect",
        simulated[0] / "control-1.tif",
        "--pi-range",
        "3,10",
        "--out",
        tmp_path / "spots.csv",
        "--overlay",
        tmp_path / "spots.png",
    )
    for spots in (study.results, pd.read_csv(tmp_path / "spots.csv")):
        np.testing.assert_allclose(spots["pi"], 3 + 7 * spots["x"] / 439, atol=0.25)
