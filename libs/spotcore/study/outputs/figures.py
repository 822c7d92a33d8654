"""From a study to each of its figures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.status import Status
from spotcore.report.figures.comparison import ComparisonFigures
from spotcore.report.figures.gel_map import gel_map, overlay
from spotcore.report.figures.montage import SpotTiles, montage
from spotcore.report.figures.style import SINGLE_MM, Plot, width_in_mm
from spotcore.report.figures.surface import surface
from spotcore.report.page import fold_words
from spotcore.study.inputs.spot_lists import SpotList
from spotcore.study.outputs.cautions import GRAVE
from spotcore.study.outputs.results import Study

# For each kind, its usual width and the options that it takes beside that.
KINDS = {
    "map": ("double", ("spots", "contrast", "gels", "numbers")),
    "montage": ("double", ("spots", "contrast", "gels", "numbers")),
    "overlay": ("double", ("gels",)),
    "surface": ("double", ("spots", "gels", "numbers")),
    "volcano": ("single", ("spots", "contrast", "numbers")),
    "heatmap": ("one-and-a-half", ("spots", "numbers")),
    "pca": ("single", ()),
    "power": ("single", ("contrast", "folds")),
}
# So many spots are shown unless the user chooses:
MAP_SPOTS = 60
MONTAGE_SPOTS = 4
VOLCANO_LABELS = 12
# And at most so many:
MOST_MAP_SPOTS = 500
MOST_TILES = 1000
MOST_PANELS = 9
FEW_TILES = 5  # that fit across one column
REACH_SIGMAS = 4.5  # from a spot to the edge of its tile
GROUND_QUANTILE = 0.2  # of a tile; even a crowded one has that much bare gel
STATUS_MARKS = {Status.BELOW_DETECTION: "*", Status.SATURATED: "\N{DAGGER}"}


@dataclass(frozen=True)
class FigureOptions:
    """`draw_figure` describes each."""

    width_mm: float
    spots: SpotList | None = None
    contrast: str | None = None
    gels: Sequence[str] = ()
    folds: Sequence[float] = ()
    numbers: bool = False
    is_width_given: bool = False

    def width_for(self, count: int, few: int) -> float:
        """One column, where there are so ``few`` things to show and the user has not chosen."""
        return SINGLE_MM if count <= few and not self.is_width_given else self.width_mm

    @classmethod
    def of(cls, kind: str, given: Mapping[str, Any]) -> "FigureOptions":
        """Raises `InputError` for an unknown kind, and for an option that it would ignore."""
        if kind not in KINDS:
            raise InputError(kind, "not a kind of figure", f"Choose from: {', '.join(KINDS)}.")
        width, allowed = KINDS[kind]
        options = {name: value for name, value in given.items() if value is not None and value is not False}
        is_width_given = "width" in options
        width = options.pop("width", width)
        if ignored := sorted(set(options) - set(allowed)):
            raise InputError(ignored[0], f"it is no option of {kind}", f"That takes: {', '.join([*allowed, 'width'])}.")
        for name in options.keys() & {"gels", "folds"}:
            options[name] = np.atleast_1d(options[name]).tolist()
        return cls(width_in_mm(width), is_width_given=is_width_given, **options)


def comparison_figure(
    figures: ComparisonFigures, kind: str, options: FigureOptions, spots: Sequence[Any] | None
) -> Plot:
    """A volcano, heat map, PCA or power plot. ``spots`` are those that the user chose, if any."""
    if kind == "pca":
        return figures.pca(options.width_mm)
    if kind == "heatmap":
        return figures.heatmap(figures.heat_rows()[0] if spots is None else spots, options.width_mm)
    contrast = figures.contrast(options.contrast)
    if kind == "power":
        return figures.power(contrast, options.folds, options.width_mm)
    if spots is None:
        spots = list(figures.tests(contrast).query("hit").index[:VOLCANO_LABELS])
    _check_count(len(spots), MOST_MAP_SPOTS, "labels")
    return figures.volcano(contrast, spots, options.width_mm)


def study_figure(study: Study, kind: str, options: FigureOptions) -> Plot:
    """Any of the `KINDS`."""
    labels = {} if options.numbers else spot_labels(study.spots)
    figures = ComparisonFigures(study.comparison, list(study.images["image"]), labels)
    spots = None if options.spots is None else study.select(options.spots)
    if spots == []:
        raise InputError("--spots", f"there are no hits at {study.comparison.criteria.words}", "Choose other spots.")
    of_gels: dict[str, Callable[..., Plot]] = {"map": _map, "montage": _montage, "surface": _surface}
    if kind == "overlay":
        return _overlay(study, options)
    if kind in of_gels:
        return of_gels[kind](study, figures, options, spots)
    return comparison_figure(figures, kind, options, spots)


def spot_labels(spots: pd.DataFrame) -> dict[int, str]:
    """The number with the name, or else with the best protein, of each spot that has one."""
    texts = spots.reindex(columns=["spot", "name", "protein"], fill_value="").to_numpy()
    return {spot: f"{spot} {name or protein.split('; ')[0]}" for spot, name, protein in texts if name or protein}


def _check_count(count: int, most: int, noun: str) -> None:
    if count > most:
        raise InputError("the figure", f"{count:,} {noun} are past its limit of {most:,}", "Choose fewer.")


def _leading(study: Study, figures: ComparisonFigures, contrast: str | None) -> list[int]:
    """The hits, then the other spots, each by p-value or else by change. Those with a grave caution come later."""
    spots = study.spots.set_index("spot").sort_values("mean_volume", ascending=False)
    suspects = [caution.spot for caution in study.cautions if caution.gravity >= GRAVE]
    order = pd.DataFrame({"is_plain": True, "is_suspect": spots.index.isin(suspects), "p_value": np.nan}, spots.index)
    if study.design.contrast_names:
        tests = figures.tests(figures.contrast(contrast))
        order = order.assign(is_plain=~tests["hit"], p_value=tests["p_value"])
        if tests["p_value"].isna().all():  # among the faint, the largest changes would be noise
            is_strong = tests["abundance"] >= tests["abundance"].median()
            order["p_value"] = tests["log2_fold_change"].abs().where(is_strong).rank(ascending=False)
    return list(order.sort_values(["is_plain", "is_suspect", "p_value"], kind="stable").index)


def _members(study: Study, name: str) -> Array:
    """The images that a name stands for: one image, or else a group."""
    for column in ("image", "group"):
        if len(members := np.flatnonzero(study.images[column] == name)):
            return members
    choices = "; ".join([*study.images["group"].unique(), *study.images["image"]])[:300]
    raise InputError("--gel", f"no image or group is called {name!r}", f"Choose from: {choices}.")


def _mean_gel(study: Study, name: str) -> Array:
    """NaN where fewer than half of the images reach."""
    members = _members(study, name)
    total = np.zeros(study.fused.frame.shape, np.float32)
    count = np.zeros_like(total)
    for index in members:
        signal = study.normalized_gel(index)
        is_known = np.isfinite(signal)
        np.add(total, signal, out=total, where=is_known)
        count += is_known
    return np.asarray(total / np.where(2 * count >= len(members), count, np.nan))


def _map(study: Study, figures: ComparisonFigures, options: FigureOptions, spots: list[int] | None) -> Plot:
    if len(options.gels) > 1:
        raise InputError("--gel", "a map shows one gel or group", "Give it once, or draw an overlay.")
    table = study.spots.set_index("spot").assign(direction=0)
    key = {0: "Marked spot"}
    if study.design.contrast_names:
        contrast = figures.contrast(options.contrast)
        tests = figures.tests(contrast)
        table["direction"] = np.sign(tests["log2_fold_change"]).where(tests["hit"], 0).astype(int)
        key = {1: f"Higher, {contrast}", -1: "Lower", 0: "No hit"}
    if spots is None:
        hits = [spot for spot in _leading(study, figures, options.contrast) if table["direction"][spot]]
        spots = hits[:MAP_SPOTS] or list(spot_labels(study.spots))[:MAP_SPOTS]
        if len(hits) > MAP_SPOTS:
            key[-1] += f" (the {MAP_SPOTS} surest of {len(hits):,} hits)"
    _check_count(len(spots), MOST_MAP_SPOTS, "spots")
    marked = table.loc[spots].assign(label=list(map(figures.label, spots)))
    signal = _mean_gel(study, options.gels[0]) if options.gels else study.fused.signal
    return gel_map(signal, study.fused.frame, study.scales, marked, key, options.width_mm)


def _overlay(study: Study, options: FigureOptions) -> Plot:
    groups = study.design.groups
    names = options.gels or (groups if len(groups) > 1 else list(study.images["image"]))[:2]
    if len(names) != 2:
        raise InputError("--gel", "an overlay needs two gels or groups", "Give it twice.")
    first, second = (_mean_gel(study, name) for name in names)
    return overlay(first, second, names, study.fused.frame, study.scales, options.width_mm)


def _window(study: Study, spot: int) -> tuple[Array, Array]:
    """The working columns and rows of a square around a spot. They may lie beyond the image."""
    frame = study.fused.frame
    sigmas = study.spots.set_index("spot")[["sigma_x", "sigma_y"]]
    reach = int(np.ceil(REACH_SIGMAS * max(sigmas.loc[[spot]].max().max(), sigmas.median().mean()) / frame.binning))
    x, y = frame.from_scan(study.spots.set_index("spot").loc[[spot], ["x", "y"]].to_numpy()[0]).round().astype(int)
    return np.arange(x - reach, x + reach + 1), np.arange(y - reach, y + reach + 1)


def _tile(signal: Array, columns: Array, rows: Array) -> Array:
    inside_rows = rows.clip(0, signal.shape[0] - 1)
    inside_columns = columns.clip(0, signal.shape[1] - 1)
    is_inside = np.outer(inside_rows == rows, inside_columns == columns)
    return np.where(is_inside, signal[np.ix_(inside_rows, inside_columns)], np.nan)


def _above_ground(tile: Array) -> Array:
    known = tile[np.isfinite(tile)]
    return tile - np.quantile(known, GROUND_QUANTILE) if len(known) else tile


def _montage(study: Study, figures: ComparisonFigures, options: FigureOptions, spots: list[int] | None) -> Plot:
    spots = spots or _leading(study, figures, options.contrast)[:MONTAGE_SPOTS]
    chosen = [index for name in options.gels for index in _members(study, name)]
    images = list(dict.fromkeys(chosen or range(len(study.images))))
    _check_count(len(spots) * len(images), MOST_TILES, "tiles")
    windows = [_window(study, spot) for spot in spots]
    signals = (study.normalized_gel(index) for index in images)  # one in memory at a time
    tiles = [[_tile(signal, *window) for window in windows] for signal in signals]
    contrast = figures.contrast(options.contrast) if study.design.contrast_names else None
    blocks = []
    for number, (spot, (columns, rows)) in enumerate(zip(spots, windows, strict=True)):
        row = int(np.flatnonzero(study.spots["spot"] == spot)[0])
        corners = study.fused.frame.from_scan(np.array(study.spots["outline"][row].split(), float).reshape(-1, 2))
        outline = (corners - (columns[0], rows[0]) + 0.5) / len(columns)
        values = list(map(_value_words, study.values[row, images], study.by_image("status")[row, images]))
        title = _spot_title(figures, spot, contrast)
        blocks.append(SpotTiles(title, np.array([_above_ground(own[number]) for own in tiles]), outline, values))
    note = f"{study.value_name} under each tile. Background is subtracted; each spot has one grey scale."
    texts = "".join(value for block in blocks for value in block.values)
    note += "".join(
        f" {mark} {status.replace('_', ' ').capitalize()}." for status, mark in STATUS_MARKS.items() if mark in texts
    )
    if contrast:
        note += f" Changes are {contrast}."
    names, groups = (list(study.images[column][images]) for column in ("image", "group"))
    return montage(blocks, names, groups, study.design.groups, note, options.width_for(len(images), FEW_TILES))


def _spot_title(figures: ComparisonFigures, spot: int, contrast: str | None) -> str:
    title = f"Spot {figures.label(spot)}"
    if contrast is None:
        return title
    test = figures.tests(contrast).loc[[spot]].iloc[0]
    probabilities = [f"{name[0]} = {test[name]:.2g}" for name in ("p_value", "q_value") if np.isfinite(test[name])]
    return f"{title}: {', '.join([fold_words(test['log2_fold_change']), *probabilities])}"


def _value_words(value: float, status: Status) -> str:
    if np.isnan(value):
        return "off gel"
    rounded = float(f"{value:.3g}")
    text = f"{rounded:,.0f}" if 100 <= abs(rounded) < 1e8 else f"{value:#.3g}"
    return text.replace("-", "\N{MINUS SIGN}") + STATUS_MARKS.get(status, "")


def _surface(study: Study, figures: ComparisonFigures, options: FigureOptions, spots: list[int] | None) -> Plot:
    spots = spots or _leading(study, figures, None)[:1]
    if len(spots) > 1:
        raise InputError("--spots", "a surface shows one spot", "Give one number.")
    window = _window(study, spots[0])
    names = options.gels or (study.design.groups[:MOST_PANELS] if study.has_gels else [])
    _check_count(len(names), MOST_PANELS, "panels")
    tiles = {name: _above_ground(_tile(_mean_gel(study, name), *window)) for name in names}
    tiles = tiles or {"All gels, fused": _tile(study.fused.signal, *window)}
    peak = max(float(np.nan_to_num(list(tiles.values())).max()), 1e-30)
    tiles = {name: 100 * tile / peak for name, tile in tiles.items()}
    x, y = study.fused.frame.to_scan(np.column_stack(window)).T
    return surface(
        tiles, x, y, f"Spot {figures.label(spots[0])}", "Signal (% of highest)", options.width_for(len(tiles), 1)
    )
