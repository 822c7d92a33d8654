import re
import shutil

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
from matplotlib.patches import Circle

from helpers import assert_labels_are_clear, assert_refused, spotcore_command, succeeds
from spotcore import SpotcoreError, antibody_coverage, pick_spots, run_study
from spotcore.report.pick_map import PickSheet, pick_map_pages, well_list_pages
from spotcore.synth.blot import write_blot
from spotcore.synth.score import pair_with_truth
from spotcore.synth.study import StudyPlan, write_preparative


@pytest.fixture(scope="module")
def preparative(tmp_path_factory):
    folder = tmp_path_factory.mktemp("preparative")
    return folder / "preparative.tif", write_preparative(folder, StudyPlan(seed=11, shape=(380, 440), spots=240))


def test_picks_lie_on_their_spots_in_the_scans_own_pixels(simulated, analysed, preparative, tmp_path):
    (study, out), (scan, truth) = analysed, preparative
    tifffile.imwrite(tmp_path / "mirrored.tif", tifffile.imread(scan)[:, ::-1])
    picks = pick_spots(out, tmp_path / "mirrored.tif", spots=list(study.spots["spot"]), pixel_size_um=200).table
    true, found = (
        table[table["image"] == "control-1"].dropna(subset="x") for table in (simulated[1], study.measurements)
    )
    i, j = pair_with_truth(true, found)
    known = (
        truth.set_index("spot")
        .reindex(true["spot"].iloc[i])
        .set_axis(found["spot"].iloc[j])
        .join(picks.dropna(subset="spot").set_index("spot").add_suffix("_pick"))
        .dropna(subset=["x", "x_pick"])
    )
    misses = np.hypot(439 - known["x"] - known["x_pick"], known["y"] - known["y_pick"])
    assert (misses < 1).mean() >= 0.95
    assert misses.max() < 5, "two trains in a corner of this gel invite a slip by one spot"
    np.testing.assert_allclose(picks.loc[:1, ["x", "y"]], [[12.2, 190], [425.8, 190]], atol=0.3)
    np.testing.assert_allclose(picks["x_mm"], 0.2 * (picks["x"] + 0.5))
    assert picks.loc[[2, 14, 98], ["plate", "well"]].to_numpy().tolist() == [[1, "A1"], [1, "B1"], [2, "A1"]]
    overlap = study.spots.set_index("spot")["overlap"][picks["spot"][2:]].to_numpy()
    warned = picks["warning"][2:].str.contains("takes in spot")
    assert warned[overlap > 0.4].mean() > 0.8
    is_seen = picks["status"][2:] != "below_detection"  # else the plug holds nothing but its neighbours
    assert not warned[(overlap < 0.02) & is_seen].any()


@pytest.mark.parametrize("rows", [304, 253, 475])
def test_pixels_that_are_not_square_give_the_same_millimetres(analysed, preparative, tmp_path, rows):
    height_um = 200 * 380 / rows
    image = cv2.resize(tifffile.imread(preparative[0]), (440, rows), interpolation=cv2.INTER_AREA)
    tifffile.imwrite(tmp_path / "stated.tif", image, resolution=(50, 1e4 / height_um), resolutionunit="centimeter")
    tifffile.imwrite(tmp_path / "silent.tif", image)
    square = pick_spots(analysed[1], preparative[0]).table
    picks = pick_spots(analysed[1], tmp_path / "stated.tif", tmp_path / "stated").table
    assert list(picks["kind"]) == list(square["kind"])
    np.testing.assert_allclose(picks[["x_mm", "y_mm"]], square[["x_mm", "y_mm"]], atol=0.2)
    assert (picks["neighbour_share"] - square["neighbour_share"]).abs().mean() < 0.02
    assert page_height_mm(tmp_path / "stated/map.pdf") == pytest.approx(297, abs=0.2)
    succeeds(
        "pick", analysed[1], tmp_path / "silent.tif", "--pixel-size", f"200,{height_um}", "--out", tmp_path / "out"
    )
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out/picks.csv")["y_mm"], picks["y_mm"], atol=0.001)


