import contextlib
import json

import numpy as np
import pandas as pd
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from helpers import assert_refused, spotcore_command
from spotcore import SpotcoreError, Warp, run_study
from spotcore.study.inputs.edits import ACTIONS, EDITS_FORMAT, Edits
from spotcore.synth.study import StudyPlan, write_study


def saved(folder, *edits, **head):
    EDITS_FORMAT.write_json(folder / "edits.json", {**head, "edits": list(edits)})
    return folder / "edits.json"


def assert_same_places(later, earlier):
    columns = ["spot", "x", "y"]
    np.testing.assert_allclose(
        later.spots.set_index("spot").loc[earlier.spots["spot"]].reset_index()[columns],
        earlier.spots[columns],
        atol=1e-3,
    )


def test_numbers_hold_from_eight_gels_to_twelve(tmp_path):
    write_study(tmp_path, StudyPlan(4, 6, (300, 360), 150))
    y, x = np.indices((300, 360))
    for name in ("control-5", "control-6", "treated-5", "treated-6"):
        spot = 9000 * np.exp(-((x - 30) ** 2 + (y - 32) ** 2) / 18)
        tifffile.imwrite(tmp_path / f"{name}.tif", (tifffile.imread(tmp_path / f"{name}.tif") + spot).astype(np.uint16))
    sheet = pd.read_csv(tmp_path / "samples.csv")
    sheet[~sheet["file"].str.contains("[56]")].to_csv(tmp_path / "eight.csv", index=False)
    edits = saved(tmp_path, {"action": "delete", "spot": 5}, {"action": "name", "spot": 6, "name": "actin"})
    eight = run_study(tmp_path / "eight.csv", tmp_path / "eight", edits=edits)
    twelve = run_study(tmp_path / "samples.csv", tmp_path / "twelve", earlier=tmp_path / "eight")
    assert_same_places(twelve, eight)
    new = twelve.spots[~twelve.spots["spot"].isin(eight.spots["spot"])]
    assert new["spot"].min() == eight.spots["spot"].max() + 1
    assert (np.hypot(new["x"] - 30, new["y"] - 32) < 15).any()
    assert len(twelve.spots) < 1.1 * len(run_study(tmp_path / "samples.csv").spots)
    assert twelve.spots.set_index("spot")["name"][6] == "actin"
    assert len(twelve.images) == 12
    assert len(json.loads((tmp_path / "twelve/run.json").read_text())["edits"]) == 2
    # The reference itself may leave.
    sheet[sheet["file"] != f"{eight.alignment.reference}.tif"].to_csv(tmp_path / "eleven.csv", index=False)
    assert_same_places(run_study(tmp_path / "eleven.csv", tmp_path / "eleven", earlier=tmp_path / "twelve"), twelve)


def test_continuing_without_news_changes_nothing(simulated, analysed):
    reopened = run_study(simulated[0] / "samples.csv", earlier=analysed[1])
    pd.testing.assert_frame_equal(reopened.measurements, analysed[0].measurements, rtol=1e-6)  # as the tables hold them
    again = run_study(simulated[0] / "samples.csv", earlier=analysed[1], measurer="joint")
    pd.testing.assert_frame_equal(again.measurements, analysed[0].measurements, check_exact=True)
    pd.testing.assert_frame_equal(again.dropped, analysed[0].dropped, atol=1e-3)


@pytest.mark.parametrize("continued", [False, True])
def test_deleting_and_merging_leave_other_volumes_alone(simulated, analysed, tmp_path, continued):
    edits = saved(tmp_path, {"action": "delete", "spot": 20}, {"action": "merge", "spot": 31, "other": 30})
    edited = run_study(simulated[0] / "samples.csv", edits=edits, earlier=analysed[1] if continued else None)
    before, after = (
        study.measurements.pivot(index="spot", columns="image", values="volume") for study in (analysed[0], edited)
    )
    before.loc[31] += before.loc[30]
    pd.testing.assert_frame_equal(after, before.drop([20, 30]))
    assert (edited.dropped["reason"] == "deleted by an edit").sum() == 1


