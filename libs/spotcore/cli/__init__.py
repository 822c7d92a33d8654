"""The ``spotcore`` command.

Each command is a module of the same name: it declares the options, calls the library and prints. Start at `main`,
which lists them. `options` has the options that several share, and `console` the printing and progress bars. A
command imports the library only when it runs, so that ``--help`` is quick.
"""

__all__ = [
    "array",
    "classify",
    "compare",
    "console",
    "coverage",
    "demo",
    "detect",
    "main",
    "match",
    "options",
    "pick",
    "plugins",
    "runs",
    "serve",
    "store",
    "study",
    "synth",
    "train",
]
