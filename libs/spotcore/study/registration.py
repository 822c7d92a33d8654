"""Bringing all gels of a study into one frame."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from spotcore.core.errors import AlignmentError, InputError
from spotcore.core.progress import Progress, each
from spotcore.matching.landmarks import honour
from spotcore.matching.warp import Warp
from spotcore.spots.frame import Frame
from spotcore.study.channels import Images
from spotcore.study.edits import Edit
from spotcore.study.engine import Engine, Fused, ScanHandle, Warped
from spotcore.study.fusion import Fusion

REFERENCES_TRIED = 3
TURNED_DEGREES = 30

Attempts = dict[int, Warp | AlignmentError]


@dataclass(frozen=True, eq=False)
class Registration:
    reference: str  # the image that set the frame; it may have left the study since
    warps: list[Warp]
    fused: Fused


def lies_differently(warp: Warp) -> bool:
    return warp.mirrored or abs(warp.degrees) > TURNED_DEGREES


@dataclass(frozen=True, eq=False)
class Registrar:
    """Each gel is aligned by its leading channel."""

    engine: Engine
    images: Images
    progress: Progress

    def register(self, wanted: str | None) -> Registration:
        """Align every gel to a reference, then again to the fusion of all the others, which has more of its spots."""
        reference, first = self._to_best_reference(wanted)
        frame = self.images.surveys[reference].frame
        everyone = self._fuse({index: warp for index, warp in first.items() if isinstance(warp, Warp)}, frame)

        def again(index: int) -> Warp | AlignmentError:
            start = first[index]
            if index == reference:
                return start
            if isinstance(start, Warp):
                # Without the gel itself, which would agree with any warp of its own.
                others = everyone.plus(self.images.warped(self.engine, index, start, frame), sign=-1)
                result = self._attempt(others.mean(), index, start)
            else:
                result = self._attempt(everyone.mean(), index, None)
            return result if isinstance(result, Warp) else start

        leads = dict(zip(first, each(self.progress, "Refining the warps", again, list(first)), strict=True))
        return self.finished(self.images.names[reference], self._with_channels(_all_aligned(leads)), frame)

    def extend(self, fused: Fused, known: Mapping[int, Warp]) -> list[Warp]:
        """Align the gels that an earlier study did not have to its fused image."""
        new = [gel[0] for gel in self.images.gels if gel[0] not in known]
        results = each(self.progress, "Aligning the new gels", lambda index: self._attempt(fused, index, None), new)
        return self._with_channels({**known, **_all_aligned(dict(zip(new, results, strict=True)))})

    def finished(self, reference: str, warps: list[Warp], frame: Frame) -> Registration:
        return Registration(reference, warps, self._fuse(dict(enumerate(warps)), frame).mean())

    def through_landmarks(self, warps: list[Warp], fused: Fused, landmarks: Sequence[Edit]) -> list[Warp]:
        """Bend each gel's warp through its landmarks, let the images settle the rest, and move its channels along."""
        warps, names = list(warps), self.images.names
        for gel in self.images.gels:
            if not (own := [edit for edit in landmarks if edit["image"] in [names[index] for index in gel]]):
                continue
            lead = warps[gel[0]]
            pairs = np.array([[edit[key] for key in ("x", "y", "image_x", "image_y")] for edit in own], float)
            for edit, pair in zip(own, pairs, strict=True):
                pair[2:] = lead(warps[names.index(edit["image"])].inverse(pair[None, 2:]))[0]
            try:
                bent = honour(lead, pairs)
                settled = self._attempt(fused, gel[0], bent)
                moved = honour(settled, pairs) if isinstance(settled, Warp) else bent
            except InputError as error:
                raise own[-1].error(f"among this gel's landmarks, {error.cause}", error.remedy) from None
            back = lead.inverse(moved.positions.reshape(-1, 2))
            for index in gel:
                warps[index] = moved if index == gel[0] else moved.at(warps[index](back))
        return warps

    def _with_channels(self, warps: dict[int, Warp]) -> list[Warp]:
        """A further channel has its gel's warp, and then its own small offset from the leading channel."""
        others = {index: gel[0] for gel in self.images.gels for index in gel[1:] if index not in warps}

        def offset(index: int) -> Warp:
            lead, shapes = others[index], [self.images.checks[own].shape for own in (others[index], index)]
            unmoved = Warp.identity(shapes[0]) if shapes[0] == shapes[1] else None
            result = self._attempt(self.images.scans[lead], index, unmoved)
            if isinstance(result, AlignmentError):
                raise AlignmentError(result.subject, result.cause, "Check the sheet: both are listed as one gel.")
            return warps[lead].at(result(warps[lead].positions.reshape(-1, 2)))

        found = dict(zip(others, each(self.progress, "Aligning the channels", offset, list(others)), strict=True))
        return [{**warps, **found}[index] for index in range(len(self.images))]

    def _fuse(self, warps: Mapping[int, Warp], frame: Frame) -> Fusion:
        fusion = Fusion(frame, float(np.median([survey.contrast for survey in self.images.surveys])))

        def warped(index: int) -> Warped:
            return self.images.warped(self.engine, index, warps[index], frame)

        for image in each(self.progress, "Fusing the gels", warped, list(warps)):
            fusion = fusion.plus(image)
        return fusion

    def _to_best_reference(self, wanted: str | None) -> tuple[int, Attempts]:
        """The gel with the most clear spots, unless it is itself the odd one out."""
        images, leads = self.images, [gel[0] for gel in self.images.gels]

        def align_all(reference: int) -> Attempts:
            def align(index: int) -> Warp | AlignmentError:
                if index == reference:
                    return Warp.identity(images.surveys[index].frame.scan_shape)
                return self._attempt(images.scans[reference], index, None)

            return dict(zip(leads, each(self.progress, "Aligning the gels", align, leads), strict=True))

        candidates = sorted(leads, key=lambda index: -images.surveys[index].clear_spots)
        if wanted is not None:
            candidates = images.gel_of(wanted)[:1]
        tried: list[tuple[int, int, int, Attempts]] = []
        while candidates and len(tried) < REFERENCES_TRIED:
            results = align_all(reference := candidates.pop(0))
            odd = [index for index, warp in results.items() if not isinstance(warp, Warp) or lies_differently(warp)]
            tried.append((sum(not isinstance(warp, Warp) for warp in results.values()), len(odd), reference, results))
            if len(odd) <= len(leads) / 2:
                break
            candidates = [index for index in candidates if index in odd]
        return min(tried, key=lambda attempt: attempt[:2])[2:]

    def _attempt(self, reference: ScanHandle | Fused, index: int, start: Warp | None) -> Warp | AlignmentError:
        try:
            return self.engine.align(reference, self.images.scans[index], start)
        except AlignmentError as error:
            return error


def _all_aligned(results: Attempts) -> dict[int, Warp]:
    if failures := [result for result in results.values() if isinstance(result, AlignmentError)]:
        raise AlignmentError(", ".join(failure.subject for failure in failures), failures[0].cause, failures[0].remedy)
    return {index: warp for index, warp in results.items() if isinstance(warp, Warp)}
