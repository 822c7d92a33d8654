"""From features to one value for each ID and sample."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spotcore.arrays.records import DOUBTFUL, FLAGGED, NORMALIZED_RATIO
from spotcore.arrays.roles import BLANK, NEGATIVE, POSITIVE
from spotcore.core.status import Status
from spotcore.core.tables import as_numbers

SIGNAL = "signal"
RATIOS = "log2 ratio"
AMOUNT = "amount"
TAIL = "neighbour_tail"
CONTROL_ERRORS = 5.0  # standard errors, from which a positive control can be divided by
MOST_NAMED = 8  # samples that a note lists


@dataclass(frozen=True, eq=False)
class Summary:
    """One value for each ID and sample.

    Attributes
    ----------
    values : DataFrame
        A row for each: ``sample``, ``slide``, ``id``, ``value``, the number of ``spots``, their ``cv`` or the
        ``log2_se`` of an amount, and ``flags``.
    quantity : {"signal", "log2 ratio", "amount"}
    subtracted : str
        The role whose level was taken off each sample; empty if none.
    controls : list of str
        The IDs of the positive controls by which the samples were normalised.
    notes : list of str
    """

    values: pd.DataFrame
    quantity: str
    subtracted: str
    controls: list[str]
    notes: list[str]

    @property
    def table(self) -> pd.DataFrame:
        """``id``, a column for each sample, and ``flags`` such as "saturated: a, b"."""
        values = self.values
        table = values.pivot(index="id", columns="sample", values="value")
        table = table.reindex(index=values["id"].unique(), columns=values["sample"].unique())
        flagged = values[values["flags"] != ""]
        flagged = flagged.assign(flags=flagged["flags"].str.split()).explode("flags")
        samples = flagged.groupby(["id", "flags"])["sample"].agg(", ".join).reset_index()
        words = (samples["flags"] + ": " + samples["sample"]).groupby(samples["id"]).agg("; ".join)
        table = table.assign(flags=words.reindex(table.index).fillna("").astype(str))
        return table.rename_axis(index="id", columns=None).reset_index()

    @property
    def words(self) -> str:
        """What the values are, as a sentence."""
        if self.quantity == RATIOS:
            return "Values are the median log2 ratio of each ID's replicates, red over green, after loess."
        if self.quantity == AMOUNT:
            return "Values are the amount of each dilution series, from one response curve for its slide."
        parts = ["Values are the median signal of each ID's replicates"]
        if self.subtracted:
            parts.append(f"less that of the {'negative controls' if self.subtracted == NEGATIVE else 'blanks'}")
        if self.controls:
            parts.append("normalised to the positive controls")
        return ", ".join(parts) + "."


def summarise(features: pd.DataFrame) -> Summary:
    """Pool replicates within each sample and dilution, take off blanks, and normalise to positive controls.

    Parameters
    ----------
    features : DataFrame
        The rows of features.csv. Those on a doubtful grid and those that the user flagged give no number.

    Returns
    -------
    Summary
    """
    spots = features.assign(sample=sample_names(features), value=features["signal"])
    has_ratios = NORMALIZED_RATIO in spots
    if has_ratios:
        spots = _one_row_each(spots)
    spots["value"] = spots["value"].mask(spots["flags"].str.contains(f"{DOUBTFUL}|{FLAGGED}"))
    if has_ratios:
        return Summary(_pooled(spots[spots["role"] != BLANK], has_cv=False), RATIOS, "", [], [])
    if has_dilutions(spots):
        return _amounts(spots)
    subtracted = next((role for role in (NEGATIVE, BLANK) if _levels(spots, role).notna().any()), "")
    if subtracted:
        spots["value"] -= spots["sample"].map(_levels(spots, subtracted)).fillna(0)
    factors, controls, notes = _control_factors(spots)
    spots["value"] /= spots["sample"].map(factors).fillna(1)
    return Summary(_pooled(spots[spots["role"] != BLANK]), SIGNAL, subtracted, controls, notes)


def has_dilutions(features: pd.DataFrame) -> bool:
    """Whether the layout has dilution series."""
    return "dilution" in features and len(set(features["dilution"]) - {"", "0"}) > 1


def sample_names(features: pd.DataFrame) -> pd.Series:
    """The summary's column for each feature: its slide, and whatever else tells it from the others."""
    names = features["slide"].astype(str)
    if "copy" in features:
        names = names.where(features["copy"].isna(), names + " #" + features["copy"].fillna(0).astype(int).astype(str))
    if "sample" in features:
        given = features["sample"].replace("", np.nan)
        in_block = given.groupby([names, features["block"]])
        given = given.fillna(in_block.transform("first").where(in_block.transform("nunique") == 1)).fillna("")
        # On a lysate slide each ID is a sample of its own, and the slide is what differs.
        are_lysates = has_dilutions(features) and given[given != ""].groupby(features["id"]).nunique().max() == 1
        is_own_name = names[given != ""].groupby(given).nunique().max() == 1 and not given.isin(["id", "flags"]).any()
        if not are_lysates:
            names = (given if is_own_name else names + " " + given).where(given != "", names)
    if NORMALIZED_RATIO not in features:
        has_channels = features["channel"].groupby(features["slide"]).transform("nunique") > 1
        names = names.mask(has_channels, names + " " + features["channel"])
    return names