def page_height_mm(path):
    return float(re.search(rb"MediaBox \[ 0 0 [\d.]+ ([\d.]+)", path.read_bytes())[1]) * 25.4 / 72


@pytest.mark.parametrize(("pixel_um", "sheets"), [(200, 1), (50, 1), (700, 4)])
def test_the_map_is_true_to_size_and_no_label_hides_another_or_a_ring(analysed, preparative, pixel_um, sheets):
    picks = pick_spots(analysed[1], preparative[0], spots=list(analysed[0].spots["spot"]), pixel_size_um=pixel_um).table
    signal = tifffile.imread(preparative[0]).astype("f4")
    seen = {}
    views = set()
    for page in pick_map_pages(signal, np.full(2, pixel_um / 1000), picks, PickSheet("liver", "prep.tif", 1.4)):
        axes = page.axes[0]
        assert sorted(25.4 * page.get_size_inches()) == pytest.approx([210, 297])
        assert np.diff(axes.transData.transform([(0, 25.4), (25.4, 0)]), axis=0)[0] == pytest.approx([page.dpi] * 2)
        assert axes.texts[0].get_text().startswith("Study liver · Gel prep.tif · Plate")
        rings = page.findobj(Circle)
        assert_labels_are_clear(axes, [ring.get_window_extent() for ring in rings])
        seen |= {text.get_text(): ring.center for text, ring in zip(axes.texts[1:-1], rings, strict=True)}
        views.add((axes.get_xlim(), axes.get_ylim()))
    for spot, plate, well, x, y in picks.query("kind == 'spot'")[["spot", "plate", "well", "x_mm", "y_mm"]].to_numpy():
        assert seen[f"{spot} P{plate}-{well}"] == (x, y)
    assert len(views) == sheets


def test_the_well_list_gives_every_well_and_its_warning_in_words(analysed, preparative):
    picks = pick_spots(analysed[1], preparative[0], spots=list(analysed[0].spots["spot"])).table
    pages = well_list_pages(picks, PickSheet("liver", "prep.tif", 1.4, "letter", ["A note."]))
    texts = [text.get_text() for page in pages for text in page.axes[0].texts]
    assert [text for text in texts if re.fullmatch(r"[A-H]\d+", text)] == list(picks["well"][2:])
    assert (
        sum("of the plug is other protein" in text for text in texts)
        == picks["warning"].str.contains("takes").sum()
        > 0
    )
    assert texts.count("A note.") == 1
    assert_labels_are_clear(pages[0].axes[0])


def test_the_files_of_a_pick_and_the_way_back(simulated, analysed, preparative, tmp_path):
    succeeds(
        "pick",
        analysed[1],
        preparative[0],
        "--reference",
        "15,188",
        "--reference",
        "425,193",
        "--out",
        tmp_path / "picks",
    )
    picks = pd.read_csv(tmp_path / "picks/picks.csv")
    assert sorted(picks["spot"].dropna()) == sorted(analysed[0].hits["spot"])
    lines = (tmp_path / "picks/picks-decyder.txt").read_bytes().decode().split("\r\n")
    assert lines[:3] == ["Spot\tCoords (Pixels)\tComment", "0\t13 , 190\tIR1", "0\t427 , 190\tIR2"]
    assert re.fullmatch(r"\d+\t\d+ , \d+\t", lines[3])
    assert page_height_mm(tmp_path / "picks/map.pdf") == pytest.approx(297, abs=0.2)
    picks.assign(Protein=["", "", "<b>enolase", *[""] * (len(picks) - 3)]).to_csv(
        tmp_path / "ms.csv", index=False, float_format="%g"
    )
    run_study(
        simulated[0] / "samples.csv", tmp_path / "named", earlier=analysed[1], identifications=tmp_path / "ms.csv"
    )
    assert "&lt;b&gt;enolase" in (tmp_path / "named/report.html").read_text()
    kept = run_study(simulated[0] / "samples.csv", earlier=tmp_path / "named").spots.set_index("spot")["protein"]
    assert kept[kept != ""].to_dict() == {picks["spot"][2]: "<b>enolase"}


