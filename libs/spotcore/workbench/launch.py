"""Serving a folder's workbench to this machine's browser."""

import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

import uvicorn

from spotcore.core.errors import InputError
from spotcore.study.engine import Engine
from spotcore.workbench.bench import Workbench
from spotcore.workbench.guard import LOOPBACK, Guard, new_key
from spotcore.workbench.places import WORK, claimed, find_review
from spotcore.workbench.routes import application
from spotcore.workbench.scans import SUFFIXES, scan_files

CLOSING_SECONDS = 2  # that requests in hand get to finish


@dataclass(frozen=True)
class Launched:
    """A workbench whose port is open. Requests wait until `serve` is called.

    Attributes
    ----------
    address : str
        With the key.
    first_address : str
        Works once, and leads to ``address``.
    """

    address: str
    first_address: str
    server: uvicorn.Server
    listener: socket.socket

    def serve(self) -> None:
        """Answer until the process is interrupted."""
        self.server.run([self.listener])


@contextmanager
def launched(
    folder: Path, sheet: Path | None = None, port: int = 0, engine: Engine | None = None
) -> Iterator[Launched]:
    """Open a folder of scans or of results, on loopback only.

    Parameters
    ----------
    folder : Path
    sheet : Path, optional
        The sheet of a result folder, so that its scans can be measured again.
    port : int, optional
        By default any free one.
    engine : Engine, optional
        By default the work is done in this process.

    Raises
    ------
    SpotcoreError
        If the folder holds neither, is open already, or cannot be written to; or if the port is taken.
    """
    if not folder.is_dir():
        raise InputError(folder, "no such folder", "Name a folder of scans, or of results.")
    folder = folder.resolve()
    places = find_review(folder, sheet)
    if places is None and not scan_files(folder):
        raise InputError(folder, "it holds no scans and no results", f"Scans end in: {', '.join(SUFFIXES)}.")
    with ExitStack() as stack:
        stack.enter_context(claimed(folder / WORK, folder))
        if places and not places.work.is_relative_to(folder / WORK):
            stack.enter_context(claimed(places.work, folder))
        listener = stack.enter_context(_listener(port))
        bench = Workbench(folder, places, engine)
        stack.callback(bench.jobs.close)
        key = new_key()
        port = listener.getsockname()[1]
        guard = Guard(application(bench, key), key, port)
        config = uvicorn.Config(
            guard,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=CLOSING_SECONDS,
        )
        origin = f"http://{LOOPBACK}:{port}"
        yield Launched(f"{origin}/{key}/", f"{origin}/{guard.ticket}", uvicorn.Server(config), listener)


def _listener(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise InputError(
            "--port", f"{port} cannot be used ({error.strerror})", "Leave it out for a free one."
        ) from error
