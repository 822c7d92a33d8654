"""A client's settings, and those of security that servers share."""

import ipaddress

from pydantic import Field, FilePath

from spotcore.core.errors import InputError
from spotcore.core.settings import EnvironmentSettings, RetrySettings

SHORTEST_TOKEN = 16  # characters; too many to guess, if they are random


class SecuritySettings(EnvironmentSettings):
    """How a client proves itself to a server."""

    mesh: bool = False  # something else encrypts and authenticates
    token_file: FilePath | None = None

    @property
    def tokens(self) -> list[str]:
        """One on each line, so that a new one can be brought in before the old one goes."""
        tokens = self.token_file.read_text(errors="replace").split() if self.token_file else []
        if self.token_file and not (
            tokens and all(len(token) >= SHORTEST_TOKEN and token.isascii() for token in tokens)
        ):
            raise InputError(
                self.token_file,
                "a token is missing, short or not ASCII",
                f"Give {SHORTEST_TOKEN} random characters or more.",
            )
        return tokens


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
