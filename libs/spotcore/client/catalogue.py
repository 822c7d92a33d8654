"""The services that a client can call: those whose stubs are entry points of ``spotcore.service_protos``.

Only the stubs are imported, so a client needs none of the libraries that a service works with.
"""

import logging
from functools import cache
from importlib.metadata import entry_points

from google.protobuf.descriptor import MethodDescriptor

from spotcore.core.errors import InputError

GROUP = "spotcore.service_protos"
PACKAGE = "spotcore.api.v1"  # of spotcore's own protos
logger = logging.getLogger(__name__)


@cache
def service_methods() -> dict[str, list[MethodDescriptor]]:
    """The RPCs of each installed service, by its name. Stubs that fail to load are logged and stop nothing."""
    methods = {}
    for entry in entry_points(group=GROUP):
        try:
            services = entry.load().DESCRIPTOR.services_by_name.values()
        except Exception as error:
            logger.warning("%s: its stubs failed to load (%r). Reinstall or remove its package.", entry.name, error)
        else:
            methods[entry.name] = [method for service in services for method in service.methods]
    return methods


def find_method(rpc: str) -> tuple[str, MethodDescriptor]:
    """Look an RPC up by its name.

    Parameters
    ----------
    rpc
        'Rpc' or 'SERVICE/Rpc'. Installing a plugin never changes what the name of a built-in RPC means.

    Returns
    -------
    service, method
        The service's name, as ``--server`` takes it, and the RPC's descriptor.

    Raises
    ------
    InputError
        If no service has the RPC, or several plugins do.
    """
    matches = {
        service: method
        for service, methods in service_methods().items()
        for method in methods
        if rpc in (method.name, f"{service}/{method.name}")
    }
    if not matches:
        raise InputError(rpc, "no installed service has that RPC", f"See the protos of {', '.join(service_methods())}.")
    for service, method in matches.items():
        if len(matches) == 1 or method.containing_service.file.package == PACKAGE:
            return service, method
    choices = " or ".join(f"{service}/{rpc}" for service in sorted(matches))
    raise InputError(rpc, "several services have that RPC", f"Call it as {choices}.")
