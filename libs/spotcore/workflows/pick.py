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
from spotcore.core.threads import serial_blas
from spotcore.core.writing import write_table
from spotcore.gels.align import find_pattern
from spotcore.gels.measure.known_spots import carry, measure_spots
from spotcore.gels.model.shape import CENTRE, PEAK, mean_sigma, render_each
from spotcore.gels.prepare.gel import prepare
from spotcore.gels.prepare.stickers import centre_sticker, find_stickers
from spotcore.gels.records import DEFAULT_MEASURER, Measured
from spotcore.matching.agreement import DOUBTFUL
from spotcore.matching.align import align_patterns
from spotcore.matching.landmarks import read_landmarks
from spotcore.report.pick_map import PickSheet, paper_mm, write_pick_map
from spotcore.scans.quality import reading_notes
from spotcore.scans.scan import Scan, read_scan
from spotcore.scans.square import is_square, square_pixels
from spotcore.study.inputs.spot_lists import HITS, SpotList
from spotcore.study.inputs.wells import PICKS_FORMAT
from spotcore.study.local_engine import fused_gel
from spotcore.study.outputs.results import Study
from spotcore.study.transfer import ShapeTransfer

COLUMNS = ["kind", "spot", "name", "plate", "well", "x", "y", "x_mm", "y_mm", "status", "neighbour_share", "warning"]
WELLS = [f"{row}{column}" for row in "ABCDEFGH" for column in range(1, 13)]
PLUG_MM = 1.4  # the diameter of a common picker head
MUCH_OF_A_NEIGHBOUR = 0.1  # of the protein in a plug; so much can show up in the identification
ONE_PEAK_SIGMAS = 2.0
PLUG_PIXELS = 15  # across the grid on which a plug's contents are summed
PLUG_RANGE_MM = (0.1, 10)  # anything else is a mistake of unit
LONGEST_SIDE_MM = (20, 1000)  # of a real gel; anything else means a wrong pixel size
REACH_SIGMAS = 5  # a spot farther than this from a plug's rim adds nothing to it
MOST_OBLONG = 4.5  # scanners' pixels are at most 4 to 1; more is a mistake, such as a decimal comma


@dataclass(frozen=True, eq=False)
class Picks:
    """What `pick_spots` found.

    Attributes
    ----------
    table : DataFrame
        The rows of picks.csv: the reference markers, then the spots.
    pixel_size_um, pixel_height_um : float
        The width and height of a pixel, in micrometres.
    stain : str
        How the scan was read.
    notes : list of str
        What the user should know before picking.
    """

    table: pd.DataFrame
    pixel_size_um: float
    stain: str
    notes: list[str]
    pixel_height_um: float


