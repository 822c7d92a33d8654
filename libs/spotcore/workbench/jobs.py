"""Long work, done in turn behind the page, with its progress."""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from spotcore.core.deadline import Abandoned
from spotcore.core.errors import SpotcoreError
from spotcore.core.progress import Progress
from spotcore.core.threads import serial_blas

OUR_FAULT = "That failed through a fault in spotcore. The terminal has the details. Your edits are safe."

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class Job:
    """One piece of work, and how far it is."""

    title: str
    can_cancel: bool
    stage: str = ""
    done: int = 0
    total: int = 0
    cancelled: threading.Event = field(default_factory=threading.Event)

    def report(self, stage: str, done: int, total: int) -> None:
        """Its `Progress`. This is also where cancelled work stops."""
        if self.cancelled.is_set():
            raise Abandoned
        self.stage = stage
        self.done = done
        self.total = total


class Jobs:
    """A queue with one worker.

    Attributes
    ----------
    problem : str
        Why the latest job failed; empty if it did not.
    """

    def __init__(self) -> None:
        self.problem = ""
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="workbench")
        self._unfinished: list[Job] = []

    @property
    def status(self) -> dict[str, object] | None:
        """Of the job in hand, for the page; None when idle."""
        job = next(iter(self._unfinished.copy()), None)
        if job is None:
            return None
        return {
            "title": job.title,
            "canCancel": job.can_cancel,
            "stage": job.stage,
            "done": job.done,
            "total": job.total,
        }

    def has(self, title: str) -> bool:
        """Whether such a job is in hand or waiting."""
        return any(job.title == title for job in self._unfinished.copy())

    def start(self, title: str, work: Callable[[Progress], object], *, can_cancel: bool = False) -> None:
        """Queue ``work``, which is called with its progress."""
        job = Job(title, can_cancel)
        self._unfinished.append(job)
        self._worker.submit(self._run, job, work)

    def cancel(self) -> None:
        """Stop those that can be cancelled, at their next step."""
        for job in self._unfinished.copy():
            if job.can_cancel:
                job.cancelled.set()

    def close(self) -> None:
        """Stop all, and wait until the one in hand has cleared up."""
        for job in self._unfinished.copy():
            job.cancelled.set()
        self._worker.shutdown(cancel_futures=True)

    def _run(self, job: Job, work: Callable[[Progress], object]) -> None:
        self.problem = ""
        try:
            with serial_blas:
                job.report("", 0, 0)
                work(job.report)
        except Abandoned:
            pass
        except SpotcoreError as error:
            self.problem = str(error)
        except Exception:
            logger.exception("%s failed", job.title)
            self.problem = OUR_FAULT
        finally:
            self._unfinished.remove(job)