def replicate_pairs(spots: pd.DataFrame) -> pd.DataFrame:
    """The log2 of the first two replicates of each ID, sample and dilution on one channel of a slide."""
    logs = spots[NORMALIZED_RATIO] if NORMALIZED_RATIO in spots else np.log2(spots["signal"].where(spots["signal"] > 0))
    keys = [name for name in ("id", "copy", "sample", "dilution") if name in spots]
    is_known = (logs.notna() & (spots["role"] != BLANK)).to_numpy()
    replicates: dict[tuple[str, ...], list[float]] = {}
    for key, log in zip(map(tuple, spots[keys].to_numpy()[is_known]), logs.to_numpy()[is_known], strict=True):
        replicates.setdefault(key, []).append(log)
    pairs = {key: found[:2] for key, found in replicates.items() if len(found) > 1}
    return pd.DataFrame(list(pairs.values()), [key[0] for key in pairs], ["first", "second"])


def _one_row_each(spots: pd.DataFrame) -> pd.DataFrame:
    """The first channel's rows, with the ratio, saturated if either channel is."""
    place = [spots[name] for name in ("sample", "block", "row", "column")]
    is_saturated = (spots["status"] == Status.SATURATED).groupby(place).transform("any")
    spots = spots.assign(
        value=spots[NORMALIZED_RATIO], status=spots["status"].mask(is_saturated, Status.SATURATED.value)
    )
    return spots[spots["channel"] == spots["channel"].groupby(spots["slide"]).transform("first")]


def _levels(spots: pd.DataFrame, role: str) -> pd.Series:
    """By sample, the median of a role's features. A sample without its own takes those that its slide shares."""
    controls = spots["value"].where((spots["role"] == role) & ~spots["flags"].str.contains(TAIL))
    own = controls.groupby(spots["sample"]).transform("median")
    shared = controls.groupby([spots["slide"], spots["channel"]]).transform("median")
    return own.fillna(shared).groupby(spots["sample"]).first()


def _control_factors(spots: pd.DataFrame) -> tuple[pd.Series, list[str], list[str]]:
    """From the positive controls that are clear and unclipped in every sample; their IDs; and notes."""
    none = pd.Series(dtype=float)
    samples = spots["sample"][spots["value"].notna()].unique()
    controls = spots[(spots["role"] == POSITIVE) & spots["value"].notna()]
    if controls.empty or len(samples) < 2:
        return none, [], []
    is_usable = (controls["status"] == Status.MEASURED) & (controls["value"] > CONTROL_ERRORS * controls["signal_se"])
    usable = controls["value"].where(
        is_usable & is_usable.groupby([controls["id"], controls["sample"]]).transform("all")
    )
    logs = usable.groupby([controls["id"], controls["sample"]]).median().map(np.log2).unstack().reindex(columns=samples)
    whole = logs.dropna()
    if whole.empty:
        lacking = ", ".join(logs.columns[logs.isna().any()][:MOST_NAMED])
        return none, [], [f"The samples were not normalised: positive controls are clipped or missing in {lacking}."]
    return 2 ** (whole.mean() - whole.mean().mean()), list(whole.index), []


def _pooled(spots: pd.DataFrame, *, has_cv: bool = True) -> pd.DataFrame:
    keys = [spots["sample"], spots["id"]]
    replicates = spots["value"].groupby(keys, sort=False)
    pooled = pd.DataFrame({"slide": spots["slide"].groupby(keys, sort=False).first(), "value": replicates.median()})
    pooled["spots"] = replicates.count()
    pooled["cv"] = replicates.std() / replicates.mean().abs() if has_cv else np.nan
    pooled["flags"] = _pooled_flags(spots, keys)
    return pooled.reset_index()


def _pooled_flags(spots: pd.DataFrame, keys: list[pd.Series]) -> pd.Series:
    marks = {flag: spots["flags"].str.contains(flag) for flag in (DOUBTFUL, FLAGGED, TAIL)}
    marks |= {status.value: spots["status"] == status for status in (Status.SATURATED, Status.OFF_GEL)}
    held = pd.DataFrame(marks).groupby(keys, sort=False).any()
    held[Status.BELOW_DETECTION.value] = (spots["status"] == Status.BELOW_DETECTION).groupby(keys, sort=False).all()
    words = pd.Series("", held.index)
    for flag, is_held in held.items():
        words = words.mask(is_held, words + f" {flag}")
    return words.str.strip()


def _amounts(spots: pd.DataFrame) -> Summary:
    from spotcore.arrays.dilution import are_concentrations, fit_dilutions

    spots = spots.assign(number=as_numbers(spots["dilution"].replace("", "1").to_numpy()))
    spots = spots[(spots["number"] > 0) & ~spots["role"].isin([BLANK, NEGATIVE])]
    values = _pooled(spots).drop(columns="cv").set_index(["sample", "id"]).assign(value=np.nan, log2_se=np.nan)
    notes = set()
    for _, known in spots.dropna(subset="value").groupby(["slide", "channel"]):
        series, names = pd.MultiIndex.from_frame(known[["sample", "id"]]).factorize()
        dilutions = known["number"].to_numpy()
        if are_concentrations(series, dilutions, known["value"].to_numpy()):
            dilutions = dilutions.max() / dilutions
            notes.add("The signal rises with the layout's dilution, so that was read as a concentration.")
        fitted = fit_dilutions(series, dilutions, known)
        rows = values.index[values.index.get_indexer(pd.Index(names))]
        flags = values["flags"][rows].str.replace(f"{Status.SATURATED}|{Status.BELOW_DETECTION}", "", regex=True)
        fitted["flags"] = [
            " ".join(f"{own} {reach}".split()) for own, reach in zip(flags, fitted["range"], strict=True)
        ]
        values.update(fitted.rename(columns={"amount": "value"}).set_axis(rows))
    return Summary(values.reset_index(), AMOUNT, "", [], sorted(notes))
