import hashlib
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

from helpers import nearest_row, simulated_gel
from spotcore import SpotcoreError, Warp, run_study
from spotcore.study import cache
from spotcore.study.stored import RUN_FORMAT
from spotcore.synth.gel import make_gel
from spotcore.synth.proteome import make_proteome
from spotcore.synth.score import pair_with_truth, score_study
from spotcore.synth.study import StudyPlan, write_study

FOUR = ["file,group", "control-1.tif,a", "control-2.tif,a", "treated-1.tif,b", "treated-2.tif,b"]


def change(path, function):
    tifffile.imwrite(path, np.ascontiguousarray(function(tifffile.imread(path))))


def findings_about(study, name):
    return " ".join(finding.text for finding in study.findings if name in finding.images)


def test_finds_the_planted_changes(simulated, analysed):
    score = score_study(simulated[1], analysed[0].measurements, analysed[0].hits["spot"].to_numpy())
    assert score["found"] >= 0.85 * score["planted"]
    assert score["false_hits"] <= 6
    assert score["added_noise_log2"] < 0.06


def test_the_files_agree_with_each_other_and_have_no_gaps(simulated, analysed):
    study, out = analysed
    spots, measured, volumes, tests = (
        pd.read_csv(out / f"{name}.csv") for name in ("spots", "measurements", "volumes", "differential")
    )
    assert len(measured) == 8 * len(spots) == 8 * len(tests)
    assert (measured["volume"].isna() == (measured["status"] == "off_gel")).all()
    wide = measured.pivot(index="spot", columns="image", values="normalized")
    np.testing.assert_array_equal(volumes.set_index("spot")[wide.columns], wide)
    assert set(tests["contrast"]) == {"treated vs control"}
    for image in RUN_FORMAT.read_json(out / "run.json")["images"]:
        assert image["sha256"] == hashlib.sha256((simulated[0] / image["file"]).read_bytes()).hexdigest()
        own = measured[measured["image"] == image["image"]]
        gaps = Warp.load(out / image["warp"])(spots[["x", "y"]]) - own[["x", "y"]].to_numpy()
        assert np.nanmedian(np.abs(gaps)) < 0.3
    assert str(simulated[0]) not in (out / "run.json").read_text() + (out / "report.html").read_text()
    assert len(study.spots) == len(spots)


def test_row_order_threads_and_memory_do_not_change_the_result(simulated, analysed, sheet, monkeypatch):
    header, *rows = (simulated[0] / "samples.csv").read_text().splitlines()
    monkeypatch.setenv("SPOTCORE_THREADS", "1")
    monkeypatch.setattr(cache, "PIXELS_IN_MEMORY", 0)
    again = run_study(sheet(header, *rows[::-1]))
    pd.testing.assert_frame_equal(again.measurements, analysed[0].measurements, check_exact=True)
    pd.testing.assert_frame_equal(again.differential, analysed[0].differential, check_exact=True)


def test_without_changes_five_percent_of_p_values_are_small(tmp_path):
    write_study(tmp_path, StudyPlan(seed=5, gels_per_group=4, changed_share=0))
    study = run_study(tmp_path / "samples.csv")
    assert 0.025 < (study.differential["p_value"] < 0.05).mean() < 0.075
    assert len(study.hits) <= 1


def test_spots_on_one_gel_only_are_found_and_read_zero_elsewhere(tmp_path):
    rng = np.random.default_rng(3)
    proteome = make_proteome(rng, shape=(380, 440), spots=160, sigma=2.6)
    rare = np.flatnonzero(proteome.volume > 60000)[-12:]
    for number in range(24):
        gel = make_gel(rng, proteome, proteome.volume * ~(np.isin(np.arange(160), rare) & (number < 23)))
        tifffile.imwrite(tmp_path / f"{number}.tif", gel.image)
    (tmp_path / "s.csv").write_text("file,group\n" + "".join(f"{number}.tif,a\n" for number in range(24)))
    measured = run_study(tmp_path / "s.csv").measurements
    last = measured[measured["image"] == "23"].dropna()
    true, found = pair_with_truth(gel.truth[gel.truth["spot"].isin(rare)], last)
    assert len(true) >= 10
    absent = measured[measured["spot"].isin(last["spot"].iloc[found]) & (measured["image"] != "23")]
    assert (absent["status"] == "below_detection").mean() > 0.9
    assert abs((absent["volume"] / absent["volume_se"]).median()) < 0.5


