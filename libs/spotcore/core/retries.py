"""Trying again while a service, the store or TensorFlow Serving is busy or away."""

import itertools
import logging
import random
import time
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from spotcore.core.deadline import CALLER, seconds_left, stop_if_abandoned
from spotcore.core.errors import BusyError, ServiceError

Result = TypeVar("Result")
FIRST_PAUSE_SECONDS = 0.02  # a busy server often has room again at once
LONGEST_PAUSE_SECONDS = 1.0  # so that a service's return is soon noticed
BUSY_FACTOR = 10  # a busy server is known to be alive, so it is worth a longer wait
BRIEF_SECONDS = 3  # outlasts a reconnection
logger = logging.getLogger(__name__)


def retried(attempt: Callable[[], Result], seconds: float) -> Result:
    """Call ``attempt`` until it succeeds, with growing, jittered pauses.

    Parameters
    ----------
    attempt
        Work that can be repeated safely.
    seconds
        How long to go on after its first `ServiceError`; ten times as long after a `BusyError`.

    Returns
    -------
    object
        What ``attempt`` returns. Once the time is up, its last error is raised.
    """
    failing_since = None
    for number in itertools.count():
        try:
            return attempt()
        except (ServiceError, BusyError) as error:
            failing_since = failing_since or time.monotonic()
            waited = time.monotonic() - failing_since
            is_busy = isinstance(error, BusyError)
            if waited >= seconds_left(seconds * BUSY_FACTOR if is_busy else seconds):
                raise
            if waited > BRIEF_SECONDS and not is_busy:
                _say_waiting(error.subject, seconds)
        stop_if_abandoned()
        pause = min(FIRST_PAUSE_SECONDS * 2 ** min(number, 10), LONGEST_PAUSE_SECONDS)
        time.sleep(random.uniform(pause / 2, pause))
    raise AssertionError


def brief_in_a_server(seconds: float) -> float:
    """A server waits only briefly for what it depends on: its caller retries, and may reach a better replica."""
    return min(seconds, BRIEF_SECONDS) if CALLER.get() else seconds


@cache
def _say_waiting(subject: str, seconds: float) -> None:
    logger.warning("Waiting up to %g s for %s.", seconds, subject)
