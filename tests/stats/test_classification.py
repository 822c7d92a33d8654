import json

import numpy as np
import pandas as pd
import pytest
from sklearn.cross_decomposition import PLSRegression

from spotcore import SpotcoreError
from spotcore.stats.classification import Cohort, Method, discriminate, fold_by_fold
from spotcore.stats.conventional import conventional
from spotcore.stats.folds import Shuffler, stratified_folds
from spotcore.stats.pca import principal_components
from spotcore.stats.plsda import PlsDa


def cohort(labels, subjects=None):
    return Cohort.of(labels, np.arange(len(labels)) if subjects is None else subjects, np.zeros(len(labels)))


def example(classes=2, samples=30, variables=40, shift=1.0, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.arange(samples) % classes
    values = rng.normal(size=(samples, variables)) * rng.lognormal(size=variables) + 5
    values[:, :9] += shift * values[:, :9].std(axis=0) * (labels[:, None] == np.arange(9) % classes)
    return values, labels


def test_the_conventional_figures_are_those_of_ropls(real_data):
    folder = real_data / "oracles/sacurine"
    table = pd.read_csv(folder / "data_matrix.csv", index_col=0)
    people = pd.read_csv(folder / "sample_metadata.csv")
    expected = json.loads((folder / "expected.json").read_text())
    values = table.to_numpy()
    sex = (people["gender"] == "F").to_numpy(int)

    def agrees(found, published):
        ours = {"components": found.components, "RMSEE": found.rmsee}
        ours |= {f"{name.upper()}_cum": found.figures[name] for name in ("r2x", "r2y", "q2")}
        assert {name: float(f"{ours[name]:.3g}") for name in ours if name in published} == {
            name: published[name] for name in ours if name in published
        }
        for name, vip in published.get("vip", {}).items():
            assert found.vip[table.columns.get_loc(name)] == pytest.approx(vip, abs=10.0 ** (2 - len(str(vip))))

    for scaling in ("standard", "pareto"):
        agrees(conventional(values, sex, np.zeros((0, 183), int), scaling), expected[f"plsda_gender_{scaling}"])
        aged = ((people["age"] < 25) | people["age"].between(40, 44.9) | (people["age"] >= 57)).to_numpy()
        found = conventional(
            values[aged], np.digitize(people["age"][aged], [30, 50]), np.zeros((0, 47), int), scaling, 2
        )
        agrees(found, expected["plsda_age_three_classes"][scaling])
    assert abs(conventional(values, sex, np.zeros((0, 183), int)).scores[0, 1]) == pytest.approx(3.396, abs=1e-3)
    assert principal_components(values, 8, standardize=True).shares.sum() == pytest.approx(0.501, abs=5e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_model_is_that_of_scikit_learn(classes):
    (values, labels) = example(classes, shift=2)
    new = example(classes, seed=1)[0]
    model = PlsDa().fit(values, labels, np.arange(30) // 6, classes)
    theirs = PLSRegression(int(model["components"]), tol=1e-14, max_iter=5000).fit(values, np.eye(classes)[labels])
    np.testing.assert_allclose(PlsDa().predict(model, new), theirs.predict(new), atol=1e-4)


@pytest.mark.parametrize(("classes", "gaps", "scaling"), [(2, 0, "standard"), (3, 0.1, "standard"), (4, 0.1, "pareto")])
def test_the_batched_folds_equal_a_fit_that_never_sees_the_held_out_rows(classes, gaps, scaling):
    (values, labels) = example(classes)
    rng = np.random.default_rng(1)
    values[rng.random(values.shape) < gaps] = np.nan
    folds = np.array([stratified_folds(labels, np.arange(30), 5, rng) for _ in range(3)])
    arguments = values, np.tile(labels, (3, 1)), folds, classes
    np.testing.assert_allclose(PlsDa(scaling).held_out(*arguments), fold_by_fold(PlsDa(scaling), *arguments), atol=1e-4)


def test_pure_noise_is_classified_at_chance():
    method = Method(permutations=39)
    found = [
        discriminate(values, cohort(labels), method)
        for values, labels in (example(2, 16, 100, 0, seed) for seed in range(100))
    ]
    assert 0.45 < np.mean([result.accuracy for result in found]) < 0.55
    assert 1 <= sum(result.p_value <= 0.05 for result in found) <= 10
    assert np.mean([result.conventional.figures["r2y"] for result in found]) > 0.8


def test_features_are_chosen_inside_the_folds():
    from spotcore.texture.classifier import GeneticClassifier

    (values, labels) = example(2, 24, 500, 0)
    chooser = GeneticClassifier(generations=4, population=40)
    inside = chooser.predict(chooser.fit(values, labels, np.arange(24) // 6, 2), values)
    held = fold_by_fold(chooser, values, labels[None], np.arange(24)[None] // 6, 2)[0]
    assert (inside.argmax(axis=1) == labels).mean() > 0.9
    assert (held.argmax(axis=1) == labels).mean() < 0.75


def test_row_order_and_threads_do_not_matter(monkeypatch):
    (values, labels) = example(3)
    order = np.random.default_rng(2).permutation(30)
    method = Method(permutations=50)
    first = discriminate(values, cohort(labels), method)
    monkeypatch.setenv("SPOTCORE_THREADS", "1")
    second = discriminate(values[order], cohort(labels[order]), method)
    assert (first.q2, first.accuracy, first.p_value) == (second.q2, second.accuracy, second.p_value)
    np.testing.assert_array_equal(first.scores[order], second.scores)


def test_a_subject_is_never_on_both_sides():
    values, labels = example(2, 12, 200, 0)
    copies = np.repeat(values, 3, axis=0) + np.random.default_rng(0).normal(0, 0.05, (36, 200))
    method = Method(permutations=0)
    labels = np.repeat(labels, 3)
    assert discriminate(copies, cohort(labels), method).accuracy > 0.95
    assert discriminate(copies, cohort(labels, np.arange(36) // 3), method).accuracy < 0.8


def test_permutations_keep_pairs_and_batches():
    subjects = np.arange(12) // 2
    batches = np.arange(12) // 6
    rng = np.random.default_rng(0)
    drawn = np.array([Shuffler(subjects, batches).draw(rng) for _ in range(300)])
    assert (np.sort(drawn) == np.arange(12)).all()
    assert (batches[drawn] == batches).all()
    assert (subjects[drawn[:, ::2]] == subjects[drawn[:, 1::2]]).all()
    assert set(drawn[:, 0]) == set(range(6))


def test_three_against_three_cannot_be_significant():
    values, labels = example(2, 6, shift=30)
    found = discriminate(values, cohort(labels), Method())
    assert found.accuracy > 0.8
    assert found.p_value > 0.07
    with pytest.raises(SpotcoreError, match="one subject"):
        discriminate(values[:3], cohort(labels[:3]), Method())
