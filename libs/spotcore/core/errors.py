"""The one family of errors that a user can cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class SpotcoreError(Exception):
    """The base of every error that a user can cause. It reads as one line: what is at fault, why, and what to do.

    Parameters
    ----------
    subject
        What is at fault, such as a file or an option. It is kept as text.
    cause
        What is wrong with it.
    remedy
        What to do, as a sentence.

    Attributes
    ----------
    is_passing : bool
        Whether the same request may well succeed later, as when a service is away.

    Examples
    --------
    >>> import spotcore
    >>> try:
    ...     spotcore.texture_features([], bits=20)
    ... except spotcore.SpotcoreError as error:
    ...     print(error)
    ...     print(error.subject, error.is_passing)
    bits: 20 cannot be used. Give 1 to 10.
    bits False
    """

    is_passing = False  # whether the same request may well succeed later

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        super().__init__(str(subject), cause, remedy)
        self.subject = str(subject)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return printable(f"{self.subject}: {self.cause.rstrip('.')}. {self.remedy}")


class InputError(SpotcoreError, ValueError):
    """An argument or setting that cannot be used."""


class ScanError(SpotcoreError):
    """An image that cannot be read or analysed."""


class TableError(SpotcoreError):
    """A table that cannot be read, or that lacks what is needed."""


class DesignError(SpotcoreError):
    """A study design that cannot answer its question."""


class AlignmentError(SpotcoreError):
    """A gel whose pattern does not match the reference."""


class EditError(SpotcoreError):
    """An edit that cannot be read, or that does not apply."""


class OutputError(SpotcoreError):
    """A result that cannot be written where it was asked for."""


class FormatError(SpotcoreError):
    """A stored file that is damaged, of another kind, or from a later release."""


class LimitError(SpotcoreError):
    """A message or an object that is larger than a service takes."""


class DeadlineError(LimitError):
    """A call that got no answer in time."""

    is_passing = True


class MissingError(SpotcoreError):
    """An object that the store does not have, or not intact."""


class AccessError(SpotcoreError):
    """A caller without the right token."""


class BusyError(SpotcoreError):
    """A service that has no room for another call, or results that another run is replacing."""

    is_passing = True


class ServiceError(SpotcoreError):
    """A service, an object store or TensorFlow Serving that does not answer."""

    is_passing = True


class PluginError(SpotcoreError):
    """A plugin that is unknown or fails to load."""


def check_range(name: str, value: float, lowest: float, highest: float) -> None:
    """Raise `InputError`, naming the argument, unless ``lowest <= value <= highest``."""
    if not lowest <= value <= highest:
        raise InputError(name, f"{value:,} cannot be used", f"Give {lowest:,} to {highest:,}.")


@contextmanager
def misshapen(
    subject: object,
    remedy: str,
    kind: type[SpotcoreError] = InputError,
    cause: str = "it is incomplete or does not add up",
) -> Iterator[None]:
    """Surround code that takes stored or sent data apart: what is missing or of the wrong shape is the data's fault.

    Parameters
    ----------
    subject, remedy, cause
        The parts of the error. Python's own words are added to the cause.
    kind
        The error to raise in place of a KeyError, TypeError, ValueError or the like.
    """
    try:
        yield
    except SpotcoreError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise kind(subject, f"{cause} ({repr(error)[:200]})", remedy) from error


def printable(text: str) -> str:
    """Text on one line, with nothing in it that a terminal would act on."""
    return "".join(character if character.isprintable() else " " for character in text)
