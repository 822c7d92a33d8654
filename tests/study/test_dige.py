import numpy as np
import pandas as pd
import pytest

from helpers import assert_refused, spotcore_command
from spotcore import run_study
from spotcore.synth.score import score_study
from spotcore.synth.study import StudyPlan, write_study

PLAN = StudyPlan(3, 6, (400, 480), 260, changed_share=0.12, fold_changes=(1.5,), biological_sd_log2=0.14, dige=True)


@pytest.fixture(scope="module")
def gels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dige")
    return folder, write_study(folder, PLAN)


def with_rows(folder, query):
    pd.read_csv(folder / "samples.csv").query(query).to_csv(folder / "part.csv", index=False)
    return folder / "part.csv"


def test_three_dyes_find_small_changes_through_gel_effects_and_dye_bias(gels, tmp_path):
    folder, truth = gels
    study = run_study(folder / "samples.csv", tmp_path, markers=folder / "markers.csv")
    score = score_study(truth, study.measurements, study.hits["spot"].to_numpy())
    assert score["found"] >= 0.85 * score["planted"]
    assert score["false_hits"] <= 0.1 * len(study.hits)
    assert (study.design.blocks, study.design.contrast_names) == (["gel", "dye"], ["treated vs control"])
    ratios = pd.read_csv(tmp_path / "ratios.csv")
    assert set(ratios["standard-1"].dropna()) == {1}
    assert np.log2(ratios["control-1"]).abs().median() < 0.25
    # Each channel has its own offset, and the shape of its gel.
    places = truth.pivot(index="spot", columns="image", values=["x", "y"])
    true_offset = np.hypot(*(places[axis, "control-2"] - places[axis, "standard-2"] for axis in "xy")).mean()
    assert study.images.set_index("image")["channel_offset_px"]["control-2"] == pytest.approx(true_offset, abs=0.15)
    stretch = study.fits[..., 2]
    assert np.nanstd(stretch[:, 0] - stretch[:, 6]) < 0.1 * np.nanstd(stretch[:, 0] - stretch[:, 1])
    assert study.spots["pi"].corr(study.spots["x"]) > 0.99
    assert study.calibration_errors.query("quantity == 'pi'")["error"].abs().median() < 0.08


@pytest.mark.parametrize("query", ["group != 'standard' and gel < 5", "dye != 'Cy5'"], ids=["no standard", "two dyes"])
def test_other_designs_work(gels, query):
    study = run_study(with_rows(gels[0], query))
    assert len(study.hits) > 8
    assert (study.hits["log2_fold_change"] > 0).mean() > 0.85


def test_a_dye_that_goes_with_the_group_is_refused(gels, tmp_path):
    assert_refused(
        spotcore_command("study", with_rows(gels[0], "gel in (1, 3)"), "--out", tmp_path / "out"), "dye is confounded"
    )


def test_the_real_pair_is_one_gel_with_an_offset(real_data):
    study = run_study(real_data / "gels/dige/samples.csv")
    assert 0.5 < study.images["channel_offset_px"].max() < 1.2
    assert "The effects of dye and group cannot be told apart." in study.design.notes
    assert study.differential["p_value"].isna().all()
    assert study.differential["log2_fold_change"].abs().median() < 0.3
