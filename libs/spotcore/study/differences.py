"""The last stage: test every spot for a difference between the groups."""

from spotcore.stats.comparison import Comparison, Normalized
from spotcore.study.context import Context


def find_differences(context: Context, normalized: Normalized) -> Comparison:
    """Test each spot in each contrast.

    Parameters
    ----------
    context : Context
        The engine.
    normalized : Normalized

    Returns
    -------
    Comparison
    """
    return normalized.tested_by(context.engine.compare)
