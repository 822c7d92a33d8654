import shutil

import pandas as pd
import pytest

from helpers import assert_refused, spotcore_command
from spotcore import Study, run_study
from spotcore.study.inputs.edits import EDITS_FORMAT
from spotcore.workbench.naming import proposed_design


def strongest(study, count):
    return study.spots.nlargest(count, "mean_volume")["spot"].tolist()


@pytest.mark.parametrize(
    ("files", "groups"),
    [
        (["control-1.tif", "control-12.tif", "treated-1.tif"], ["control", "control", "treated"]),
        (["exp7_WT_rep1.tif", "exp7_WT_rep2.tif", "exp7_KO_rep1.tif"], ["WT", "WT", "KO"]),
        (["tumor1.png", "tumor2.png", "skin1.png"], ["tumor", "tumor", "skin"]),
        (["dry/1.gel", "wet/1.gel"], ["dry", "wet"]),
        (["001.tif", "002.tif"], ["", ""]),
    ],
)
def test_groups_are_proposed_from_file_names(files, groups):
    rows = proposed_design(files)
    assert [row["group"] for row in rows] == groups
    assert len({row["name"] for row in rows}) == len(files)


def test_dyes_gels_and_the_standard_are_proposed():
    rows = proposed_design(["Gel1_Cy2.gel", "Gel1_Cy3_sham.gel", "Gel2_cy5_drug.gel"])
    proposed = [(row["gel"], row["dye"], row["group"]) for row in rows]
    assert proposed == [("1", "Cy2", "standard"), ("1", "Cy3", "sham"), ("2", "Cy5", "drug")]


def test_only_its_own_page_gets_in_and_only_to_its_folder(finished, workbench, tmp_path):
    shutil.copy(finished / "control-1.tif", tmp_path / "outside.tif")
    (finished / "linked.tif").symlink_to(tmp_path / "outside.tif")
    opened = workbench(finished)
    opened.settled()
    assert opened.origin.startswith("http://127.0.0.1:")
    assert opened.get("").status == opened.get("thumbnail?file=control-1.tif").status == 200
    for path in ("/", "/status", "/wrong/status", "/%C3%A9/"):
        assert opened.request("GET", opened.origin + path).status == 403
    assert opened.get("status", headers={"Host": "elsewhere.invalid"}).status == 403
    assert opened.post("cancel", headers={"Origin": "http://elsewhere.invalid"}).status == 403
    assert opened.post("cancel", headers={"Origin": opened.origin}).status == 200

    assert "linked.tif" not in [row["file"] for row in opened.get("design").json()]
    for file in ("../outside.tif", "linked.tif", str(tmp_path / "outside.tif")):
        assert opened.get(f"thumbnail?file={file}").status == 400
        assert opened.post("run", {"rows": [{"file": file, "name": "a", "group": "a"}]}).status == 400
    assert opened.get("files/..%2Frun.json").status == 404
    (tmp_path / "list.csv").write_text("spot\n1\n")
    assert b"no spot number or tag" in opened.get(f"figures/map.svg?spots={tmp_path / 'list.csv'}").data
    for path, content in (("edits", b"{"), ("edits", [{"action": "fly"}]), ("criteria", {"max_q": 7})):
        assert opened.post(path, content).status == 400
    assert_refused(spotcore_command("open", finished, "--no-browser"), "open in another workbench")


def test_edits_survive_a_kill_can_be_taken_back_and_replay_to_the_same_tables(finished, analysed, workbench, tmp_path):
    study = analysed[0]
    first, second, third = strongest(study, 3)
    gel = next(name for name in study.images["image"] if name != study.alignment.reference)
    split = study.spots.set_index("spot").loc[third]
    parts = {"x1": split.x - 3, "y1": split.y, "x2": split.x + 3, "y2": split.y}
    new_spot = study.spot_map.highest + 1
    edits = [
        {"action": "delete", "spot": first},
        {"action": "exclude", "image": gel},
        {"action": "delete", "spot": second},
        {"action": "split", "spot": third, **parts, "new_spot": new_spot},
        {"action": "name", "spot": new_spot, "name": "=1+1"},
    ]
    opened = workbench(finished)
    assert opened.post("edits", edits).status == 200
    assert b"there is no spot" in opened.post("edits", [edits[0]]).data
    opened.kill()

    opened = workbench(finished)
    assert opened.settled()["study"]["edits"] == edits
    data = opened.get("study").json()["data"]
    assert first not in data["spots"]["spot"]
    assert gel not in [image["name"] for image in data["images"]]
    assert b"Take it back first" in opened.post("take-back", [edits[3]]).data
    assert opened.post("take-back", [edits[1]]).status == 200
    opened.settled()
    assert opened.post("take-back", [edits[0]]).status == 200  # no shape changes, so the fits are remembered
    opened.post("criteria", {"max_p": 0.01, "min_fold": 1.5})
    opened.post("write", {"kind": "results"})
    assert opened.settled()["problem"] == ""

    work = finished / "results/workbench"
    written = Study.open(work / "results")
    assert {first, new_spot} <= set(written.spots["spot"])
    assert second not in set(written.spots["spot"])
    assert gel in set(written.images["image"])
    options = {"earlier": finished / "results", "edits": work / "edits.json", "max_p": 0.01, "min_fold": 1.5}
    run_study(finished / "samples.csv", tmp_path / "replayed", **options)
    for table in ("results.csv", "spots.csv", "volumes.csv", "measurements.csv"):
        assert opened.get(f"files/results/{table}").data == (tmp_path / "replayed" / table).read_bytes()


