"""Calling the gRPC services, in the library's own types.

Start at `client.Client`. It finds an RPC in the `catalogue` of installed services and sends it through a
`connection`. `codec` and `messages` convert between protobuf messages and the library's types, `status` between
status codes and errors, and `provenance` records which software answered; servers use those four too. `backends`
runs the autoencoder in another process, and `studies` submits whole studies.
"""

__all__ = [
    "backends",
    "catalogue",
    "client",
    "codec",
    "connection",
    "messages",
    "provenance",
    "settings",
    "status",
    "studies",
]
