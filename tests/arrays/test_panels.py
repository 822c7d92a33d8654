import json

import numpy as np
import pandas as pd
import pytest
import tifffile

from spotcore import Layout, SpotcoreError, compare_table, measure_slide, read_layout, run_arrays
from spotcore.arrays.roles import role_named
from spotcore.synth.panels import PITCHES, PanelPlan, make_panel, write_panel
from spotcore.synth.slide import SlidePlan, make_slide, write_slide
from spotcore.workflows.slides.edits import ArrayEdits


def layout_of(table):
    return Layout.of(table.assign(id=table["name"]))


def share_placed(features, truth, pitch):
    return (np.hypot(*(features[["x", "y"]].to_numpy() - truth[["x", "y"]].to_numpy()).T) < pitch / 3).mean()


@pytest.mark.parametrize(
    "plan",
    [
        PanelPlan("well", 1, 0),
        PanelPlan("well", 2, 0.05, is_mirrored=True),
        PanelPlan("membrane", 3, 0.05, quarter_turns=1),
        PanelPlan("membrane", 4, 0.2, degrees=25),
        PanelPlan("peptide", 5, 0.1),
    ],
)
def test_sparse_arrays_are_placed_without_doubt(plan):
    panel = make_panel(plan)
    slide = measure_slide(-np.log10(panel.image) if plan.kind == "well" else panel.image, layout_of(panel.layout))
    assert slide.doubts == [""]
    assert share_placed(slide.features, panel.truth, PITCHES[plan.kind]) == 1


def test_gaps_are_found_without_positions():
    panel = make_panel(PanelPlan("membrane", 6, 0.5))
    slide = measure_slide(panel.image, layout_of(panel.layout.drop(columns=["x", "y"])))
    assert share_placed(slide.features, panel.truth, 17) == 1


def test_two_membranes_on_a_scan_are_two_samples(tmp_path):
    panels = [make_panel(PanelPlan("membrane", seed, degrees=seed - 1)) for seed in (0, 3)]
    width = min(panel.image.shape[1] for panel in panels)
    tifffile.imwrite(tmp_path / "scan.tif", np.vstack([panel.image[:, :width] for panel in panels]))
    panels[0].layout.to_csv(tmp_path / "layout.csv", index=False)
    summary = run_arrays([tmp_path / "scan.tif"], layout=tmp_path / "layout.csv").summary.set_index("id")
    for number, panel in enumerate(panels, 1):
        assert summary[f"scan #{number}"].corr(panel.truth.groupby("name")["signal"].mean()) > 0.99


def test_a_wrong_layout_is_called_wrong():
    slide = measure_slide(make_slide(SlidePlan(spots=(12, 28))).images[0], layout_of(make_panel(PanelPlan()).layout))
    assert all(slide.doubts)


def test_a_doubtful_grid_gives_no_numbers_until_it_is_corrected(tmp_path):
    truth = write_slide(tmp_path, SlidePlan(spots=(8, 10), blank_rows=(1, 2)))

    def run(*edits):
        (tmp_path / "edits.json").write_text(
            json.dumps({"format": "spotcore-array-edits", "format_version": 1, "edits": edits})
        )
        options = {"layout": tmp_path / "layout.gal", "edits": tmp_path / "edits.json", "overwrite": True}
        return run_arrays([tmp_path / "slide.tif"], tmp_path / "out", **options)

    held = run()
    assert held.held_back == {"slide": "could be up to 2 rows off"}
    assert held.summary["slide"].isna().all()
    assert run({"action": "confirm", "slide": "slide"}).summary["slide"].notna().all()
    with pytest.raises(SpotcoreError, match="lies elsewhere"):
        run({"action": "confirm", "slide": "slide", "x": 0, "y": 0})
    with pytest.raises(SpotcoreError, match="edit 1: row"):
        run({"action": "flag", "slide": "slide", "column": 1})
    pins = [
        {"action": "place", "slide": "slide", **row} for row in truth[["row", "column", "x", "y"]].to_dict("records")
    ]
    flag = {"action": "flag", "slide": "slide", "row": 3, "column": 1}
    for chosen in ([pins[30]], [pins[0], pins[9], pins[70]]):
        result = run(*chosen, flag)
        assert share_placed(result.features, truth, 21.6) == 1
        assert result.values.set_index("id").loc["P11", ["spots", "flags"]].tolist() == [1, "user_flagged"]
    assert len(ArrayEdits.read(tmp_path / "out/edits.json").edits) == 4


