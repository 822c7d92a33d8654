import json
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image

from helpers import assert_refused, run_r, spotcore_command, succeeds
from spotcore import Layout, SpotcoreError, compare_table, measure_slide, read_layout, run_arrays
from spotcore.arrays.layout import PLACE
from spotcore.arrays.pixels import _median
from spotcore.arrays.records import NORMALIZED_RATIO, RATIO
from spotcore.arrays.segmenters import SEGMENTERS
from spotcore.stats.loess import loess
from spotcore.synth.slide import SlidePlan, make_slide, write_slide

USUAL = SlidePlan(3, (2, 2), (9, 12), displacement=0.3, degrees=1)
HARD = {
    "turned 5 degrees": replace(USUAL, degrees=-5),
    "a small, odd pitch": replace(USUAL, pitch=9.37),
    "a large pitch and wide spots": replace(USUAL, pitch=47.3, diameter=0.78),
    "displaced blocks": replace(USUAL, displacement=0.7),
    "blank rows": replace(USUAL, blank_rows=(3, 4)),
    "dust and scratches": replace(USUAL, dust=0.5),
    "noise above the signal": replace(USUAL, snr_db=-1),
}


def placed(truth, features, pitch):
    both = truth.merge(features, on=PLACE, how="left", suffixes=("_true", ""))
    return both.assign(placed=np.hypot(both["x"] - both["x_true"], both["y"] - both["y_true"]) < 0.25 * pitch)


@pytest.mark.parametrize("given", ["GAL", "table", "nothing"])
@pytest.mark.parametrize("plan", HARD.values(), ids=HARD)
def test_gridding_survives(tmp_path, plan, given):
    truth, layout = write_slide(tmp_path, plan), read_layout(tmp_path / "layout.gal")
    layout = {
        "GAL": Layout.of(layout.features, layout.blocks.assign(x=layout.blocks["x"] + 2000)),
        "table": Layout.of(layout.features),
        "nothing": None,
    }[given]
    slide = measure_slide(tifffile.imread(tmp_path / "slide.tif"), layout)
    both = placed(truth, slide.features, plan.pitch)
    assert len(slide.features) == len(truth)
    assert both["placed"].mean() > 0.99
    assert both["signal"].corr(both["signal_true"]) > 0.93
    assert slide.pixel_size_um == (pytest.approx(10, rel=0.01) if given == "GAL" else None)


@pytest.mark.parametrize("seed", range(4))
def test_mostly_empty_blocks_are_placed(tmp_path, seed):
    plan = SlidePlan(seed, (2, 2), (14, 14), blank_share=0.8, displacement=0.2, degrees=2)
    truth = write_slide(tmp_path, plan)
    features = measure_slide(tifffile.imread(tmp_path / "slide.tif"), read_layout(tmp_path / "layout.gal")).features
    assert placed(truth, features, plan.pitch)["placed"].mean() > 0.99


def test_a_grid_that_could_be_a_row_off_is_flagged_everywhere(tmp_path):
    for blank, doubtful in (((), False), ((1,), True), ((9,), True)):
        truth = write_slide(tmp_path, replace(USUAL, blank_rows=blank))
        features = run_arrays(
            [tmp_path / "slide.tif"], tmp_path / "out", layout=tmp_path / "layout.gal", overwrite=True
        ).features
        assert set(features["flags"].str.contains("grid_doubtful")) == {doubtful}
        assert ("could be up to 1 row off" in (tmp_path / "out/report.html").read_text()) == doubtful
        assert blank == (1,) or placed(truth, features, USUAL.pitch)["placed"].all()


def test_blanks_read_zero_with_a_true_standard_error():
    slide = make_slide(SlidePlan(1, spots=(30, 30), blank_share=0.4))
    features = measure_slide(slide.images[0]).features
    blanks = features[slide.truth["signal"] == 0]
    scores = blanks["signal"] / blanks["signal_se"]
    assert abs(scores.mean()) < 0.2
    assert 0.8 < scores.std() < 1.2
    assert (blanks["status"] == "below_detection").mean() > 0.98
    assert (features["flags"] != "").mean() < 0.01


def test_a_tail_and_saturation_are_flagged():
    slide = make_slide(SlidePlan(2, spots=(10, 10), blank_rows=(5,), blank_share=0, snr_db=25))
    image = slide.images[0]
    (x, y) = slide.truth.loc[33, ["x", "y"]].astype(int)
    above = slide.truth.loc[77, ["x", "y"]].astype(int)
    image[y : y + 19, x - 4 : x + 5] += 5000
    image[above["y"] - 3 : above["y"] + 4, above["x"] - 3 : above["x"] + 4] = 65535
    features = measure_slide(image, Layout.unnamed(1, 10, 10)).features
    assert np.flatnonzero(features["flags"] == "neighbour_tail").tolist() == [43]
    assert np.flatnonzero(features["status"] == "saturated").tolist() == [77]


