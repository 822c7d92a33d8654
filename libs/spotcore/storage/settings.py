"""The object store's settings."""

from pathlib import Path

from platformdirs import user_cache_path
from pydantic import Field, FilePath

from spotcore.core.settings import RetrySettings


class StoreSettings(RetrySettings):
    """Where the store is: in a folder, or in S3 if ``s3_endpoint`` is set."""

    store_folder: Path = Field(default_factory=lambda: user_cache_path("spotcore") / "store")
    s3_endpoint: str | None = Field(None, pattern=r"^https?://[^/@\s]+/?$")
    s3_bucket: str = "spotcore"
    s3_prefix: str = Field("", pattern=r"^([\w-][\w.-]*/?)*$")
    s3_region: str = "us-east-1"
    s3_access_key_file: FilePath | None = None
    s3_secret_key_file: FilePath | None = None
    s3_session_token_file: FilePath | None = None
    s3_web_identity_token_file: FilePath | None = None
    s3_role_arn: str | None = None
    s3_sts_endpoint: str | None = Field(None, pattern=r"^https?://[^/@\s]+/?$")
    s3_may_list: bool = True  # without s3:ListBucket, S3 answers 403 for a key that is not there
    s3_ca_file: FilePath | None = None
    max_object_mb: int = Field(1024, gt=0)