def test_odd_scans_are_reported_and_measured_alike(sheet, tmp_path):
    plain = run_study(sheet(*FOUR))
    change(tmp_path / "control-2.tif", np.fliplr)
    change(tmp_path / "treated-1.tif", lambda image: cv2.resize(image, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC))
    odd = run_study(sheet(*FOUR))
    assert "mirrored" in findings_about(odd, "control-2")
    assert "size differs" in findings_about(odd, "treated-1")
    first, second = (
        study.measurements.query("image == 'control-1'").dropna().assign(sigma=1) for study in (plain, odd)
    )
    i, j = pair_with_truth(first, second)
    before, after = (
        study.comparison.log2_volumes.loc[table["spot"].iloc[rows]].to_numpy()
        for study, table, rows in ((plain, first, i), (odd, second, j))
    )
    gaps = after - before
    assert np.nanmedian(np.abs(gaps - np.nanmedian(gaps)), axis=0).max() < 0.05


def test_torn_and_cropped_regions_read_off_gel(simulated, sheet, tmp_path):
    def tear(image):
        image[140:230, 150:260] = np.random.default_rng(0).normal(300, 50, (90, 110))
        return image[:, :340]

    change(tmp_path / "treated-2.tif", tear)
    study = run_study(sheet(*FOUR))
    whole, torn = (study.measurements[study.measurements["image"] == name] for name in ("control-1", "treated-2"))
    truth = simulated[1].pivot(index="spot", columns="image", values=["x", "y"])
    x, y = truth["x", "treated-2"], truth["y", "treated-2"]
    lost = truth[(x > 345) | (x.between(155, 255) & y.between(145, 225))]
    spots = [
        nearest_row(whole, *xy)[0]["spot"] for xy in zip(lost["x", "control-1"], lost["y", "control-1"], strict=True)
    ]
    assert (torn.set_index("spot")["status"][spots] == "off_gel").mean() > 0.95
    assert (torn["status"] == "off_gel").mean() < 0.5


def test_a_copy_counts_once_and_a_jpeg_is_named(sheet, tmp_path):
    tifffile.imwrite(tmp_path / "copy.tif", tifffile.imread(tmp_path / "control-1.tif"), compression="lzw")
    eight_bits = (tifffile.imread(tmp_path / "treated-3.tif") >> 6).clip(0, 255).astype(np.uint8)
    Image.fromarray(eight_bits).save(tmp_path / "lossy.jpg", quality=92)
    study = run_study(sheet(*FOUR, "copy.tif,a", "lossy.jpg,b"))
    assert study.design.sizes.tolist() == [2, 3]
    assert "listed twice" in findings_about(study, "copy")
    assert "lossy" in findings_about(study, "lossy")
    assert "8 bits" in findings_about(study, "lossy")
    with pytest.raises(SpotcoreError, match="listed twice with another group"):
        run_study(sheet(*FOUR, "copy.tif,b"))


def test_one_inverted_scan_is_refused_until_the_sheet_says_so(sheet, tmp_path):
    change(tmp_path / "treated-2.tif", lambda image: 65535 - image)
    with pytest.raises(SpotcoreError, match=r"treated-2\.tif: its spots are dark"):
        run_study(sheet(*FOUR))
    study = run_study(sheet(FOUR[0] + ",stain", *FOUR[1:4], FOUR[4] + ",inverted"))
    assert study.images["stain"].tolist() == ["fluorescent"] * 3 + ["inverted"]


def test_a_foreign_gel_is_named_even_if_it_has_the_most_spots(sheet, tmp_path):
    tifffile.imwrite(tmp_path / "foreign.tif", simulated_gel(99, shape=(380, 440), spots=500).image)
    study = run_study(sheet(*FOUR, "foreign.tif,a"))
    assert [gel.names for gel in study.left_out] == [("foreign",)]
    assert study.alignment.reference != "foreign"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["file,condition", "control-1.tif,a"], "no column 'group'"),
        (["file,group"], "lists 0 scans"),
        ([*FOUR, "control-3.tif,"], "row 6: group is empty"),
        ([*FOUR, "control-3.tif,A"], "only in case, spaces"),
        ([*FOUR, "control-1.tif,a"], "used twice"),
        ([*FOUR, "absent.tif,a"], "absent.tif: no such file"),
        ([*FOUR, "samples.csv,a"], "not a TIFF"),
        (["file,group,name", "control-1.tif,a,spot"], "first column"),
        (["file,group,stain", "control-1.tif,a,silver"], "row 2: 'silver' is not a stain"),
    ],
)
def test_bad_sheets_are_refused_before_any_work(sheet, lines, cause):
    with pytest.raises(SpotcoreError, match=cause):
        run_study(sheet(*lines), progress=lambda *stage: pytest.fail("the work began"))


