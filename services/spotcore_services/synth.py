"""Patches, gels, studies and slides with their truth."""

from typing import Any

import numpy as np

from spotcore.api.v1 import synth_pb2
from spotcore.client.messages import check_rows
from spotcore.core.arrays import Array
from spotcore.core.errors import check_range
from spotcore.core.threads import in_parallel
from spotcore.rpc.service import Call, Reply, Service
from spotcore.synth.patches import make_patches
from spotcore.synth.slide import SlidePlan, write_slide
from spotcore.synth.study import StudyPlan, write_gel, write_study

# These bound the time, memory and disk space of one call.
MAX_PATCHES = 4096
MAX_MEGAPIXELS = 500
MAX_SPOTS = 2_000_000
PATCHES_PER_TASK = 128  # a thread's share, between checks that the caller still waits


class Synth(Service):
    """Simulates data. synth.proto documents each RPC and field."""

    descriptor = synth_pb2.DESCRIPTOR.services_by_name["SynthService"]

    def warm(self) -> None:
        make_patches(0, [0]).masks()
        plan = StudyPlan(shape=(64, 64), spots=2)
        plan.proteome(np.random.default_rng(0)).draw(0, np.zeros(2), np.zeros((2, 1)))

    def make_patches(self, call: Call, count: int, seed: int = 0, first: int = 0, recipe: str = "lifelike") -> Reply:
        check_rows("count", count, MAX_PATCHES)

        def part(start: int) -> tuple[Array, Array, Array]:
            patches = make_patches(seed, range(start, min(start + PATCHES_PER_TASK, first + count)), recipe)
            return patches.inputs, patches.targets, patches.masks()

        parts = zip(*in_parallel(part, range(first, first + count, PATCHES_PER_TASK)), strict=True)
        call.items = count
        return dict(zip(("inputs", "targets", "masks"), map(np.concatenate, parts), strict=True))

    def make_gel(self, call: Call, plan: dict[str, Any] | None = None) -> Reply:
        return _with_files(call, write_gel(call.folder, _study_plan(**plan or {})))

    def make_study(self, call: Call, plan: dict[str, Any] | None = None, **study: Any) -> Reply:
        study_plan = _study_plan(**plan or {}, **study)
        scans = (3 if study_plan.dige else 2) * study_plan.gels_per_group
        height, width = study_plan.shape
        check_rows("megapixels", scans * height * width // 10**6, MAX_MEGAPIXELS)
        check_rows("spots of all gels", scans * study_plan.spots, MAX_SPOTS)
        return _with_files(call, write_study(call.folder, study_plan, call.progress))

    def make_slide(self, call: Call, two_colours: bool = False, **plan: Any) -> Reply:
        for name in {"blocks", "spots"} & set(plan):
            check_range(f"the length of {name}", len(plan[name]), 2, 2)
            plan[name] = tuple(plan[name].tolist())
        return _with_files(call, write_slide(call.folder, SlidePlan(channels=2 if two_colours else 1, **plan)))


def _study_plan(height: int = 640, width: int = 800, sigma_px: float = StudyPlan.sigma, **others: Any) -> StudyPlan:
    return StudyPlan(shape=(height, width), sigma=sigma_px, **others)


def _with_files(call: Call, truth: Any) -> Reply:
    call.items = len(truth)
    return {"files": sorted(call.folder.iterdir()), "truth": truth}
