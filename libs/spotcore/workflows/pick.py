"""Where to cut a study's spots out of a preparative gel."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError, ScanError, check_range
from spotcore.core.output import Location, check_results, located, whole_folder
from spotcore.core.status import Status
from spotcore.core.tables import read_table
from spotcore.core.threads import serial_blas
from spotcore.core.versioned import Format
from spotcore.core.writing import write_table
from spotcore.gels.align import find_pattern
from spotcore.gels.measure.known_spots import carry, measure_spots
from spotcore.gels.model.shape import CENTRE, PEAK, mean_sigma, render_each
from spotcore.gels.prepare.gel import prepare
from spotcore.gels.prepare.stickers import centre_sticker, find_stickers
from spotcore.gels.records import DEFAULT_MEASURER
from spotcore.matching.agreement import DOUBTFUL
from spotcore.matching.align import align_patterns
from spotcore.matching.landmarks import read_landmarks
from spotcore.report.pick_map import write_pick_map
from spotcore.scans.quality import reading_notes
from spotcore.scans.scan import Scan, read_scan
from spotcore.scans.square import is_square, square_pixels
from spotcore.stats.comparison import FALSE_DISCOVERY_RATE
from spotcore.stats.differential import overall
from spotcore.study.local_engine import fused_gel
from spotcore.study.measure import ShapeTransfer
from spotcore.study.spot_edits import spot_names
from spotcore.study.stored import StoredStudy

PICKS_FORMAT = Format("spotcore-picks", 1)
COLUMNS = ["kind", "spot", "name", "plate", "well", "x", "y", "x_mm", "y_mm", "status", "neighbour_share", "warning"]
WELLS = [f"{row}{column}" for row in "ABCDEFGH" for column in range(1, 13)]
PLUG_MM = 1.4
MUCH_OF_A_NEIGHBOUR = 0.1
PLUG_PIXELS = 15
LONGEST_SIDE_MM = (20, 1000)
MOST_OBLONG = 4.5  # scanners' pixels are at most 4 to 1; more is a slip, such as a decimal comma


@dataclass(frozen=True, eq=False)
class Picks:
    table: pd.DataFrame  # the reference markers, then the spots
    pixel_size_um: float  # the width of a pixel
    stain: str
    notes: list[str]
    pixel_height_um: float


@serial_blas
def pick_spots(
    study: Location,
    scan: Location,
    out: Location | None = None,
    *,
    spots: Sequence[int] | None = None,
    pixel_size_um: float | Sequence[float] | None = None,
    plug_mm: float = PLUG_MM,
    references: Sequence[Sequence[float]] = (),
    landmarks: Location | None = None,
    stain: str | None = None,
    colour: str | None = None,
    overwrite: bool = False,
) -> Picks:
    """Find ``spots`` of the study in that folder, by default its hits, on another scan.

    ``references`` are the rough x and y of the robot's reference markers, which are otherwise looked for at the sides.
    ``pixel_size_um`` is the side of a pixel, or its width and height; by default the file's.
    ``colour`` chooses one colour of a colour scan; by default all are read as one.
    """
    check_results(out, [study, scan, landmarks], ["picks"], overwrite=overwrite)
    earlier = StoredStudy.read(Path(study))
    image = read_scan(scan, stain, colour=colour)
    chosen = _chosen(earlier, spots)
    pixel_mm = _pixel_mm(image, pixel_size_um)
    check_range("the plug's diameter in mm", plug_mm, 0.1, 10)
    markers = _markers(image, references, pixel_mm)
    table = _located(earlier, image, chosen, plug_mm / 2 / pixel_mm, read_landmarks(located(landmarks)))
    lost, table = table["spot"][table["status"] == Status.OFF_GEL], table[table["status"] != Status.OFF_GEL]
    places = np.arange(len(table))
    table = table.assign(kind="spot", plate=places // len(WELLS) + 1, well=np.take(WELLS, places, mode="wrap"))
    table = pd.concat([markers, table.assign(name=table["spot"].map(spot_names(earlier.edits)))], ignore_index=True)
    table = table.assign(x_mm=(table["x"] + 0.5) * pixel_mm[0], y_mm=(table["y"] + 0.5) * pixel_mm[1]).reindex(
        columns=COLUMNS
    )
    table = table.astype({"spot": "Int64", "plate": "Int64", "name": object, "well": object, "warning": object}).fillna(
        {"name": "", "well": "", "warning": ""}
    )
    notes = reading_notes(image)
    if len(lost):
        notes.append(f"These spots are not on this gel, and are not listed: {', '.join(map(str, lost))}.")
    if markers.empty:
        notes.append("No reference markers were found. A robot needs two: give each with --reference X,Y.")
    width_um, height_um = (1000 * pixel_mm).tolist()
    picks = Picks(table, width_um, image.stain, notes, height_um)
    if out is not None:
        with whole_folder(Path(out), overwrite=overwrite) as folder:
            write_table(folder / "picks.csv", table)
            (folder / "picks-decyder.txt").write_text(_decyder(table), encoding="ascii", newline="\r\n")
            write_pick_map(folder / "map.pdf", image.signal, pixel_mm, table, plug_mm)
            settings = {
                "pixel_size_um": width_um,
                "pixel_height_um": height_um,
                "plug_mm": plug_mm,
                "stain": str(image.stain),
                "colours": image.colours,
            }
            names = {"study": Path(study).resolve().name, "scan": Path(scan).name}
            PICKS_FORMAT.write_json(folder / "picks.json", {**names, **settings, "notes": notes})
    return picks


def _chosen(earlier: StoredStudy, spots: Sequence[int] | None) -> list[int]:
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


def _pixel_mm(scan: Scan, given: float | Sequence[float] | None) -> Array:
    """The width and the height of a pixel."""
    if given is None and scan.pixel_size_um is None:
        raise ScanError(scan.name, "it does not say how large its pixels are", "Give --pixel-size, in micrometres.")
    sides = np.array([scan.pixel_size_um, scan.pixel_height_um] if given is None else given, float).ravel()
    if len(sides) not in (1, 2) or not (sides > 0).all():
        raise InputError("--pixel-size", "not one or two lengths", "Give it as X or X,Y in micrometres.")
    if len(sides) == 1:
        if not is_square(scan.pixel_size_um, scan.pixel_height_um):
            cause = f"it says that its pixels are not square ({scan.pixel_size_um:.4g} x {scan.pixel_height_um:.4g} µm)"
            raise ScanError(scan.name, cause, "Give both sides, as --pixel-size X,Y.")
        sides = np.repeat(sides, 2)
    longest_mm = (sides * scan.signal.shape[::-1]).max() / 1000
    if not LONGEST_SIDE_MM[0] <= longest_mm <= LONGEST_SIDE_MM[1] or sides.max() > MOST_OBLONG * sides.min():
        cause = f"with pixels of {sides[0]:g} x {sides[1]:g} µm the gel would be {longest_mm:,.0f} mm long"
        raise ScanError(scan.name, cause, "Give the true --pixel-size, in micrometres, as X or X,Y.")
    return np.asarray(sides / 1000)


def _markers(scan: Scan, references: Sequence[Sequence[float]], pixel_mm: Array) -> pd.DataFrame:
    given = np.array(references, float).reshape(-1, 2)
    if not ((given >= 0) & (given < scan.signal.shape[::-1])).all():
        raise InputError("reference marker", "it is not on the scan", "Give x and y in the scan's own pixels.")
    # Stickers are known by being round, which they are only in square pixels.
    signal, stretch = square_pixels(scan.signal, *pixel_mm)
    places = [centre_sticker(signal, (xy + 0.5) * stretch - 0.5, pixel_mm[0]) for xy in given]
    places = places or list(find_stickers(signal, pixel_mm[0]))
    table = pd.DataFrame((np.reshape(places, (-1, 2)) + 0.5) / stretch - 0.5, columns=["x", "y"])
    return table.assign(kind="marker", name=[f"IR{number}" for number in range(1, len(table) + 1)])


def _located(earlier: StoredStudy, scan: Scan, chosen: list[int], radii: Array, landmarks: Array) -> pd.DataFrame:
    """All spots are fitted, so that neighbours do not pull the chosen ones."""
    gel, parts, shapes = prepare(scan), earlier.spots.parts, earlier.spots.shapes
    warp = align_patterns(find_pattern(fused_gel(earlier.fused)), find_pattern(gel), landmarks=landmarks)
    start = ShapeTransfer.of(warp, shapes).there(shapes)
    found = measure_spots(gel, start, DEFAULT_MEASURER)
    fitted, rows = found.shapes[found.table["status"] != Status.OFF_GEL], []
    owners = parts["spot"].to_numpy()[found.table["status"] != Status.OFF_GEL]
    for spot in chosen:
        part = int(parts["volume"].where(parts["spot"] == spot).argmax())  # of a merged spot, the largest is cut
        status, xy = found.table.at[part, "status"], found.table[["x", "y"]].iloc[part].to_numpy(float)
        if status in (Status.BELOW_DETECTION, Status.OFF_GEL):
            xy = warp(parts.loc[[part], ["x", "y"]])[0]
        shares = _in_plug(fitted, xy, radii)
        others = pd.Series(shares).groupby(owners).sum().drop([spot, 0], errors="ignore")
        warnings = {
            f"takes in spot {others.idxmax() if len(others) else 0}": others.sum() > MUCH_OF_A_NEIGHBOUR,
            "not seen on this gel": status == Status.BELOW_DETECTION,
            "doubtful warp": warp.confidence(shapes[[part]][:, CENTRE])[0] < DOUBTFUL,
        }
        rows.append((spot, *xy, status, others.sum(), "; ".join(text for text, applies in warnings.items() if applies)))
    return pd.DataFrame(rows, columns=["spot", "x", "y", "status", "neighbour_share", "warning"])


def _in_plug(shapes: Array, xy: Array, radii: Array) -> Array:
    """Each shape's share of the protein in a plug, whose ``radii`` are in pixels across and down."""
    near = (np.hypot(*(shapes[:, CENTRE] - xy).T) < radii.max() + 5 * mean_sigma(shapes)) & (shapes[:, PEAK] > 0)
    zoom = PLUG_PIXELS / (2 * radii)
    centres = (shapes[near][:, CENTRE] - xy) * zoom + PLUG_PIXELS // 2
    own = carry(shapes[near], centres, np.tile(np.diag(zoom), (len(centres), 1, 1)))
    amounts = np.zeros(len(shapes))
    own[:, PEAK] *= 1000 / own[:, PEAK].max(initial=1e-30)  # far above what drawing neglects
    disc = np.hypot(*(np.indices((PLUG_PIXELS, PLUG_PIXELS)) - PLUG_PIXELS // 2)) <= PLUG_PIXELS / 2
    amounts[near] = render_each(own, PLUG_PIXELS)[:, disc].sum(axis=1)
    return np.asarray(amounts / max(amounts.sum(), 1e-30))


def _decyder(table: pd.DataFrame) -> str:
    listed = table.assign(spot=table["spot"].fillna(0), name=table["name"].where(table["kind"] == "marker", ""))
    lines = ["{spot}\t{x:.0f} , {y:.0f}\t{name}\n".format_map(row) for row in listed.to_dict("records")]
    return "".join(["Spot\tCoords (Pixels)\tComment\n", *lines])
