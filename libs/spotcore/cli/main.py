"""The commands. Each imports the library only when it runs, so that --help is quick."""

import atexit
import gc
import logging
import signal
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from spotcore.cli import (
    array,
    audit,
    classify,
    compare,
    coverage,
    demo,
    detect,
    export,
    figure,
    link,
    match,
    pick,
    plugins,
    runs,
    serve,
    store,
    study,
    synth,
    train,
    workbench,
)
from spotcore.core.errors import SpotcoreError

OUR_FAULT = 1  # as Python exits after a traceback
BAD_INPUT = 2
PASSING_FAULT = 75  # EX_TEMPFAIL of sysexits.h
OBJECTS_PER_COLLECTION = 100_000  # new objects between garbage collections; Python's own is 700 to 2,000

app = typer.Typer(
    help="Analyse 2-D gels and spotted arrays, unattended. Start with 'spotcore demo'.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"spotcore {version('spotcore')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


app.command("open")(workbench.open_workbench)
for command in (
    demo.demo,
    study.study,
    audit.audit,
    detect.detect,
    match.match,
    compare.compare,
    classify.classify,
    array.array,
    figure.figure,
    export.export,
    link.link,
    pick.pick,
    coverage.coverage,
    train.train,
    serve.serve,
    plugins.plugins,
):
    app.command()(command)
app.add_typer(synth.synth, name="synth")
app.add_typer(runs.runs, name="runs")
app.add_typer(store.store, name="store")


class _PrintedLog(logging.Handler):
    """Prints notices, such as that loops are being compiled. Standard error is kept for errors."""

    def emit(self, record: logging.LogRecord) -> None:
        if not logging.root.handlers:  # a server has its own log
            print(record.getMessage(), flush=True)


def main() -> None:
    """Run the command that the process was given. An error that a user can cause becomes one line and a status."""
    # As an exception, a kill unwinds through the code that removes unfinished output.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Imports make many objects and no garbage; looking for it among them takes a fifth of a short run.
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)
    for source in ("spotcore.core.kernels", "spotcore.core.retries"):
        logging.getLogger(source).addHandler(_PrintedLog())
    try:
        app(prog_name="spotcore")
    except SpotcoreError as error:
        print(f"spotcore: {error}", file=sys.stderr)
        sys.exit(_exit_status(error))


def _exit_status(error: SpotcoreError) -> int:
    if error.is_passing:
        return PASSING_FAULT
    return OUR_FAULT if type(error) is SpotcoreError else BAD_INPUT
