"""What a feature is there for: to be measured, to show where the grid is, or as a control."""

import re

import pandas as pd

ANALYTE = ""
MARKER = "marker"
POSITIVE = "positive"
NEGATIVE = "negative"
BLANK = "blank"
CONTROL = r"(?: ?(?:controls?|ctrl|ctl|con))?"
PLAIN_NAMES = {
    MARKER: r"(?:(?:orientation|position|corner|grid) )?(?:marker|fiducial|landmark|landing light|guide)s?",
    POSITIVE: rf"(?:positive|pos|\+ ?ve){CONTROL}|reference",
    NEGATIVE: rf"(?:negative|neg|- ?ve){CONTROL}",
    BLANK: rf"(?:blank|empty|null|(?:print(?:ing)? |spotting )?buffer|pbs)(?: only)?{CONTROL}|-",
}
MOST_NAMED_CONTROLS = 0.5  # of the features; if more are called "marker 1" and so on, those are the analytes


def role_named(name: str) -> str:
    """The role that a plain name such as "Positive Control 2" stands for; `ANALYTE` for any other."""
    words = " ".join(re.sub(r"(?<=\w)[-_.]|[()#]", " ", name.lower()).split())
    words = re.sub(r"(?: spots?)?(?: ?\d{1,3})?$", "", words)
    return next((role for role, pattern in PLAIN_NAMES.items() if re.fullmatch(pattern, words)), ANALYTE)


def feature_roles(features: pd.DataFrame) -> pd.Series:
    """Each feature's role: from the ``role`` column, or without one from its name or ID. One with neither is blank."""
    ids = features["id"]
    names = features["name"]
    if "role" in features:
        roles = _named(features["role"])
    else:
        roles = _named(names.where(names != "", ids)).mask(ids.str.lower() == "empty", BLANK)
        is_lit_control = roles.isin([MARKER, POSITIVE])
        if is_lit_control.mean() > MOST_NAMED_CONTROLS:
            roles = roles.mask(is_lit_control, ANALYTE)
    roles = roles.mask((roles == ANALYTE) & (ids == "") & (names == ""), BLANK)
    return roles.mask(roles == BLANK, ANALYTE) if (roles == BLANK).all() else roles


def _named(names: pd.Series) -> pd.Series:
    # Most names of a large layout can be passed over at a glance.
    likely = names[names.str.contains("(?i)mark|fid|land|guide|pos|ve|ref|neg|blank|empty|null|buffer|pbs|^-")]
    roles = {name: role_named(name) for name in likely.unique()}
    return pd.Series([roles.get(name, ANALYTE) for name in names.tolist()], names.index, dtype=str)
