"""Scans that a sheet lists more than once."""

from collections.abc import Sequence

import pandas as pd

from spotcore.core.errors import ScanError
from spotcore.core.findings import Finding
from spotcore.scans.quality import ScanCheck


def count_copies_once(samples: pd.DataFrame, checks: Sequence[ScanCheck]) -> tuple[pd.DataFrame, list[Finding]]:
    """Give the rows that hold one and the same scan one subject, so that it cannot pass for a replicate."""
    samples, findings = samples.copy(), []
    for digest, rows in samples.groupby(pd.Series([check.pixels_sha256 for check in checks]), sort=False):
        if len(rows) == 1:
            continue
        for column in ("group", "subject"):
            if rows[column].nunique() > 1:
                other = rows[rows[column] != rows[column].iloc[0]].iloc[0]
                cause = f"the same scan as {rows['file'].iloc[0]}, listed twice with another {column}"
                raise ScanError(other["path"], cause, "Correct or remove one of the two rows.")
        samples.loc[rows.index, "subject"] = rows["subject"].iloc[0] or str(digest)
        findings.append(Finding("The same scan is listed twice or more. It counts as one sample.", tuple(rows["name"])))
    return samples, findings