def test_a_dilution_series_is_linear_over_128_fold(tmp_path):
    truth = write_panel(tmp_path, PanelPlan("lysate", 1), "slide").groupby("name")["amount"].first()
    values = (
        run_arrays([tmp_path / "slide.tif"], layout=tmp_path / "layout.csv").values.set_index("id").loc[truth.index]
    )
    (slope, _), misses, *_ = np.polyfit(np.log2(truth), np.log2(values["value"]), 1, full=True)
    assert 0.95 < slope < 1.05
    assert 0.5 < np.sqrt(misses[0] / 30) / values["log2_se"].median() < 2
    layout = pd.read_csv(tmp_path / "layout.csv")
    layout.assign(dilution=100 / layout["dilution"]).to_csv(tmp_path / "percent.csv", index=False)
    result = run_arrays([tmp_path / "slide.tif"], layout=tmp_path / "percent.csv")
    np.testing.assert_allclose(result.values.set_index("id")["value"][truth.index], values["value"], rtol=1e-3)


def test_exposures_give_one_unclipped_value(tmp_path):
    truth = write_panel(tmp_path, PanelPlan("membrane", 2, 0.4), "short").groupby("name")["signal"].mean()
    longer = 8.0 * tifffile.imread(tmp_path / "short.tif")
    tifffile.imwrite(tmp_path / "long.tif", longer.clip(0, 65535).astype(np.uint16))
    (tmp_path / "sheet.csv").write_text("file,slide,exposure\nshort.tif,m,10\nlong.tif,m,100\n")
    alone = run_arrays([tmp_path / "long.tif"], layout=tmp_path / "layout.csv").summary.set_index("id")
    assert alone["flags"]["reference"] == "saturated: long"
    merged = run_arrays([tmp_path / "sheet.csv"], layout=tmp_path / "layout.csv").summary.set_index("id")
    assert not merged["flags"][truth.index[truth < 55_000]].str.contains("saturated").any()
    assert merged["m"]["reference"] == pytest.approx(8 * truth["reference"], rel=0.2)
    assert merged["m"].corr(truth) > 0.99