def test_results_never_replace_the_sheet(sheet, tmp_path):
    with pytest.raises(SpotcoreError, match="would replace it"):
        run_study(sheet(*FOUR).rename(tmp_path / "images.csv"), tmp_path, overwrite=True)


def test_windows_paths_and_a_single_scan(sheet, tmp_path):
    (tmp_path / "scans").mkdir()
    shutil.copy(tmp_path / "control-1.tif", tmp_path / "scans/gél.tif")
    study = run_study(sheet("File;Group", "scans\\gél.tif;a"), tmp_path / "out")
    assert list(study.volumes) == ["spot", "gél"]
    assert "nothing to compare" in (tmp_path / "out/report.html").read_text(encoding="utf-8")


def test_real_study_has_no_spot_on_wedge_writing_or_smear(real_data):
    study = run_study(real_data / "gels/leukaemia/samples.csv")
    seen = study.measurements[study.measurements["status"].isin(["measured", "saturated"])]
    assert len(study.spots) > 400
    assert seen["y"].min() > 66
    writing = {
        "ALL": (50, 115, 460, 487),
        "AML": (55, 125, 448, 473),
        "CLL": (28, 105, 408, 434),
        "HCL": (45, 110, 442, 468),
    }
    for name, (left, right, top, bottom) in writing.items():
        assert not ((seen["image"] == name) & seen["x"].between(left, right) & seen["y"].between(top, bottom)).any()
    on_smear = seen["spot"][(seen["image"] == "AML") & (seen["x"] < 100) & (seen["y"] < 250)]
    assert on_smear.isin(seen["spot"][seen["image"] != "AML"]).all()


def test_all_unreadable_scans_are_named_at_once(sheet, tmp_path):
    (tmp_path / "control-2.tif").write_text("lost")
    tifffile.imwrite(tmp_path / "treated-1.tif", tifffile.imread(tmp_path / "treated-1.tif"), compression="zlib")
    content = bytearray((tmp_path / "treated-1.tif").read_bytes())
    content[5000:9000] = bytes(4000)
    (tmp_path / "treated-1.tif").write_bytes(content)
    with pytest.raises(SpotcoreError, match=r"3 scans .*control-2\.tif.*gone\.tif.*treated-1\.tif"):
        run_study(sheet(*FOUR, "gone.tif,a"))


def test_near_copies_count_once(sheet, tmp_path):
    rng = np.random.default_rng(0)
    copies = {
        "mirrored": np.fliplr,
        "cropped": lambda image: image[11:-7, 19:],
        "rescanned": lambda image: cv2.resize(0.8 * image + rng.normal(0, 50, image.shape), None, fx=1.3, fy=1.3),
    }
    rows = []
    for group in ("control", "treated"):
        rows.append(f"{group}-1.tif,{group}")
        for name, copy in copies.items():
            image = copy(tifffile.imread(tmp_path / f"{group}-1.tif"))
            tifffile.imwrite(tmp_path / f"{group}-{name}.tif", np.ascontiguousarray(image.clip(0, 65535), np.uint16))
            rows.append(f"{group}-{name}.tif,{group}")
    study = run_study(sheet("file,group", *rows, "control-2.tif,control"))
    assert study.design.sizes.tolist() == [2, 1]
    assert study.hits.empty
    assert "near copies" in findings_about(study, "treated-rescanned")
    assert "near copies" not in findings_about(study, "control-2")
    with pytest.raises(SpotcoreError, match=r"near copy of control-1\.tif.*another group"):
        run_study(sheet(*FOUR, "control-cropped.tif,b"))


@pytest.mark.parametrize("damage", ["noise", "blotches"])
def test_one_wild_gel_costs_the_others_no_spots(analysed, simulated, sheet, tmp_path, damage):
    def spoil(image):
        noise = np.random.default_rng(0).normal(0, 1, (40, image.shape[1]))
        noise = noise if damage == "noise" else cv2.GaussianBlur(noise, (0, 0), 1.5)
        image[165:205] = (image[165:205] + 2500 * np.abs(noise / noise.std())).clip(0, 65535)
        return image

    change(tmp_path / "treated-2.tif", spoil)
    study = run_study(sheet(*(simulated[0] / "samples.csv").read_text().splitlines()))
    before, after = (own.measurements.query("image == 'control-1' and 160 < y < 210") for own in (analysed[0], study))
    assert len(pair_with_truth(before.assign(sigma=2), after)[0]) >= 0.93 * len(before)
