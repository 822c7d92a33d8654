"""GenePix result files."""

import csv
import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.arrays.channels import RED, colour_of
from spotcore.arrays.features import red_and_green
from spotcore.arrays.records import DOUBTFUL, FLAGGED, Slide
from spotcore.core.arrays import Array
from spotcore.core.errors import printable
from spotcore.core.status import Status
from spotcore.core.writing import FORMULA
from spotcore.scans.square import is_square
from spotcore.scans.stain import Stain

DENSITY_FACTOR = 10_000  # the format holds whole numbers; this keeps four decimals of an optical density
SMALL_SIGNAL = 16  # a file of fractions, whose numbers would all round to 0 or 1
# GenePix's flags.
NOT_FOUND = -50
ABSENT = -75
BAD = -100
USUAL_WAVELENGTHS = ("635", "532", "488", "594")
# Programs join these files to their layouts by ID. After a sign, words and numbers alone call and fetch nothing:
# that takes brackets, a bar, an exclamation mark or quotes.
ORDINARY_ID = re.compile(r" *[+-][\w .,%/#:+-]*")


def write_gpr(path: Path, slide: Slide, files: list[str], layout: str) -> None:
    """Write a slide as a GenePix result file.

    Every position has a row, in order, as programs join such files by row. Lengths are micrometres, or else pixels.

    Parameters
    ----------
    path : Path
    slide : Slide
    files : list of str
        The names of its scans, for the header.
    layout : str
        The name of its layout file, for the header.
    """
    pixel = slide.pixel_size_um or 1.0
    pixel_height = slide.pixel_height_um or pixel
    channels = _wavelengths(slide.channels)
    tables = {
        label: slide.features[slide.features["channel"] == name].reset_index(drop=True)
        for name, label in channels.items()
    }
    factor = DENSITY_FACTOR if slide.stain == Stain.ABSORBING or slide.features["mean"].max() < SMALL_SIGNAL else 1
    first = next(iter(tables.values()))
    if "copy" in first:  # each copy's blocks follow those of the one before
        first = first.assign(block=first["block"] + (first["copy"] - 1) * first["block"].max())
    columns: dict[str, Any] = {name.title(): first[name] for name in ("block", "column", "row", "name")}
    columns["ID"] = first["id"]
    columns["X"] = _whole(first["x"] * pixel)
    columns["Y"] = _whole(first["y"] * pixel_height)
    columns["Dia."] = _whole(first["diameter"] * pixel)
    for wavelength, table in tables.items():
        columns |= _channel(wavelength, table, factor)
    if len(tables) == 2:
        columns |= _ratios(columns, *tables)
    columns |= {"F Pixels": _whole(first["pixels"]), "B Pixels": _whole(first["background_pixels"])}
    columns |= {
        "Flags": _flags(list(tables.values())),
        "Normalize": first.get("normalizing", first["block"] * 0).astype(int),
    }
    extras = first.iloc[:, list(first).index("name") + 1 : list(first).index("listed")]
    table = pd.concat([pd.DataFrame(columns), extras.drop(columns=list(columns), errors="ignore")], axis=1)
    comment = f"Signal is {slide.stain}."
    if not slide.pixel_size_um:
        comment += " Lengths are pixels, whose size is unknown."
    records = {
        "Type": "GenePix Results 3",
        "GalFile": layout,
        "PixelSize": f"{pixel:.6g}",
        **({} if is_square(pixel, pixel_height) else {"PixelHeight": f"{pixel_height:.6g}"}),
        "Wavelengths": "\t".join(tables),
        "ImageFiles": "\t".join(map(printable, files)),
        "NormalizationMethod": "None",
        "NormalizationFactors": "\t".join("1" for _ in tables),
        "StdDev": "Type 1",
        **({"RatioFormulations": "W1/W2 ({}/{})".format(*tables)} if len(tables) == 2 else {}),
        "FeatureType": "Irregular, filled",
        "BackgroundSubtraction": "LocalFeature",
        "ImageOrigin": "0, 0",
        "Creator": f"spotcore {version('spotcore')}",
        "IntensityFactor": str(factor),
        "Comment": comment,
    }
    with path.open("w", encoding="utf-8", newline="\r\n") as file:
        file.write(f"ATF\t1.0\n{len(records)}\t{table.shape[1]}\n")
        file.writelines(_quoted(f"{key}={value}") + "\n" for key, value in records.items())
        file.write("\t".join(_cell(printable(str(title))) for title in table) + "\n")
        texts = {name: table[name].map(_cell) for name in ["Name", "ID", *extras] if name in table}
        body = table.assign(**texts).to_csv(
            sep="\t",
            header=False,
            index=False,
            quoting=csv.QUOTE_NONE,
            quotechar="\0",
            na_rep="Error",
            lineterminator="\n",
        )
        file.write(body)


