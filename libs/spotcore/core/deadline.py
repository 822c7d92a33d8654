"""Lets a server stop work that nobody waits for any more. Long loops ask between their steps."""

from contextvars import ContextVar
from typing import Protocol


class Caller(Protocol):
    request_id: str
    models: set[str]  # the autoencoders that have run for it
    services: set[tuple[str, str]]  # those that were called for it, each with its software as JSON

    def is_waiting(self) -> bool: ...

    def seconds_left(self) -> float: ...


class Abandoned(BaseException):
    """Not an Exception, so that no handler of bad input takes it for one."""


CALLER: ContextVar[Caller | None] = ContextVar("caller", default=None)


def stop_if_abandoned() -> None:
    if (caller := CALLER.get()) and not caller.is_waiting():
        raise Abandoned


def seconds_left(most: float) -> float:
    """For a call made on the caller's behalf."""
    return min(caller.seconds_left(), most) if (caller := CALLER.get()) else most
