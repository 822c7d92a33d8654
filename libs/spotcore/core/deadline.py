"""Lets a server stop work that nobody waits for any more. Long loops ask between their steps."""

from contextvars import ContextVar
from typing import Protocol


class Caller(Protocol):
    """The call that a server is working on, as the library sees it."""

    request_id: str
    models: set[str]  # the autoencoders that have run for it
    services: set[tuple[str, str]]  # those that were called for it, each with its software as JSON

    def is_waiting(self) -> bool:
        """Whether the reply is still wanted."""

    def seconds_left(self) -> float:
        """The time until its deadline."""


class Abandoned(BaseException):
    """The caller has gone. Not an Exception, so that no handler of bad input takes it for one."""


CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


def stop_if_abandoned() -> None:
    """Raise `Abandoned` if this work is for a call that was cancelled or ran out of time."""
    if (caller := CALLER.get()) and not caller.is_waiting():
        raise Abandoned


def seconds_left(most: float) -> float:
    """The time to allow for a call made on the caller's behalf: ``most`` seconds, or less if its deadline is nearer."""
    return min(caller.seconds_left(), most) if (caller := CALLER.get()) else most
