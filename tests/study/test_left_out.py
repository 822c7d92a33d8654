import json

import numpy as np
import pandas as pd
import pytest
import tifffile

from helpers import draw_gaussians, simulated_gel, spotcore_command, succeeds
from spotcore import SpotcoreError, Study, run_study
from spotcore.synth.study import StudyPlan, write_study

FIVE = [
    "file,group",
    *(f"control-{gel}.tif,control" for gel in (1, 2, 3)),
    "treated-1.tif,treated",
    "treated-2.tif,treated",
]


def foreign(path, seed=99):
    tifffile.imwrite(path, simulated_gel(seed, shape=(380, 440), spots=240).image)


def test_the_study_goes_on_says_so_first_and_exits_2(sheet, tmp_path):
    foreign(tmp_path / "odd.tif")
    done = spotcore_command("study", sheet(*FIVE, "odd.tif,treated"), "--out", tmp_path / "out")
    assert done.returncode == 2
    assert done.stdout.startswith("odd: Left out of the study")
    assert done.stderr.count("\n") == 1
    assert "odd: left out" in done.stderr
    assert json.loads((tmp_path / "out/run.json").read_text())["left_out"][0]["images"] == ["odd"]
    assert [gel.names for gel in Study.open(tmp_path / "out").left_out] == [("odd",)]
    without = run_study(sheet(*FIVE), reference=Study.open(tmp_path / "out").alignment.reference)
    assert len(pd.read_csv(tmp_path / "out/spots.csv")) == pytest.approx(len(without.spots), abs=2)
    assert list(pd.read_csv(tmp_path / "out/images.csv")["image"]) == list(without.images["image"])


@pytest.mark.parametrize("rows", [FIVE[:2], FIVE[:4]], ids=["half of the gels", "one group"])
def test_it_is_an_error_if_too_few_remain(sheet, tmp_path, rows):
    foreign(tmp_path / "odd.tif")
    with pytest.raises(SpotcoreError, match="too few gels would remain"):
        run_study(sheet(*rows, "odd.tif,treated"), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_channel_that_does_not_align_takes_its_gel_along(tmp_path):
    write_study(tmp_path, StudyPlan(3, 4, (380, 440), 240, dige=True))
    foreign(tmp_path / "treated-2.tif")
    study = run_study(tmp_path / "samples.csv")
    assert [set(gel.names) for gel in study.left_out] == [{"standard-2", "control-2", "treated-2"}]
    assert len(study.images) == 9


def test_landmarks_set_in_the_report_bring_it_back(simulated, sheet, tmp_path, open_report):
    """This gel shares only six proteins with the others, which is too few without the user's word."""
    truth = simulated[1].pivot(index="spot", columns="image", values=["x", "y", "volume"]).dropna()
    shared = truth.nlargest(6, ("volume", "control-1"))
    places = shared[[(axis, name) for name in ("control-1", "treated-4") for axis in "xy"]].to_numpy()
    other = simulated_gel(99, shape=(380, 440), spots=240).image
    image = draw_gaussians(other.shape, [(x, y, 9000, 3) for x, y in places[:, 2:]], ground=other, noise=0)
    tifffile.imwrite(tmp_path / "treated-4.tif", image.clip(0, 65535).astype(np.uint16))
    listed = sheet(*FIVE, "treated-4.tif,treated")
    first = run_study(listed, tmp_path / "out", reference="control-1")

    page = open_report(tmp_path / "out")
    assert "treated-4: left out of this study" in page.inner_text("header > ul >> nth=0")
    for pair in places.reshape(-1, 2, 2):
        for side, xy in zip(page.locator("svg.landmarks").all(), pair, strict=True):
            left, top, width, _ = map(float, side.get_attribute("viewBox").split())
            x, y = (xy + 2 - [left, top]) * side.bounding_box()["width"] / width
            side.click(position={"x": x, "y": y})
    with page.expect_download() as download:
        page.click("[data-do=save]")
    download.value.save_as(tmp_path / "edits.json")

    succeeds("study", listed, "--edits", tmp_path / "edits.json", "--out", tmp_path / "back")
    back = Study.open(tmp_path / "back")
    assert not back.left_out
    assert np.median(np.hypot(*(back.alignment.warps[-1](places[:, :2]) - places[:, 2:]).T)) < 1
    pd.testing.assert_frame_equal(back.spots[["x", "y"]][: len(first.spots)], first.spots[["x", "y"]], atol=0.01)
