"""S3 credentials. Only the settings choose them: nothing is taken from AWS's variables or from instance metadata."""

from pathlib import Path

from minio.credentials.credentials import Credentials
from minio.credentials.providers import Provider, WebIdentityProvider
from urllib3 import PoolManager

from spotcore.core.errors import InputError
from spotcore.storage.settings import StoreSettings


def credentials_of(settings: StoreSettings, pool: PoolManager) -> Provider | None:
    """The source of the credentials that the settings name, or None for an open bucket. ``pool`` reaches STS."""
    access = settings.s3_access_key_file
    secret = settings.s3_secret_key_file
    if identity := settings.s3_web_identity_token_file:
        if access or not (settings.s3_role_arn and settings.s3_sts_endpoint):
            remedy = "Set SPOTCORE_S3_ROLE_ARN and SPOTCORE_S3_STS_ENDPOINT, and no access key."
            raise InputError(identity, "a web identity needs a role, in place of keys", remedy)
        return WebIdentityProvider(
            jwt_provider_func=lambda: {"id_token": identity.read_text().strip()},
            sts_endpoint=settings.s3_sts_endpoint,
            role_arn=settings.s3_role_arn,
            role_session_name="spotcore",
            http_client=pool,
        )
    if access and secret:
        return _KeyFiles(access, secret, settings.s3_session_token_file)
    if given := access or secret or settings.s3_session_token_file:
        remedy = "Set SPOTCORE_S3_ACCESS_KEY_FILE and SPOTCORE_S3_SECRET_KEY_FILE."
        raise InputError(given, "S3 needs both an access key and a secret key", remedy)
    return None


class _KeyFiles(Provider):
    """Read at every request, as temporary keys are replaced while a server runs."""

    def __init__(self, access: Path, secret: Path, session: Path | None) -> None:
        self.access = access
        self.secret = secret
        self.session = session

    def retrieve(self) -> Credentials:
        session_token = self.session.read_text().strip() if self.session else None
        return Credentials(self.access.read_text().strip(), self.secret.read_text().strip(), session_token)
