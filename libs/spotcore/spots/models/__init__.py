"""The contract for spot models, in `profiles`."""

__all__ = ["profiles"]
