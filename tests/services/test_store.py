import hashlib
import time

import pytest

import spotcore
from helpers import assert_refused, assert_same_tables, spotcore_command, succeeds
from servers import Server
from spotcore.core.errors import InputError, LimitError, MissingError
from spotcore.storage.settings import StoreSettings
from spotcore.storage.store import ObjectStore


@pytest.fixture(params=["folder", "minio"])
def store(request, tmp_path):
    remote = {**request.getfixturevalue("minio").settings, "s3_prefix": "lab/"} if request.param == "minio" else {}
    return ObjectStore(StoreSettings.read(store_folder=tmp_path / "store", max_object_mb=1, **remote))


@pytest.mark.parametrize("pause", [0, 0.1])
def test_objects_are_named_by_content_and_verified(store, tmp_path, pause):
    digest = store.put([b"a ", b"gel"])
    assert digest == store.put([b"a gel"]) == hashlib.sha256(b"a gel").hexdigest()
    time.sleep(pause)  # the hash of a settled file is remembered
    assert store.fetch(digest, "gel").read_bytes() == b"a gel"
    (tmp_path / "other").write_bytes(b"a gem")
    store.bucket.put(f"objects/{digest}", tmp_path / "other")
    (store.local / digest).write_bytes(b"a gem")
    time.sleep(pause)
    with pytest.raises(MissingError, match="intact"):
        store.fetch(digest, "gel")
    assert not store.has(digest)


def test_an_object_past_the_limit_leaves_nothing(store):
    with pytest.raises(LimitError):
        store.put(bytes(2**19) for _ in iter(int, 1))
    assert not list(store.local.iterdir())


def test_cleaning_takes_only_old_objects(store, tmp_path):
    digest = store.put([b"a gel"])
    (tmp_path / "sheet").write_text("mine")
    for key in ("studies/a.csv", "objects/notes.txt"):
        store.bucket.put(key, tmp_path / "sheet")
    assert (store.remove_older(3600), store.has(digest)) == (0, True)
    assert (store.remove_older(-5), store.has(digest)) == (1, False)
    assert store.bucket.has("studies/a.csv") and store.bucket.has("objects/notes.txt")


@pytest.mark.parametrize("key", ["../a", "/a", "a/../../b", "..\\a", "s3://spotcore/a", "C:/a", ""])
def test_a_key_stays_below_the_prefix(store, key):
    with pytest.raises(InputError, match="not a key"):
        store.bucket.has(key)


def test_a_client_uploads_again_what_was_cleaned(simulated, tmp_path):
    with Server(tmp_path, "spot-model") as server, spotcore.Client(server.address) as client:
        check = client.check(simulated[0] / "control-1.tif")
        assert "removed: 1" in succeeds(
            "store", "clean", "--older-than", 0, env={"SPOTCORE_STORE_FOLDER": str(tmp_path / "store")}
        )
        assert client.check(simulated[0] / "control-1.tif") == check


def test_a_study_from_and_to_the_bucket(minio, simulated, analysed, tmp_path):
    succeeds("store", "put", simulated[0], "studies/one", env=minio.env)
    words = "study", "--bucket", "studies/one/samples.csv", "--out", "results/one"
    succeeds(*words, env=minio.env)
    succeeds("store", "get", "results/one", "--out", tmp_path / "out", env=minio.env)
    assert_same_tables(tmp_path / "out", analysed[1])
    assert_refused(spotcore_command(*words, env=minio.env), "--overwrite")
    assert_refused(
        spotcore_command("study", "--bucket", "studies/two.csv", "--out", "r", env=minio.env), "studies/two.csv"
    )