def test_a_split_finds_two_spots_again_from_rough_clicks(simulated, analysed, tmp_path):
    spots = analysed[0].spots.set_index("spot")
    pair = spots[(spots["overlap"] > 0.15) & (spots["mean_volume"] > spots["mean_volume"].median())]
    gaps = np.hypot(*(pair[axis].to_numpy() - pair[axis].to_numpy()[:, None] for axis in "xy"))
    first, second = (pair.iloc[row] for row in np.unravel_index(np.abs(gaps - 8).argmin(), gaps.shape))
    split = {
        "action": "split",
        "spot": int(first.name),
        "x1": first["x"] + 1,
        "y1": first["y"] - 1,
        "x2": second["x"] - 1,
        "y2": second["y"],
    }
    edits = saved(tmp_path, {"action": "merge", "spot": int(first.name), "other": int(second.name)}, split)
    after = run_study(simulated[0] / "samples.csv", edits=edits, earlier=analysed[1]).spots.set_index("spot")
    for old, number in ((first, first.name), (second, spots.index.max() + 1)):
        assert np.hypot(after["x"][number] - old["x"], after["y"][number] - old["y"]) < 0.7
        assert after["mean_volume"][number] == pytest.approx(old["mean_volume"], rel=0.2)


def test_a_landmark_bends_the_warp_once(simulated, analysed, tmp_path):
    study, out = analysed
    row = int(np.flatnonzero(study.images["image"] != study.alignment.reference)[0])
    wanted = study.alignment.warps[row]([[200, 180]])[0] + [2, -1]
    edits = saved(
        tmp_path,
        {
            "action": "landmark",
            "image": study.images["image"][row],
            "x": 200,
            "y": 180,
            "image_x": wanted[0],
            "image_y": wanted[1],
        },
    )
    first = run_study(simulated[0] / "samples.csv", tmp_path / "one", edits=edits, earlier=out)
    np.testing.assert_allclose(Warp.load(tmp_path / f"one/state/warp-{row + 1}.npz")([[200, 180]])[0], wanted, atol=0.1)
    again = run_study(simulated[0] / "samples.csv", edits=edits, earlier=tmp_path / "one")
    pd.testing.assert_frame_equal(again.measurements, first.measurements)
    assert len(again.edits.edits) == 1


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"action": "delete", "spot": 9999}, r"edit 2 \(Delete spot 9999\): there is no spot 9999"),
        ({"action": "name", "spot": 3, "name": "a"}, "there is no spot 3"),
        ({"action": "delete", "spot": 4, "x": 400, "y": 370}, "spot 4 is not at 400, 370"),
        ({"action": "add", "x": -5, "y": 3}, "not on the gel"),
        ({"action": "add", "x": 30, "y": 30, "new_spot": 7}, "number 7 has been given"),
        ({"action": "exclude", "image": "gone"}, "no image of that name"),
        ({"action": "merge", "spot": 4, "other": 4}, "no other spot"),
        ({"action": "paint"}, "no known action"),
        ({"action": "add", "x": "1", "y": 2}, 'x cannot be "1"'),
    ],
)
def test_an_edit_that_does_not_apply_is_named(simulated, analysed, tmp_path, edit, cause):
    with pytest.raises(SpotcoreError, match=cause):
        run_study(
            simulated[0] / "samples.csv",
            edits=saved(tmp_path, {"action": "delete", "spot": 3}, edit),
            earlier=analysed[1],
        )


def test_edits_of_another_frame_are_refused(simulated, analysed, tmp_path):
    words = "study", simulated[0] / "samples.csv", "--from", analysed[1], "--edits", saved(tmp_path, reference="other")
    assert_refused(spotcore_command(*words, "--out", tmp_path / "out"), "made on 'other'")


VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([*ACTIONS, "{x}", [], {}, 1, 2.0])
NAMES = st.sampled_from(sorted({name for kind in ACTIONS.values() for name in kind.model_fields}))


@given(st.sampled_from(sorted(ACTIONS)), st.dictionaries(NAMES, VALUES, max_size=3))
def test_any_edit_is_read_or_refused(tmp_path_factory, action, changes):
    needed = [name for name, field in ACTIONS[action].model_fields.items() if field.is_required()]
    good = {name: "a" if name in ("name", "image") else 1 for name in needed}
    path = tmp_path_factory.getbasetemp() / "any.json"
    path.write_text(json.dumps(EDITS_FORMAT.stamped({"edits": [{"action": action, **good, **changes}]})))
    with contextlib.suppress(SpotcoreError):
        assert str(Edits.read(path).edits[0])
