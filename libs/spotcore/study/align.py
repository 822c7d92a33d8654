"""The second stage: bring all gels of a study into one frame. Each gel is aligned by its leading channel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from spotcore.core.arrays import Array
from spotcore.core.errors import AlignmentError, EditError, InputError
from spotcore.core.threads import serial_blas
from spotcore.imaging.frame import Frame
from spotcore.matching.agreement import DOUBTFUL
from spotcore.matching.warp import NO_LANDMARKS, Warp
from spotcore.study.context import Context
from spotcore.study.engine import Fused, ScanHandle
from spotcore.study.fuse import fuse_gels
from spotcore.study.images import StudyImages
from spotcore.study.inputs.edits import OTHER_STUDY, Edits, Landmark
from spotcore.study.left_out import LeftOut, is_enough, leave_out
from spotcore.study.stored import StudyState
from spotcore.study.whole_gel import extend_warps, whole_frame

REFERENCES_TRIED = 3
TURNED_DEGREES = 30  # no gel run as the others were lies this far round
SLIP_SIGMAS = 1.5  # a landmark that moves a spot this far takes it off its own place
GUIDING_GELS = 0.25  # the share of the other gels that must show a place for a warp to be refined there

Attempts = dict[int, Warp | AlignmentError]


@dataclass(frozen=True, eq=False)
class Alignment:
    """Where each image lies against the reference.

    Attributes
    ----------
    images : StudyImages
        The study's images, without those that are excluded or left out.
    reference : str
        The image that set the frame. It may have left the study since.
    frame : Frame
        The reference's working pixels, and as many more as half of the gels reach.
    warps : list of Warp
        From the reference to each of ``images``.
    left_out : list of LeftOut
        The gels that did not align.
    """

    images: StudyImages
    reference: str
    frame: Frame
    warps: list[Warp]
    left_out: list[LeftOut]

    @property
    def warps_by_hash(self) -> dict[str, Warp]:
        """By the SHA-256 of each scan's file, by which a later run knows the scan again."""
        return {check.sha256: warp for check, warp in zip(self.images.checks, self.warps, strict=True)}


def lies_differently(warp: Warp) -> bool:
    return warp.mirrored or abs(warp.degrees) > TURNED_DEGREES


@serial_blas
def align_images(context: Context, images: StudyImages, previous: StudyState | None) -> Alignment:
    """Find a warp for every image. Scans that ``previous`` had keep theirs, unless a new landmark bends it.

    Parameters
    ----------
    context : Context
        The engine, and the options with their edits.
    images : StudyImages
        The checked scans.
    previous : StudyState or None
        Without it, a reference is chosen, and landmarks serve only where too few gels align without them.

    Returns
    -------
    Alignment

    Raises
    ------
    AlignmentError
        If too few gels remain without those that do not match the others. It names them.
    EditError
        For edits made on another reference, or a landmark that the images contradict.
    """
    if previous is None:
        return _to_new_reference(context, images)

    edits = context.options.all_edits
    _check_reference(context, images, previous.reference, "the study that is continued lies on")
    images = images.without(edits.excluded)
    known = {
        index: previous.warps[check.sha256]
        for index, check in enumerate(images.checks)
        if check.sha256 in previous.warps
    }
    new_gels = [gel[0] for gel in images.gels if gel[0] not in known]

    def align(index: int) -> Warp | AlignmentError:
        return _rescued(context, images, previous.fused, index, _attempt(context, previous.fused, images.scans[index]))

    found = dict(zip(new_gels, context.each("Aligning the new gels", align, new_gels), strict=True))
    new_names = {images.names[index] for index in new_gels}
    images, warps, left_out = _without_failures(context, images, {**known, **found})

    # A stored warp already passes through the landmarks of its own study.
    newly_marked = {edit.image for edit in context.options.new_edits.of_kind(Landmark)}
    for gel in images.gels:
        names = [images.names[index] for index in gel]
        landmarks = _landmarks_on(edits, names)
        if landmarks and previous.reference in names:
            raise landmarks[0].error("that is the reference gel, which is not warped", "Set it on the other gel.")
        if landmarks and (names[0] in new_names or newly_marked.intersection(names)):
            # Against the other gels alone, since a gel agrees with any warp of its own.
            others = {index: warp for index, warp in warps.items() if index not in gel}
            fused = fuse_gels(context, images, others, previous.fused.frame).mean() if others else previous.fused
            warps |= _through_landmarks(context, images, gel, warps, fused, landmarks)
    in_order = [warps[index] for index in range(len(images))]
    return Alignment(images, previous.reference, previous.fused.frame, in_order, left_out)