def _wavelengths(channels: list[str]) -> dict[str, str]:
    """Red comes first. A single channel is 532 unless it says otherwise: limma can read that one alone."""
    names = list(red_and_green(channels) or channels)
    if all(name.isdecimal() and len(name) == 3 for name in names):
        return {name: name for name in names}
    if len(names) == 1 and colour_of(names[0]) != RED:
        return {names[0]: "532"}
    return dict(zip(names, USUAL_WAVELENGTHS, strict=False))


def _channel(nm: str, table: pd.DataFrame, factor: int) -> dict[str, Array]:
    names = {"Median": "median", "Mean": "mean", "SD": "sd"}
    spot = {title: _whole(factor * table[name]) for title, name in names.items()}
    ground = {title: _whole(factor * table[f"background_{name}"]) for title, name in names.items()}
    return {
        **{f"F{nm} {title}": values for title, values in spot.items()},
        f"F{nm} CV": 100 * spot["SD"] // np.maximum(spot["Mean"], 1),
        f"B{nm}": ground["Median"],
        **{f"B{nm} {title}": values for title, values in ground.items()},
        f"B{nm} CV": 100 * ground["SD"] // np.maximum(ground["Mean"], 1),
        f"% > B{nm}+1SD": _whole(100 * table["above_1_sd"]),
        f"% > B{nm}+2SD": _whole(100 * table["above_2_sd"]),
        f"F{nm} % Sat.": _whole(100 * table["saturated_share"]),
        f"F{nm} Median - B{nm}": spot["Median"] - ground["Median"],
        f"F{nm} Mean - B{nm}": spot["Mean"] - ground["Median"],
        f"F{nm} Total Intensity": _whole(factor * table["mean"] * table["pixels"]),
        f"SNR {nm}": ((spot["Mean"] - ground["Mean"]) / np.maximum(ground["SD"], 1)).round(3),
    }


def _ratios(columns: dict[str, Array], red: str, green: str) -> dict[str, Array]:
    ratios = {}
    for kind in ("Median", "Mean"):
        above, below = (columns[f"F{nm} {kind} - B{nm}"] for nm in (red, green))
        ratios[f"Ratio of {kind}s"] = above / np.where(below == 0, np.nan, below)
        ratios[f"Sum of {kind}s"] = above + below
    ratios["Log Ratio"] = np.log2(np.where(ratios["Ratio of Medians"] > 0, ratios["Ratio of Medians"], np.nan))
    return {f"{title} ({red}/{green})": values.round(3) for title, values in ratios.items()}


def _flags(tables: list[pd.DataFrame]) -> Array:
    statuses = np.array([table["status"] for table in tables])
    flags = tables[0]["flags"]
    rules = {
        BAD: (statuses == Status.OFF_GEL).any(axis=0) | flags.str.contains(f"{DOUBTFUL}|{FLAGGED}").to_numpy(),
        ABSENT: flags.str.contains("empty").to_numpy() | ~tables[0]["listed"].to_numpy(),
        NOT_FOUND: (statuses == Status.BELOW_DETECTION).all(axis=0),
    }
    return np.select(list(rules.values()), list(rules), 0)


def _whole(values: pd.Series) -> Array:
    """0 for a feature beyond the scan: a word in these columns would turn a whole matrix into text in R."""
    return np.asarray(np.rint(values.fillna(0).to_numpy()), np.int64)


def _cell(value: object) -> str:
    text = re.sub(r"[\t\r\n]", " ", str(value))
    could_run = re.match(FORMULA, text) and not ORDINARY_ID.fullmatch(text)
    return _quoted(f"'{text}" if could_run else text)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', "'") + '"'
