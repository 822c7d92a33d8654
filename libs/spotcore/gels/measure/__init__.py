"""From shapes to volumes.

`table` gives the numbers that users read, by one of the `measurers`. `known_spots` fits given shapes to another image.
"""

__all__ = ["known_spots", "measurers", "table"]
