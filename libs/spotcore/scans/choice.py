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
    looks = [None if own else check.likely_stain for own, check in zip(stains, checks, strict=True)]
    common, odd = majority_stain(looks)
    for place in odd:
        remedy = "Export it as the others were, or give its stain in a sheet's 'stain' column."
        raise odd_one_out(paths[place], looks[place], remedy)
    return [Stain.named(own) if own else given or common or Stain.FLUORESCENT for own in stains]


def majority_stain(looks: Sequence[Stain | None]) -> tuple[Stain | None, list[int]]:
    """The stain that most scans suggest, and the places of those whose spots are the other way round."""
    dark = Counter(stain.dark_spots for stain in looks if stain)
    usual_dark = dark[True] > dark[False]
    votes = Counter(sorted(stain for stain in looks if stain and stain.dark_spots == usual_dark))
    odd = [place for place, stain in enumerate(looks) if stain and stain.dark_spots != usual_dark]
    return votes.most_common(1)[0][0] if votes else None, odd


def odd_one_out(path: Path, looks: Stain | None, remedy: str) -> ScanError:
    return ScanError(path, f"its spots are {_polarity(looks)}, but those of the other scans are not", remedy)


def polarity_findings(names: Sequence[str], checks: Sequence[ScanCheck], used: Sequence[Response]) -> Iterator[Finding]:
    for looks in (Stain.FLUORESCENT, Stain.ABSORBING):
        odd = tuple(
            name
            for name, check, response in zip(names, checks, used, strict=True)
            if check.likely_stain and check.likely_stain.dark_spots == looks.dark_spots != response.dark_spots
        )
        if odd:
            yield Finding(f"The spots look {_polarity(looks)}, but were read the other way round, as asked.", odd)


def _polarity(stain: Stain | None) -> str:
    return "dark" if stain and stain.dark_spots else "bright"
