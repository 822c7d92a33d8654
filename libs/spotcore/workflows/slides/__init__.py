"""Many slides, from their scans to one result folder.

Start at `run.run_arrays`. `inputs` says which files make which slide, `summary` joins replicates, and `reporting`
draws each slide for the report. The measuring itself is in `spotcore.arrays`.
"""

__all__ = ["inputs", "reporting", "run", "summary"]
