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
    from spotcore.client.client import Client


def say(text: object) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(str(text)).encode(encoding, "replace").decode(encoding))


def conclude(notes: Iterable[object], lines: Iterable[str], out: Path) -> None:
    for line in [*(f"Note: {note}" for note in notes), *lines, f"Report: {out / REPORT}"]:
        say(line)


def connected(servers: list[str] | None) -> AbstractContextManager["Client | None"]:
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
