"""The contract between a service plugin and the server that runs it.

To write a service, subclass `service.Service`; docs/plugins.md has the steps.
"""

__all__ = ["service"]
