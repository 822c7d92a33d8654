"""The serve command."""

import gc
import os
from typing import Annotated

import typer

OBJECTS_PER_COLLECTION = 2000  # as Python's own: unlike a command, a server lives long enough to leave garbage


def serve(
    services: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SERVICE]...",
            help="synth, spot-model, ae-inference, array-segmentation, matcher, classifier, study or a plugin. "
            "By default all.",
        ),
    ] = None,
    port: Annotated[int | None, typer.Option(metavar="N", help="50051 by default; 0 takes any free one.")] = None,
    host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="127.0.0.1 by default. Others need TLS and authentication.")
    ] = None,
    warm_only: Annotated[bool, typer.Option("--warm-only", help="Compile what they need, and exit.")] = False,
) -> None:
    """Serve over gRPC, until stopped.

    Further settings come from the environment; see docs/operating.md.
    """
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")  # its own lines would not be JSON
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    from spotcore.server.runtime import serve, warm
    from spotcore.server.settings import ServerSettings

    if warm_only:
        warm(services or [])
    else:
        serve(services or [], ServerSettings.read(port=port, host=host))
