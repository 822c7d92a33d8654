"""The services as real processes on loopback, with a real MinIO."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from tests.servers import Minio, Server

import spotcore
from benchmarks.tools import Row, timed
from spotcore.arrays.records import SlideFile
from spotcore.client.catalogue import service_methods
from spotcore.core.errors import BusyError
from spotcore.synth.patches import make_patches
from spotcore.synth.points import make_spot_lists
from spotcore.synth.slide import SlidePlan, write_slide
from spotcore.synth.study import StudyPlan, write_study

IMAGE = {"MALLOC_ARENA_MAX": "2"}  # as in the container image
SERVICES = [name for name in service_methods() if name != "study"]  # those that do a stage of the work


@contextmanager
def _served(*groups: list[str], **settings: object) -> Iterator[tuple[Path, list[Server]]]:
    """A process for each group of services."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        settings |= stack.enter_context(Minio(folder / "minio")).settings
        yield (
            folder,
            [
                stack.enter_context(Server(folder / str(at), *names, env=IMAGE, **settings))
                for at, names in enumerate(groups)
            ],
        )


def _megabytes(server: Server, kind: str = "VmRSS") -> int:
    return int(Path(f"/proc/{server.process.pid}/status").read_text().split(f"{kind}:")[1].split()[0]) // 1024


def study() -> Iterator[Row]:
    """Seconds for three studies of 12 gels that the warm services have not seen, report included."""
    for name, groups in (
        ("one process", [[]]),
        ("one for each service", [["spot-model"], ["matcher"], ["classifier"]]),
    ):
        with (
            _served(*groups) as (folder, servers),
            spotcore.Client(
                *("=".join([*names, server.address]) for names, server in zip(groups, servers, strict=True))
            ) as client,
        ):
            times = []
            for seed in range(6001, 6005):
                study_folder = folder / f"study-{seed}"
                study_folder.mkdir()
                write_study(study_folder, StudyPlan(seed, 6, (1600, 2000), 1500, 5) if times else StudyPlan(seed, 2))
                runs = (
                    partial(
                        spotcore.run_study, study_folder / "samples.csv", study_folder, overwrite=True, engine=engine
                    )
                    for engine in (None, client)
                )
                times.append([timed(run, 1)[1] for run in runs])
        local, served = np.sum(times[1:], axis=0)
        yield {"servers": name, "in-process": local, "served": served, "more, %": 100 * (served / local - 1)}


def replicas() -> Iterator[Row]:
    """Matches of 1,000 spots a second. Each replica has one core, and the client shares them."""
    lists = make_spot_lists(np.random.default_rng(6005), 1000)
    with _served(["matcher"], ["matcher"], threads=1) as (_, servers), ThreadPoolExecutor(4) as pool:
        for server, core in zip(servers, sorted(os.sched_getaffinity(0)), strict=False):
            for thread in psutil.Process(server.process.pid).threads():
                os.sched_setaffinity(thread.id, {core})
        for count in (1, 2):
            with spotcore.Client(",".join(server.address for server in servers[:count])) as client:
                work = partial(pool.map, client.match, [lists.reference] * 60, [lists.target] * 60)
                yield {"replicas": count, "calls a second": 60 / timed(lambda work=work: list(work()), 2)[1]}


def endurance() -> Iterator[Row]:
    """Megabytes and open files of one server: over 10,000 mixed calls, then over waves of ten times its capacity."""
    patches = make_patches(6006, range(4)).inputs
    lists = make_spot_lists(np.random.default_rng(6006), 2000)
    with _served([], capacity=4) as (folder, (server,)), spotcore.Client(server.address, retry_seconds=0) as client:

        def state(after: str) -> Row:
            return {
                "after": after,
                "MB": _megabytes(server),
                "open files": psutil.Process(server.process.pid).num_fds(),
            }

        def refusal(_: int) -> float:
            try:
                client.match(lists.reference, lists.target)
            except BusyError:
                return 1.0
            return 0.0

        write_study(folder, StudyPlan(6006, 1, (64, 64), 3))
        calls = [partial(run, patches) for run in (client.fit_spots, client.reconstruct_spots, client.texture_features)]
        calls += [partial(client.check, folder / "control-1.tif"), partial(client.call, "MakePatches", count=1)]
        for done in range(1, 10_001):
            calls[done % len(calls)]()
            if done in (1000, 5000, 10_000):
                yield state(f"{done:,} calls")
        with ThreadPoolExecutor(40) as pool:
            for wave in range(1, 21):
                refused, seconds = np.array(list(pool.map(lambda at: timed(partial(refusal, at), 1), range(40)))).T
                if wave in (2, 10, 20):
                    yield state(f"{wave} waves") | {
                        "refused": refused.sum(),
                        "ms to refuse": 1000 * np.median(seconds[refused > 0]),
                    }


def memory() -> Iterator[Row]:
    """Megabytes of each service alone: when ready, and at most over large work at its full capacity."""
    with _served(*([name] for name in SERVICES)) as (folder, servers), ThreadPoolExecutor(4) as pool:
        idle = list(map(_megabytes, servers))
        named = [f"{name}={server.address}" for name, server in zip(SERVICES, servers, strict=True)]
        write_study(folder, StudyPlan(6007, 12, (2000, 2500), 2500, 6))
        write_slide(folder, SlidePlan(6007, (12, 4), (31, 27), pitch=36, diameter=0.45, degrees=0.05, channels=2))
        patches = make_patches(6007, range(1000)).inputs
        plan = {"width": 2500, "height": 2000, "spots": 2500, "sigma_px": 6}
        with spotcore.Client(*named) as client:
            os.environ["SPOTCORE_THREADS"] = "4"
            spotcore.run_study(folder / "samples.csv", engine=client)
            del os.environ["SPOTCORE_THREADS"]
            client.measure_slide([SlideFile(folder / "slide.tif")])
            for work in (partial(client.reconstruct_spots, patches), partial(client.call, "MakeGel", plan=plan)):
                list(pool.map(lambda call: call(), [work] * 8))
        for name, server, ready in zip(SERVICES, servers, idle, strict=True):
            yield {"service": name, "ready": ready, "peak": _megabytes(server, "VmHWM")}


BENCHMARKS = [study, replicas, endurance, memory]
