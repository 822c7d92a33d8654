"""The contracts for plugins that put a volume on a spot: `measurers`, and the profiles in `models`.

The built-in measurers are in `spotcore.gels.measure`, and the built-in spot models in `spotcore.patches`.
"""

__all__ = ["measurers", "models"]
