"""Who may call, and by what name. Tokens and certificates are read anew, so that they can be replaced while it runs."""

import hmac
import ssl
from typing import Any

import grpc

from spotcore.client.settings import is_loopback
from spotcore.client.status import to_status
from spotcore.core.errors import AccessError, InputError
from spotcore.server.observe import Metrics, log
from spotcore.server.settings import ServerSettings


def caller_of(context: grpc.ServicerContext, settings: ServerSettings) -> str:
    """The name of a call's token, or else the common name of its certificate; empty if it has neither."""
    token_name = _token_name(context.invocation_metadata(), settings) if settings.token_file else ""
    if token_name is None:  # withdrawn since the call was let in
        raise _no_valid_token()
    common_names: Any = context.auth_context().get("x509_common_name", [b""])
    return token_name or str(common_names[0].decode(errors="replace"))


class TokenCheck(grpc.ServerInterceptor):
    """Guards everything on the service port, reflection included."""

    def __init__(self, settings: ServerSettings, metrics: Metrics) -> None:
        self.settings = settings
        self.metrics = metrics

    def intercept_service(self, continuation: Any, handler_call_details: grpc.HandlerCallDetails) -> Any:
        if _token_name(handler_call_details.invocation_metadata, self.settings) is not None:
            return continuation(handler_call_details)
        return grpc.stream_stream_rpc_method_handler(self._refuse)

    def _refuse(self, pieces: Any, context: grpc.ServicerContext) -> Any:
        self.metrics.calls.labels("", "", "UNAUTHENTICATED").inc()
        log("call", code="UNAUTHENTICATED", peer=context.peer())
        context.abort_with_status(to_status(_no_valid_token()))


def server_credentials(settings: ServerSettings) -> grpc.ServerCredentials | None:
    """TLS with the files as they are at each new connection; None for a server without TLS.

    Raises
    ------
    InputError
        If the files cannot be used, or other machines could reach the server without TLS and authentication.
    """
    cert = settings.tls_cert_file
    key = settings.tls_key_file
    clients = settings.tls_client_ca_file
    if not is_loopback(settings.host) and not settings.mesh and not (cert and (settings.tokens or clients)):
        remedy = (
            "Set SPOTCORE_TLS_CERT_FILE and SPOTCORE_TLS_KEY_FILE, with SPOTCORE_TOKEN_FILE or "
            "SPOTCORE_TLS_CLIENT_CA_FILE; or SPOTCORE_MESH=true if a service mesh provides both."
        )
        raise InputError(settings.host, "other machines could reach it, so it needs TLS and authentication", remedy)
    if not (cert or key or clients):
        return None
    if not (cert and key):
        raise InputError(
            "TLS", "it needs a certificate and its key", "Set SPOTCORE_TLS_CERT_FILE and SPOTCORE_TLS_KEY_FILE."
        )

    def configuration() -> grpc.ServerCertificateConfiguration:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
        roots = clients.read_bytes() if clients else None
        return grpc.ssl_server_certificate_configuration([(key.read_bytes(), cert.read_bytes())], roots)

    def renewed() -> Any:
        try:
            return configuration()
        except OSError:  # such as a new certificate whose key has yet to be written
            log("certificate kept", cause=f"{cert} and {key} are no pair")
            return None

    try:
        return grpc.dynamic_ssl_server_credentials(configuration(), renewed, bool(clients))
    except OSError as error:
        raise InputError(cert, f"not a PEM certificate for {key}", "Check both files.") from error


def _token_name(metadata: Any, settings: ServerSettings) -> str | None:
    """Empty for a valid token without a name, and None for an invalid one. A faulty file lets nobody in."""
    given = str(dict(metadata).get("authorization", "")).encode(errors="replace")
    try:
        names = settings.tokens
    except InputError as error:
        log("tokens unusable", cause=error.cause)
        return None
    return next((name for token, name in names.items() if hmac.compare_digest(given, f"Bearer {token}".encode())), None)


def _no_valid_token() -> AccessError:
    return AccessError("server", "no valid token was sent", "Set SPOTCORE_TOKEN_FILE.")
