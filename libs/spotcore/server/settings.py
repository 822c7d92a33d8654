"""A server's settings."""

from pathlib import Path

from pydantic import Field, FilePath

from spotcore.client.settings import SecuritySettings
from spotcore.core.settings import EnvironmentSettings
from spotcore.core.threads import thread_count

USUAL_PORT = 50051  # gRPC's customary one


class ServerSettings(SecuritySettings):
    """Where a server listens, its TLS files, and its limits."""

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


class StudySettings(EnvironmentSettings):
    """How the study service runs what is submitted."""

    studies_at_once: int = Field(1, gt=0)  # one study uses all threads


class InferenceSettings(EnvironmentSettings):
    """Where a service runs the autoencoder."""

    ae_inference: str | None = None  # where spot-model finds that service
    tf_serving: str | None = None
    tf_model: str = "autoencoder"
    tf_model_version: int | None = Field(None, gt=0)
    tf_batch: int = Field(32, gt=0)
    onnx_model: Path | None = None
