"""Bringing all gels of a study into one frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spotcore.core.errors import AlignmentError
from spotcore.matching.warp import Warp
from spotcore.study.engine import Engine, Fused, ScanHandle, Survey
from spotcore.study.fusion import Fusion
from spotcore.study.progress import Progress, each

REFERENCES_TRIED = 3
TURNED_DEGREES = 30


@dataclass(frozen=True, eq=False)
class Registration:
    reference: int
    warps: list[Warp]
    fused: Fused


def lies_differently(warp: Warp) -> bool:
    return warp.mirrored or abs(warp.degrees) > TURNED_DEGREES


def register(
    engine: Engine, scans: Sequence[ScanHandle], surveys: Sequence[Survey], progress: Progress
) -> Registration:
    """Align every gel to a reference, then again to the fusion of all the others, which has more of its spots."""
    reference, first = _to_best_reference(engine, scans, surveys, progress)
    frame = surveys[reference].frame

    def fuse(warps: Sequence[Warp | AlignmentError]) -> Fusion:
        aligned = [(scans[index], warp) for index, warp in enumerate(warps) if isinstance(warp, Warp)]
        fusion = Fusion(frame, float(np.median([survey.contrast for survey in surveys])))
        for image in each(progress, "Fusing the gels", lambda pair: engine.warp_image(*pair, frame), aligned):
            fusion = fusion.plus(image)
        return fusion

    everyone = fuse(first)

    def again(index: int) -> Warp | AlignmentError:
        start = first[index]
        if index == reference:
            return start
        if isinstance(start, Warp):
            # Without the gel itself, which would agree with any warp of its own.
            others = everyone.plus(engine.warp_image(scans[index], start, frame), sign=-1)
            result = _attempt(engine, others.mean(), scans[index], start)
        else:
            result = _attempt(engine, everyone.mean(), scans[index], None)
        return result if isinstance(result, Warp) else start

    results = list(each(progress, "Refining the warps", again, range(len(scans))))
    if failures := [result for result in results if isinstance(result, AlignmentError)]:
        raise AlignmentError(", ".join(failure.subject for failure in failures), failures[0].cause, failures[0].remedy)
    warps = [result for result in results if isinstance(result, Warp)]
    return Registration(reference, warps, fuse(warps).mean())


def _to_best_reference(
    engine: Engine, scans: Sequence[ScanHandle], surveys: Sequence[Survey], progress: Progress
) -> tuple[int, list[Warp | AlignmentError]]:
    """The gel with the most clear spots, unless it is itself the odd one out."""

    def align_all(reference: int) -> list[Warp | AlignmentError]:
        def align(index: int) -> Warp | AlignmentError:
            if index == reference:
                return Warp.identity(surveys[index].frame.scan_shape)
            return _attempt(engine, scans[reference], scans[index], None)

        return list(each(progress, "Aligning the gels", align, range(len(scans))))

    candidates = sorted(range(len(scans)), key=lambda index: -surveys[index].clear_spots)
    tried: list[tuple[int, int, int, list[Warp | AlignmentError]]] = []
    while candidates and len(tried) < REFERENCES_TRIED:
        results = align_all(reference := candidates.pop(0))
        odd = [not isinstance(result, Warp) or lies_differently(result) for result in results]
        tried.append((sum(not isinstance(result, Warp) for result in results), sum(odd), reference, results))
        if sum(odd) <= len(scans) / 2:
            break
        candidates = [index for index in candidates if odd[index]]
    return min(tried, key=lambda attempt: attempt[:2])[2:]


def _attempt(
    engine: Engine, reference: ScanHandle | Fused, scan: ScanHandle, start: Warp | None
) -> Warp | AlignmentError:
    try:
        return engine.align(reference, scan, start)
    except AlignmentError as error:
        return error
