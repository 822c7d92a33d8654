import numpy as np
import pytest
import tifffile

from spotcore import SpotcoreError, Study, Warp, run_study
from spotcore.imaging.frame import Frame
from spotcore.synth.score import pair_with_truth

SIX = ["file,group", *(f"{group}-{gel}.tif,{group}" for group in ("control", "treated") for gel in (1, 2, 3))]
LEFT, TOP = 130, 70


@pytest.fixture
def cropped(sheet, tmp_path):
    """A sheet whose first scan lacks the left, the top and the bottom of its gel."""
    path = tmp_path / "control-1.tif"
    tifffile.imwrite(path, tifffile.imread(path)[TOP:-50, LEFT:])
    return sheet(*SIX)


def test_what_lies_beyond_the_reference_is_measured(simulated, cropped, tmp_path):
    study = run_study(cropped, tmp_path / "out", reference="control-1")
    assert study.alignment.reference == "control-1"
    assert study.fused.frame.origin == pytest.approx((-LEFT, -TOP), abs=25)
    truth = simulated[1].set_index("image")
    measured = study.measurements.set_index("image")

    on_reference = measured.loc["control-1"].dropna(subset="x").merge(study.spots, on="spot")
    assert np.median(np.hypot(*(on_reference[["x_x", "y_x"]].values - on_reference[["x_y", "y_y"]].values).T)) < 0.5
    beyond = truth.loc["control-1"].query("(x < @LEFT - 8 or y < @TOP - 8) and snr > 8")["spot"]
    numbers = []
    for name in ("control-2", "treated-1", "treated-3"):
        true = truth.loc[name][truth.loc[name]["spot"].isin(beyond)]
        found = measured.loc[name].dropna(subset="x")
        true_row, found_row = pair_with_truth(true, found)
        assert len(true_row) > 0.9 * len(true) > 30
        assert np.median(np.abs(np.log2(found["volume"].values[found_row] / true["volume"].values[true_row]))) < 0.12
        assert (found["confidence"].values[found_row] > 0.5).mean() > 0.9
        numbers.append(dict(zip(true["spot"].values[true_row], found["spot"].values[found_row], strict=True)))
    shared = numbers[0].keys() & numbers[1].keys() & numbers[2].keys()
    assert np.mean([numbers[0][spot] == numbers[1][spot] == numbers[2][spot] for spot in shared]) > 0.97
    outer = study.spots["spot"][study.spots["x"] < -5]
    assert set(measured.loc["control-1"].set_index("spot")["status"][outer]) == {"off_gel"}

    assert Study.open(tmp_path / "out").fused.frame == study.fused.frame
    with pytest.raises(SpotcoreError, match="lies on 'control-1', and not on 'treated-1'"):
        run_study(cropped, earlier=tmp_path / "out", reference="treated-1")


def test_the_services_take_a_wider_frame(cropped, client):
    local = run_study(cropped, reference="control-1")
    remote = run_study(cropped, reference="control-1", engine=client)
    assert remote.fused.frame == local.fused.frame
    np.testing.assert_allclose(remote.measurements["volume"], local.measurements["volume"], rtol=1e-6)


def test_an_unknown_reference_is_refused_before_any_work(sheet):
    with pytest.raises(SpotcoreError, match=r"no image 'control'\. Give a name such as control-1, "):
        run_study(sheet(*SIX), reference="control", progress=lambda *stage: pytest.fail("the work began"))


def test_a_frame_with_margins_keeps_the_positions_of_the_scan():
    frame = Frame((100, 200), 2.5, (10, 20, 0, 5))
    assert frame.shape == (50, 84)
    np.testing.assert_allclose(frame.to_scan(np.zeros((1, 2))), [[-9.25, -19.25]])
    np.testing.assert_allclose(frame.from_scan(np.array([[axis[7] for axis in frame.axes]])), [[7, 7]])
    assert frame.contains(np.array([[-10, -20], [-11, 0], [199, 104], [199, 105]])).tolist() == [True, False] * 2


def test_a_warp_goes_on_straight_past_its_grid_and_is_not_trusted_there():
    unmoved = Warp.identity((100, 200))
    warp = unmoved.at(unmoved.positions @ [[1.1, 0.2], [0, 0.9]] + np.sin(unmoved.positions / 30))
    x = np.arange(-50.0, 260, 31)
    y = np.arange(-40.0, 150, 37)
    expected = warp(np.stack(np.meshgrid(x, y), axis=2).reshape(-1, 2))
    np.testing.assert_allclose(warp.on_grid(x, y).reshape(-1, 2), expected, atol=1e-3)
    assert warp.confidence([[0, 50], [-40, 50]]) == pytest.approx([1, 0], abs=0.01)
