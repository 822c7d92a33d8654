import json

import pandas as pd
import pytest
import tifffile
from playwright.sync_api import expect

from spotcore import SpotcoreError, antibody_coverage
from spotcore.synth.blot import write_blot
from spotcore.synth.study import StudyPlan


def test_calls_changed_in_the_report_reach_the_tables(tmp_path, open_report):
    write_blot(tmp_path, StudyPlan(8, shape=(320, 400), spots=200), 0.6)
    tifffile.imwrite(tmp_path / "half.tif", tifffile.imread(tmp_path / "blot.tif")[:, :280])
    images = (tmp_path / "gel.tif", [tmp_path / "blot.tif", tmp_path / "half.tif"])
    before = antibody_coverage(*images, tmp_path / "first")
    spots = pd.read_csv(tmp_path / "first/spots.csv")
    uncertain = [(spots[f"call {blot}"] == "uncertain").sum() for blot in before.summary["blot"]]
    assert uncertain == before.summary["uncertain"].tolist()

    page = open_report(tmp_path / "first")
    expect(page.locator("#uncertain li")).to_have_count(int(sum(uncertain[:2])))
    missed = spots.query("on_gel and `call any blot` == 'absent'")["spot"].iloc[0]
    page.locator(f'[data-blot="0"] [data-spot="{missed}"]').dispatch_event("click")
    expect(page.locator("#gel-caption")).to_have_text(f"Spot {missed} on the gel")
    page.keyboard.press("p")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "calls.json")
    following = open_report(tmp_path / "first").inner_text("#following")

    after = antibody_coverage(*images, edits=tmp_path / "calls.json")
    assert (after.summary["both"] - before.summary["both"]).tolist() == [1, 0, 1]
    assert all(f"{row.blot}: {row.coverage:.1f}%" in following for row in after.summary.itertuples())

    content = json.loads((tmp_path / "calls.json").read_text())
    content["edits"][0]["x"] += 30
    (tmp_path / "calls.json").write_text(json.dumps(content))
    with pytest.raises(SpotcoreError, match="that spot is not at"):
        antibody_coverage(*images, edits=tmp_path / "calls.json")
