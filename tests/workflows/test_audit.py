import json
import shutil

import numpy as np
import pandas as pd
import pytest
import tifffile

from helpers import assert_refused, spotcore_command, succeeds
from spotcore import Study, audit_study, run_study
from spotcore.stats.design import make_design
from spotcore.stats.differential import compare
from spotcore.synth.study import StudyPlan, write_study
from spotcore.workflows.audit.halves import divide

PAIRS = [f"p{number}" for number in range(4)] * 2
DESIGNS = {
    "odd groups": {"group": list("aaabbb")},
    "three groups": {"group": list("aaaabbbccc")},
    "paired": {"group": list("aaaabbbb"), "subject": PAIRS},
    "repeated gels": {"group": list("aaaaaabbbbbb"), "subject": [f"s{number // 2}" for number in range(12)]},
    "batches": {"group": list("aaaabbbb"), "batch": list("xxyyxxyy")},
    "dige": {
        "group": [*"aaaabbbb", *["standard"] * 4],
        "gel": [*PAIRS, *PAIRS[:4]],
        "dye": [*"35355353", *"2222"],
    },
}


def design_of(columns):
    samples = pd.DataFrame(columns).reindex(columns=["group", "level", "subject", "batch", "gel", "dye"], fill_value="")
    return make_design(samples, "test")


@pytest.mark.parametrize("columns", DESIGNS.values(), ids=DESIGNS)
def test_the_halves_show_planted_changes_and_not_the_real_ones(columns):
    design = design_of(columns)
    rng = np.random.default_rng(0)
    halves = divide(rng, design)
    logs = rng.normal(0, 0.1, (2000, len(design.samples)))
    logs += rng.normal(0, 2, (2000, 1)) * (design.samples["group"] == "a").to_numpy()
    logs[:100] += halves.is_second @ design.units.membership
    tests = compare(pd.DataFrame(logs), halves.design)
    assert tests["log2_fold_change"][:100].mean() == pytest.approx(1, abs=0.03)
    assert (tests["p_value"][:100] < 0.001).all()
    assert (tests["p_value"][100:] < 0.05).mean() == pytest.approx(0.05, abs=0.02)


def test_single_samples_cannot_be_halved():
    assert divide(np.random.default_rng(0), design_of({"group": list("abc")})).design is None


def test_the_audit_agrees_with_what_the_simulator_knows(simulated, analysed, tmp_path, open_report):
    study, results = analysed
    said = succeeds("audit", results, "--sheet", simulated[0] / "samples.csv", "--out", tmp_path / "audit")
    summary = json.loads((tmp_path / "audit/summary.json").read_text())
    grafts = pd.read_csv(tmp_path / "audit/grafts.csv")
    assert f"Found {grafts['found'].sum()} of {len(grafts)} grafts" in said
    assert grafts.query("abundance != 'faint' and crowding == 'clear'")["found"].mean() > 0.9
    noise = grafts.groupby("abundance")["added_noise_log2"].median()
    assert noise["strong"] < noise["medium"] < noise["faint"]
    assert abs(summary["change_bias"]) < 0.08
    assert abs(summary["volume_bias_log2"]) < 0.2
    assert 1 < summary["sample_sd_log2"] / StudyPlan().biological_sd_log2 < 1.6
    assert 1.3 < summary["smallest_fold"] < 2
    assert grafts.query("abs(planted_log2) >= 1 and found and abundance != 'faint'")["hit"].mean() > 0.85
    assert summary["test"]["false_hits"] < len(study.hits) / 2  # the real changes are not taken for false hits

    page = open_report(tmp_path / "audit", has_map=False)
    assert page.inner_text("h1") == f"These gels would reveal a change of {summary['smallest_fold']:.2f}-fold"
    assert page.locator("svg circle").count() == len(grafts)
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400


def test_dige_with_a_turned_gel_and_its_sheet_nearby(tmp_path):
    write_study(tmp_path / "gels", StudyPlan(5, 2, (340, 400), 160, dige=True))
    for path in (tmp_path / "gels").glob("*-2.tif"):
        tifffile.imwrite(path, np.ascontiguousarray(np.rot90(tifffile.imread(path))))
    run_study(tmp_path / "gels/samples.csv", tmp_path / "results")
    summary = audit_study(tmp_path / "results").summary
    assert summary["found"] > 0.75 * summary["grafts"]
    assert summary["added_noise_log2"] < 0.12


def test_too_few_gels_still_get_a_page(sheet, tmp_path):
    run_study(sheet("file,group,name", "control-1.tif,a,../<b>x", "treated-1.tif,b,=1"), tmp_path / "results")
    summary = audit_study(tmp_path / "results", tmp_path / "audit").summary
    assert summary["test"] is None
    assert summary["smallest_fold"] is None
    assert "This cannot be told" in (tmp_path / "audit/report.html").read_text(encoding="utf-8")


def test_a_missing_sheet_a_changed_scan_and_the_study_as_output_are_refused(simulated, analysed, tmp_path):
    results = shutil.copytree(analysed[1], tmp_path / "deep/results")
    out = ["--out", tmp_path / "audit"]
    assert_refused(spotcore_command("audit", results, *out, cwd=results), "samples.csv", "--sheet")
    gels = shutil.copytree(simulated[0], tmp_path / "deep/gels")
    shutil.copyfile(gels / "control-1.tif", gels / "control-2.tif")
    assert_refused(spotcore_command("audit", results, *out), "control-2.tif", "has changed")
    assert_refused(spotcore_command("audit", results, "--out", results, "--overwrite"), "would replace")
    assert len(Study.open(results).spots)
