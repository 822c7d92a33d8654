"""The two services that every server has."""

from collections.abc import Iterator
from pathlib import Path

from spotcore.api.v1 import common_pb2
from spotcore.core.files import pieces_of
from spotcore.core.plugins import list_plugins
from spotcore.rpc.service import Call, Reply, Service


class Objects(Service):
    """Uploads and downloads of files, which are named by the hash of their content."""

    descriptor = common_pb2.DESCRIPTOR.services_by_name["ObjectService"]

    def upload(self, call: Call, requests: Iterator[common_pb2.UploadRequest]) -> Reply:
        return {"object": common_pb2.ObjectRef(sha256=call.store.put(request.data for request in requests))}

    def download(self, call: Call, object: Path) -> Iterator[Reply]:
        return ({"data": piece} for piece in pieces_of(object))

    def has_object(self, call: Call, sha256: str) -> Reply:
        return {"present": call.store.has(sha256)}

    def delete_object(self, call: Call, sha256: str) -> Reply:
        call.store.remove(sha256)
        return {}


class Plugins(Service):
    """Lists the plugins that are installed where the server runs."""

    descriptor = common_pb2.DESCRIPTOR.services_by_name["PluginService"]

    def list_plugins(self, call: Call) -> Reply:
        return {"plugins": list_plugins()}