@pytest.mark.parametrize(
    "plan", [*(SlidePlan(5, shape=shape) for shape in ("round", "oval", "ring")), SlidePlan(5, snr_db=1)]
)
def test_the_default_segmenter_beats_the_others(plan):
    slide = make_slide(plan)
    errors = {
        name: ((measure_slide(slide.images[0], segmenter=name).features["signal"] - slide.truth["signal"]) ** 2).mean()
        for name in SEGMENTERS.names()
    }
    assert len(set(errors.values())) == 8
    assert min(errors, key=errors.get) == "ellipse"


@pytest.mark.parametrize("count", [1, 2, 7, 50, 51])
def test_the_quick_median_is_numpys(count):
    for values in np.random.default_rng(0).integers(0, 9, (200, count)).astype(np.float32):
        assert _median(values, np.empty_like(values)) == np.median(values)


def test_loess_follows_limmas(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.uniform(6, 15, 2000)})
    table["m"] = np.sin(table["a"] / 2) + rng.normal(0, 0.2, 2000) + 3 * (rng.random(2000) < 0.08)
    table.to_csv(tmp_path / "t.csv")
    theirs = run_r(tmp_path, 't <- read.csv("t.csv"); write.csv(data.frame(f = loessFit(t$m, t$a)$fitted))')["f"]
    np.testing.assert_allclose(loess(*table.to_numpy().T, table["a"]), theirs, atol=0.01)


