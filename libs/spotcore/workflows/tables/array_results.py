"""Arrays as a table: the folder that ``array`` wrote, its summary or features, or a folder of GenePix results."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.arrays.layout import PLACE
from spotcore.arrays.records import FLAGGED, NORMALIZED_RATIO
from spotcore.arrays.roles import POSITIVE, feature_roles, role_named
from spotcore.core.errors import FormatError, TableError
from spotcore.core.status import Status
from spotcore.core.tables import TABLE_SUFFIXES, Table, as_numbers, find_table, read_grids, read_table
from spotcore.stats.design import natural_order
from spotcore.stats.loess import loess
from spotcore.stats.normalization import NONE, REFERENCE, Normalization
from spotcore.workflows.slides.stored import ARRAYS_FORMAT
from spotcore.workflows.slides.summary import AMOUNT, RATIOS, SIGNAL, summarise
from spotcore.workflows.tables.matrix import Matrix

FEATURE_COLUMNS = {"slide", "channel", *PLACE, "id", "signal", "signal_se", "status", "flags"}
LARGEST_PANEL = 500  # IDs; so few are chosen because they may change, so most cannot be taken as unchanged
FEWEST_FOR_LOESS = 20  # spots
CLIPPED_PERCENT = 5  # of a spot's pixels
GPR_NOTE = "Each GenePix file gave its median signal less the local background; features flagged as bad were left out."
# GenePix's flags.
NOT_FOUND = -50
ABSENT = -75
BAD = -100


@dataclass(frozen=True, eq=False)
class ArrayResults:
    """IDs x samples, and what is known of them.

    Attributes
    ----------
    matrix : Matrix
    quantity : {"signal", "log2 ratio", "amount", ""}
        Empty if it is not known.
    controls : list of str
        The IDs of the positive controls to normalise by.
    """

    matrix: Matrix
    quantity: str
    controls: list[str]

    @property
    def scale(self) -> str | None:
        """As ``--scale``."""
        return {RATIOS: "log2", SIGNAL: "linear", AMOUNT: "linear"}.get(self.quantity)

    @property
    def normalization(self) -> Normalization | None:
        """By the positive controls; none for ratios or a small panel; None where the usual one will do."""
        if self.controls:
            return Normalization(REFERENCE, tuple(self.controls))
        return Normalization(NONE) if self.quantity == RATIOS or len(self.matrix.values) <= LARGEST_PANEL else None

    def of_samples(self, path: Path, names: pd.Index) -> "ArrayResults":
        """With only these. Raises `TableError` for one that is absent, or whose grid is held back."""
        values = self.matrix.values
        absent = names.difference(values.columns)
        if len(absent):
            remedy = f"Name the samples as its summary does: {', '.join(values.columns)[:120]}."
            raise TableError(path, f"it lacks the sample {absent[0]!r}", remedy)
        empty = names[values[names].isna().all()]
        if len(empty):
            remedy = "If its grid is in doubt, confirm or correct it with 'array --edits'; or leave it out."
            raise TableError(path, f"the sample {empty[0]!r} has no numbers", remedy)
        return replace(self, matrix=replace(self.matrix, values=values[names]))


def read_array_results(path: Path) -> ArrayResults | None:
    """None if the path is none of those."""
    record = _record(path if path.is_dir() else path.parent)
    if path.is_dir():
        if record is not None:
            return _from_summary(path / "summary.csv", record)
        files = sorted(
            (file for file in path.iterdir() if file.suffix.lower() == ".gpr"),
            key=lambda file: natural_order(file.stem),
        )
        return _from_features(pd.concat(map(_gpr_features, files), ignore_index=True), GPR_NOTE) if files else None
    if record is not None and path.name == "summary.csv":
        return _from_summary(path, record)
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return None
    titles = next((grid.rows[0] for grid in read_grids(path) if grid.rows), [])
    if set(titles) >= FEATURE_COLUMNS:
        return _from_features(_features(read_table(path, ["slide", "signal"])))
    return _from_summary(path, {}) if titles[:1] == ["id"] and titles[-1] == "flags" else None


def _record(folder: Path) -> dict[str, Any] | None:
    try:
        return ARRAYS_FORMAT.read_json(folder / "run.json")
    except FormatError as error:
        if "newer" in error.cause:
            raise
        return None


def _from_summary(path: Path, record: dict[str, Any]) -> ArrayResults:
    """Without a record of what was done, as from version 1, the controls are known by their names."""
    table = read_table(path, ["id"])
    cells = table.cells.set_axis(table.titles, axis=1).set_index("id", drop=False).rename_axis("spot")
    samples = cells.columns.drop(["id", "flags"], errors="ignore")
    values = pd.DataFrame(table.grid.numbers(cells[samples], gaps=True), cells.index, samples)
    with ARRAYS_FORMAT.understood(path.parent / "run.json"):
        done = record.get("summary", {})
        has_two_channels = any(len(slide["channels"]) == 2 for slide in record.get("slides", []))
        quantity = str(done.get("quantity", (RATIOS if has_two_channels else SIGNAL) if record else ""))
        named = [name for name in values.index[(values > 0).all(axis=1)] if role_named(name) == POSITIVE]
        controls = [str(name) for name in done.get("controls", named if quantity != RATIOS else [])]
    return _results(values, cells.filter(["flags"]), quantity, controls, [])


def _from_features(features: pd.DataFrame, *notes: str) -> ArrayResults:
    summary = summarise(features)
    table = summary.table.astype({"id": str}).set_index("id").rename_axis("spot")
    words = [*notes, summary.words, *summary.notes]
    return _results(table.drop(columns="flags"), table[["flags"]], summary.quantity, summary.controls, words)


def _results(
    values: pd.DataFrame, flags: pd.DataFrame, quantity: str, controls: list[str], notes: list[str]
) -> ArrayResults:
    if not controls and quantity != RATIOS and len(values) <= LARGEST_PANEL:
        notes = [
            *notes,
            "A panel this small has no usable positive controls to be normalised by, unless you name some.",
        ]
    if "flags" in flags and (clipped := flags["flags"].str.contains(Status.SATURATED).sum()):
        notes = [*notes, f"{clipped:,} of the IDs are clipped in some samples, so their changes may be understated."]
    return ArrayResults(Matrix(values, flags, notes, "IDs"), quantity, controls)


def _features(table: Table) -> pd.DataFrame:
    numeric = [name for name in (*PLACE, "copy", "signal", "signal_se", NORMALIZED_RATIO) if name in table.cells]
    features = table.cells.assign(**{name: table.numbers(name, gaps=True) for name in numeric})
    return features.assign(role=feature_roles(features)).reset_index(drop=True)


def _gpr_features(path: Path) -> pd.DataFrame:
    """As features.csv has them. Two channels give loess-normalised ratios of the longer wavelength to the shorter."""
    table = find_table(path, lambda titles: {*PLACE, "id"} <= titles)
    found = [re.fullmatch(r"f(\w+) median", str(title)) for title in (table.cells if table else ())]
    if table is None or not any(found):
        raise TableError(path, "it has no column such as 'F635 Median'", "Give GenePix result files.")
    cells = table.cells

    def numbers(title: str) -> pd.Series:
        texts = cells[title] if title in cells else pd.Series("0", cells.index)
        return pd.Series(as_numbers(texts.str.replace(",", ".").to_numpy()), cells.index)

    channels = sorted((match[1] for match in found if match and numbers(match[0]).any()), reverse=True)
    if len(channels) not in (1, 2):
        raise TableError(path, f"it has signal in {len(channels)} channels", "Export one or two.")
    signals = [
        numbers(f"f{nm} median") - numbers(f"b{nm}" if f"b{nm}" in cells else f"b{nm} median") for nm in channels
    ]
    flags = numbers("flags")
    is_clipped = np.any([numbers(f"f{nm} % sat.") > CLIPPED_PERCENT for nm in channels], axis=0)
    features = cells.filter(["id", "name", "role", "sample", "dilution"]).assign(
        **{name: numbers(name) for name in PLACE},
        slide=path.stem,
        channel=channels[0],
        signal=signals[0].mask(flags == ABSENT),
        signal_se=0.0,
        status=np.select([is_clipped, flags == NOT_FOUND], [Status.SATURATED, Status.BELOW_DETECTION], Status.MEASURED),
        flags=np.where(flags <= BAD, FLAGGED, ""),
    )
    features["name"] = features.get("name", "")
    if len(channels) == 2:
        red, green = (np.log2(signal.where(signal > 0)).to_numpy() for signal in signals)
        is_clear = np.isfinite(red - green) & (flags >= 0).to_numpy() & ~is_clipped
        if is_clear.sum() < FEWEST_FOR_LOESS:
            raise TableError(
                path, "too few spots are clear in both channels to normalise their ratios", "Leave it out."
            )
        level = (red + green) / 2
        features[NORMALIZED_RATIO] = red - green - loess(level[is_clear], (red - green)[is_clear], level)
    return features.assign(role=feature_roles(features))
