import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from helpers import program
from spotcore import run_study

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def open_report():
    """Opens a report in Chromium, and fails on any request, console message or dialog."""
    chromium, events = program("chromium"), []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=QUIET).new_page()
        page.on("request", lambda request: request.is_navigation_request() or events.append(request.url))
        for kind in ("console", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))

        def visit(folder):
            page.goto((folder / "report.html").as_uri())
            return page

        yield visit
    assert not events


def test_leads_with_the_hits_and_shows_each_on_every_gel(analysed, open_report):
    study, out = analysed
    page, best = open_report(out), study.hits["spot"][0]
    assert page.inner_text("h1") == f"{len(study.hits)} of {len(study.spots)} spots differ between treated and control"
    assert page.locator("svg[aria-label^=Volcano] circle").count() == study.differential["p_value"].count()
    assert page.locator("svg[aria-label^=Principal] circle").count() == 8
    assert page.locator(".map polygon").count() == len(study.spots)
    assert page.locator(".map text:visible").count() == len(study.hits)
    page.check("#all-numbers")
    assert page.locator(".map text:visible").count() == len(study.spots)
    page.locator("table a").first.click()
    assert page.locator(f"#spot-{best}:target img").count() == 8
    assert page.locator(".overlays img").count() == 7
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_names_stay_text_and_a_lone_sample_is_explained(sheet, tmp_path, open_report):
    script = "<script>alert(1)</script>"
    rows = [f"control-1.tif,<b>a,{script}", "control-2.tif,<b>a,../{{7*7}}", "treated-1.tif,=cmd,=1+1"]
    run_study(sheet("file,group,name", *rows), tmp_path / "out")
    page = open_report(tmp_path / "out")
    assert page.locator("script").count() == 0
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
