import numpy as np
import pandas as pd
import pytest
import tifffile

import spotcore
from helpers import assert_refused, draw_gaussians, simulated_gel, spotcore_command, succeeds
from spotcore.scans.scan import as_scan
from spotcore.synth.grafted_gel import GraftPlan, write_grafted_gel
from spotcore.synth.grafted_study import write_grafted_study
from spotcore.synth.grafts import cut_grafts
from spotcore.synth.study import StudyPlan


@pytest.fixture(scope="module")
def host():
    return as_scan(simulated_gel(3, shape=(420, 480), spots=120).image)


def test_a_graft_is_the_spot_without_its_neighbour_and_shoulders_are_passed_over():
    alone = [(x, 40, 2000, 3) for x in (40, 110, 180)]
    neighbours = [(x + 14, 40, 300, 3) for x in (40, 110, 180)]
    shoulder = [(110, 110, 9000, 4), (110, 120, 4000, 4)]
    grafts = cut_grafts(as_scan(draw_gaussians((160, 240), alone + neighbours + shoulder, noise=10)))
    assert [graft.sigma for graft in grafts] == pytest.approx([3] * len(grafts), rel=0.12)
    for graft in grafts[:3]:
        assert graft.volume(1, 3) == pytest.approx(2 * np.pi * 9, rel=0.08)
        np.testing.assert_allclose(graft.profile, graft.profile[:, ::-1], atol=1e-4)


def test_the_truth_is_what_was_added(host, tmp_path):
    truth = write_grafted_gel(tmp_path, host, host, GraftPlan(grafts=20, paired_share=0.4))
    added = tifffile.imread(tmp_path / "gel.tif") - tifffile.imread(tmp_path / "host.tif").astype(float)
    assert added.sum() == pytest.approx(truth["volume"].sum(), rel=0.005)
    alone = truth[truth["partner"] < 0]
    heights = added[alone["y"].round().astype(int), alone["x"].round().astype(int)]
    assert heights == pytest.approx(alone["volume"] / (2 * np.pi * alone["sigma"] ** 2), rel=0.35)
    paired = truth[truth["partner"] >= 0]
    partners = truth.loc[paired["partner"]]
    gaps = np.hypot(*(paired[["x", "y"]].to_numpy() - partners[["x", "y"]].to_numpy()).T)
    gaps /= (paired["sigma"].to_numpy() + partners["sigma"].to_numpy()) / 2
    assert len(gaps) >= 6
    assert gaps == pytest.approx(3.25, abs=0.75)


@pytest.mark.parametrize("dige", [False, True])
def test_a_gel_run_again_has_its_grafts_where_the_truth_says(host, tmp_path, dige):
    """Two studies that differ only in the planted change differ by the grafts alone."""
    grafting = GraftPlan(grafts=12, paired_share=0, heights=(20, 30))
    plans = {fold: StudyPlan(2, 2, changed_share=1, fold_changes=(fold,), dige=dige) for fold in (1, 3)}
    before, after = (write_grafted_study(tmp_path / str(fold), host, host, plans[fold], grafting) for fold in plans)
    assert after["image"].nunique() == (6 if dige else 4)
    assert after.groupby("spot")["x"].std().median() > 1
    added = np.subtract(*(tifffile.imread(tmp_path / f"{fold}/treated-2.tif").astype(float) for fold in (3, 1)))
    y, x = np.indices(added.shape)
    for spot in after.assign(added=after["volume"] - before["volume"]).query("image == 'treated-2'").itertuples():
        near = added * (np.hypot(x - spot.x, y - spot.y) < 4.5 * spot.sigma)
        assert near.sum() == pytest.approx(spot.added, rel=0.03)
        assert (near * x).sum() / near.sum() == pytest.approx(spot.x, abs=0.15)
        assert (near * y).sum() / near.sum() == pytest.approx(spot.y, abs=0.5 * spot.sigma)


def test_the_commands_graft_real_gels(real_data, tmp_path):
    gels = real_data / "gels"
    succeeds("synth", "graft", gels / "dige/cy3.tif", "--donor", gels / "leukaemia/AML.png", "--out", tmp_path / "gel")
    assert len(pd.read_csv(tmp_path / "gel/truth.csv")) > 70
    succeeds("synth", "grafted-study", gels / "plasma/plasmaL.tif", "--gels", 2, "--out", tmp_path / "study")
    assert len(pd.read_csv(tmp_path / "study/samples.csv")) == 4
    assert spotcore.read_scan(tmp_path / "study/treated-2.tif").stain == "fluorescent"


def test_a_blank_gel_is_refused(tmp_path):
    tifffile.imwrite(tmp_path / "blank.tif", draw_gaussians((200, 200), []).astype(np.uint16))
    assert_refused(spotcore_command("synth", "graft", tmp_path / "blank.tif", "--out", tmp_path / "out"), "blank.tif")