def test_blocks_are_samples_and_a_panel_is_normalised_by_its_controls(tmp_path):
    rng = np.random.default_rng(0)
    block, row, column = np.indices((6, 4, 6)).reshape(3, -1)
    names = np.array(["Positive Control", "NEG", *(f"a{number}" for number in range(10))])[(6 * row + column) // 2]
    rises = (block >= 3) & (6 * row + column >= 10)
    signal = np.where(names == "NEG", 0, 2000.0) * np.where(rises, 4, 1) * rng.lognormal(0, 0.03, 144)
    signal = (signal + 600) * np.array([1, 0.7, 1.3, 0.8, 1.2, 1])[block]
    y, x = np.indices((320, 300))
    image = rng.normal(500, 20, x.shape)
    for left, top, height in zip(
        30 + 140 * (block % 2) + 16 * column, 30 + 100 * (block // 2) + 16 * row, signal, strict=True
    ):
        image += height * (np.hypot(x - left, y - top) < 5)
    tifffile.imwrite(tmp_path / "slide.tif", image.astype(np.uint16))
    layout = {
        "block": block + 1,
        "row": row + 1,
        "column": column + 1,
        "name": names,
        "sample": [f"s{n}" for n in block],
    }
    pd.DataFrame(layout).to_csv(tmp_path / "layout.csv", index=False)
    run_arrays([tmp_path / "slide.tif"], tmp_path / "out", layout=tmp_path / "layout.csv")
    (tmp_path / "groups.csv").write_text("sample,group\n" + "".join(f"s{n},{'ab'[n // 3]}\n" for n in range(6)))
    for source in ("out", "out/summary.csv", "out/features.csv"):
        changes = compare_table(tmp_path / source, tmp_path / "groups.csv").differential.set_index("spot")
        np.testing.assert_allclose(
            changes["log2_fold_change"][[f"a{n}" for n in range(10)]], [0] * 3 + [2] * 7, atol=0.15
        )


def test_two_unnamed_channels_stop_until_they_are_named(tmp_path):
    images = make_slide(SlidePlan(spots=(8, 10), channels=2)).images
    tifffile.imwrite(tmp_path / "a.tif", images, photometric="minisblack")
    with pytest.raises(SpotcoreError, match="--channels"):
        run_arrays([tmp_path / "a.tif"])
    first, second = (
        run_arrays([tmp_path / "a.tif"], channels=names).summary["a"] for names in ("red,green", "Cy3,Cy5")
    )
    np.testing.assert_allclose(first, -second, atol=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "row,column,name\nA,1,a\nA,2,b\nB,1,c\nB,2,Blank\n",
        "Plate 1,,\n,1,2\nA,a,b\nB,c,Blank\n",
        "X;Y;Name\n0,5;1;a\n2;1,02;b\n0,5;2,5;c\n2;2,5;Blank\n",
    ],
)
def test_layout_forms_read_alike(tmp_path, text):
    (tmp_path / "layout.csv").write_text(text)
    positions = read_layout(tmp_path / "layout.csv").positions
    assert positions[["row", "column", "name", "role"]].to_numpy().tolist() == [
        [1, 1, "a", ""],
        [1, 2, "b", ""],
        [2, 1, "c", ""],
        [2, 2, "Blank", "blank"],
    ]


def test_plain_names_have_roles():
    names = {"POS-1": "positive", "Reference Spots": "positive", "-ve": "negative", "Marker": "marker", "PBS": "blank"}
    names |= {"POSTN": "", "tumour marker CA125": "", "NEGR1": ""}
    assert {name: role_named(name) for name in names} == names


@pytest.mark.parametrize(("name", "pitch"), [("real-wells", 79), ("real-membrane", 17.4)])
def test_real_wells_and_membranes_are_placed(real_data, name, pitch):
    folder = real_data.parent / "faults" / name
    result = run_arrays([*folder.glob("*.png"), *folder.glob("*.tif")], layout=folder / "layout.csv")
    both = result.features.merge(pd.read_csv(folder / "truth.csv"), on=["row", "column"])
    assert not result.held_back
    assert not result.failures
    assert (np.hypot(both["x_x"] - both["x_y"], both["y_x"] - both["y_y"]) < pitch / 3).mean() >= 0.98


def test_noise_is_refused():
    with pytest.raises(SpotcoreError, match="no regular grid"):
        measure_slide(
            np.random.default_rng(0).normal(1000, 30, (400, 400)), layout_of(make_panel(PanelPlan("well")).layout)
        )


def test_a_feature_can_be_looked_up_and_flagged_in_the_report(tmp_path, open_report):
    write_panel(tmp_path, PanelPlan(), "a")
    layout = tmp_path / "layout.csv"
    layout.write_text(layout.read_text().replace("factor-7\n", "</script><b>IL-6\n"))
    run_arrays([tmp_path / "a.tif"], tmp_path / "out", layout=layout)
    page = open_report(tmp_path / "out")
    page.fill("#search", "il-6")
    assert page.locator("#rows tr").count() == 2
    page.locator("#rows button").first.click()
    assert page.inner_text("#card h3") == "</script><b>IL-6"
    assert page.locator("#card canvas").count() == 2
    page.get_by_text("Flag this feature").click()
    with page.expect_download() as download:
        page.click("#save")
    features = run_arrays([tmp_path / "a.tif"], layout=layout, edits=download.value.path()).features
    assert features["name"][features["flags"].str.contains("user_flagged")].tolist() == ["</script><b>IL-6"]
