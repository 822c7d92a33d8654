"""A scan made ready for fitting.

Start at `gel.prepare`. It finds the `size` of the spots, the `noise`, the `dust`, and what is `off_gel`, such as
`stickers`. `background` has the estimates of the ground that every fit uses.
"""

__all__ = ["background", "dust", "gel", "noise", "off_gel", "size", "stickers"]
