"""The one family of errors that a user can cause."""


class SpotcoreError(Exception):
    """Names what is at fault, why, and what to do, on one line."""

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        super().__init__(str(subject), cause, remedy)
        self.subject, self.cause, self.remedy = str(subject), cause, remedy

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


class PluginError(SpotcoreError):
    """A plugin that is unknown or fails to load."""


def printable(text: str) -> str:
    """Text on one line, with nothing in it that a terminal would act on."""
    return "".join(character if character.isprintable() else " " for character in text)
