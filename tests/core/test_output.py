from pathlib import Path

import pytest

from spotcore.core.errors import OutputError
from spotcore.core.output import whole_file, whole_folder


def content(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}


def write(folder, text, **options):
    with whole_folder(folder, **options) as draft:
        (draft / "a").write_text(text)
        (draft / "b").write_text(text)


@pytest.mark.parametrize("exists", [False, True])
def test_fills_a_new_or_empty_folder(tmp_path, exists):
    write(tmp_path if exists else tmp_path / "new", "1")
    assert content(tmp_path) == ({"a": "1", "b": "1"} if exists else {"new": False, "new/a": "1", "new/b": "1"})


def test_replaces_only_when_asked_and_keeps_other_files(tmp_path):
    write(tmp_path, "1")
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(OutputError, match="--overwrite"):
        write(tmp_path, "2")
    write(tmp_path, "3", overwrite=True)
    assert content(tmp_path) == {"a": "3", "b": "3", "notes": "mine"}


@pytest.mark.parametrize("failing_move", range(5))
def test_an_interruption_at_any_move_restores_the_earlier_result(tmp_path, monkeypatch, failing_move):
    write(tmp_path, "1")
    rename, calls = Path.rename, iter(range(99))

    def interrupted(source, target):
        if next(calls) == failing_move:
            raise KeyboardInterrupt
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, "2", overwrite=True)
    assert content(tmp_path) == {"a": "1", "b": "1"}


def test_of_two_runs_into_one_folder_the_second_is_refused(tmp_path):
    with pytest.raises(OutputError, match="not empty"), whole_folder(tmp_path / "out") as slow:
        (slow / "a").write_text("slow")
        write(tmp_path / "out", "quick")
    assert content(tmp_path) == {"out": False, "out/a": "quick", "out/b": "quick"}


def test_a_full_disk_is_our_error_and_harms_nothing(tmp_path):
    (tmp_path / "f").write_text("old")
    with pytest.raises(OutputError, match="No space"), whole_file(tmp_path / "f", overwrite=True) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert content(tmp_path) == {"f": "old"}
