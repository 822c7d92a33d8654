"""The open command."""

import gc
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options
from spotcore.cli.serve import OBJECTS_PER_COLLECTION


def open_workbench(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of scans, or a study's result folder.")],
    sheet: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The sheet of a result folder, to measure its scans again.")
    ] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="By default any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Whether to start the browser.")] = True,
    server: options.Server = None,
) -> None:
    """Set up, review and hand over a study in the browser.

    Only this machine can reach it. Every edit is saved at once, in FOLDER/workbench.

    Example: spotcore open scans
    """
    from spotcore.cli.console import connected, say
    from spotcore.workbench.launch import launched

    gc.set_threshold(OBJECTS_PER_COLLECTION)
    with connected(server) as client, launched(folder, sheet, port, client) as workbench, suppress(KeyboardInterrupt):
        say(f"The workbench is at {workbench.address}")
        say("Press Ctrl+C to stop it. Edits are saved as you make them.")
        sys.stdout.flush()
        if browser:  # some browsers return only when they close
            threading.Thread(target=webbrowser.open, args=[workbench.first_address], daemon=True).start()
        workbench.serve()
