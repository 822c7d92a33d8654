"""The plugins command."""

from spotcore.cli import options


def plugins(server: options.Server = None) -> None:
    """List the installed plugins, and those that fail to load."""
    from spotcore.cli.console import connected, say
    from spotcore.core.plugins import list_plugins

    with connected(server) as client:
        rows = client.plugins(server[0].rpartition("=")[0]) if client and server else list_plugins()
    for row in rows:
        line = "{kind:<20}{name:<22}{package}".format_map(row)
        if row["problem"]:
            line += f"  FAILS TO LOAD: {row['problem']}"
        say(line)
