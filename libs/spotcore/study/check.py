"""The first stage: read the sheet and every scan. Whatever can be refused is refused here, before the long work."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import TypeVar

import pandas as pd

from spotcore.core.errors import InputError, ScanError
from spotcore.core.progress import Progress, each, silent
from spotcore.core.threads import serial_blas
from spotcore.scans.choice import choose_responses
from spotcore.scans.quality import ScanCheck
from spotcore.scans.stored import check_header
from spotcore.stats.design import make_design
from spotcore.study.context import Context
from spotcore.study.copies import count_copies_once
from spotcore.study.engine import ScanHandle
from spotcore.study.images import StudyImages
from spotcore.study.inputs.edits import Exclude
from spotcore.study.inputs.sheet import read_sheet

NAMES_OFFERED = 3

Item = TypeVar("Item")
Result = TypeVar("Result")


@serial_blas
def check_scans(context: Context, sheet: Path) -> StudyImages:
    """Read the sheet, check the design, and survey each scan.

    Parameters
    ----------
    context : Context
        The engine and the options.
    sheet : Path
        The sample sheet.

    Returns
    -------
    StudyImages
        The scans, without those that cannot be read and that an edit excludes.

    Raises
    ------
    SpotcoreError
        For a bad sheet, design or edit. All unreadable scans are named in one error.
    """
    engine = context.engine
    options = context.options
    samples = read_sheet(sheet, options.question.factor)
    make_design(samples, sheet, options.question)
    engine.check_measurer(options.measurer)
    options.new_edits.check_images(list(samples["name"]))

    if options.reference not in (None, *samples["name"]):
        names = ", ".join(samples["name"][:NAMES_OFFERED])
        raise InputError(
            "--reference", f"the sheet has no image {options.reference!r}", f"Give a name such as {names}."
        )

    excluded = options.all_edits.excluded
    paths = list(samples["path"])
    # With a bad header the run is lost, and the others are read only to name their faults too.
    is_lost = bool(_faults(samples, _attempts(silent, "", check_header, paths), excluded))
    progress = silent if is_lost else context.progress

    def check(path: Path) -> ScanCheck:
        check_header(path)  # here, so that nothing unreadable is sent to a service
        return engine.check(path, options.colour)

    samples, checks = _passed(samples, _attempts(progress, "Checking the scans", check, paths), excluded)

    responses = choose_responses(list(samples["path"]), list(samples["stain"]), checks, options.response)
    samples, findings = count_copies_once(samples, checks)
    scans = [
        ScanHandle(path, response, options.colour) for path, response in zip(samples["path"], responses, strict=True)
    ]
    _, surveys = _passed(samples, _attempts(progress, "Sizing spots and noise", engine.survey, scans), ())
    images = StudyImages(samples, scans, checks, surveys, findings)

    remaining = images.without(excluded)
    if not len(remaining):
        raise options.all_edits.of_kind(Exclude)[-1].error("it leaves no gel")
    make_design(remaining.samples, sheet, options.question)
    return images


def _attempts(
    progress: Progress, stage: str, work: Callable[[Item], Result], items: Sequence[Item]
) -> list[Result | ScanError]:
    def attempt(item: Item) -> Result | ScanError:
        try:
            return work(item)
        except ScanError as error:
            return error

    return list(each(progress, stage, attempt, items))


def _faults(samples: pd.DataFrame, results: Sequence[object], excluded: Collection[str]) -> list[ScanError]:
    named = zip(samples["name"], results, strict=True)
    return [result for name, result in named if isinstance(result, ScanError) and name not in excluded]


def _passed(
    samples: pd.DataFrame, results: Sequence[Result | ScanError], excluded: Collection[str]
) -> tuple[pd.DataFrame, list[Result]]:
    """The rows that have a result, and those results. A fault is raised unless its image is excluded."""
    faults = _faults(samples, results, excluded)
    if len(faults) == 1:
        raise faults[0]
    if faults:
        causes = "; ".join(f"{fault.subject}: {fault.cause.rstrip('.')}" for fault in faults)
        remedies = " ".join(dict.fromkeys(fault.remedy for fault in faults))
        raise ScanError(f"{len(faults)} scans cannot be used", causes, remedies)

    failed = pd.Series([isinstance(result, ScanError) for result in results])
    # An excluded image takes the other channels of its gel along.
    dyed = (samples["dye"] != "") & (samples["gel"] != "")
    failed |= dyed & samples["gel"].isin(samples["gel"][failed & dyed])
    if failed.all():
        raise next(result for result in results if isinstance(result, ScanError))
    passed = [result for result, out in zip(results, failed, strict=True) if not (out or isinstance(result, ScanError))]
    return samples[~failed].reset_index(drop=True), passed