@serial_blas
def pick_spots(
    study: Location,
    scan: Location,
    out: Location | None = None,
    *,
    spots: SpotList | None = None,
    pixel_size_um: float | Sequence[float] | None = None,
    plug_mm: float = PLUG_MM,
    references: Sequence[Sequence[float]] = (),
    landmarks: Location | None = None,
    stain: str | None = None,
    colour: str | None = None,
    paper: str = "a4",
    overwrite: bool = False,
) -> Picks:
    """Find a study's spots on a preparative gel, and say where to cut them out.

    Parameters
    ----------
    study : path
        The study's result folder.
    scan : path
        The preparative gel.
    out : path, optional
        A folder for the pick lists and the printable map. By default nothing is written.
    spots : str, path or sequence, optional
        Spot numbers and tags, or a table of spots, in the order of picking. By default, the study's hits.
    pixel_size_um : float or pair of float, optional
        The side of a pixel, or its width and height, in micrometres. By default, the file's.
    plug_mm : float
        The picker's diameter.
    references : sequence of (x, y)
        Roughly where the robot's reference markers are, in pixels. By default they are sought at the sides.
    landmarks : path, optional
        A table of positions on the study's reference and on this scan, to steer the alignment.
    stain : {"fluorescent", "absorbing", "inverted"}, optional
        By default it is chosen from the image.
    colour : {"red", "green", "blue"}, optional
        Read only this colour of a colour scan.
    paper : {"a4", "a3", "letter"}
        For the map. A larger gel is spread over several sheets.
    overwrite : bool
        Replace the results in ``out``.

    Returns
    -------
    Picks

    Raises
    ------
    InputError
        If there is nothing to pick, or the study has no such spot.
    ScanError
        If the scan cannot be read, or its pixel size is unknown or impossible.
    AlignmentError
        If the scan does not match the study.

    Examples
    --------
    >>> import tempfile
    >>> from pathlib import Path
    >>> import spotcore
    >>> from spotcore.synth.study import StudyPlan, write_preparative, write_study
    >>> plan = StudyPlan(gels_per_group=2, shape=(240, 300), spots=100)
    >>> with tempfile.TemporaryDirectory() as name:
    ...     folder = Path(name)
    ...     _ = write_study(folder, plan)
    ...     _ = write_preparative(folder, plan)
    ...     _ = spotcore.run_study(folder / "samples.csv", folder / "results")
    ...     picks = spotcore.pick_spots(folder / "results", folder / "preparative.tif", spots=[20, 30])
    >>> picks.table.query("kind == 'spot'")["well"].tolist()
    ['A1', 'A2']
    """
    check_results(out, [study, scan, landmarks], ["picks"], overwrite=overwrite)
    paper_mm(paper)
    stored_study = Study.open(study)
    image = read_scan(scan, stain, colour=colour)
    chosen = _spots_to_pick(stored_study, spots)
    pixel_mm = _pixel_mm(image, pixel_size_um)
    check_range("the plug's diameter in mm", plug_mm, *PLUG_RANGE_MM)
    markers = _markers(image, references, pixel_mm)
    table = _located(stored_study, image, chosen, plug_mm / 2 / pixel_mm, read_landmarks(located(landmarks)))
    is_off_gel = table["status"] == Status.OFF_GEL
    lost = table["spot"][is_off_gel]
    table = _pick_list(markers, table[~is_off_gel], stored_study, pixel_mm)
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
            sheet = PickSheet(Path(study).resolve().name, Path(scan).name, plug_mm, paper, notes)
            write_pick_map(folder / "map.pdf", image.signal, pixel_mm, table, sheet)
            settings = {
                "pixel_size_um": width_um,
                "pixel_height_um": height_um,
                "plug_mm": plug_mm,
                "stain": str(image.stain),
                "colours": image.colours,
            }
            names = {
                "study": Path(study).resolve().name,
                "scan": Path(scan).name,
                "sheet_sha256": stored_study.settings["sheet_sha256"],
            }
            PICKS_FORMAT.write_json(folder / "picks.json", {**names, **settings, "notes": notes})
    return picks


def _pick_list(markers: pd.DataFrame, spots: pd.DataFrame, stored_study: Study, pixel_mm: Array) -> pd.DataFrame:
    """The rows of picks.csv: the markers, then the spots, each with its well."""
    order = np.arange(len(spots))
    spots = spots.assign(
        kind="spot",
        name=spots["spot"].map(stored_study.edits.spot_names),
        plate=order // len(WELLS) + 1,
        well=np.take(WELLS, order, mode="wrap"),
    )
    table = pd.concat([markers, spots], ignore_index=True)
    table = table.assign(x_mm=(table["x"] + 0.5) * pixel_mm[0], y_mm=(table["y"] + 0.5) * pixel_mm[1])
    table = table.reindex(columns=COLUMNS)
    table = table.astype({"spot": "Int64", "plate": "Int64", "name": object, "well": object, "warning": object})
    return table.fillna({"name": "", "well": "", "warning": ""})


def _spots_to_pick(stored_study: Study, spots: SpotList | None) -> list[int]:
    chosen = stored_study.select(HITS if spots is None else spots)
    if not chosen:
        cause = f"there are no hits to pick at {stored_study.comparison.criteria.words}"
        raise InputError(stored_study.folder, cause, "Choose spots with --spots.")
    return chosen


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


