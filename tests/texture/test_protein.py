import numpy as np
import pandas as pd
import pytest
import tifffile
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from helpers import assert_refused, simulated_gel, spotcore_command, succeeds
from spotcore import GeneticSVC, detect_spots, run_study
from spotcore.core.progress import silent
from spotcore.synth.gel import Conditions
from spotcore.synth.score import pair_with_truth
from spotcore.texture.fitness import Problem
from spotcore.texture.model import load_protein_model
from spotcore.training import protein
from spotcore.training.examples import simulated_examples


@parametrize_with_checks([GeneticSVC(population=12, generations=2)])
def test_is_a_scikit_learn_estimator(estimator, check):
    if "array_api" not in str(check):
        check(estimator)


@pytest.mark.parametrize(
    ("kernel", "theirs"),
    [
        ("rbf", SVC(gamma=1 / 8, C=3)),
        ("linear", SVC(kernel="linear", C=3)),
        ("quadratic", SVC(kernel="poly", degree=2, gamma=1 / 4, coef0=1, C=3)),
        ("polynomial", SVC(kernel="poly", degree=3, gamma=1 / 4, coef0=1, C=3)),
    ],
)
def test_the_quick_folds_are_those_of_svc(kernel, theirs):
    values = np.random.default_rng(0).normal(size=(90, 6))
    labels, folds, mask = (values[:, 0] + values[:, 1] ** 2 > 1).astype(int), np.arange(90) % 3, np.arange(6) < 4
    expected = cross_val_predict(theirs, values[:, mask], labels, cv=PredefinedSplit(folds), method="decision_function")
    np.testing.assert_allclose(
        Problem(values, labels, folds, kernel, 2, 3, 3).held_out_decisions(mask)[:, 0], expected, atol=0.02
    )


def test_the_search_finds_two_features_that_only_work_together():
    values = np.random.default_rng(1).normal(size=(500, 60))
    labels = values[:, 7] * values[:, 41] > 0
    search = GeneticSVC(generations=10).fit(values[:250], labels[:250])
    assert search.support_[[7, 41]].all()
    assert search.support_.sum() <= 5
    assert search.score(values[250:], labels[250:]) > 0.85


def test_the_shipped_model_tells_unseen_spots_from_what_else_the_detector_proposes():
    examples = simulated_examples([77], 6)
    called = load_protein_model().probabilities(examples.features)[:, 1] > 0.5
    assert examples.is_protein.mean() == 0.5
    assert (called == examples.is_protein).mean() > 0.9


def test_training_on_simulation_learns_from_the_hardest_of_further_gels(monkeypatch):
    monkeypatch.setattr(protein, "SIMULATED_GELS", 6)
    monkeypatch.setattr(protein, "FURTHER_GELS", 9)
    monkeypatch.setattr(protein, "MAX_SAMPLES", 800)
    trained = protein.train_on_simulation(5, 1, silent)
    assert 200 < len(trained.model.vectors) <= 800
    assert trained.trials["accuracy"][0] > 0.83


def test_a_facility_trains_its_own_model_and_a_study_uses_it(tmp_path, simulated):
    rows = []
    for seed in range(3):
        gel = simulated_gel(seed, conditions=Conditions(flaws=30))
        tifffile.imwrite(tmp_path / f"{seed}.tif", gel.image)
        found = detect_spots(gel.image)
        true = found.index.isin(pair_with_truth(gel.truth, found)[1])
        assert found["protein_probability"][true].median() > 0.9 > 0.3 > found["protein_probability"][~true].median()
        # Labelled the wrong way round, so that the model in use shows.
        rows.append(
            found.assign(file=f"{seed}.tif", label=np.where(true, "Artefact", "protein")).groupby(true).head(25)
        )
    pd.concat(rows)[["file", "x", "y", "label"]].to_csv(tmp_path / "labels.csv", index=False)
    said = succeeds(
        "train", "--regions", tmp_path / "labels.csv", "--rounds", 2, "--trials", 2, "--out", tmp_path / "model"
    )
    assert "whole gels" in said
    validation, features = (pd.read_csv(tmp_path / f"model/{name}.csv") for name in ("validation", "features"))
    assert validation[["split", "trials"]].to_numpy().tolist() == [["whole gels", 3], ["70/30", 2], ["80/20", 2]]
    assert (validation[["accuracy", "sensitivity", "specificity", "f"]] > 0.6).all(axis=None)
    assert features["chosen_share"].is_monotonic_decreasing
    (tmp_path / "s.csv").write_text(f"file,group\n{simulated[0] / 'control-1.tif'},a\n")
    assert run_study(tmp_path / "s.csv", protein_model=tmp_path / "model").spots["protein_probability"].median() < 0.3
    kept = run_study(tmp_path / "s.csv", protein_model=tmp_path / "model", least_protein=0.2)
    assert kept.spots["protein_probability"].min() >= 0.2
    assert (kept.dropped["reason"] == "texture").sum() > 50
    (tmp_path / "labels.csv").write_text("file,x,y,label\n0.tif,5,5,maybe\n")
    assert_refused(
        spotcore_command("train", "--regions", tmp_path / "labels.csv", "--out", tmp_path / "no"), "row 2", "maybe"
    )
