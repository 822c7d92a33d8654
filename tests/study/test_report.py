import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from scipy.spatial.distance import cdist, pdist, squareform

from helpers import QUIET, program, succeeds
from spotcore import Warp, compare_table, run_study
from spotcore.report.pictures import packed_warp
from spotcore.stats.differential import compare
from spotcore.study.outputs.cautions import resting_on_one
from spotcore.study.outputs.review_queue import review_queue


def test_leads_with_the_hits_and_shows_each_on_every_gel(analysed, open_report):
    study, out = analysed
    page = open_report(out)
    best = study.hits["spot"][0]
    assert page.inner_text("h1") == f"{len(study.hits)} of {len(study.spots)} spots differ between treated and control"
    assert page.locator("svg[aria-label^=Volcano] circle").count() == study.differential["p_value"].count()
    assert page.locator("svg[aria-label^=Principal] circle").count() == 8
    assert page.locator(f"#spot-{best} canvas").count() == 8
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_names_stay_text_and_a_lone_sample_is_explained(sheet, tmp_path, open_report):
    script = "<script>alert(1)</script>"
    rows = [f"control-1.tif,<b>a,{script}", "control-2.tif,<b>a,../{{7*7}}", "treated-1.tif,=cmd,=1+1"]
    run_study(sheet("file,group,name", *rows), tmp_path / "out")
    page = open_report(tmp_path / "out")
    assert page.locator("body script").count() == 3
    assert all(name in page.inner_text("body") for name in (script, "../{{7*7}}", "=1+1"))
    assert "only one sample in =cmd" in page.inner_text(".lead")
    tests = pd.read_csv(tmp_path / "out/differential.csv")
    assert tests["p_value"].isna().all()
    assert tests["log2_fold_change"].notna().mean() > 0.95
    for path in (tmp_path / "out").glob("*.csv"):
        cells = pd.read_csv(path, header=None, dtype=str).stack()
        assert not cells.str.startswith("=").any()


def test_three_groups_get_an_f_test_and_two_volcanoes(sheet, tmp_path, open_report):
    rows = [f"control-{n}.tif,{'control' if n < 3 else 'sham'}" for n in range(1, 5)]
    study = run_study(sheet("file,group", *rows, *(f"treated-{n}.tif,drug" for n in range(1, 4))), tmp_path / "out")
    assert list(study.differential["contrast"].unique()) == ["drug vs control", "sham vs control", "any group"]
    page = open_report(tmp_path / "out")
    assert "differ among the 3 groups" in page.inner_text("h1")
    assert page.locator("svg[aria-label^=Volcano]").count() == 2


@pytest.mark.parametrize("shape", [(380, 440), (20, 900)])
def test_the_page_warps_as_python_does(analysed, open_report, shape):
    rng = np.random.default_rng(0)
    grid = Warp.identity(shape)
    warp = grid.at(grid.positions @ [[0.9, 0.2], [-0.1, 1.1]] + rng.normal(0, 3, grid.positions.shape))
    points = rng.uniform(-0.1, 1.1, (200, 2)) * shape[::-1]
    code = """async ([packed, points]) => {
        const warp = (await import("spotcore/study.js")).unpackWarp(packed);
        const { warpPoint } = await import("spotcore/warp.js");
        return points.map((point) => warpPoint(warp, point)); }"""
    in_browser = open_report(analysed[1]).evaluate(code, [packed_warp(warp), points.tolist()])
    np.testing.assert_allclose(in_browser, warp(points), atol=1e-3)


def test_a_script_that_is_slipped_into_the_page_does_not_run(analysed, tmp_path):
    code = "document.body.dataset.ran=1"
    scripts = f'<script>{code}</script><script src="data:text/javascript,{code}"></script></body>'
    text = (analysed[1] / "report.html").read_text(encoding="utf-8")
    (tmp_path / "report.html").write_text(text.replace("</body>", scripts), encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program("chromium"), args=QUIET).new_page()
        page.goto((tmp_path / "report.html").as_uri())
        page.wait_for_selector("body[data-ready=all]")
        assert page.get_attribute("body", "data-ran") is None


def view(page):
    return json.loads(page.get_attribute("#map", "data-view"))


def click_at(page, x, y):
    now = view(page)
    box = page.locator("#map").bounding_box()
    page.click(
        "#map",
        position={
            "x": box["width"] / 2 - 1 + (x - now["x"]) * now["scale"],
            "y": box["height"] / 2 - 1 + (y - now["y"]) * now["scale"],
        },
    )


