"""A gel that does not align is left out, so long as the study still stands without it."""

from collections.abc import Mapping
from dataclasses import dataclass

from spotcore.core.arrays import Array
from spotcore.core.errors import AlignmentError, SpotcoreError
from spotcore.core.findings import Finding
from spotcore.imaging.frame import Frame
from spotcore.matching.warp import Warp
from spotcore.stats.design import Question, make_design
from spotcore.study.context import Context
from spotcore.study.images import StudyImages

RESCUE = "Check that it is the same kind of sample and run. Leave it out, or set three landmarks on it with --edits."


@dataclass(frozen=True, eq=False)
class LeftOut:
    """A gel that a study went on without.

    Attributes
    ----------
    names : tuple of str
        Its images, the leading channel first.
    cause : str
        Why it could not be aligned.
    frame : Frame
        The working pixels of the leading channel's own scan.
    signal : ndarray, shape (rows, columns)
        In that frame, with strong spots near 1; NaN off the gel.
    sigma : float
        Of its typical spot, in the scan's pixels.
    """

    names: tuple[str, ...]
    cause: str
    frame: Frame
    signal: Array
    sigma: float

    @property
    def finding(self) -> Finding:
        """What the user is told first."""
        remedy = "The report shows it: set landmarks there to bring it back, or exclude it."
        return Finding(f"Left out of the study, because {self.cause}. {remedy}", self.names)


def is_enough(images: StudyImages, failures: Mapping[int, AlignmentError], question: Question) -> bool:
    """Whether most gels remain without the images that failed, and still compare a group with the same baseline."""
    remaining = images.without([images.names[index] for index in failures])
    if len(remaining.gels) <= len(images.gels) / 2:
        return False
    try:
        planned, left = (make_design(each.samples, "the sheet", question).groups for each in (images, remaining))
    except SpotcoreError:
        return False
    return left[0] == planned[0] and len(left) >= min(len(planned), 2)


def leave_out(context: Context, images: StudyImages, failures: Mapping[int, AlignmentError]) -> list[LeftOut]:
    """The gels of the images that failed, by their place in ``images``; an `AlignmentError` if too few would remain."""
    if failures and not is_enough(images, failures, context.options.question):
        errors = list(failures.values())
        cause = f"{errors[0].cause}, and too few gels would remain"
        raise AlignmentError(", ".join(error.subject for error in errors), cause, RESCUE)
    gels = []
    for gel in images.gels:
        if failed := [index for index in gel if index in failures]:
            names = tuple(images.names[index] for index in gel)
            survey = images.surveys[gel[0]]
            unmoved = Warp.identity(survey.frame.scan_shape)
            signal = context.engine.warp_image(images.scans[gel[0]], unmoved, survey.frame).on_gel
            gels.append(LeftOut(names, failures[failed[0]].cause, survey.frame, signal, survey.sigma))
    return gels
