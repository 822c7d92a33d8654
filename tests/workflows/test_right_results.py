import re

import numpy as np
import pandas as pd
import pytest

from helpers import assert_refused, spotcore_command, succeeds
from spotcore import SpotcoreError, classify_table, compare_table, predict_table
from spotcore_services.classifier import Classifier

CHANGED = {f"p{row}" for row in range(30)}


def log_table(each=5, rows=300, groups="ab", seed=0):
    """The first 30 rows change twofold in the last group, up and down in turn."""
    rng = np.random.default_rng(seed)
    names = [f"{group}{number}" for group in groups for number in range(each)]
    logs = rng.normal(16, 2, (rows, 1)) + rng.normal(0, 0.2, (rows, len(names)))
    logs[:30, -each:] += np.resize([1, -1], (30, 1))
    return pd.DataFrame(logs, pd.Index([f"p{row}" for row in range(rows)], name="protein"), names)


@pytest.fixture
def saved(tmp_path):
    def save(table, **columns):
        table.to_csv(tmp_path / "t.csv")
        sheet = pd.DataFrame({"sample": table.columns, "group": table.columns.str[0], **columns})
        sheet.to_csv(tmp_path / "s.csv", index=False)
        return tmp_path / "t.csv", tmp_path / "s.csv"

    return save


def with_gaps(table, filler, share=0.08):
    return table.mask(np.random.default_rng(1).random(table.shape) < share, filler)


OFFSET = np.repeat([0, 0.6], 5)
SCALES = {
    "ratios": (lambda logs: 2 ** (logs.sub(logs.iloc[:, :5].mean(axis=1), axis=0) + OFFSET), "linear", ""),
    "offset logs": (lambda logs: logs + OFFSET, "log", "taken as loading"),
    "slightly offset log10": (lambda logs: (logs + OFFSET / 4) * np.log10(2), "log", ""),
    "offset log ratios": (lambda logs: logs.sub(logs.mean(axis=1), axis=0) + OFFSET, "log", ""),
    "one offset sample": (lambda logs: logs + np.eye(10)[3] * 2, "log", ""),
    "one 999": (lambda logs: logs.mask(np.outer(np.eye(300)[99], np.eye(10)[2]) > 0, 999), "log", "p99 in a2 (999)"),
    "-999 for missing": (lambda logs: with_gaps(logs, -999), "log", "taken as missing"),
    "zeros among logs": (lambda logs: with_gaps(logs, 0), "log", "taken as missing"),
    "zeros among volumes": (lambda logs: with_gaps(2**logs, 0), "linear", "taken as missing"),
}


@pytest.mark.parametrize(("change", "scale", "said"), SCALES.values(), ids=SCALES)
def test_the_changed_rows_are_the_hits_on_every_scale(saved, change, scale, said):
    result = compare_table(*saved(change(log_table())))
    hits = set(result.comparison.hits["spot"])
    assert result.value_scale.scale == scale
    assert len(hits & CHANGED) >= 29
    assert len(hits - CHANGED) <= 4
    assert said in " ".join(result.notes)


def test_logs_are_tested_as_they_are_if_level_or_if_the_user_says_so(saved):
    assert (compare_table(*saved(log_table())).comparison.factors == 1).all()
    assert len(compare_table(*saved(log_table() + OFFSET), normalize="none").comparison.hits) > 250


@pytest.mark.parametrize("absent", [np.nan, 0])
def test_rows_in_one_group_only_are_listed(saved, tmp_path, absent):
    table = 2 ** log_table()
    table.iloc[30:33, :5] = absent
    path, sheet = saved(table)
    assert "Present only in b (3," in succeeds("compare", path, "--samples", sheet, "--out", tmp_path / "out")
    listed = pd.read_csv(tmp_path / "out/one_group_only.csv")
    assert listed.to_numpy().tolist() == [[f"p{row}", "b", "a", 5] for row in (30, 31, 32)]
    assert list(pd.read_csv(tmp_path / "out/differential.csv").dropna(subset="only_in")["spot"]) == list(listed["spot"])
    assert "p32" in (tmp_path / "out/report.html").read_text().split('id="one-group-only"')[1]


@pytest.mark.parametrize("cell", [0, -0.01, -1e5])
def test_a_cell_at_or_below_zero_changes_no_other_row(saved, cell):
    table = 2 ** log_table()
    clean = compare_table(*saved(table)).differential["log2_fold_change"]
    table.iloc[100, 1] = cell
    np.testing.assert_allclose(
        compare_table(*saved(table)).differential["log2_fold_change"].drop(100), clean.drop(100), atol=0.003
    )


