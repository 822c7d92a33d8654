"""A total-protein gel, and a blot of it with an antibody that knows only some of its proteins."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile

from spotcore.core.writing import write_table
from spotcore.synth.gel import Conditions, make_gel
from spotcore.synth.study import StudyPlan, known_spots

BLOT_ONLY_SHARE = 0.05  # of the recognised proteins: too scarce for the stain
SENSITIVITY = 1.5  # a typical spot's signal on the blot over that on the gel
AFFINITY_SD = 0.8  # of its natural log, from protein to protein
SPREADING = 1.1  # spots widen in transfer


def write_blot(folder: Path, plan: StudyPlan, coverage: float) -> pd.DataFrame:
    """Write ``gel.tif``, ``blot.tif``, ``markers.csv`` and ``truth.csv``.

    Parameters
    ----------
    folder : Path
        Exists already.
    plan : StudyPlan
        Gives the seed, the size and the spots.
    coverage : float
        The share of the proteins that the antibody recognises, from 0 to 1.

    Returns
    -------
    DataFrame
        The gel's truth, with ``on_gel`` and ``on_blot``.
    """
    rng = np.random.default_rng(plan.seed)
    proteome = plan.proteome(rng)
    recognised = rng.permutation(plan.spots) < coverage * plan.spots
    stained = ~recognised | (rng.random(plan.spots) > BLOT_ONLY_SHARE)
    gel = make_gel(rng, proteome, proteome.volume * stained)
    wider = replace(proteome, shapes=replace(proteome.shapes, radii=proteome.shapes.radii * np.float32(SPREADING)))
    bound = SENSITIVITY * proteome.volume * recognised * rng.lognormal(0, AFFINITY_SD, plan.spots)
    blot = make_gel(rng, wider, bound, Conditions(streaks=4, dust=100))
    truth = gel.truth.assign(image="gel", on_gel=stained[gel.truth["spot"]], on_blot=recognised[gel.truth["spot"]])
    tifffile.imwrite(folder / "gel.tif", gel.image)
    tifffile.imwrite(folder / "blot.tif", blot.image)
    write_table(folder / "markers.csv", known_spots(proteome, truth))
    write_table(folder / "truth.csv", truth)
    return truth
