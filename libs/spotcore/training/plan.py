"""The settings of a training run."""

from dataclasses import dataclass

BATCH = 64
STEPS_PER_ROUND = 128  # a round makes new patches and trains on them
USES = 4  # of each patch within its round, since making one costs about as much as learning from it


@dataclass(frozen=True)
class TrainingPlan:
    rounds: int = 290
    seed: int = 1
    paper_share: float = 0.3  # of the patches; the rest are lifelike
    width: int = 24
    skips: bool = True

    def learning_rate(self, round_number: int) -> float:
        """Falls in a straight line, after a gentler first round."""
        return 5e-4 if round_number == 0 else 1e-5 + 1.5e-3 * (1 - (round_number + 1) / self.rounds)
