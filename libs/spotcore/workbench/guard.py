"""Lets in only the user's own page.

The key is part of every path, and not a cookie, which browsers would also send to other programs on this machine.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
KEY_BYTES = 24
MAX_BODY_BYTES = 100_000_000  # a search engine's export is the largest thing that the page sends
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; sandbox",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


def new_key() -> str:
    """A secret that is safe in a path."""
    return secrets.token_urlsafe(KEY_BYTES)


class Guard:
    """Stands before the application, which lies under ``/key/``.

    Attributes
    ----------
    ticket : str
        Leads to the key once. The browser is started with it, since other users can read a command's arguments.
    """

    def __init__(self, app: ASGIApp, key: str, port: int) -> None:
        self.ticket = new_key()
        self._is_ticket_used = False
        self._app = app
        self._key = key
        self._hosts = (f"{LOOPBACK}:{port}", f"localhost:{port}")

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        await (self._own_answer(scope) or self._app)(scope, receive, send_with_headers)

    def _own_answer(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("The workbench answers only its own page.", 403)
        given = scope["path"].removeprefix("/").partition("/")[0].encode()
        if not self._is_ticket_used and secrets.compare_digest(given, self.ticket.encode()):
            self._is_ticket_used = True
            return RedirectResponse(f"/{self._key}/")
        if not secrets.compare_digest(given, self._key.encode()):
            return PlainTextResponse("Use the whole address that 'spotcore open' printed.", 403)
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return PlainTextResponse(f"That is past the limit of {MAX_BODY_BYTES // 10**6} MB.", 413)
        return None