def test_map_table_and_volcano_choose_each_other(analysed, open_report):
    study = analysed[0]
    page = open_report(analysed[1])
    spots = study.spots.set_index("spot")
    title = page.locator("#detail h3")
    click_at(page, *spots.loc[100, ["x", "y"]])
    expect(title).to_have_text("Spot 100")
    assert (
        page.get_attribute("#spots tr[aria-current=true]", "data-spot")
        == page.get_attribute(".volcano .chosen", "data-spot")
        == "100"
    )
    assert page.locator("#detail canvas").count() == page.locator("#detail circle").count() == 8
    best = study.hits["spot"][0]
    page.locator(f'.volcano [data-spot="{best}"]').click()
    expect(title).to_have_text(f"Spot {best}")
    assert view(page)["x"] == pytest.approx(spots["x"][best], abs=0.01)
    for _ in range(2):
        page.click("#spots th:has-text('Volume')")
    page.locator("#spots tbody tr").first.click()
    expect(title).to_have_text(f"Spot {spots['mean_volume'].idxmax()}")
    page.check("#only-hits")
    assert page.inner_text("#shown").endswith(f"of {len(study.hits)}")
    page.uncheck("#only-hits")
    page.fill("#filter", "17")
    assert page.inner_text("#shown") == "1 to 1 of 1"


def test_the_keyboard_pans_zooms_and_edits(analysed, open_report):
    page = open_report(analysed[1])
    page.focus("#map")
    before = view(page)
    for key in ("+", "ArrowRight"):
        page.keyboard.press(key)
    assert view(page)["scale"] == pytest.approx(1.5 * before["scale"])
    assert view(page)["x"] > before["x"]
    page.keyboard.press("n")
    page.focus("[data-tool=delete]")
    for key in ("Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#pending li")).to_have_text([f"Delete spot {analysed[0].hits['spot'][1]}"])
    page.keyboard.press("Control+z")
    expect(page.locator("#pending li")).to_have_count(0)


def test_a_warp_is_shown_in_two_colours_and_by_flicker(analysed, open_report):
    study = analysed[0]
    page = open_report(analysed[1])
    other = int(np.flatnonzero(study.images["image"] != study.alignment.reference)[-1])
    page.uncheck("#outlines")
    page.click("#map", position={"x": 3, "y": 3})  # no spot is marked
    coloured = """() => { const copy = new OffscreenCanvas(map.width, map.height).getContext("2d");
        copy.drawImage(map, 0, 0); const d = copy.getImageData(0, 0, map.width, map.height).data;
        let n = 0; for (let i = 0; i < d.length; i += 4) n += Math.abs(d[i] - d[i + 1]) > 60; return n; }"""
    assert page.evaluate(coloured) == 0
    page.click(f'a[data-image="{other}"]:not([data-spot])')
    page.wait_for_selector(f'#map[data-showing="{other} overlay"]')
    assert page.evaluate(coloured) > 100
    page.select_option("#mode", "flicker")
    page.wait_for_selector(f'#map[data-showing="{other} flicker"]')
    first = page.evaluate("map.toDataURL()")
    assert any(page.wait_for_timeout(150) or page.evaluate("map.toDataURL()") != first for _ in range(40))


def closest_pair(spots):
    distances = squareform(pdist(spots[["x", "y"]]))
    distances[distances < 6] = np.inf  # so that a click tells them apart
    return spots.index[list(np.unravel_index(distances.argmin(), distances.shape))]


def bare_place(spots):
    places = np.mgrid[60:380:10, 60:320:10].reshape(2, -1).T
    return places[cdist(places, spots[["x", "y"]]).min(axis=1).argmax()].tolist()


def test_edits_are_restored_joined_and_never_such_as_a_rerun_refuses(simulated, analysed, open_report, tmp_path):
    study, out = analysed
    spots = study.spots.set_index("spot")
    gap = bare_place(spots)
    new_spot = study.spot_map.highest + 1
    page = open_report(out)
    pending = page.locator("#pending li")

    def saved(name):
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / name)
        return tmp_path / name

    page.click("[data-tool=add]")
    for _ in range(2):
        click_at(page, *gap)
    expect(page.locator("#hint")).to_have_text("There is a spot there already.")
    page.fill("#name", "new")
    page.press("#name", "Enter")
    page.click("[data-tool=merge]")
    for spot in (spots["x"].idxmin(), spots["x"].idxmax()):
        click_at(page, *spots.loc[spot, ["x", "y"]])
    expect(page.locator("#hint")).to_contain_text("too far apart")
    first = saved("first.json")
    open_report(out)
    expect(pending).to_have_text([re.compile("Add a spot"), f"Name spot {new_spot} “new”"])
    for _ in range(2):
        page.click("#undo")
    expect(page.locator("#unsaved")).to_be_visible()

    page.click("[data-tool=add]")
    click_at(page, gap[0] + 6, gap[1] + 6)
    expect(pending).to_have_count(1)
    page.set_input_files("#load", first)
    expect(pending.last).to_have_text(f"Name spot {new_spot + 1} “new”")
    joined = run_study(simulated[0] / "samples.csv", earlier=out, edits=saved("both.json"))
    assert joined.spots.set_index("spot")["name"][[new_spot, new_spot + 1]].tolist() == ["", "new"]