def _centre_with_close_parts(measured: Measured, part: int, is_same_spot: Array) -> Array:
    """Parts that lie this close are one peak, whose middle is cut."""
    places = measured.table[["x", "y"]].to_numpy(float)
    is_close = np.hypot(*(places - places[part]).T) < ONE_PEAK_SIGMAS * mean_sigma(measured.shapes[[part]])
    volumes = np.where(is_same_spot & is_close, measured.table["volume"].clip(lower=0), 0)
    if not volumes.sum() > 0:
        return np.asarray(places[part])
    return np.asarray(np.average(places[volumes > 0], axis=0, weights=volumes[volumes > 0]))


def _located(stored_study: Study, scan: Scan, chosen: list[int], radii: Array, landmarks: Array) -> pd.DataFrame:
    """All spots are fitted, so that neighbours do not pull the chosen ones."""
    gel = prepare(scan)
    parts = stored_study.spot_map.parts
    shapes = stored_study.spot_map.shapes
    warp = align_patterns(find_pattern(fused_gel(stored_study.fused)), find_pattern(gel), landmarks=landmarks)
    start = ShapeTransfer.of(warp, shapes).there(shapes)
    measured = measure_spots(gel, start, DEFAULT_MEASURER)
    fitted = measured.shapes[measured.table["status"] != Status.OFF_GEL]
    rows = []
    spot_numbers = parts["spot"].to_numpy()[measured.table["status"] != Status.OFF_GEL]
    for spot in chosen:
        part = int(parts["volume"].where(parts["spot"] == spot).argmax())  # of a merged spot, the largest is cut
        status = measured.table.at[part, "status"]
        xy = _centre_with_close_parts(measured, part, (parts["spot"] == spot).to_numpy())
        if status in (Status.BELOW_DETECTION, Status.OFF_GEL):
            xy = warp(parts.loc[[part], ["x", "y"]])[0]
        shares = _in_plug(fitted, xy, radii)
        neighbour_shares = pd.Series(shares).groupby(spot_numbers).sum().drop([spot, 0], errors="ignore")
        warnings = {
            f"takes in spot {neighbour_shares.idxmax() if len(neighbour_shares) else 0}": neighbour_shares.sum()
            > MUCH_OF_A_NEIGHBOUR,
            "not seen on this gel": status == Status.BELOW_DETECTION,
            "doubtful warp": warp.confidence(shapes[[part]][:, CENTRE])[0] < DOUBTFUL,
        }
        rows.append(
            (
                spot,
                *xy,
                status,
                neighbour_shares.sum(),
                "; ".join(text for text, applies in warnings.items() if applies),
            )
        )
    return pd.DataFrame(rows, columns=["spot", "x", "y", "status", "neighbour_share", "warning"])


def _in_plug(shapes: Array, xy: Array, radii: Array) -> Array:
    """Each shape's share of the protein in a plug, whose ``radii`` are in pixels across and down."""
    near = (np.hypot(*(shapes[:, CENTRE] - xy).T) < radii.max() + REACH_SIGMAS * mean_sigma(shapes)) & (
        shapes[:, PEAK] > 0
    )
    zoom = PLUG_PIXELS / (2 * radii)
    centres = (shapes[near][:, CENTRE] - xy) * zoom + PLUG_PIXELS // 2
    in_plug = carry(shapes[near], centres, np.tile(np.diag(zoom), (len(centres), 1, 1)))
    amounts = np.zeros(len(shapes))
    in_plug[:, PEAK] *= 1000 / in_plug[:, PEAK].max(initial=1e-30)  # far above what drawing neglects
    disc = np.hypot(*(np.indices((PLUG_PIXELS, PLUG_PIXELS)) - PLUG_PIXELS // 2)) <= PLUG_PIXELS / 2
    amounts[near] = render_each(in_plug, PLUG_PIXELS)[:, disc].sum(axis=1)
    return np.asarray(amounts / max(amounts.sum(), 1e-30))


def _decyder(table: pd.DataFrame) -> str:
    listed = table.assign(spot=table["spot"].fillna(0), name=table["name"].where(table["kind"] == "marker", ""))
    lines = ["{spot}\t{x:.0f} , {y:.0f}\t{name}\n".format_map(row) for row in listed.to_dict("records")]
    return "".join(["Spot\tCoords (Pixels)\tComment\n", *lines])
