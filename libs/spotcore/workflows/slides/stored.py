"""The record in a folder of array results."""

from spotcore.core.versioned import Format

ARRAYS_FORMAT = Format("spotcore-arrays", 2)  # version 1 has no ``summary`` and no ``edits``