def test_every_kind_of_edit_reaches_the_tables(simulated, analysed, open_report, tmp_path):
    study = analysed[0]
    page = open_report(analysed[1])
    spots = study.spots.set_index("spot")
    names = list(study.images["image"])
    highest = study.spots["spot"].max()
    lone = spots[(spots["overlap"] < 0.01) & (spots["measured"] == 8)].nlargest(6, "mean_volume")
    deleted, split, named, marked = lone.index[:4]
    kept, merged = closest_pair(spots.drop(lone.index).nlargest(len(spots) // 2, "mean_volume"))
    gap = bare_place(spots)
    bent, excluded = [name for name in names if name != study.alignment.reference][:2]

    def use(tool, *places):
        page.click(f"[data-tool={tool}]")
        for place in places:
            click_at(page, *place)

    def at(spot, dx=0):
        return spots["x"][spot] + dx, spots["y"][spot]

    use("add", gap, (gap[0] + 5, gap[1] + 5))
    page.click("#undo")
    use("delete", at(deleted))
    use("merge", at(kept), at(merged))
    use("split", at(split, -2), at(split, 3))
    use("select", at(named))
    page.fill("#name", "=HSP <70>")
    page.press("#name", "Enter")
    page.select_option("#image", label=bent)
    use("landmark", at(marked), at(marked, 2))
    use("damage", (100, 100), (200, 180))
    page.select_option("#image", label=excluded)
    page.click("#exclude")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "edits.json")
    listed = page.locator("#pending li").all_inner_texts()

    succeeds("study", simulated[0] / "samples.csv", "--edits", tmp_path / "edits.json", "--out", tmp_path / "out")
    after = pd.read_csv(tmp_path / "out/spots.csv", index_col=0)
    measured = pd.read_csv(tmp_path / "out/measurements.csv")
    assert set(after.index) == {*spots.index, highest + 1, highest + 2} - {deleted, merged}
    assert np.hypot(after["x"][highest + 1] - gap[0], after["y"][highest + 1] - gap[1]) < 4
    assert after["mean_volume"][kept] == pytest.approx(spots["mean_volume"][[kept, merged]].sum(), rel=0.15)
    assert after["mean_volume"][[split, highest + 2]].sum() == pytest.approx(spots["mean_volume"][split], rel=0.2)
    assert after["name"][named] == "'=HSP <70>"
    assert set(measured["image"]) == set(names) - {excluded}
    inside = after.index[after["x"].between(100, 200) & after["y"].between(100, 180)]
    assert set(measured["status"][measured["spot"].isin(inside) & (measured["image"] == bent)]) == {"off_gel"}
    record = json.loads((tmp_path / "out/run.json").read_text())
    landmark = next(edit for edit in record["edits"] if edit["action"] == "landmark")
    old = study.alignment.warps[names.index(bent)]
    np.testing.assert_allclose([landmark["image_x"], landmark["image_y"]], old([at(marked, 2)])[0], atol=1)
    assert len({edit["action"] for edit in record["edits"]}) == len(listed) == 8
    assert [text[:12] for text in open_report(tmp_path / "out").locator("#applied li").all_inner_texts()] == [
        text[:12] for text in listed
    ]


def test_the_queue_leads_with_a_hit_that_rests_on_one_gel(analysed):
    study = analysed[0]
    logs = study.comparison.log2_volumes.copy()
    spot = study.differential.nlargest(1, "p_value")["spot"].iloc[0]
    logs.loc[spot] = [20, 20.1, 19.9, 20, 20.1, 20.2, 20.1, 24]
    differential = compare(logs, study.design)
    differential.loc[differential["spot"] == spot, "q_value"] = 0.01
    images = study.images.assign(aligned_share=[1, 1, 0.5, 1, 1, 1, 1, 1])
    comparison = replace(study.comparison, log2_volumes=logs, differential=differential)
    status = pd.DataFrame(study.by_image("status"), logs.index, study.images["image"])
    changed = replace(study, images=images, comparison=comparison, cautions=list(resting_on_one(comparison, status)))
    texts = [entry.text for entry in review_queue(changed, set(changed.hits["spot"]))]
    assert texts[0].startswith("control-3: its warp")
    assert any(text.startswith(f"Hit {spot}: rests on treated-4") for text in texts[1:3])


def test_hits_by_a_second_factor_lead_the_page(sheet, tmp_path, open_report):
    times = {"control": "early", "treated": "late"}
    rows = [f"{name}-{n}.tif,{'ab'[n % 2]},{time}" for name, time in times.items() for n in range(1, 5)]
    study = run_study(sheet("file,group,time", *rows), tmp_path / "out", factor="time")
    by_time = study.differential.query("contrast == 'time: late vs early' and q_value < 0.05")
    assert len(study.hits) == 0
    assert len(by_time) > 15
    page = open_report(tmp_path / "out")
    assert page.locator(".figures b").first.inner_text() == str(len(study.comparison.hit_spots))
    assert int(page.inner_text("#detail h3").split()[1]) in set(by_time["spot"])
    assert "95% CI" in page.inner_text("#detail")
    assert page.locator("#contrast option:checked").inner_text() == "time: late vs early"


def test_hits_of_any_group_have_the_colour_of_their_direction(sheet, tmp_path, open_report):
    rows = [f"control-{n}.tif,{'control' if n < 3 else 'sham'}" for n in range(1, 5)]
    study = run_study(sheet("file,group", *rows, *(f"treated-{n}.tif,drug" for n in range(1, 5))), tmp_path / "out")
    changes = study.differential.query("contrast == 'drug vs control'").set_index("spot")["log2_fold_change"]
    page = open_report(tmp_path / "out")
    page.select_option("#contrast", label="any group")
    for spot, colour in ((changes[study.hits["spot"]].idxmin(), "down"), (changes[study.hits["spot"]].idxmax(), "up")):
        page.fill("#filter", str(spot))
        assert page.locator(f"#spots tbody td.{colour}").count() == 1


@pytest.mark.parametrize("gels", ["leukaemia", "dige"])
def test_no_misaligned_or_cut_spot_of_a_real_study_leads(real_data, tmp_path, open_report, gels):
    study = run_study(real_data / "gels" / gels / "samples.csv", tmp_path)
    spots = pd.read_csv(tmp_path / "spots.csv", index_col=0).fillna({"cautions": ""})
    doubtful = study.measurements.query("confidence < 0.5 and status != 'off_gel'")["spot"]
    assert spots["cautions"][doubtful].str.contains("doubtful warp").all()
    height, width = study.fused.frame.scan_shape
    is_cut = ~spots["x"].between(3, width - 4) | ~spots["y"].between(3, height - 4)
    assert spots["cautions"][is_cut].str.contains("cut by the edge").all()
    assert len(doubtful) or is_cut.any()
    assert "cautions" in pd.read_csv(tmp_path / "differential.csv")
    first = int(open_report(tmp_path).inner_text("#detail h3").split()[1])
    assert first not in {*doubtful, *spots.index[is_cut]}


def test_figures_download_and_tags_are_set_and_taken_off(analysed, open_report, tmp_path):
    page = open_report(analysed[1])
    for title, text in (("Heat map", "z-score"), ("Power", "samples per group"), ("Volcano", "Higher (")):
        with page.expect_download() as download:
            page.click(f"figure:has(h3:has-text('{title}')) .download")
        assert download.value.suggested_filename.startswith(title.lower().replace(" ", "-"))
        assert text in download.value.path().read_text(encoding="utf-8")
    with page.expect_download() as download:
        page.click("#picture")
    assert download.value.path().read_bytes().startswith(b"\x89PNG")
    for tag in ("to pick", "12", "To Pick"):
        page.fill("#tag", tag)
        page.press("#tag", "Enter")
    best = analysed[0].hits["spot"][0]
    expect(page.locator("#pending li")).to_have_text(
        [f"Tag spot {best} “to pick”", f"Take the tag “To Pick” off spot {best}"]
    )


def test_long_names_stay_whole_and_fit_a_phone(analysed, open_report, tmp_path):
    groups = [f"Knockout on a high-fat diet, {drug}" for drug in ("untreated", "metformin", "pioglitazone")]
    samples = analysed[0].images[["image"]].assign(group=np.array(groups)[[0, 0, 0, 1, 1, 2, 2, 2]])
    compare_table(analysed[0], samples, tmp_path, max_p=0.01)
    page = open_report(analysed[1])
    page.goto((tmp_path / "report.html").as_uri())
    page.set_viewport_size({"width": 375, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.locator("#values ~ .smalls svg").first.locator("text").all_text_contents()[:3] == ["A", "B", "C"]
    assert all(f": {group}" in page.inner_text("#values + p") for group in groups)