def _to_new_reference(context: Context, images: StudyImages) -> Alignment:
    """Align every gel to a reference, then again to the fusion of all the others, which has more of its spots."""
    reference, first = _to_best_reference(context, images, _wanted_reference(context, images))
    reference_name = images.names[reference]
    aligned = _warps_among(first)
    frame = whole_frame(images, reference, aligned)
    aligned = extend_warps(context, images, reference, aligned, frame)
    everyone = fuse_gels(context, images, aligned, frame)

    def again(index: int) -> Warp | AlignmentError:
        scan = images.scans[index]
        if index == reference:
            return first[index]
        if index not in aligned:
            return _attempt(context, everyone.mean(GUIDING_GELS), scan)
        # Without the gel itself, which would agree with any warp of its own.
        others = everyone.plus(context.engine.warp_image(scan, aligned[index], frame), sign=-1)
        result = _attempt(context, others.mean(GUIDING_GELS), scan, aligned[index])
        return result if isinstance(result, Warp) else aligned[index]

    leads = dict(zip(first, context.each("Refining the warps", again, list(first)), strict=True))
    excluded = {images.gel_of(name)[0] for name in context.options.all_edits.excluded if name in images.names}
    failures = {index: error for index, error in _failures_among(leads).items() if index not in excluded}
    # Edits name the spots of the study that went on without a gel, so landmarks wait, unless there was no such study.
    if failures and not is_enough(images, failures, context.options.question):
        leads |= {index: _rescued(context, images, everyone.mean(), index, error) for index, error in failures.items()}
    images, warps, left_out = _without_failures(context, images, leads)
    return Alignment(images, reference_name, frame, [warps[index] for index in range(len(images))], left_out)


def _wanted_reference(context: Context, images: StudyImages) -> str | None:
    """The image that the user named, or that the edits were made on."""
    edited = context.options.all_edits.reference
    if context.options.reference not in (None, *images.names):
        raise InputError("--reference", "that image is excluded, and cannot be read", "Name another.")
    if edited is not None and edited not in images.names:
        raise EditError("edits", f"they were made on {edited!r}, which the sheet lacks", OTHER_STUDY)
    if edited is not None:
        _check_reference(context, images, edited, "the edits were made on")
    return context.options.reference or edited


def _check_reference(context: Context, images: StudyImages, settled: str, words: str) -> None:
    chosen = context.options.reference
    if chosen not in (None, settled, *(images.names[index] for index in images.gel_of(settled))):
        raise InputError("--reference", f"{words} {settled!r}, and not on {chosen!r}", "Leave the option out.")


def _to_best_reference(context: Context, images: StudyImages, wanted: str | None) -> tuple[int, Attempts]:
    """The undamaged gel with the most clear spots, unless it is itself the odd one out."""
    leads = [gel[0] for gel in images.gels]

    def align_all(reference: int) -> Attempts:
        def align(index: int) -> Warp | AlignmentError:
            if index == reference:
                return Warp.identity(images.surveys[index].frame.scan_shape)
            return _attempt(context, images.scans[reference], images.scans[index])

        return dict(zip(leads, context.each("Aligning the gels", align, leads), strict=True))

    candidates = sorted(leads, key=lambda at: (images.checks[at].damaged_share > 0, -images.surveys[at].clear_spots))
    if wanted is not None:
        candidates = images.gel_of(wanted)[:1]
    tried: dict[int, Attempts] = {}
    faults: dict[int, tuple[int, int]] = {}
    while candidates and len(tried) < REFERENCES_TRIED:
        reference = candidates.pop(0)
        tried[reference] = align_all(reference)
        failed = [index for index, warp in tried[reference].items() if not isinstance(warp, Warp)]
        turned = [
            index for index, warp in tried[reference].items() if isinstance(warp, Warp) and lies_differently(warp)
        ]
        faults[reference] = len(failed), len(turned)
        if len(failed) + len(turned) <= len(leads) / 2:
            break
        candidates = [index for index in candidates if index in failed + turned]
    best = min(faults, key=lambda index: faults[index])
    return best, tried[best]


def _without_failures(
    context: Context, images: StudyImages, attempts: Attempts
) -> tuple[StudyImages, dict[int, Warp], list[LeftOut]]:
    """The gels of which every channel aligns, the warps of their images, and the other gels but for excluded ones."""
    attempts = attempts | _channels(context, images, _warps_among(attempts))
    by_name = {images.names[index]: result for index, result in attempts.items()}
    failed = [images.names[index] for index in _failures_among(attempts)]
    excluded = context.options.all_edits.excluded
    wanted = images.without(
        [name for name in excluded if any(images.names[at] in failed for at in images.gel_of(name))]
    )
    failures = _failures_among({index: by_name[name] for index, name in enumerate(wanted.names) if name in by_name})
    left_out = leave_out(context, wanted, failures)
    remaining = images.without(failed)
    return remaining, _warps_among({index: by_name[name] for index, name in enumerate(remaining.names)}), left_out


