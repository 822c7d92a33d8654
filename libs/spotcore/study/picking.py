"""Where to cut a study's spots out of a preparative gel."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, ScanError, check_range
from spotcore.core.output import Location, check_results, located, whole_folder
from spotcore.core.tables import read_table
from spotcore.core.threads import serial_blas
from spotcore.core.versioned import Format
from spotcore.core.writing import write_table
from spotcore.matching.agreement import DOUBTFUL
from spotcore.matching.align import align_patterns
from spotcore.matching.landmarks import read_landmarks
from spotcore.matching.pattern import find_pattern
from spotcore.report.pick_map import write_pick_map
from spotcore.scans.scan import Scan, read_scan
from spotcore.spots.describe import Status
from spotcore.spots.gel import prepare
from spotcore.spots.measure import measure_spots
from spotcore.spots.records import DEFAULT_MEASURER
from spotcore.spots.shape import CENTRE, LOG_SIGMAS, PEAK, mean_sigma, render_each
from spotcore.spots.stickers import centre_sticker, find_stickers
from spotcore.stats.comparison import FALSE_DISCOVERY_RATE
from spotcore.stats.differential import overall
from spotcore.study.earlier import Earlier
from spotcore.study.local import fused_gel
from spotcore.study.measuring import Carrier
from spotcore.study.spot_edits import spot_names

PICKS_FORMAT = Format("spotcore-picks", 1)
COLUMNS = ["kind", "spot", "name", "plate", "well", "x", "y", "x_mm", "y_mm", "status", "neighbour_share", "warning"]
WELLS = [f"{row}{column}" for row in "ABCDEFGH" for column in range(1, 13)]
PLUG_MM = 1.4
MUCH_OF_A_NEIGHBOUR = 0.1
PLUG_PIXELS = 15
LONGEST_SIDE_MM = (20, 1000)


@dataclass(frozen=True, eq=False)
class Picks:
    table: pd.DataFrame  # the reference markers, then the spots
    pixel_size_um: float
    stain: str
    notes: list[str]


@serial_blas
def pick_spots(
    study: Location,
    scan: Location,
    out: Location | None = None,
    *,
    spots: Sequence[int] | None = None,
    pixel_size_um: float | None = None,
    plug_mm: float = PLUG_MM,
    references: Sequence[Sequence[float]] = (),
    landmarks: Location | None = None,
    stain: str | None = None,
    overwrite: bool = False,
) -> Picks:
    """Find ``spots`` of the study in that folder, by default its hits, on another scan.

    ``references`` are the rough x and y of the robot's reference markers, which are otherwise looked for at the sides.
    """
    check_results(out, [study, scan, landmarks], ["picks"], overwrite=overwrite)
    earlier, image = Earlier.read(Path(study)), read_scan(scan, stain)
    chosen, pixel_mm = _chosen(earlier, spots), _pixel_mm(image, pixel_size_um)
    check_range("the plug's diameter in mm", plug_mm, 0.1, 10)
    markers = _markers(image, references, pixel_mm)
    table = _located(earlier, image, chosen, plug_mm / 2 / pixel_mm, read_landmarks(located(landmarks)))
    lost, table = table["spot"][table["status"] == Status.OFF_GEL], table[table["status"] != Status.OFF_GEL]
    places = np.arange(len(table))
    table = table.assign(kind="spot", plate=places // len(WELLS) + 1, well=np.take(WELLS, places, mode="wrap"))
    table = pd.concat([markers, table.assign(name=table["spot"].map(spot_names(earlier.edits)))], ignore_index=True)
    table = table.assign(x_mm=(table["x"] + 0.5) * pixel_mm, y_mm=(table["y"] + 0.5) * pixel_mm).reindex(
        columns=COLUMNS
    )
    table = table.astype({"spot": "Int64", "plate": "Int64", "name": object, "well": object, "warning": object}).fillna(
        {"name": "", "well": "", "warning": ""}
    )
    notes = [f"These spots are not on this gel, and are not listed: {', '.join(map(str, lost))}."] * bool(len(lost))
    notes += ["No reference markers were found. A robot needs two: give each with --reference X,Y."] * markers.empty
    picks = Picks(table, 1000 * pixel_mm, image.stain, notes)
    if out is not None:
        with whole_folder(Path(out), overwrite=overwrite) as folder:
            write_table(folder / "picks.csv", table)
            (folder / "picks-decyder.txt").write_text(_decyder(table), encoding="ascii", newline="\r\n")
            write_pick_map(folder / "map.pdf", image.signal, pixel_mm, table, plug_mm)
            settings = {"pixel_size_um": picks.pixel_size_um, "plug_mm": plug_mm, "stain": str(image.stain)}
            names = {"study": Path(study).resolve().name, "scan": Path(scan).name}
            PICKS_FORMAT.write_json(folder / "picks.json", {**names, **settings, "notes": notes})
    return picks


def _chosen(earlier: Earlier, spots: Sequence[int] | None) -> list[int]:
    if spots is None:
        table = read_table(earlier.folder / "differential.csv", ["spot", "contrast", "q_value"])
        tests = overall(
            table.cells.assign(spot=table.numbers("spot").astype(int), q=table.numbers("q_value", gaps=True))
        )
        spots = sorted(tests.index[tests["q"] < FALSE_DISCOVERY_RATE])
    if not len(spots):
        raise InputError(earlier.folder, "there are no hits to pick", "Choose spots with --spots.")
    for spot in sorted(set(spots) - set(earlier.spots.parts["spot"][earlier.spots.parts["spot"] > 0])):
        raise InputError(earlier.folder, f"it has no spot {spot}", "Use the numbers of its spots.csv.")
    return list(dict.fromkeys(spots))


def _pixel_mm(scan: Scan, given: float | None) -> float:
    size = scan.pixel_size_um if given is None else given
    if size is None:
        raise ScanError(scan.name, "it does not say how large its pixels are", "Give --pixel-size, in micrometres.")
    if not LONGEST_SIDE_MM[0] <= (side := max(scan.signal.shape) * size / 1000) <= LONGEST_SIDE_MM[1]:
        cause = f"with pixels of {size:g} µm the gel would be {side:,.0f} mm long"
        raise ScanError(scan.name, cause, "Give the true --pixel-size, in micrometres.")
    return size / 1000


def _markers(scan: Scan, references: Sequence[Sequence[float]], pixel_mm: float) -> pd.DataFrame:
    given = np.array(references, float).reshape(-1, 2)
    if not ((given >= 0) & (given < scan.signal.shape[::-1])).all():
        raise InputError("reference marker", "it is not on the scan", "Give x and y in the scan's own pixels.")
    places = [centre_sticker(scan.signal, xy, pixel_mm) for xy in given] or list(find_stickers(scan.signal, pixel_mm))
    table = pd.DataFrame(np.reshape(places, (-1, 2)), columns=["x", "y"])
    return table.assign(kind="marker", name=[f"IR{number}" for number in range(1, len(table) + 1)])


def _located(earlier: Earlier, scan: Scan, chosen: list[int], radius: float, landmarks: Array) -> pd.DataFrame:
    """All spots are fitted, so that neighbours do not pull the chosen ones."""
    gel, parts, shapes = prepare(scan), earlier.spots.parts, earlier.spots.shapes
    warp = align_patterns(find_pattern(fused_gel(earlier.fused)), find_pattern(gel), landmarks=landmarks)
    start = Carrier.of(warp, shapes).there(shapes)
    found = measure_spots(gel, start, DEFAULT_MEASURER)
    fitted, rows = found.shapes[found.table["status"] != Status.OFF_GEL], []
    owners = parts["spot"].to_numpy()[found.table["status"] != Status.OFF_GEL]
    for spot in chosen:
        part = int(parts["volume"].where(parts["spot"] == spot).argmax())  # of a merged spot, the largest is cut
        status, xy = found.table.at[part, "status"], found.table[["x", "y"]].iloc[part].to_numpy(float)
        if status in (Status.BELOW_DETECTION, Status.OFF_GEL):
            xy = warp(parts.loc[[part], ["x", "y"]])[0]
        shares = _in_plug(fitted, xy, radius)
        others = pd.Series(shares).groupby(owners).sum().drop([spot, 0], errors="ignore")
        warnings = {
            f"takes in spot {others.idxmax() if len(others) else 0}": others.sum() > MUCH_OF_A_NEIGHBOUR,
            "not seen on this gel": status == Status.BELOW_DETECTION,
            "doubtful warp": warp.confidence(shapes[[part]][:, CENTRE])[0] < DOUBTFUL,
        }
        rows.append((spot, *xy, status, others.sum(), "; ".join(text for text, applies in warnings.items() if applies)))
    return pd.DataFrame(rows, columns=["spot", "x", "y", "status", "neighbour_share", "warning"])


def _in_plug(shapes: Array, xy: Array, radius: float) -> Array:
    """Each shape's share of the protein in a plug."""
    near = (np.hypot(*(shapes[:, CENTRE] - xy).T) < radius + 5 * mean_sigma(shapes)) & (shapes[:, PEAK] > 0)
    own, step, amounts = shapes[near], 2 * radius / PLUG_PIXELS, np.zeros(len(shapes))
    own[:, CENTRE], own[:, LOG_SIGMAS] = (
        (own[:, CENTRE] - xy) / step + PLUG_PIXELS // 2,
        own[:, LOG_SIGMAS] - np.log(step),
    )
    own[:, PEAK] *= 1000 / own[:, PEAK].max(initial=1e-30)  # far above what drawing neglects
    disc = np.hypot(*(np.indices((PLUG_PIXELS, PLUG_PIXELS)) - PLUG_PIXELS // 2)) <= PLUG_PIXELS / 2
    amounts[near] = render_each(own, PLUG_PIXELS)[:, disc].sum(axis=1)
    return np.asarray(amounts / max(amounts.sum(), 1e-30))


def _decyder(table: pd.DataFrame) -> str:
    listed = table.assign(spot=table["spot"].fillna(0), name=table["name"].where(table["kind"] == "marker", ""))
    lines = ["{spot}\t{x:.0f} , {y:.0f}\t{name}\n".format_map(row) for row in listed.to_dict("records")]
    return "".join(["Spot\tCoords (Pixels)\tComment\n", *lines])
