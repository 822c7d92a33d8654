"""How far a training run has come: its weights and its optimiser's state."""

import json
from dataclasses import asdict
from pathlib import Path

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.output import whole_file
from spotcore.core.versioned import Format
from spotcore.training.plan import DetectorPlan, TrainingPlan

CHECKPOINT_FORMAT = Format("spotcore-training-checkpoint", 1)


class Checkpoint:
    """``done`` and ``values`` are as the file had them when it was opened; without a file, nothing is done."""

    def __init__(self, path: Path, plan: TrainingPlan | DetectorPlan) -> None:
        self.path = path
        self.settings = json.dumps(asdict(plan))
        stored = CHECKPOINT_FORMAT.read_arrays(path) if path.exists() else {}
        if stored and str(stored["plan"]) != self.settings:
            cause = f"it belongs to a run with other settings, {stored['plan']}"
            raise InputError(path, cause, "Repeat those settings, or name another checkpoint.")
        self.done = int(stored.get("done", 0))
        self.values = [value for name, value in stored.items() if name.startswith("variable_")]

    def save(self, done: int, values: list[Array]) -> None:
        """Replace the file with the number of rounds ``done`` and the value of each variable."""
        arrays = {f"variable_{number}": value for number, value in enumerate(values)}
        with whole_file(self.path, overwrite=True) as draft:
            CHECKPOINT_FORMAT.write_arrays(draft, {"plan": self.settings, "done": done, **arrays}, compress=False)
