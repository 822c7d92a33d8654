"""The store command."""

from pathlib import Path
from typing import Annotated

import typer

from spotcore.cli import options

store = typer.Typer(help="Look after the configured object store.", no_args_is_help=True)
SECONDS_PER_DAY = 86_400


@store.command()
def clean(
    older_than: Annotated[float, typer.Option(min=0, metavar="DAYS", help="Since the object was stored.")] = 7,
) -> None:
    """Remove old objects. Sheets, scans and results under keys of their own are kept."""
    from spotcore.storage.settings import StoreSettings
    from spotcore.storage.store import ObjectStore

    print(f"Objects removed: {ObjectStore(StoreSettings.read()).remove_older(older_than * SECONDS_PER_DAY):,}")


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