@pytest.fixture(scope="module")
def two_colours(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slide")
    return folder, write_slide(folder, replace(USUAL, spots=(16, 16), channels=2, changed_share=0.08, snr_db=28))


def test_two_colours_are_registered_and_normalised(two_colours):
    folder, truth = two_colours
    result = run_arrays([folder / "slide.tif"], layout=folder / "layout.gal")
    red = result.features[result.features["channel"] == "635"]
    clear = truth["signal"] > 500
    assert "registered" in result.notes[0]
    assert red[RATIO][clear & ~truth["changed"]].median() > 0.4
    assert red[NORMALIZED_RATIO][clear & ~truth["changed"]].abs().median() < 0.04
    assert red[NORMALIZED_RATIO][clear & truth["changed"]].median() == pytest.approx(2.2, abs=0.2)
    assert result.summary.set_index("id")["slide"]["P1"] == pytest.approx(red[NORMALIZED_RATIO][:2].mean())


def test_pages_colours_and_files_give_the_same_channels(two_colours, tmp_path):
    red, green = tifffile.imread(two_colours[0] / "slide.tif", key=[0, 1])
    tifffile.imwrite(tmp_path / "colour.tif", np.dstack([red, green, 0 * red]), photometric="rgb")
    for name, image in (("a", red), ("b", green)):
        tifffile.imwrite(tmp_path / f"{name}.tif", image)
    (tmp_path / "sheet.csv").write_text("file,slide,channel\nb.tif,joined,Cy3\na.tif,joined,Cy5\n")
    summary = run_arrays([two_colours[0] / "slide.tif", tmp_path / "colour.tif", tmp_path / "sheet.csv"]).summary
    pd.testing.assert_series_equal(summary["colour"], summary["slide"], check_names=False)
    assert (summary["joined"] - summary["slide"]).abs().median() < 0.03
    tifffile.imwrite(tmp_path / "b.tif", 0 * green)
    assert "Cy3 is blank" in run_arrays([tmp_path / "sheet.csv"]).notes[0]


def test_limma_reads_two_channels(two_colours, tmp_path):
    gal = (two_colours[0] / "layout.gal").read_text().replace("probe P1\n", '=a "b" #1, é\n')
    (tmp_path / "a.gal").write_text(gal.replace("1\t3\t1\tP2\tprobe P2\n", ""), encoding="utf-8")
    ours = run_arrays([two_colours[0] / "slide.tif"], tmp_path / "out", layout=tmp_path / "a.gal").features
    script = """x <- read.maimages("out/slide.gpr", "genepix", verbose = FALSE)
    write.csv(data.frame(x$genes, R = x$R[, 1], G = x$G[, 1], Rb = x$Rb[, 1], Gb = x$Gb[, 1]))"""
    theirs = run_r(tmp_path, script)
    assert (len(theirs), theirs["Name"][0][:12]) == (1024, "'=a 'b' #1, ")
    for channel, column in (("635", "R"), ("532", "G")):
        expected = ours[ours["channel"] == channel][["row", "column", "mean", "background_median"]].round()
        np.testing.assert_array_equal(theirs.drop(2)[["Row", "Column", column, f"{column}b"]], expected)


def test_limma_reads_the_optical_densities_of_one_channel(tmp_path):
    Image.fromarray((65535 * 10 ** (make_slide(USUAL).images[0] / -20_000)).astype(np.uint16)).save(
        tmp_path / "dark.png"
    )
    result = run_arrays([tmp_path / "dark.png"], tmp_path / "out")
    assert result.stain == "absorbing"
    assert '"IntensityFactor=10000"' in (tmp_path / "out/dark.gpr").read_text()
    theirs = run_r(
        tmp_path,
        'x <- read.maimages("out/dark.gpr", "genepix", green.only = T, verbose = F); write.csv(cbind(x$E, x$Eb))',
    )
    np.testing.assert_array_equal(theirs.iloc[:, 1:], (10_000 * result.features[["mean", "background_median"]]).round())


def gpr_table(path):
    return pd.read_csv(path, sep="\t", skiprows=2 + int(path.read_text().split()[2]), keep_default_na=False)


def test_ordinary_ids_reach_the_gpr_as_they_are(tmp_path):
    ordinary = ["-ve", "+ve control", "-", "-1", "+IgG 1:100", "--", "-ve_2"]
    formulas = ["=A1", "@SUM(A1)", "-1+SUM(A1)", "+a|b!c"]
    layout = write_slide(tmp_path, USUAL)[PLACE].assign(id="x")
    layout.loc[: len(ordinary + formulas) - 1, "id"] = ordinary + formulas
    layout.assign(name=layout["id"]).to_csv(tmp_path / "layout.csv", index=False)
    run_arrays([tmp_path / "slide.tif"], tmp_path / "out", layout=tmp_path / "layout.csv")
    table = gpr_table(tmp_path / "out/slide.gpr")
    for column in ("ID", "Name"):
        assert table[column][:11].tolist() == [*ordinary, *(f"'{text}" for text in formulas)]


@pytest.mark.parametrize("stretch", [0.5, 0.8, 1.25])
def test_pixels_that_are_not_square_give_the_same_micrometres(tmp_path, stretch):
    write_slide(tmp_path, replace(USUAL, pitch=24, snr_db=25))
    image = tifffile.imread(tmp_path / "slide.tif")
    rows = round(stretch * len(image))
    oblong = cv2.resize(image, (image.shape[1], rows), interpolation=cv2.INTER_AREA)
    resolution = (1000, 1000 * rows / len(image))
    tifffile.imwrite(tmp_path / "oblong.tif", oblong, resolution=resolution, resolutionunit="centimeter")
    scans = [tmp_path / "slide.tif", tmp_path / "oblong.tif"]
    features = run_arrays(scans, tmp_path / "out", layout=tmp_path / "layout.gal").features
    square, found = (gpr_table(tmp_path / f"out/{scan.stem}.gpr") for scan in scans)
    misses = (found[["X", "Y", "Dia."]] - square[["X", "Y", "Dia."]]).abs()
    assert (misses.quantile(0.9) <= 10).all()
    own = features[features["slide"] == "oblong"]
    np.testing.assert_allclose(own["y"] * 10 * len(image) / rows, found["Y"], atol=0.51)
    assert np.corrcoef(own["signal"], features["signal"][features["slide"] == "slide"])[0, 1] > 0.99


def test_the_report_counts_a_two_colour_spot_once(tmp_path):
    image = make_slide(replace(USUAL, snr_db=25)).images[0]
    clipped = (60.0 * (image - np.quantile(image, 0.05))).clip(0, 65535).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", np.stack([clipped, clipped]), photometric="minisblack")
    features = run_arrays([tmp_path / "a.tif"], tmp_path / "out", channels="red,green").features
    count = len(features[features["status"] == "saturated"].drop_duplicates(PLACE))
    page = (tmp_path / "out/report.html").read_text()
    assert count > 200
    assert f"%</td><td>{count}</td>" in page


def test_features_in_garbled_rows_have_no_number(tmp_path):
    write_slide(tmp_path, replace(USUAL, snr_db=25))
    image = tifffile.imread(tmp_path / "slide.tif")
    image[80:110] = image[80:110].byteswap()
    tifffile.imwrite(tmp_path / "garbled.tif", image)
    result = run_arrays(
        [tmp_path / "slide.tif", tmp_path / "garbled.tif"], tmp_path / "out", layout=tmp_path / "layout.gal"
    )
    whole, found = (result.features.query(f"slide == '{name}'").reset_index() for name in ("slide", "garbled"))
    assert any("garbled: " in note and "y 80 to 109" in note for note in result.notes)
    assert set(found["status"][whole["y"].between(80, 109)]) == {"off_gel"}
    kept = found["status"] != "off_gel"
    assert kept[~whole["y"].between(65, 125)].all()
    assert np.abs(found["signal"] - whole["signal"])[kept].max() < 0.15 * whole["signal"].median()


def test_a_dark_stain_on_a_colour_scan_is_read_past_its_clip(tmp_path):
    slide = make_slide(replace(USUAL, snr_db=35))
    amount = (slide.images[0] - np.quantile(slide.images[0], 0.2)) / slide.truth["signal"].max()
    colours = [245 * 10 ** (-gain * amount) - black for gain, black in ((2.0, 40), (2.6, 60), (0.6, 3))]
    tifffile.imwrite(tmp_path / "a.tif", np.dstack(colours).round().clip(0, 255).astype(np.uint8))
    features = run_arrays([tmp_path / "a.tif"]).features
    assert set(features["channel"]) == {"1"}
    assert not (features["status"] == "saturated").any()
    assert features["signal"].corr(slide.truth["signal"]) > 0.98


def test_bad_slides_do_not_stop_the_rest_whose_summary_can_be_compared(tmp_path):
    for seed in range(4):
        write_slide(tmp_path, replace(USUAL, seed=seed, changed_share=0.1 * (seed > 1), snr_db=25), f"s{seed}")
    tifffile.imwrite(tmp_path / "noise.tif", np.random.default_rng(0).integers(900, 1100, (400, 400), np.uint16))
    tifffile.imwrite(tmp_path / "negative.tif", 65535 - tifffile.imread(tmp_path / "s0.tif"))
    (tmp_path / "cut.tif").write_bytes((tmp_path / "s0.tif").read_bytes()[:5000])
    done = spotcore_command(
        "array", *tmp_path.glob("*.tif"), "--layout", tmp_path / "layout.gal", "--out", tmp_path / "out"
    )
    assert_refused(done, "cut", "negative", "noise")
    assert set(json.loads((tmp_path / "out/run.json").read_text())["failures"]) == {"cut", "negative", "noise"}
    assert sorted(path.name for path in (tmp_path / "out").glob("*.gpr")) == [f"s{seed}.gpr" for seed in range(4)]
    (tmp_path / "groups.csv").write_text("slide,group\ns0,a\ns1,a\ns2,b\ns3,b\n")
    hits = set(compare_table(tmp_path / "out/summary.csv", tmp_path / "groups.csv").comparison.hits["spot"])
    changed = set(pd.read_csv(tmp_path / "s3-truth.csv").query("changed and signal > 0")["id"])
    assert len(hits & changed) >= 0.9 * len(changed)
    with pytest.raises(SpotcoreError, match=r"fits the layout|beyond the image"):
        measure_slide(tifffile.imread(tmp_path / "s0.tif"), Layout.unnamed(1, 90, 90))


@pytest.mark.parametrize(("name", "unit"), [("MRAP", 254), ("B-Raf", 21.167)])
def test_real_protein_slides_agree_with_their_producer(real_data, tmp_path, name, unit):
    theirs = pd.read_csv(real_data / f"arrays/rppa/{name}.txt", sep="\t").sort_values(["Sub.Row", "Sub.Col"])
    theirs[["Sub.Row", "Sub.Col", "Spot.Type"]].to_csv(
        tmp_path / "l.csv", header=["row", "column", "name"], index=False
    )
    ours = run_arrays([real_data / f"arrays/rppa/{name}.jpg"], layout=tmp_path / "l.csv", stain="inverted").features
    assert np.corrcoef(ours["signal"], theirs["Net.Value"])[0, 1] > 0.99
    assert (
        np.median(
            np.abs(ours[["x", "y"]].to_numpy() - theirs[["Spot.X.Position", "Spot.Y.Position"]].to_numpy() / unit)
        )
        < 2
    )


def test_the_real_peptide_slide_agrees_with_martin(real_data):
    folder = real_data / "arrays/peptide"
    theirs = pd.read_csv(folder / "syni_sm67.tsv", sep="\t").sort_values(["spot", "row", "col"])
    ours = run_arrays([folder / "SYNI_SM67.tif"], layout=folder / "layout.csv").features
    assert np.corrcoef(ours["mean"], theirs["mean"])[0, 1] > 0.99


def test_the_real_two_colour_slide_and_elisa_well_are_gridded(real_data, tmp_path):
    succeeds("array", real_data / "arrays/two-colour/slide.jpg", "--out", tmp_path / "out")
    features = pd.read_csv(tmp_path / "out/features.csv")
    assert (features[PLACE].max().tolist(), list(features["channel"].unique())) == ([32, 26, 28], ["red", "green"])
    well = run_arrays(
        [real_data / "arrays/elisa/A1.png"], layout=real_data / "arrays/elisa/layout.csv"
    ).features.set_index(["row", "column"])
    assert well["signal"][well["name"].str.startswith("SARS")].min() > 0.3
    assert "neighbour_tail" in well.at[(3, 1), "flags"]
