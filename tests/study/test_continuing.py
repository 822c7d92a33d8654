"""What a study keeps of the one that it continues, and edits that rescue a study."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile

from helpers import ROOT, draw_gaussians, nearest_row, simulated_gel, succeeds
from spotcore import SpotcoreError, run_study
from spotcore.study.inputs.edits import EDITS_FORMAT

SIX = ["file,group", *(f"{group}-{n}.tif,{group}" for group in ("control", "treated") for n in (1, 2, 3))]


def saved(path, *edits, **head):
    EDITS_FORMAT.write_json(path, {**head, "edits": list(edits)})
    return path


def test_the_reports_rerun_command_keeps_every_setting(simulated, sheet, tmp_path):
    rows = [f"{group}-{n}.tif,{group},{'xy'[n % 2]}" for group in ("control", "treated") for n in range(1, 5)]
    listed = sheet("file,group,time", *rows)
    shutil.copy(ROOT / "tests/fixtures/protein-model-1.npz", tmp_path / "model.npz")
    settings = {
        "baseline": "treated",
        "factor": "time",
        "contrasts": ["back = control - treated"],
        "markers": simulated[0] / "markers.csv",
        "measurer": "outline",
        "normalize": "total",
        "stain": "fluorescent",
        "protein_model": tmp_path / "model.npz",
        "least_protein": 0.05,
    }
    first = run_study(listed, tmp_path / "first", **settings)
    (tmp_path / "model.npz").unlink()
    succeeds("study", listed, "--from", tmp_path / "first", "--out", tmp_path / "second")
    for name in ("differential", "spots", "volumes"):
        pd.testing.assert_frame_equal(*(pd.read_csv(tmp_path / run / f"{name}.csv") for run in ("first", "second")))
    stored = json.loads((tmp_path / "second/run.json").read_text())["settings"]
    assert stored == json.loads(json.dumps({**first.settings, "from": "first"}))

    plain = run_study(listed, earlier=tmp_path / "second", baseline="", factor="", contrasts=[], least_protein=0)
    assert set(plain.differential["contrast"]) == {"treated vs control"}
    assert "texture" not in set(plain.dropped["reason"])


def test_a_baseline_that_nobody_chose_is_not_inherited(sheet, tmp_path):
    run_study(sheet(SIX[0], *SIX[4:]), tmp_path / "first")
    assert run_study(sheet(*SIX), earlier=tmp_path / "first").design.groups == ["control", "treated"]


def test_added_gels_bring_the_spots_that_a_fresh_study_finds(real_data, tmp_path):
    folder = real_data.parent / "faults/gels-added-later"
    run_study(folder / "first.csv", tmp_path)
    measured = run_study(folder / "all.csv", earlier=tmp_path).measurements
    truth = pd.read_csv(folder / "truth.csv").query("image == 'drug0'")
    on_gel = measured.query("image == 'drug0'").dropna()
    assert len(truth) == 12
    assert max(nearest_row(on_gel, x, y)[1] for x, y in truth[["x", "y"]].to_numpy()) < 4


def test_the_last_name_holds(simulated, analysed, tmp_path):
    earlier = analysed[1]
    for step, name in enumerate("ABA"):
        edits = saved(tmp_path / f"{step}.json", {"action": "name", "spot": 6, "name": name})
        study = run_study(simulated[0] / "samples.csv", tmp_path / str(step), earlier=earlier, edits=edits)
        earlier = tmp_path / str(step)
        assert study.spots.set_index("spot")["name"][6] == name


@pytest.mark.parametrize("content", ["another proteome", "no image"])
def test_an_exclusion_rescues_a_fresh_study(sheet, tmp_path, content):
    if content == "no image":
        (tmp_path / "odd.tif").write_text("lost")
    else:
        tifffile.imwrite(tmp_path / "odd.tif", simulated_gel(99, shape=(380, 440), spots=500).image)
    edits = saved(tmp_path / "edits.json", {"action": "exclude", "image": "odd"})
    study = run_study(sheet(*SIX, "odd.tif,control"), edits=edits)
    assert len(study.images) == 6
    assert len(study.hits) > 10


def test_landmarks_rescue_a_fresh_study(simulated, sheet, tmp_path):
    """This gel shares only six proteins with the others, which is too few without the user's word."""
    truth = simulated[1].pivot(index="spot", columns="image", values=["x", "y", "volume"]).dropna()
    shared = truth.nlargest(6, ("volume", "control-1"))
    places = shared[[(axis, name) for name in ("control-1", "treated-4") for axis in "xy"]].to_numpy()
    other = simulated_gel(99, shape=(380, 440), spots=240).image
    image = draw_gaussians(other.shape, [(x, y, 9000, 3) for x, y in places[:, 2:]], ground=other, noise=0)
    tifffile.imwrite(tmp_path / "treated-4.tif", image.clip(0, 65535).astype(np.uint16))
    listed = sheet(*SIX, "treated-4.tif,treated")
    assert [gel.names for gel in run_study(listed).left_out] == [("treated-4",)]

    keys = ("x", "y", "image_x", "image_y")
    landmarks = [{"action": "landmark", "image": "treated-4", **dict(zip(keys, row, strict=True))} for row in places]
    study = run_study(listed, edits=saved(tmp_path / "edits.json", *landmarks, reference="control-1"))
    np.testing.assert_allclose(study.alignment.warps[-1](places[:, :2]), places[:, 2:], atol=0.2)
    assert study.images["aligned_share"].iloc[-1] < 0.5


def test_markers_on_an_excluded_gel_still_give_the_scales(simulated, tmp_path):
    inputs = {"sheet": simulated[0] / "samples.csv", "markers": simulated[0] / "markers.csv"}
    whole = run_study(**inputs).spots
    without = run_study(**inputs, edits=saved(tmp_path / "edits.json", {"action": "exclude", "image": "control-1"}))
    assert "control-1" not in set(without.images["image"])
    np.testing.assert_allclose(without.spots["pi"], whole["pi"], atol=0.02)


def test_a_landmark_that_takes_a_spot_off_its_place_is_refused(simulated, analysed, tmp_path):
    study, out = analysed
    row = int(np.flatnonzero(study.images["image"] != study.alignment.reference)[0])
    for x, y in study.spots.nlargest(4, "mean_volume")[["x", "y"]].to_numpy():
        image_x, image_y = study.alignment.warps[row]([[x, y]])[0] + [5, 5]
        edit = {"image": study.images["image"][row], "x": x, "y": y, "image_x": image_x, "image_y": image_y}
        edits = saved(tmp_path / "edits.json", {"action": "landmark", **edit})
        with pytest.raises(SpotcoreError, match="match 7 px away"):
            run_study(simulated[0] / "samples.csv", earlier=out, edits=edits)
