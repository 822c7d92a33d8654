from collections import Counter

import pytest

import spotcore
from helpers import assert_same_tables
from spotcore.core.errors import ServiceError
from spotcore.study.engine import ScanHandle
from spotcore.study.local_engine import LocalEngine
from spotcore.study.resume import resumable
from spotcore.synth.study import StudyPlan, write_study


class Counting(LocalEngine):
    def __init__(self, *, is_failing=False):
        super().__init__()
        self.calls = Counter()
        self.is_failing = is_failing

    def align(self, *arguments):
        self.calls["align"] += 1
        return super().align(*arguments)

    def detect(self, *arguments, **named):
        self.calls["detect"] += 1
        return super().detect(*arguments, **named)

    def compare(self, *arguments):
        if self.is_failing:
            raise ServiceError("the object store", "it is away", "Try again.")
        return super().compare(*arguments)


def test_a_study_that_was_cut_short_goes_on_to_the_same_tables(tmp_path, checkpoints):
    write_study(tmp_path, StudyPlan(gels_per_group=2, shape=(200, 240), spots=60))
    sheet = tmp_path / "samples.csv"
    spotcore.run_study(sheet, tmp_path / "whole", engine=(whole := Counting()))
    assert whole.calls["align"] and whole.calls["detect"]
    with pytest.raises(ServiceError):
        spotcore.run_study(sheet, tmp_path / "resumed", engine=Counting(is_failing=True))
    spotcore.run_study(sheet, tmp_path / "resumed", engine=(rerun := Counting()))
    assert not rerun.calls
    assert_same_tables(tmp_path / "resumed", tmp_path / "whole")
    assert not list(checkpoints.iterdir())


def test_a_changed_scan_or_a_damaged_checkpoint_is_worked_out_anew(tmp_path, checkpoints):
    class Reading:
        reads = 0

        def survey(self, scan):
            Reading.reads += 1
            return scan.path.read_text()

    def interrupted(content):
        (tmp_path / "scan").write_text(content)
        with pytest.raises(KeyboardInterrupt), resumable(Reading(), "joint") as engine:
            assert engine.survey(ScanHandle(tmp_path / "scan", "fluorescent")) == content
            raise KeyboardInterrupt
        return Reading.reads

    assert [interrupted(content) for content in "aab"] == [1, 1, 2]
    for path in checkpoints.iterdir():
        path.write_bytes(path.read_bytes()[:99])
    assert interrupted("b") == 3
