"""What the user sees while a command runs."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

from spotcore.core import progress
from spotcore.core.errors import printable
from spotcore.report.page import REPORT

if TYPE_CHECKING:
    from spotcore import Study
    from spotcore.client.client import Client


def say(text: object) -> None:
    """Print one line, with nothing that the terminal would act on or could not show."""
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(str(text)).encode(encoding, "replace").decode(encoding))


def conclude(notes: Iterable[object], lines: Iterable[str], out: Path) -> None:
    """Print a command's notes, then its summary ``lines``, then where in ``out`` its report is."""
    for note in notes:
        say(f"Note: {note}")
    for line in lines:
        say(line)
    say(f"Report: {out / REPORT}")


def conclude_study(study: "Study", out: Path, *more_lines: str) -> None:
    """Print what a study measured and found, then ``more_lines``, then where in ``out`` its report is."""
    from spotcore.report.wording import headline, true_sizes

    first = [gel.finding for gel in study.left_out]
    for finding in first:
        say(finding)
    say(f"Stain: {', '.join(study.images['stain'].unique())}")
    say(f"Measured {len(study.spots):,} spots on {len(study.images)} images.")
    lines = [true_sizes(study.design), headline(study.comparison), *more_lines]
    conclude([*(finding for finding in study.findings if finding not in first), *study.design.notes], lines, out)


def counted(count: int, noun: str) -> str:
    """Such as '1 slide' or '2 slides'."""
    return f"{count:,} {noun}s" if count > 1 else f"{count} {noun}"


def connected(servers: list[str] | None) -> AbstractContextManager["Client | None"]:
    """A context with a client for the ``--server`` options, or with None if there are none."""
    if not servers:
        return nullcontext()
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # an error is one line, and ours
    from spotcore.client.client import Client

    return Client(*servers)


@contextmanager
def progress_bars() -> Iterator[progress.Progress]:
    """A bar for each stage on a terminal; nothing in a pipe or a log."""
    columns = TextColumn("{task.description:<24}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    tasks: dict[str, TaskID] = {}
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bars:

        def show(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield show
