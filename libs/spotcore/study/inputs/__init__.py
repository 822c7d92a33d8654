"""What a user gives a study: the `sheet` of scans, `options`, `edits`, pI and MW `markers`, and `identifications`."""

__all__ = ["edits", "identifications", "markers", "options", "sheet"]
