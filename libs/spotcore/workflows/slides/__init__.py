"""Many slides, from their scans to one result folder.

Start at `run.run_arrays`. `inputs` says which files make which slide, `measuring` sends them to the engine with the
user's `edits`, `summary` joins replicates, and `reporting` draws each slide for the report. The science is in
`spotcore.arrays`.
"""

__all__ = ["edits", "inputs", "measuring", "reporting", "run", "stored", "summary"]
