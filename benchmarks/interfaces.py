"""Every feature through Python, the command line and gRPC, at three sizes. ONLY=detect,study picks some."""

import contextlib
import io
import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from tests.servers import Server

import spotcore
from benchmarks.jobs import JOBS, SEED, Job
from benchmarks.tools import Row, run_python, timed
from spotcore.cli.main import app
from spotcore.synth.patches import make_patches

SCALES = (0.1, 1, 10)


def start() -> Iterator[Row]:
    """The best of five new processes."""
    for words in (["-c", "import numpy"], ["-c", "import spotcore"], ["-m", "spotcore", "--help"]):
        yield {"python": " ".join(words), "seconds": min(run_python(*words)[0] for _ in range(5))}


def _in_process(job: Job, out: Path, *more: str) -> float:
    """In this process, which has loaded everything: what a Python caller waits for, files and report included."""
    words = [*map(str, job.words), "--out", str(out / job.out), *more]
    with contextlib.redirect_stdout(io.StringIO()):
        return timed(lambda: app(words, standalone_mode=False), 1)[1]


def commands() -> Iterator[Row]:
    """Seconds. The server is warm, but has not seen the input. Memory is the command's."""
    only = os.environ.get("ONLY", "").split(",")
    with tempfile.TemporaryDirectory() as root, Server(Path(root)) as server:
        for make, scale in (
            (make, scale) for make in JOBS if only == [""] or make.__name__ in only for scale in SCALES
        ):
            with tempfile.TemporaryDirectory() as name:
                job = make(folder := Path(name), scale)
                if scale == SCALES[0]:
                    _in_process(job, folder / "warming")
                row = {"feature": make.__name__, "input": job.size, "Python": _in_process(job, folder / "python")}
                row["command"], megabytes = run_python("-m", "spotcore", *job.words, "--out", folder / "cli" / job.out)
                row["gRPC"] = (
                    _in_process(job, folder / "served", "--server", server.address) if job.served else float("nan")
                )
                yield row | {"peer": job.peer() if job.peer else float("nan"), "MB": round(megabytes)}


def patches() -> Iterator[Row]:
    """Seconds, for the calls that have no command."""
    with tempfile.TemporaryDirectory() as root, Server(Path(root)) as server, spotcore.Client(server.address) as client:
        for count in (50, 500, 5000):
            inputs = make_patches(SEED, range(count)).inputs
            for name in ("fit_spots", "reconstruct_spots", "predict_spots", "texture_features"):
                runs = {"Python": getattr(spotcore, name), "gRPC": getattr(client, name)}
                yield {
                    "call": name,
                    "patches": count,
                    **{way: timed(partial(run, inputs), 2)[1] for way, run in runs.items()},
                }


BENCHMARKS = [start, commands, patches]
