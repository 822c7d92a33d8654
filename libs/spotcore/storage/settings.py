"""Settings of servers, clients and the store, from environment variables that start with SPOTCORE_."""

import ipaddress
from pathlib import Path
from typing import Any, Self

from platformdirs import user_cache_path
from pydantic import Field, FilePath, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from spotcore.core.errors import InputError
from spotcore.core.threads import thread_count

MEGABYTE = 2**20
USUAL_PORT = 50051


class _Environment(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="SPOTCORE_", env_ignore_empty=True, frozen=True)

    @classmethod
    def read(cls, **given: Any) -> Self:
        """What is given, and not None, comes before the environment."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"SPOTCORE_{str(first['loc'][0]).upper()}", first["msg"], "Correct the setting.") from None


class RetrySettings(_Environment):
    retry_seconds: float = Field(60, ge=0)


class StoreSettings(RetrySettings):
    store_folder: Path = Field(default_factory=lambda: user_cache_path("spotcore") / "store")
    s3_endpoint: str | None = Field(None, pattern=r"^https?://[^/@\s]+/?$")
    s3_bucket: str = "spotcore"
    s3_prefix: str = Field("", pattern=r"^([\w-][\w.-]*/?)*$")
    s3_region: str = "us-east-1"
    s3_access_key_file: FilePath | None = None
    s3_secret_key_file: FilePath | None = None
    s3_ca_file: FilePath | None = None
    max_object_mb: int = Field(1024, gt=0)


class _Security(_Environment):
    mesh: bool = False  # something else encrypts and authenticates
    token_file: FilePath | None = None

    @property
    def tokens(self) -> list[str]:
        """One on each line, so that a new one can be brought in before the old one goes."""
        tokens = self.token_file.read_text(errors="replace").split() if self.token_file else []
        if self.token_file and not (tokens and all(len(own) >= 16 and own.isascii() for own in tokens)):
            raise InputError(
                self.token_file, "a token is missing, short or not ASCII", "Give 16 random characters or more."
            )
        return tokens


class ClientSettings(_Security, RetrySettings):
    ca_file: FilePath | None = None
    client_cert_file: FilePath | None = None
    client_key_file: FilePath | None = None
    deadline_seconds: float = Field(600, gt=0)


class ServerSettings(_Security):
    host: str = "127.0.0.1"
    port: int = Field(USUAL_PORT, ge=0, lt=2**16)
    health_port: int = Field(0, ge=0, lt=2**16)  # 0 takes any free port
    metrics_port: int = Field(0, ge=0, lt=2**16)
    tls_cert_file: FilePath | None = None
    tls_key_file: FilePath | None = None
    tls_client_ca_file: FilePath | None = None
    reflection: bool = True
    capacity: int = Field(default_factory=lambda: max(2 * thread_count(), 4), gt=0)
    max_message_mb: int = Field(64, ge=2, le=1024)
    max_call_seconds: float = Field(3600, gt=0)
    drain_delay_seconds: float = Field(0, ge=0)
    drain_seconds: float = Field(100, ge=0)


class InferenceSettings(_Environment):
    ae_inference: str | None = None  # where spot-model finds that service
    tf_serving: str | None = None
    tf_model: str = "autoencoder"
    tf_model_version: int | None = Field(None, gt=0)
    tf_batch: int = Field(32, gt=0)
    onnx_model: Path | None = None


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False
