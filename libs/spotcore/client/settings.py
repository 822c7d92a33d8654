"""A client's settings, and those of security that servers share."""

import ipaddress
import re

from pydantic import Field, FilePath

from spotcore.core.errors import InputError
from spotcore.core.settings import EnvironmentSettings, RetrySettings

SHORTEST_TOKEN = 16  # characters; too many to guess, if they are random


class SecuritySettings(EnvironmentSettings):
    """How a client proves itself to a server."""

    mesh: bool = False  # something else encrypts and authenticates
    token_file: FilePath | None = None

    @property
    def tokens(self) -> dict[str, str]:
        """The file's tokens as they are now, each with its caller's name, which may be empty.

        A line is ``TOKEN`` or ``NAME: TOKEN``. With several, a new one can be brought in before the old one goes.
        """
        if not self.token_file:
            return {}
        try:
            text = self.token_file.read_text(errors="replace")
        except OSError as error:
            raise InputError(self.token_file, f"cannot be read ({error.strerror})", "Check the file.") from error
        names = {token: name for name, token in re.findall(r"(?:(\S+):[ \t]+)?(\S+)", text)}
        if not names or any(len(token) < SHORTEST_TOKEN or not token.isascii() for token in names):
            remedy = f"Give {SHORTEST_TOKEN} random characters or more."
            raise InputError(self.token_file, "a token is missing, short or not ASCII", remedy)
        return names


class ClientSettings(SecuritySettings, RetrySettings):
    """A client's TLS files, token, deadline and retries."""

    ca_file: FilePath | None = None
    client_cert_file: FilePath | None = None
    client_key_file: FilePath | None = None
    deadline_seconds: float = Field(600, gt=0)


def is_loopback(host: str) -> bool:
    """Whether a host is certainly this machine. No name but localhost is trusted to be."""
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
