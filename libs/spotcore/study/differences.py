"""The last stage: test every spot for a difference between the groups."""

from dataclasses import replace

import pandas as pd

from spotcore.stats.comparison import Comparison, Normalized
from spotcore.stats.leaks import allow_for_leaks
from spotcore.study.context import Context


def find_differences(context: Context, normalized: Normalized, leaks: pd.DataFrame) -> Comparison:
    """Test each spot in each contrast.

    Parameters
    ----------
    context : Context
        The engine.
    normalized : Normalized
    leaks : DataFrame
        What may be read of one spot's change in another, from `Measurements`.

    Returns
    -------
    Comparison
    """
    comparison = normalized.tested_by(context.engine.compare)
    return replace(comparison, differential=allow_for_leaks(comparison.differential, comparison.log2_volumes, leaks))
