"""Settings from environment variables that start with SPOTCORE_. docs/operating.md lists them."""

from typing import Any, Self

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from spotcore.core.errors import InputError

MEGABYTE = 2**20


class EnvironmentSettings(BaseSettings):
    """The base of all settings. The field ``some_name`` is read from ``SPOTCORE_SOME_NAME``."""

    model_config = SettingsConfigDict(env_prefix="SPOTCORE_", env_ignore_empty=True, frozen=True)

    @classmethod
    def read(cls, **given: Any) -> Self:
        """What is given, and not None, comes before the environment."""
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"SPOTCORE_{str(first['loc'][0]).upper()}", first["msg"], "Correct the setting.") from None


class RetrySettings(EnvironmentSettings):
    """How long to wait for a service or a store that is away."""

    retry_seconds: float = Field(60, ge=0)
