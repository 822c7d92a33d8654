import json
import shutil

import pandas as pd
import pytest
from playwright.sync_api import expect

from helpers import ROOT

STORED_STUDIES = [
    record for record in sorted(ROOT.glob("tests/fixtures/**/run.json")) if b'"spotcore-study"' in record.read_bytes()
]
SLOW = {"timeout": 120_000}


def on_screen(page, x, y):
    view = json.loads(page.get_attribute("#map", "data-view"))
    box = page.locator("#map").bounding_box()
    return (
        box["x"] + box["width"] / 2 + (x - view["x"]) * view["scale"],
        box["y"] + box["height"] / 2 + (y - view["y"]) * view["scale"],
    )


def test_from_a_folder_of_scans_to_the_workbook(simulated, workbench, browse, tmp_path):
    for name in ("control-1", "control-2", "treated-1", "treated-2"):
        shutil.copy(simulated[0] / f"{name}.tif", tmp_path)
    (tmp_path / "broken.tif").write_text("no image")
    scans = {path: path.read_bytes() for path in tmp_path.iterdir()}
    page = browse(workbench(tmp_path))
    expect(page.locator("#design .flag").first).to_contain_text("It cannot be used", **SLOW)
    page.uncheck("[aria-label='Use broken.tif']")
    expect(page.locator("#sizes")).to_have_text("control: 2 · treated: 2")
    hostile = "<img src=x onerror=alert(1)>"
    page.fill("[aria-label='name of control-1.tif']", hostile)
    page.keyboard.press("Tab")
    page.select_option("#reference", hostile)
    page.wait_for_function("() => document.getElementById('region-picture').naturalWidth")
    box = page.locator("#region").bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + 1)
    page.mouse.down()
    page.mouse.move(box["x"] + 0.75 * box["width"], box["y"] + box["height"])
    page.mouse.up()
    page.click("#run")
    page.wait_for_selector(".volcano")
    expect(page.locator("#detail canvas")).to_have_count(4)
    page.click("a[href='#quality']")
    expect(page.locator("[data-part=quality] tr", has_text=hostile)).to_contain_text("reference")
    row = page.locator("[aria-label='Heat map'] [data-spot]").first
    row.click()
    expect(page.locator("#detail h3")).to_have_text(f"Spot {row.get_attribute('data-spot')}")
    page.click("a[href='#hand-over']")
    page.wait_for_selector("#figure-preview[src]")
    page.click("[data-write=results]")
    with page.expect_download() as download:
        page.click("#files a:text('results.xlsx')")
    download.value.save_as(tmp_path / "taken.xlsx")
    assert hostile in pd.read_excel(tmp_path / "taken.xlsx", "volumes", engine="openpyxl")
    assert 280 < pd.read_csv(tmp_path / "workbench/run-1/results/spots.csv")["x"].max() < 335  # of 440
    assert all(path.read_bytes() == content for path, content in scans.items())


def test_edits_show_at_once_in_every_tab_and_any_can_be_taken_back(finished, analysed, workbench, browse):
    spots = analysed[0].spots
    count = len(spots)
    deleted = spots.nlargest(1, "mean_volume").iloc[0]
    opened = workbench(finished)
    opened.settled()
    other = browse(opened)
    page = browse(opened)
    page.click("[data-tool=delete]")
    page.mouse.click(*on_screen(page, deleted.x, deleted.y))
    expect(page.locator("#spots-count")).to_have_text(str(count - 1), **SLOW)

    page.click("[data-tool=lasso]")
    page.mouse.move(*on_screen(page, 100, 100))
    page.mouse.down()
    for corner in ((250, 100), (250, 250), (100, 250)):
        page.mouse.move(*on_screen(page, *corner))
    page.mouse.up()
    chosen = int(page.inner_text("#many-count").split()[0])
    inside = spots[(spots["x"] - 175).abs().combine((spots["y"] - 175).abs(), max) < 73]
    assert len(inside) - 1 <= chosen < count / 2
    page.fill("#many-tag", "middle")
    page.press("#many-tag", "Enter")
    other.fill("#filter", "middle")
    expect(other.locator("#shown")).to_contain_text(f"of {chosen}", **SLOW)

    page.reload()
    page.click("[data-tab=edits]")
    expect(page.locator("#history li")).to_have_count(chosen + 1)
    page.locator("#history li", has_text="Delete").get_by_role("button").click()
    expect(page.locator("#spots-count")).to_have_text(str(count), **SLOW)
    page.keyboard.press("Control+z")
    expect(page.locator("#history li")).to_have_count(chosen - 1)
    expect(page.locator("#saved")).to_have_text("Saved")
    assert len(json.loads((finished / "results/workbench/edits.json").read_text())["edits"]) == chosen - 1


@pytest.mark.parametrize("record", STORED_STUDIES, ids=lambda record: record.parent.name)
def test_results_of_earlier_releases_open(record, workbench, browse, tmp_path):
    opened = workbench(shutil.copytree(record.parent, tmp_path / "results"))
    assert opened.settled()["problem"] == ""
    page = browse(opened)
    page.wait_for_selector("#map[data-showing]")
    expect(page.locator("#spots-count")).to_have_text(str(len(pd.read_csv(record.parent / "spots.csv"))))
