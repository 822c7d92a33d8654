"""The serve, plugins and store commands."""

import gc
import os
from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options

store = typer.Typer(help="Look after the configured object store.", no_args_is_help=True)


def serve(
    services: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[SERVICE]...",
            help="synth, spot-model, ae-inference, array-segmentation, matcher or classifier. By default all.",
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
    gc.set_threshold(2000)  # a long life leaves garbage
    from spotcore.server.runtime import serve, warm
    from spotcore.storage.settings import ServerSettings

    if warm_only:
        warm(services or [])
    else:
        serve(services or [], ServerSettings.read(port=port, host=host))


def plugins(server: options.Server = None) -> None:
    """List the installed plugins, and those that fail to load."""
    from spotcore.cli.console import connected, say
    from spotcore.core.plugins import list_plugins

    with connected(server) as client:
        rows = client.plugins(server[0].rpartition("=")[0]) if client and server else list_plugins()
    for row in rows:
        say(
            "{kind:<20}{name:<22}{package}".format_map(row)
            + f"  FAILS TO LOAD: {row['problem']}" * bool(row["problem"])
        )


@store.command()
def clean(
    older_than: Annotated[float, typer.Option(min=0, metavar="DAYS", help="Since the object was stored.")] = 7,
) -> None:
    """Remove old objects. Sheets, scans and results under keys of their own are kept."""
    from spotcore.storage.settings import StoreSettings
    from spotcore.storage.store import ObjectStore

    print(f"Objects removed: {ObjectStore(StoreSettings.read()).remove_older(older_than * 86_400):,}")


@store.command()
def create() -> None:
    """Make the bucket, if it is not there."""
    from spotcore.storage.buckets import S3Bucket, open_bucket
    from spotcore.storage.settings import StoreSettings

    if isinstance(bucket := open_bucket(StoreSettings.read()), S3Bucket):
        bucket.create()


@store.command()
def put(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", exists=True, file_okay=False, help="A sheet and its scans.")
    ],
    key: Annotated[str, typer.Argument(metavar="KEY", help="The folder in the bucket.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Copy a folder into the bucket."""
    from spotcore.core.errors import OutputError
    from spotcore.storage.buckets import open_bucket
    from spotcore.storage.publishing import BucketFolder, files_below
    from spotcore.storage.settings import StoreSettings

    target = BucketFolder(open_bucket(StoreSettings.read()), key)
    target.check_free(overwrite=overwrite)
    if not overwrite and target.names():
        raise OutputError(key, "the bucket has files there", "Name another key, or pass --overwrite.")
    target.publish(files_below(folder), overwrite=overwrite)


@store.command()
def get(
    key: Annotated[Path, typer.Argument(metavar="KEY", help="A folder in the bucket, such as a study's results.")],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write.")],
    overwrite: options.Overwrite = False,
) -> None:
    """Copy a folder out of the bucket."""
    import shutil

    from spotcore.core.output import check_folder, listed_tables, whole_folder
    from spotcore.core.staging import RECORD
    from spotcore.storage.buckets import open_bucket
    from spotcore.storage.mirror import mirrored
    from spotcore.storage.settings import StoreSettings

    check_folder(out, overwrite=overwrite)
    with mirrored(open_bucket(StoreSettings.read())) as mirror:
        fetched = mirror.fetch(key)
        outdated = listed_tables(out) if (fetched / RECORD).exists() else []
        with whole_folder(out, overwrite=overwrite, outdated=outdated) as folder:
            for path in list(fetched.iterdir()) if fetched.is_dir() else [fetched]:
                shutil.move(path, folder)
