"""Results in the bucket are one run's, and whole."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from helpers import assert_refused, spotcore_command, succeeds
from spotcore.core.errors import BusyError, OutputError, ServiceError
from spotcore.storage import claims
from spotcore.storage.buckets import open_bucket
from spotcore.storage.mirror import mirrored
from spotcore.storage.publishing import BucketFolder
from spotcore.storage.settings import StoreSettings


@pytest.fixture(params=["folder", "minio"])
def bucket(request, tmp_path):
    remote = {**request.getfixturevalue("minio").settings, "s3_prefix": "lab/"} if request.param == "minio" else {}
    return open_bucket(StoreSettings.read(store_folder=tmp_path / "store", **remote))


def results(run, tables=("spots",), warps=1):
    files = [*(f"{table}.csv" for table in tables), *(f"warps/{number}" for number in range(warps))]
    return {**dict.fromkeys(files, run), "run.json": json.dumps({"run": run, "tables": tables})}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def read(folder):
    return {path.relative_to(folder).as_posix(): path.read_text() for path in folder.rglob("*") if path.is_file()}


def publish(bucket, files, key="out", overwrite=True, meanwhile=lambda: None):
    with mirrored(bucket) as mirror, mirror.results(Path(key), overwrite=overwrite) as folder:
        write(folder, files)
        meanwhile()


def fetched(bucket, key="out"):
    with mirrored(bucket) as mirror:
        return read(mirror.fetch(Path(key)))


def keys(bucket, key="out"):
    return {found.removeprefix(f"{key}/") for found, _ in bucket.ages(key)}


class Meddled:
    """A bucket that calls ``before`` ahead of each use of the named methods."""

    def __init__(self, bucket, methods, before):
        self.bucket, self.methods, self.before = bucket, methods, before

    def __getattr__(self, name):
        def method(key, *more):
            if name in self.methods:
                self.before(key)
            return getattr(self.bucket, name)(key, *more)

        return method


@pytest.mark.parametrize("overwrite", [False, True])
def test_runs_that_finish_together_leave_one_runs_files(bucket, overwrite):
    runs = [results(str(number), ("spots", f"extra{number}"), 8 + number) for number in range(3)]
    together = threading.Barrier(len(runs))

    def run(files):
        try:
            publish(bucket, files, overwrite=overwrite, meanwhile=together.wait)
        except OutputError:
            return None
        return files

    with ThreadPoolExecutor(len(runs)) as pool:
        winners = list(filter(None, pool.map(run, runs)))
    assert len(winners) == (3 if overwrite else 1)
    assert fetched(bucket) in winners
    assert keys(bucket) == set(fetched(bucket))


def test_overwriting_removes_stale_results_and_keeps_the_users_files(bucket, tmp_path):
    publish(bucket, results("first", ("spots", "edits"), 3))
    bucket.put("out/notes.csv", write(tmp_path, {"notes": "mine"}) / "notes")
    publish(bucket, results("second"))
    assert fetched(bucket) == {**results("second"), "notes.csv": "mine"}


def test_a_users_file_is_not_replaced_unasked(bucket, tmp_path):
    bucket.put("out/spots.csv", write(tmp_path, {"notes": "mine"}) / "notes")
    with pytest.raises(OutputError, match=r"spots\.csv"):
        publish(bucket, results("first"), overwrite=False)
    assert fetched(bucket) == {"spots.csv": "mine"}


def test_a_run_that_is_cut_off_at_any_step_costs_no_results(bucket, monkeypatch):
    monkeypatch.setattr(claims, "LAPSE_SECONDS", -5)
    earlier, later = results("first", ("spots", "edits")), results("second", ("spots", "pairs"))
    outcomes = []
    for steps in range(100):
        key, left = f"out{steps}", iter(range(steps))

        def cut_off(key, left=left):
            if next(left, None) is None:
                raise ServiceError("the store", "it is away", "")

        publish(bucket, earlier, key)
        try:
            publish(Meddled(bucket, ("put", "copy", "remove"), cut_off), later, key)
            break
        except ServiceError:
            assert "run.json" not in keys(bucket, key) or {name for name in keys(bucket, key) if name[0] != "."} in (
                set(earlier),
                set(later),
            )
            outcomes.append([earlier, later].index(fetched(bucket, key)))
    assert outcomes == sorted(outcomes) and set(outcomes) == {0, 1}


def test_a_stalled_run_writes_nothing_more_once_another_has_taken_over(bucket, monkeypatch):
    monkeypatch.setattr(claims, "LAPSE_SECONDS", -5)

    def stall(key):
        if key.endswith("journal.json"):
            publish(bucket, results("quick"))

    with pytest.raises(BusyError, match="took over"):
        publish(Meddled(bucket, ("put",), stall), results("slow"))
    assert fetched(bucket) == results("quick")


def test_a_reader_never_gets_a_mixture(bucket):
    def replace(key):
        if key.endswith("spots.csv"):
            publish(bucket, results("second"))

    publish(bucket, results("first"))
    with pytest.raises(BusyError, match="replaced"):
        fetched(Meddled(bucket, ("get",), replace))


def test_put_and_get_leave_no_stale_table_and_remove_nothing_else(tmp_path):
    env = {"SPOTCORE_STORE_FOLDER": str(tmp_path / "store")}
    for run, tables in (("first", ("spots", "edits")), ("second", ("spots",))):
        succeeds("store", "put", write(tmp_path / run, results(run, tables)), "lab/a/results", "--overwrite", env=env)
        succeeds("store", "get", "lab/a/results", "--out", tmp_path / "out", "--overwrite", env=env)
    assert read(tmp_path / "out") == results("second")
    scans = write(tmp_path / "scans", {"a/gel.tif": "gel"})
    assert_refused(spotcore_command("store", "put", scans, "lab", env=env), "--overwrite")
    succeeds("store", "put", scans, "lab", "--overwrite", env=env)
    names = BucketFolder(open_bucket(StoreSettings.read(store_folder=tmp_path / "store")), "lab/a").names()
    assert set(names) == {"gel.tif", *(f"results/{name}" for name in results("second"))}
