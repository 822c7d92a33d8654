import signal

import pytest

import spotcore
from helpers import assert_same_tables, succeeds
from servers import Server, wait_for
from spotcore.client.studies import OPERATIONS, SUBMIT
from spotcore.core.errors import InputError, MissingError, ScanError, SpotcoreError
from spotcore.study.outputs.folder import open_study
from spotcore.synth.study import StudyPlan, write_study


@pytest.fixture
def small(tmp_path):
    (tmp_path / "gels").mkdir()
    write_study(tmp_path / "gels", StudyPlan(gels_per_group=2, shape=(200, 240), spots=60))
    return tmp_path / "gels/samples.csv"


def test_a_study_outlives_its_server_and_gives_the_local_tables(small, tmp_path):
    with Server(tmp_path, "study") as first, spotcore.Client(first.address) as client:
        name = client.studies().submit(small, request_id="liver", min_fold=1.5)
        wait_for(lambda: client.studies().get(name).metadata.attempts)
        first.process.send_signal(signal.SIGTERM)
        assert first.process.wait() == 0
        assert not first.events("study ended")
    with Server(tmp_path, "study") as second, spotcore.Client(second.address) as client:
        succeeds("runs", "fetch", name, "--server", second.address, "--out", tmp_path / "fetched")
        assert client.studies().submit(small, request_id="liver", min_fold=1.5) == name
        with pytest.raises(InputError, match="another study"):
            client.studies().submit(small, request_id="liver")
        assert [operation.metadata.attempts for operation in client.studies().all()] == [2]
        assert len(second.events("study begun")) == 1
    spotcore.run_study(small, tmp_path / "local", min_fold=1.5)
    assert_same_tables(tmp_path / "fetched", tmp_path / "local")
    assert (tmp_path / "fetched/report.html").is_file()
    assert len(open_study(tmp_path / "fetched").images) == 4


def test_bad_input_is_refused_at_submission(small, tmp_path):
    with Server(tmp_path, "study") as server, spotcore.Client(server.address) as client:
        studies = client.studies()
        for settings in ({"baseline": "absent"}, {"stain": "purple"}, {"min_fold": float("inf")}, {"pi_range": (4,)}):
            with pytest.raises(SpotcoreError) as refusal:
                studies.submit(small, **settings)
            assert type(refusal.value) is not SpotcoreError
        one = [{"file": "control-1.tif", "object": small.with_name("control-1.tif")}]
        with pytest.raises(InputError, match="not sent"):
            studies._connection.call(SUBMIT, sheet=small, scans=one)
        for place in (small.with_name("control-1.tif"), "../gels/control-1.tif"):
            small.with_name("outside.csv").write_text(f"file,group\n{place},control\n")
            with pytest.raises(InputError, match="outside the sheet's folder"):
                studies.submit(small.with_name("outside.csv"))
        small.with_name("control-1.tif").write_text("no image")
        with pytest.raises(ScanError) as refusal:
            studies.submit(small)
        assert refusal.value.subject == "control-1.tif"
        assert not studies.all()


def test_a_run_is_its_callers_to_see_cancel_and_delete(small, tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(name * 20)
    (tmp_path / "all").write_text(f"liver: {'a' * 20}\nplants: {'b' * 20}\n")
    with (
        Server(tmp_path, "study", token_file=tmp_path / "all") as server,
        spotcore.Client(server.address, token_file=tmp_path / "a") as owner,
        spotcore.Client(server.address, token_file=tmp_path / "b") as stranger,
    ):
        studies = owner.studies()
        names = [studies.submit(small) for _ in range(2)]
        for name in names:
            studies.cancel(name)
        assert not stranger.studies().all()
        for action in (stranger.studies().get, stranger.studies().cancel, stranger.studies().delete):
            with pytest.raises(MissingError):
                action(names[0])
        page = studies._connection.send(OPERATIONS["ListOperations"], page_size=1)
        rest = studies._connection.send(OPERATIONS["ListOperations"], page_token=page.next_page_token)
        assert [operation.name for operation in (*page.operations, *rest.operations)] == sorted(names)
        with pytest.raises(InputError, match="cancelled"):
            studies.fetch(names[0], tmp_path / "results")
        studies.delete(names[0])
        assert [operation.name for operation in studies.all()] == names[1:]
        server.process.terminate()
        server.process.wait()
        assert not server.events("study ended")


def test_a_run_gives_no_result_to_a_study_that_took_over_its_request_id(small, tmp_path):
    with Server(tmp_path, "study") as server, spotcore.Client(server.address) as client:
        studies = client.studies()
        name = studies.submit(small, request_id="liver")
        wait_for(lambda: studies.get(name).metadata.attempts)
        studies.delete(name)
        assert studies.submit(small, request_id="liver", baseline="treated") == name
        studies.fetch(name, tmp_path / "results")
    assert open_study(tmp_path / "results").design.contrast_names == ["control vs treated"]


def test_a_fault_that_only_the_analysis_shows_ends_the_run_with_its_error(small, tmp_path):
    small.with_name("treated-1.tif").write_bytes(small.with_name("control-1.tif").read_bytes())
    with Server(tmp_path, "study") as server, spotcore.Client(server.address) as client:
        name = client.studies().submit(small)
        with pytest.raises(ScanError) as failure:
            client.studies().fetch(name, tmp_path / "results")
    assert failure.value.subject in ("control-1.tif", "treated-1.tif")
    assert not (tmp_path / "results").exists()


def test_another_replica_answers_for_a_killed_one_and_the_study_runs_once(small, minio, tmp_path):
    with Server(tmp_path / "a", "study", **minio.settings) as first, spotcore.Client(first.address) as client:
        name = client.studies().submit(small)
        wait_for(lambda: client.studies().get(name).metadata.attempts)
    with Server(tmp_path / "b", "study", **minio.settings) as second, spotcore.Client(second.address) as client:
        client.studies().fetch(name, tmp_path / "results")
        assert not second.events("study begun")
    assert len(open_study(tmp_path / "results").images) == 4
    assert wait_for(lambda: first.events("study ended", has_result=True))
