"""Choosing one way to read all scans of a run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from spotcore.core.errors import ScanError
from spotcore.core.findings import Finding
from spotcore.scans.quality import ScanCheck
from spotcore.scans.stain import Response, Stain


def choose_responses(
    paths: Sequence[Path], stains: Sequence[str], checks: Sequence[ScanCheck], given: Response | None
) -> list[Response]:
    """Decide how the stored values of each scan of a run become signal.

    Parameters
    ----------
    paths : sequence of Path
        The scans.
    stains : sequence of str
        The stain that the sample sheet states for each, or "". It comes first.
    checks : sequence of ScanCheck
        What each scan looks like. The stain that most suggest comes last.
    given : Stain or Calibration, optional
        The user's choice for the whole run.

    Returns
    -------
    list of Stain or Calibration

    Raises
    ------
    ScanError
        If a scan with no stated stain has dark spots where most have bright ones, or the reverse.
    """
    suggested = [None if stated else check.likely_stain for stated, check in zip(stains, checks, strict=True)]
    common, opposite = majority_stain(suggested)
    if opposite:
        remedy = "Export it as the others were, or give its stain in a sheet's 'stain' column."
        raise odd_one_out(paths[opposite[0]], suggested[opposite[0]], remedy)
    return [Stain.named(stated) if stated else given or common or Stain.FLUORESCENT for stated in stains]


def majority_stain(suggested: Sequence[Stain | None]) -> tuple[Stain | None, list[int]]:
    """The stain that most scans suggest, and the places of those whose spots are the other way round."""
    dark = Counter(stain.dark_spots for stain in suggested if stain)
    usual_dark = dark[True] > dark[False]
    votes = Counter(sorted(stain for stain in suggested if stain and stain.dark_spots == usual_dark))
    opposite = [place for place, stain in enumerate(suggested) if stain and stain.dark_spots != usual_dark]
    return votes.most_common(1)[0][0] if votes else None, opposite


def odd_one_out(path: Path, suggested: Stain | None, remedy: str) -> ScanError:
    """The error for a scan whose spots are dark where the others' are bright, or the reverse."""
    return ScanError(path, f"its spots are {_polarity(suggested)}, but those of the other scans are not", remedy)


def polarity_findings(names: Sequence[str], checks: Sequence[ScanCheck], used: Sequence[Response]) -> Iterator[Finding]:
    """Name the scans that look the opposite of how the user had them read."""
    for apparent in (Stain.FLUORESCENT, Stain.ABSORBING):
        misread = tuple(
            name
            for name, check, response in zip(names, checks, used, strict=True)
            if check.likely_stain and check.likely_stain.dark_spots == apparent.dark_spots != response.dark_spots
        )
        if misread:
            yield Finding(
                f"The spots look {_polarity(apparent)}, but were read the other way round, as asked.", misread
            )


def _polarity(suggested: Stain | None) -> str:
    return "dark" if suggested and suggested.dark_spots else "bright"
