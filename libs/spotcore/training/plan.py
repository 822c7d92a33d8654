"""The settings of a training run."""

from dataclasses import dataclass

FIRST_RATE = 5e-4  # while the optimiser's moments are unsettled
PEAK_RATE = 1.5e-3
LAST_RATE = 1e-5  # so that the last round still learns
BATCH = 64  # patches in a step
STEPS_PER_ROUND = 128  # a round makes new patches and trains on them
USES = 4  # of each patch within its round, since making one costs about as much as learning from it


@dataclass(frozen=True)
class TrainingPlan:
    """How the autoencoder is trained. The defaults made the shipped one.

    Attributes
    ----------
    rounds, seed
        Each round simulates 2,048 new patches from the seed.
    paper_share
        The share of patches by the paper's recipe.
    width, skips
        The first layer's channels, and whether the decoder also sees the encoder's layers.
    """

    rounds: int = 290
    seed: int = 1
    paper_share: float = 0.3  # of the patches; the rest are lifelike
    width: int = 24
    skips: bool = True

    def learning_rate(self, round_number: int) -> float:
        """Falls in a straight line, after a gentler first round."""
        return FIRST_RATE if round_number == 0 else LAST_RATE + PEAK_RATE * (1 - (round_number + 1) / self.rounds)


@dataclass(frozen=True)
class DetectorPlan:
    """How the detector is trained. The defaults made the shipped one. Each round simulates 32 gels from the seed."""

    rounds: int = 420
    seed: int = 1

    def learning_rate(self, round_number: int) -> float:
        """Level for a third of the rounds, then falls in a straight line."""
        falling = min(1, 1.5 * (1 - (round_number + 1) / self.rounds))
        return FIRST_RATE if round_number == 0 else LAST_RATE + PEAK_RATE * falling
