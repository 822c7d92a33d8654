"""Normalising and testing a table's rows, as both commands need it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from spotcore.stats.comparison import Compare, Comparison, compare_volumes
from spotcore.stats.design import Design
from spotcore.stats.differential import compare, standard_errors
from spotcore.stats.normalization import NONE, Normalization
from spotcore.workflows.tables.scales import LINEAR, ValueScale

SMALL_OFFSET = 0.2  # between groups, in SDs of a typical row: by convention a small effect
OFFSET_ERRORS = (0.5, 1.0)  # in standard errors of a row's change: less is always harmless, and more never is
BALANCED_SHARE = 1 / 3  # with so many rows changed the other way, a group as a whole is not offset
PLAIN_SAMPLE_OFFSETS = 0.5  # their SD, in SDs of a typical row; it widens every interval by a tenth


def compare_rows(
    table: pd.DataFrame,
    value_scale: ValueScale,
    design: Design,
    normalization: Normalization | None,
    test: Compare = compare,
) -> Comparison:
    """Test a ``table`` of rows x samples.

    Without a chosen ``normalization`` it is robust. Logs have usually been normalised before, so they are then left
    as they are unless their samples are plainly offset.
    """
    volumes = pd.DataFrame(value_scale.volumes(table.to_numpy()), table.index, table.columns)
    floors = np.broadcast_to(value_scale.floors, table.shape)
    usable = volumes.notna().to_numpy()
    comparison = compare_volumes(volumes, floors, usable, design, test, normalization)
    if normalization is None and value_scale.scale != LINEAR and not _plainly_offset(comparison):
        return compare_volumes(volumes, floors, usable, design, test, Normalization(NONE))
    return comparison


def _plainly_offset(normalised: Comparison) -> bool:
    offsets = np.log2(normalised.factors)
    row_sd = normalised.log2_volumes.std(axis=1).median()
    if offsets.std() > PLAIN_SAMPLE_OFFSETS * row_sd:
        return True
    shifts = compare(pd.DataFrame(offsets[None]), normalised.design).set_index("contrast")["log2_fold_change"]
    for contrast, tests in normalised.differential.dropna(subset="p_value").groupby("contrast"):
        shift = shifts[str(contrast)]
        if np.isnan(shift):
            continue
        error = np.median(standard_errors(tests))
        opposed = ((tests["log2_fold_change"] + shift) * shift < 0).mean()
        # As in a table of only those rows that differ, some up and some down.
        is_balanced = opposed > BALANCED_SHARE and 2 * error < abs(shift) < row_sd
        if abs(shift) > np.clip(SMALL_OFFSET * row_sd, *(error * np.array(OFFSET_ERRORS))) and not is_balanced:
            return True
    return False


def one_group_only(present: pd.DataFrame, sample_groups: Sequence[str], groups: Sequence[str]) -> pd.DataFrame:
    """The rows that a group wholly lacks, while another has them in two samples or more and in at least half.

    Parameters
    ----------
    present : DataFrame of bool
        Rows x samples.
    sample_groups, groups : sequence of str
        The group of each sample, and the groups that are compared.

    Returns
    -------
    DataFrame
        ``spot``, ``present_in`` and ``absent_from``, with the number of ``samples`` that have it.
    """
    members = np.array(sample_groups, object)[:, None] == np.array(groups, object)
    counts = present.to_numpy(int) @ members
    sizes = members.sum(axis=0)
    lacking = (counts == 0) & (sizes > 1)
    rows = np.flatnonzero(lacking.any(axis=1) & (counts >= np.maximum(sizes / 2, 2)).any(axis=1))
    names = np.array(groups)
    return pd.DataFrame(
        {
            "spot": present.index[rows],
            "present_in": [", ".join(names[counts[row] > 0]) for row in rows],
            "absent_from": [", ".join(names[counts[row] == 0]) for row in rows],
            "samples": counts[rows].sum(axis=1),
        }
    )
