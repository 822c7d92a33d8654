"""What each release stored still opens. The fixtures' scans are simulated anew, from the seed that they had."""

import contextlib
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from helpers import ROOT
from spotcore import SpotcoreError, Warp, predict_table, run_study
from spotcore.core.errors import FormatError
from spotcore.study.inputs.edits import Edits
from spotcore.study.stored import StoredStudy
from spotcore.synth.study import StudyPlan, write_study
from spotcore.texture.model import load_protein_model
from spotcore.workflows.predict import SavedClassifier

FIXTURES = ROOT / "tests/fixtures"
OPENERS = {
    "study-2/run.json": lambda path: StoredStudy.read(path.parent),
    "study-2/state/fused.npz": lambda path: StoredStudy.read(path.parents[1]),
    "study-2/state/shapes.npz": lambda path: StoredStudy.read(path.parents[1]).spots.spots,
    "warp-1.npz": lambda path: Warp.load(path)(np.ones((1, 2))),
    "edits-1.json": Edits.read,
    "classifier-1/model.npz": SavedClassifier.load,
    "protein-model-1.npz": load_protein_model,
}


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    write_study(
        folder := tmp_path_factory.mktemp("scans"), StudyPlan(seed=21, gels_per_group=2, shape=(150, 170), spots=50)
    )
    return folder / "samples.csv"


@pytest.fixture(scope="module")
def copies(tmp_path_factory):
    return shutil.copytree(FIXTURES, tmp_path_factory.mktemp("stored"), dirs_exist_ok=True)


@contextlib.contextmanager
def rewritten(copies, name, change):
    if name.endswith(".json"):
        (copies / name).write_text(json.dumps(change(json.loads((FIXTURES / name).read_text()))))
    else:
        with np.load(FIXTURES / name) as stored:
            np.savez(copies / name, **change(dict(stored)))
    try:
        yield copies / name
    finally:
        shutil.copy(FIXTURES / name, copies / name)


@pytest.mark.parametrize("name", ["study-1", "study-2"])
def test_a_study_is_continued(sheet, tmp_path, name):
    study, stored = run_study(sheet, tmp_path, earlier=FIXTURES / name), pd.read_csv(FIXTURES / name / "spots.csv")
    both = stored.merge(study.spots, on="spot")
    assert len(both) == len(stored)
    np.testing.assert_allclose(both[["x_x", "y_x"]], both[["x_y", "y_y"]], atol=1e-3)
    # Those releases fitted each gel alone, so their volumes are close to the joint fit's, but not the same.
    ratios = both["mean_volume_y"] / both["mean_volume_x"]
    assert ratios.min() > 0.5
    assert np.log2(ratios).abs().median() < 0.12
    assert ratios.median() == pytest.approx(1, abs=0.05)
    assert name == "study-1" or {"actin", "P60709"} <= {*study.spots["name"], *study.spots["protein"]}


def test_a_new_study_takes_away_only_the_earlier_ones_own_tables(sheet, tmp_path):
    shutil.copytree(FIXTURES / "study-2", tmp_path, dirs_exist_ok=True)
    (tmp_path / "ratios.csv").write_text("mine")
    run_study(sheet, tmp_path, overwrite=True)
    assert ((tmp_path / "identifications.csv").exists(), (tmp_path / "ratios.csv").read_text()) == (False, "mine")


def test_edits_and_a_protein_model_apply(sheet):
    study = run_study(sheet, earlier=FIXTURES / "study-1", edits=FIXTURES / "edits-1.json")
    assert (len(study.edits.edits), study.spots.set_index("spot")["name"][6]) == (5, "actin")
    chances = run_study(sheet, protein_model=FIXTURES / "protein-model-1.npz").spots["protein_probability"]
    assert chances.median() > 0.5


def test_a_classifier_predicts_as_it_did():
    predicted = predict_table(FIXTURES / "study-2", FIXTURES / "classifier-1")
    pd.testing.assert_frame_equal(predicted, pd.read_csv(FIXTURES / "classifier-1/predictions.csv"), rtol=1e-5)


@pytest.mark.parametrize("name", OPENERS)
def test_a_newer_version_is_refused_by_name(copies, name):
    OPENERS[name](copies / name)
    with (
        rewritten(copies, name, lambda own: own | {"format_version": 99}) as path,
        pytest.raises(FormatError, match=r"spotcore-[\w-]+ format 99 is newer"),
    ):
        OPENERS[name](path)


@pytest.mark.parametrize("name", OPENERS)
@given(data=st.data())
def test_a_damaged_file_opens_or_gives_our_error(copies, name, data):
    def damaged(content):
        key = data.draw(st.sampled_from(sorted(content)))
        if name.endswith(".json"):
            others = st.sampled_from([None, 3, "text", [], [3], [{}], {"a": 1}])
        else:
            shapes = array_shapes(min_dims=0, min_side=0, max_side=3) | st.just(content[key].shape)
            others = arrays(st.sampled_from(["f8", "i8", "?", "U2"]), shapes) | st.just(content[key].ravel()[:-1])
        return {other: content[other] for other in content if other != key} | data.draw(
            st.fixed_dictionaries({}, optional={key: others})
        )

    with rewritten(copies, name, damaged) as path, contextlib.suppress(SpotcoreError):
        OPENERS[name](path)
