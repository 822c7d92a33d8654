"""Figures, and changing the hits, for a study of 24 gels."""

import resource
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.tools import Row, run_python
from spotcore import run_study
from spotcore.study.outputs.figures import KINDS
from spotcore.synth.study import StudyPlan, write_study


def _command(*words: object) -> Row:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds, megabytes = run_python("-m", "spotcore", *words)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    processor = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return {"seconds": seconds, "CPU seconds": processor, "MB": megabytes}


def commands(sheet: Path, results: Path, scratch: Path) -> Iterator[Row]:
    """Each figure of a finished study, and its hits changed."""
    for kind in KINDS:
        for suffix in ("pdf", "png"):
            yield {
                "command": f"{kind}, {suffix}",
                **_command("figure", results, kind, "--out", scratch / f"{kind}.{suffix}"),
            }
    yield {
        "command": "other hits",
        **_command("study", sheet, "--from", results, "--max-p", 0.01, "--out", scratch / "hits"),
    }


def drawing() -> Iterator[Row]:
    """Whole commands, from starting Python, on 24 simulated gels of 2000 x 2500 pixels with 3,600 spots."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_study(folder, StudyPlan(7010, 12, (2000, 2500), 3600, 5))
        run_study(folder / "samples.csv", folder / "out")
        yield from commands(folder / "samples.csv", folder / "out", folder)


BENCHMARKS = [drawing]