def test_a_changed_majority_stops_both_commands_until_spots_are_named(saved, tmp_path):
    logs = log_table()
    logs.iloc[30:220, 5:] += 1
    path, sheet = saved(2**logs)
    for command in ("compare", "classify"):
        arguments = command, path, "--samples", sheet, "--out", tmp_path / command
        assert_refused(spotcore_command(*arguments), "--reference-spots")
        assert not (tmp_path / command).exists()
        succeeds(*arguments, "--reference-spots", ",".join(logs.index[-20:]))
        assert "The factors rest on 20 of" in (tmp_path / command / "report.html").read_text()
    ratios = pd.read_csv(tmp_path / "classify/vip.csv", index_col=0)["log_ratio"][logs.index]
    np.testing.assert_allclose([ratios[30:220].mean(), ratios[220:].mean()], [1, 0], atol=0.08)


@pytest.mark.parametrize("choice", [{}, {"normalize": "total"}, {"reference_spots": ["p298", "p299"]}])
def test_a_model_normalises_new_samples_as_it_did_its_own(saved, tmp_path, choice):
    logs = log_table()
    logs.iloc[30:130, 5:] += 0.7
    fitted = classify_table(*saved(2**logs), tmp_path / "fit", permutations=0, **choice)
    compared = compare_table(*saved(2**logs), **choice).differential["log2_fold_change"]
    np.testing.assert_allclose(fitted.separations[0].variables["log_ratio"], compared, atol=0.03)
    expected = predict_table(saved(2**logs)[0], tmp_path / "fit")
    pd.testing.assert_frame_equal(predict_table(saved(2**logs * np.arange(1, 11))[0], tmp_path / "fit"), expected)
    with pytest.raises(SpotcoreError, match="look logarithmic"):
        predict_table(saved(logs)[0], tmp_path / "fit")


@pytest.mark.parametrize(
    ("each", "permutations", "said"),
    [(3, 200, "too few samples"), (3, 20, "too few samples"), (6, 10, "too few permutations"), (6, 99, "can be told")],
)
def test_classify_says_when_it_could_not_have_told(saved, each, permutations, said):
    assert said in classify_table(*saved(2 ** log_table(each)), permutations=permutations).headline


def test_the_page_lists_what_the_genetic_model_uses_and_explains_its_accuracy(saved, tmp_path, monkeypatch):
    from spotcore.texture.classifier import GeneticClassifier

    monkeypatch.setattr(GeneticClassifier.__init__, "__defaults__", (3, 30))
    result = classify_table(*saved(2 ** log_table(6, 80)), tmp_path / "fit", classifier="ga-svm")
    page = (tmp_path / "fit/report.html").read_text()
    found = result.separations[0].discrimination
    assert set(re.findall(r'<td class="text">(p\d+)</td>', page)) == {f"p{row}" for row in found.model["chosen"]}
    assert f"{round(24 * found.accuracy)} of those 24 calls were right" in page


def test_hits_of_a_second_factor_lead_the_report_with_their_intervals(saved, tmp_path):
    logs = log_table(6).set_axis([f"{'ab'[at % 2]}{at}" for at in range(12)], axis=1)
    result = compare_table(*saved(2**logs, time=np.repeat(["1h", "2h"], 6)), tmp_path / "out", factor="time")
    page = (tmp_path / "out/report.html").read_text()
    assert result.comparison.hits.empty
    assert f"<h1>{len(result.comparison.hit_spots)} of 300 spots differ in time: 2h vs 1h" in page
    assert set(re.findall(r'<tr id="spot-(\w+)"', page)) >= CHANGED
    best = result.comparison.all_hits.iloc[0]
    low, high = sorted(2 ** best[["ci_low", "ci_high"]].abs().astype(float))
    assert f"{low:.2f}" in page.split("<tr id=")[1]
    assert f"{high:.2f}" in page.split("<tr id=")[1]


def test_hits_among_three_groups_know_their_direction(saved):
    directions = compare_table(*saved(2 ** log_table(groups="abc"))).comparison.directions
    assert directions[:30].tolist() == [1, -1] * 15


def test_a_list_that_is_cut_says_so(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("spotcore.workflows.compare.MOST_ROWS", 25)
    hits = compare_table(*saved(2 ** log_table()), tmp_path / "out").comparison.hits
    assert f"the first 25 of {len(hits)} hits" in (tmp_path / "out/report.html").read_text()


def test_the_compare_call_refuses_linear_volumes():
    class Call:
        def count(self, values):
            return len(values)

    logs = log_table().to_numpy()
    samples = pd.DataFrame({"group": list("aaaaabbbbb")})
    for linear in (2**logs, 100 * 2**logs / (2**logs).sum(axis=0)):
        with pytest.raises(SpotcoreError, match="linear volumes"):
            Classifier.compare(None, Call(), linear, samples)
    for shifted in (logs, logs - 16, logs - logs.min()):
        assert Classifier.compare(None, Call(), shifted, samples)["differential"]["q_value"][:30].max() < 0.05
