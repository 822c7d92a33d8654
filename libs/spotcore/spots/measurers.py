"""What a measurer is: a way to put a volume on spots whose places the joint fit has settled."""

from typing import TYPE_CHECKING, Protocol

from spotcore.core.arrays import Array
from spotcore.core.errors import PluginError
from spotcore.core.plugins import Registry
from spotcore.spots.models.profiles import MODELS

if TYPE_CHECKING:
    from spotcore.gels.model.scene import Scene


class Measurer(Protocol):
    """A plugin of the group ``spotcore.measurers``."""

    def volumes(self, scene: "Scene") -> Array:
        """For each of ``scene.spots``, the sum of its part of ``scene.gel.signal``."""


MEASURERS: Registry[Measurer] = Registry("measurers")


def load_measurer(name: str | Measurer) -> Measurer:
    """A measurer, or any spot model as one."""
    if not isinstance(name, str):
        return name
    if name in MEASURERS.names():
        return MEASURERS.load(name)
    if name not in MODELS.names():
        raise PluginError(name, "not a measurer", f"Choose from: {', '.join(MEASURERS.names() + MODELS.names())}.")
    return MEASURERS.load("spot-model", model=name)
