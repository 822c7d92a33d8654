"""The neural network that redraws the central spot of a patch without its neighbours and noise.

Start at `reconstruct.reconstruct_spots`. `scaling` brings patches to the network's scale, `backends` runs it, and
`provenance` names the network that was used. `spotcore.training` makes the files in ``shipped``.
"""

__all__ = ["backends", "provenance", "reconstruct", "scaling"]