def _channels(context: Context, images: StudyImages, warps: Mapping[int, Warp]) -> Attempts:
    """A further channel has its gel's warp, and then its own small offset from the leading channel."""
    leads = {index: gel[0] for gel in images.gels for index in gel[1:] if gel[0] in warps and index not in warps}

    def with_offset(index: int) -> Warp | AlignmentError:
        lead = leads[index]
        shape = images.checks[lead].shape
        unmoved = Warp.identity(shape) if shape == images.checks[index].shape else None
        offset = _attempt(context, images.scans[lead], images.scans[index], unmoved)
        if isinstance(offset, AlignmentError):
            cause = f"{images.names[index]} does not match {images.names[lead]}, which the sheet lists as the same gel"
            return AlignmentError(offset.subject, cause, "Check the sheet.")
        return warps[lead].at(offset(warps[lead].positions.reshape(-1, 2)))

    return dict(zip(leads, context.each("Aligning the channels", with_offset, list(leads)), strict=True))


def _landmarks_on(edits: Edits, names: Sequence[str]) -> list[Landmark]:
    return [edit for edit in edits.of_kind(Landmark) if edit.image in names]


def _pairs(landmarks: Sequence[Landmark]) -> Array:
    return np.array([[edit.x, edit.y, edit.image_x, edit.image_y] for edit in landmarks], float)


def _rescued(
    context: Context, images: StudyImages, fused: Fused, index: int, result: Warp | AlignmentError
) -> Warp | AlignmentError:
    """A gel that did not align is tried again from its landmarks, if it has any."""
    names = [images.names[channel] for channel in images.gel_of(images.names[index])]
    landmarks = _landmarks_on(context.options.all_edits, names)
    if isinstance(result, Warp) or not landmarks:
        return result
    try:
        return _attempt(context, fused, images.scans[index], None, _pairs(landmarks))
    except InputError as error:
        raise landmarks[-1].error(f"among this gel's landmarks, {error.cause}", error.remedy) from None


def _through_landmarks(
    context: Context,
    images: StudyImages,
    gel: list[int],
    warps: Mapping[int, Warp],
    fused: Fused,
    landmarks: list[Landmark],
) -> dict[int, Warp]:
    """Bend a gel's warp through its landmarks, let the images settle the rest, and move its channels along."""
    lead = warps[gel[0]]
    pairs = _pairs(landmarks)
    for edit, pair in zip(landmarks, pairs, strict=True):
        marked = warps[images.names.index(edit.image)]
        pair[2:] = lead(marked.inverse(pair[None, 2:]))[0]
    try:
        bent = context.engine.align(fused, images.scans[gel[0]], lead, pairs)
    except InputError as error:
        raise landmarks[-1].error(f"among this gel's landmarks, {error.cause}", error.remedy) from None

    places = pairs[:, :2]
    misses = np.hypot(*(lead(places) - pairs[:, 2:]).T)
    slipped = misses > SLIP_SIGMAS * images.surveys[gel[0]].sigma
    slipped &= (lead.confidence(places) > DOUBTFUL) & (bent.confidence(places) < DOUBTFUL)
    if slipped.any():
        first = int(slipped.argmax())
        cause = f"the spots there match {misses[first]:.0f} px away, and this landmark would take them off their place"
        raise landmarks[first].error(cause, "Set it on the centre of one spot on both gels, or remove it.")

    on_reference = lead.inverse(bent.positions.reshape(-1, 2))
    return {gel[0]: bent} | {index: bent.at(warps[index](on_reference)) for index in gel[1:]}


def _attempt(
    context: Context,
    reference: ScanHandle | Fused,
    scan: ScanHandle,
    start: Warp | None = None,
    landmarks: Array = NO_LANDMARKS,
) -> Warp | AlignmentError:
    try:
        return context.engine.align(reference, scan, start, landmarks)
    except AlignmentError as error:
        return error


def _warps_among(attempts: Attempts) -> dict[int, Warp]:
    return {index: result for index, result in attempts.items() if isinstance(result, Warp)}


def _failures_among(attempts: Attempts) -> dict[int, AlignmentError]:
    return {index: result for index, result in attempts.items() if isinstance(result, AlignmentError)}
