"""What every stage of a study works with."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from spotcore.core.progress import Progress, each, silent
from spotcore.study.engine import Engine
from spotcore.study.inputs.options import StudyOptions

Item = TypeVar("Item")
Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Context:
    """The engine that does a study's work, the user's choices, and whoever watches.

    Attributes
    ----------
    engine : Engine
        Works in this process, or through the services.
    options : StudyOptions
        What the user chose.
    progress : callable
        Called as ``progress(stage, done, total)``.
    """

    engine: Engine
    options: StudyOptions = field(default_factory=StudyOptions)
    progress: Progress = silent

    def each(self, stage: str, work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        """Work on the items in parallel, and yield the results in their order."""
        return each(self.progress, stage, work, items)
