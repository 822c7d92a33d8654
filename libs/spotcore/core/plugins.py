"""Plugins are entry points; the built-in ones register as a third party's do."""

import logging
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from inspect import signature
from typing import Generic, TypeVar

from spotcore.core.errors import InputError, PluginError, SpotcoreError

Plugin = TypeVar("Plugin")
KINDS = (
    "classifiers",
    "detectors",
    "inference_backends",
    "matchers",
    "measurers",
    "scan_readers",
    "segmenters",
    "services",
    "spot_models",
)
logger = logging.getLogger(__name__)


class Registry(Generic[Plugin]):
    """The plugins of the entry point group ``spotcore.<kind>``. Each names a class, whose arguments are options."""

    def __init__(self, kind: str) -> None:
        self.kind = kind

    @cached_property
    def _entries(self) -> dict[str, EntryPoint]:
        return {entry.name: entry for entry in entry_points(group=f"spotcore.{self.kind}")}

    def names(self) -> list[str]:
        """The installed plugins' names, in order. None is imported."""
        return sorted(self._entries)

    def load(self, name: str, /, **options: object) -> Plugin:
        """Import a plugin and make an instance of it.

        Parameters
        ----------
        name, **options
            Its entry point's name, and its arguments.

        Returns
        -------
        object
            The plugin.

        Raises
        ------
        PluginError
            If it is unknown or fails to load.
        InputError
            If it has no such option.
        """
        if name not in self._entries:
            kind = self.kind.replace("_", " ")
            raise PluginError(name, f"not among the installed {kind}", f"Choose from: {', '.join(self.names())}.")
        try:
            factory = self._entries[name].load()
            if unknown := sorted(set(options) - set(signature(factory).parameters)):
                raise InputError(name, f"it has no option {unknown[0]!r}", "Leave the option out.")
            plugin: Plugin = factory(**options)
        except SpotcoreError:
            raise
        except Exception as error:
            cause = f"the plugin failed to load ({error!r})"
            raise PluginError(name, cause, "Reinstall or remove its package.") from error
        return plugin

    @cached_property
    def working(self) -> dict[str, Plugin]:
        """Every plugin that loads. A broken one is named in the log and stops nothing."""
        plugins = {}
        for name in self.names():
            try:
                plugins[name] = self.load(name)
            except SpotcoreError as error:
                logger.warning("%s", error)
        return plugins


def list_plugins() -> list[dict[str, str]]:
    """The kind, name and package of each, and its ``problem`` if it cannot be imported."""
    rows = []
    for kind in KINDS:
        for entry in sorted(entry_points(group=f"spotcore.{kind}"), key=lambda entry: entry.name):
            row = {"kind": kind, "name": entry.name, "package": entry.dist.name if entry.dist else "", "problem": ""}
            try:
                entry.load()
            except Exception as error:
                row["problem"] = repr(error)
            rows.append(row)
    return rows
