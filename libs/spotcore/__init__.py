"""Unattended analysis of 2-D gels and spotted arrays.

Start with `run_study` for a sheet of gel scans, `run_arrays` for slides, and `compare_table` or `classify_table` for a
table of volumes. ``__init__.pyi`` lists the public names. Each loads on first use, so importing spotcore is quick.
"""

import lazy_loader

_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        from importlib.metadata import version  # slow to import, and seldom needed

        return version("spotcore")
    return _load(name)
