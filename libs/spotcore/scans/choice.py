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
    """A scan's own stain, if not empty, else the one given for the run, else the one that most scans suggest."""
    undecided = [
        (path, check.likely_stain)
        for path, own, check in zip(paths, stains, checks, strict=True)
        if not own and check.likely_stain
    ]
    dark = Counter(stain.dark_spots for _, stain in undecided)
    usual_dark = dark[True] > dark[False]
    for path, stain in undecided:
        if stain.dark_spots != usual_dark:
            cause = f"its spots are {_polarity(stain)}, but those of the other scans are not"
            raise ScanError(path, cause, "Export it as the others were, or give its stain in a sheet's 'stain' column.")
    votes = Counter(sorted(stain for _, stain in undecided))
    common = given or (votes.most_common(1)[0][0] if votes else Stain.FLUORESCENT)
    return [Stain.named(own) if own else common for own in stains]


def polarity_findings(names: Sequence[str], checks: Sequence[ScanCheck], used: Sequence[Response]) -> Iterator[Finding]:
    for looks in (Stain.FLUORESCENT, Stain.ABSORBING):
        odd = tuple(
            name
            for name, check, response in zip(names, checks, used, strict=True)
            if check.likely_stain and check.likely_stain.dark_spots == looks.dark_spots != response.dark_spots
        )
        if odd:
            yield Finding(f"The spots look {_polarity(looks)}, but were read the other way round, as asked.", odd)


def _polarity(stain: Stain) -> str:
    return "dark" if stain.dark_spots else "bright"
