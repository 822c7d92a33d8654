"""Tables of volumes as users save them, made ready for comparing and classifying.

Start at `sources.read_source`, which tells the kinds of input apart. `matrix` finds the numbers in a file, `exports`
those in other programs' forms, and `array_results` those of arrays. `scales`
decides whether they are linear or logs, `rows` normalises and tests them, and `variables` turns them into what a
classifier sees. `record` notes the inputs and settings of a run.
"""

__all__ = ["array_results", "exports", "matrix", "record", "rows", "scales", "sources", "variables"]
