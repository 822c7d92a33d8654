"""Running one stage over all gels, and telling whoever watches."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from spotcore.core.threads import in_parallel

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress = Callable[[str, int, int], None]  # the stage, the items done, and their number


def silent(stage: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


def each(progress: Progress, stage: str, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Do some work on every item, in parallel, and report after each.

    Parameters
    ----------
    progress, stage
        Whom to tell, and what to call the work.
    work, items
        The function, and what to call it on.

    Yields
    ------
    object
        Each result, in the items' order.
    """
    progress(stage, 0, len(items))
    # A single item stays outside the pool, where its own work can use every thread.
    for done, result in enumerate(in_parallel(work, items) if len(items) > 1 else map(work, items), 1):
        progress(stage, done, len(items))
        yield result
