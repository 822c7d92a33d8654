"""Something the user should know about a result that was still worth giving."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A note for the user: its ``text``, and the names of the ``images`` that it concerns, if any."""

    text: str
    images: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{', '.join(self.images)}: {self.text}" if self.images else self.text
