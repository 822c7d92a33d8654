"""What a SIGKILL leaves, with real processes."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from spotcore.core.errors import OutputError
from spotcore.core.output import check_folder, whole_file, whole_folder

NAMES = ("a", "run.json", "z")
RENAMES = 1 + 2 * len(NAMES)  # the lock, each file out, and each file in
RUN = """
import itertools, os, signal, sys
from pathlib import Path
from spotcore.core.output import whole_folder
rename, count = Path.rename, itertools.count(1)
def fatal(source, target):
    rename(source, target)
    if next(count) == int(sys.argv[2]):
        os.kill(os.getpid(), signal.SIGKILL)
Path.rename = fatal
with whole_folder(Path(sys.argv[1]), overwrite=True) as draft:
    for name in ("a", "run.json", "z"):
        (draft / name).write_text("other")
    print(flush=True)
    sys.stdin.read()
"""


def other_run(folder, killed_after=0):
    command = [sys.executable, "-c", RUN, folder, str(killed_after)]
    run = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    run.stdout.readline()
    return run


def write(folder, text):
    with whole_folder(folder, overwrite=True) as draft:
        for name in NAMES:
            (draft / name).write_text(text)


def content(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


@pytest.mark.parametrize("renames", range(1, RENAMES + 1))
def test_a_kill_at_any_move_leaves_nothing_that_passes_for_whole_and_is_undone(tmp_path, renames):
    write(tmp_path, "earlier")
    with other_run(tmp_path, renames) as run:
        run.communicate()
    assert run.returncode == -signal.SIGKILL
    left = {name: text for name, text in content(tmp_path).items() if text}
    assert len(set(left.values())) <= 1
    assert "run.json" not in left or len(left) == len(NAMES)
    check_folder(tmp_path, overwrite=True)
    assert content(tmp_path) == dict.fromkeys(NAMES, "other" if renames == RENAMES else "earlier")


def test_undoing_spares_what_the_user_wrote_after_the_kill(tmp_path):
    write(tmp_path, "earlier")
    with other_run(tmp_path, RENAMES - 1) as run:
        run.communicate()
    time.sleep(0.05)
    (tmp_path / "a").write_text("mine")
    check_folder(tmp_path, overwrite=True)
    assert content(tmp_path) == {"a": "mine", "run.json": "earlier", "z": "earlier"}


@pytest.mark.parametrize("exists", [False, True])
def test_a_dead_runs_folder_goes_and_a_live_runs_stays(tmp_path, exists):
    out = tmp_path / "out"
    if exists:
        out.mkdir()
    with other_run(out) as live, other_run(out) as dead:
        dead.kill()
        dead.wait()
        assert len(list(tmp_path.rglob(".spotcore-partial-*"))) == 2
        write(out, "ours")
        assert len(list(tmp_path.rglob(".spotcore-partial-*"))) == 1
        live.communicate()
    assert live.returncode == 0
    assert content(tmp_path) == {"out": False}
    assert content(out) == dict.fromkeys(NAMES, "other")


def test_another_machines_folder_goes_only_when_no_run_could_last_that_long(tmp_path):
    (staging := tmp_path / ".spotcore-partial-0").mkdir()
    (staging / "host").write_text("elsewhere")
    for days, stays in ((6, True), (8, False)):
        os.utime(staging, (time.time() - days * 86_400,) * 2)
        with whole_file(tmp_path / "file", overwrite=True) as draft:
            draft.touch()
        assert staging.exists() == stays


def test_a_lock_without_a_holder_is_no_obstacle(tmp_path):
    (tmp_path / ".spotcore-lock").mkdir()
    write(tmp_path, "ours")
    assert content(tmp_path) == dict.fromkeys(NAMES, "ours")


@pytest.mark.parametrize("overwrite", [False, True])
def test_many_runs_at_once_leave_one_runs_files(tmp_path, overwrite):
    def run(number):
        try:
            with whole_folder(tmp_path / "out", overwrite=overwrite) as draft:
                for name in range(30):
                    (draft / str(name)).write_text(str(number))
        except OutputError as error:
            assert "not empty" in str(error)
            return None
        return str(number)

    with ThreadPoolExecutor(8) as pool:
        winners = set(pool.map(run, range(16))) - {None}
    assert len(winners) == (16 if overwrite else 1)
    [text] = set(content(tmp_path / "out").values())
    assert text in winners