def test_results_without_their_scans_take_labels_markers_and_proteins(finished, analysed, workbench):
    spot = strongest(analysed[0], 1)[0]
    opened = workbench(finished / "results")
    opened.settled()
    assert b"--sheet" in opened.post("edits", [{"action": "delete", "spot": spot}]).data
    opened.post(
        "edits", [{"action": "tag", "spot": spot, "tag": "cut"}, {"action": "note", "spot": spot, "note": "007"}]
    )
    for x, value in ((0, 4), (400, 8)):
        opened.post("markers", {"quantity": "pi", "value": value, "x": x, "y": 10})
    assert opened.post("identifications?file=../found.csv", f"spot,protein\n{spot},Actin\n".encode()).status == 200
    opened.post("write", {"kind": "aligned"})
    assert "aligned/gels.csv" in opened.settled()["study"]["files"]
    row = pd.read_csv(finished / "results/workbench/results/spots.csv", index_col="spot").loc[spot]
    assert (row["tags"], row["protein"]) == ("cut", "Actin")
    assert set(Study.open(finished / "results/workbench/results").results["note"]) == {"", "007"}
    assert row["pi"] == pytest.approx(4 + row["x"] / 100, abs=0.01)
    assert b"Actin" in opened.get("figures/map.svg?spots=cut").data


def test_a_run_can_be_cancelled_and_a_new_design_keeps_the_edits(finished, analysed, workbench):
    opened = workbench(finished)
    opened.settled()
    edit = {"action": "name", "spot": strongest(analysed[0], 1)[0], "name": "actin"}
    opened.post("edits", [edit])
    rows = [{**row, "group": row["group"].replace("treated", "=drug")} for row in opened.get("design").json()]
    opened.post("run", {"rows": rows, "keep": True})
    opened.post("cancel")
    assert "treated" in opened.settled()["study"]["headline"]
    opened.post("run", {"rows": rows, "keep": True})
    study = opened.settled()["study"]
    assert "between =drug and" in study["headline"]
    assert study["edits"] == [edit]
    assert ",=" not in (finished / "workbench/run-1/samples.csv").read_text(encoding="utf-8")


def test_a_folder_without_scans_is_refused_and_left_alone(tmp_path):
    assert_refused(spotcore_command("open", tmp_path, "--no-browser"), "no scans and no results")
    assert not list(tmp_path.iterdir())


def test_edits_that_the_results_hold_stay_and_a_file_without_them_is_remarked(finished, analysed, workbench, tmp_path):
    first, second = strongest(analysed[0], 2)
    tag = {"action": "tag", "spot": first, "tag": "cut"}
    sheet = finished / "samples.csv"
    EDITS_FORMAT.write_json(tmp_path / "edits.json", {"edits": [tag]})
    run_study(sheet, tmp_path / "tagged", earlier=finished / "results", edits=tmp_path / "edits.json")
    opened = workbench(tmp_path / "tagged", "--sheet", sheet)
    opened.post("edits", [{**tag, "action": "untag"}, tag])
    replayed = run_study(sheet, earlier=tmp_path / "tagged", edits=tmp_path / "tagged/workbench/edits.json")
    assert replayed.select("cut") == [first]
    assert not any("stay in force" in finding.text for finding in replayed.findings)

    EDITS_FORMAT.write_json(tmp_path / "edits.json", {"edits": [{**tag, "spot": second}]})
    replayed = run_study(sheet, earlier=tmp_path / "tagged", edits=tmp_path / "edits.json")
    assert any(f"Tag spot {first}" in finding.text for finding in replayed.findings)


def test_the_services_can_do_the_measuring(finished, analysed, workbench, server):
    spot = strongest(analysed[0], 1)[0]
    opened = workbench(finished, "--server", server.address)
    opened.post("edits", [{"action": "delete", "spot": spot}])
    assert opened.settled()["problem"] == ""
    assert set(opened.get("study").json()["data"]["spots"]["spot"]) == set(analysed[0].spots["spot"]) - {spot}