def test_wells_lead_back_through_the_pick_list_beside_the_study(simulated, analysed, preparative, tmp_path):
    sheet = simulated[0] / "samples.csv"
    shutil.copytree(analysed[1], tmp_path / "results")
    (tmp_path / "ms.csv").write_text("Plate,Well,Protein\n1,a02,Enolase\n")
    words = ["study", sheet, "--from", tmp_path / "results", "--identifications", tmp_path / "ms.csv"]
    assert_refused(spotcore_command(*words, "--out", tmp_path / "out"), "no pick list", "--picks")
    pick_spots(tmp_path / "results", preparative[0], tmp_path / "picks", spots="30,20")
    assert "pick list in picks" in succeeds(*words, "--out", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out/results.csv", index_col=0)["protein"].dropna().to_dict() == {20: "Enolase"}
    pick_spots(tmp_path / "results", preparative[0], tmp_path / "again", spots="20,30")
    with pytest.raises(SpotcoreError, match="several pick lists"):
        run_study(sheet, earlier=tmp_path / "results", identifications=tmp_path / "ms.csv")
    study = run_study(
        sheet, earlier=tmp_path / "results", identifications=tmp_path / "ms.csv", picks=tmp_path / "again"
    )
    assert list(study.identifications["spot"]) == [30]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "--pixel-size"),
        (["--pixel-size", 0.2], "would be 0 mm long"),
        (["--pixel-size", "200,x"], "not one or two lengths"),
        (["--pixel-size", "200,5"], "200 x 5"),
        (["--pixel-size", 200, "--spots", "3,9999"], "no spot 9999"),
    ],
)
def test_a_pick_never_guesses(simulated, analysed, tmp_path, words, cause):
    assert_refused(
        spotcore_command("pick", analysed[1], simulated[0] / "control-1.tif", *words, "--out", tmp_path / "out"), cause
    )


def test_spots_are_not_taken_for_reference_markers(simulated, analysed):
    picks = pick_spots(analysed[1], simulated[0] / "control-1.tif", spots=[1], pixel_size_um=200)
    assert list(picks.table["kind"]) == ["spot"]
    assert "No reference markers" in picks.notes[0]


@pytest.mark.parametrize("share", [0.3, 0.6, 0.9])
def test_coverage_is_within_three_points(tmp_path, share):
    write_blot(tmp_path, StudyPlan(seed=8), share)
    row = antibody_coverage(tmp_path / "gel.tif", [tmp_path / "blot.tif"]).summary.iloc[0]
    assert row["coverage"] == pytest.approx(100 * share, abs=3)
    assert row["low"] < row["coverage"] < row["high"]
    assert row["blot_only"] > 5


def test_several_blots_of_either_polarity_and_their_report(tmp_path):
    write_blot(tmp_path, StudyPlan(8, shape=(400, 480), spots=260), 0.6)
    tifffile.imwrite(tmp_path / "film.tif", 65535 - tifffile.imread(tmp_path / "blot.tif")[:, :300])
    scans = (tmp_path / f"{name}.tif" for name in ("gel", "blot", "film"))
    succeeds("coverage", *scans, "--markers", tmp_path / "markers.csv", "--out", tmp_path / "out")
    summary, spots, quadrants, thresholds = (
        pd.read_csv(tmp_path / f"out/{name}.csv") for name in ("coverage", "spots", "quadrants", "thresholds")
    )
    assert list(summary["blot"]) == ["blot", "film", "any blot"]
    assert np.ptp(summary["coverage"]) < 6
    assert set(spots["call film"]) == {"present", "uncertain", "absent", "off_blot"}
    assert quadrants.groupby("blot", sort=False)["both"].sum().tolist() == summary["both"].tolist()
    assert quadrants["quadrant"].str.match(r"pI . \d\.?\d?, MW . \d+").all()
    assert thresholds.query("blot == 'blot'")["coverage"].is_monotonic_decreasing
    assert "(both + blot only) /" in (tmp_path / "out/report.html").read_text()
