"""How well a study's own gels can be measured: spots with known changes are grafted into them, and it is run again.

Start at `run.audit_study`. `scans` finds the study's scans, `halves` divides its samples in two without regard to
their groups, `planting` grafts spots that differ between those halves, and `scores` compares the result with the truth.
"""

__all__ = ["halves", "planting", "run", "scans", "scores"]
