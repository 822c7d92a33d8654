"""A study's result folder: writing it, and opening it again."""

import shutil
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spotcore.core.errors import FormatError
from spotcore.core.findings import Finding
from spotcore.core.output import whole_folder
from spotcore.core.progress import Progress, each, silent
from spotcore.core.versioned import Format
from spotcore.core.writing import read_written, write_tables
from spotcore.report.columns import column_meanings
from spotcore.report.page import write_report
from spotcore.stats.comparison import Comparison
from spotcore.stats.design import Design, Question, make_design
from spotcore.stats.differential import COLUMNS
from spotcore.stats.hits import HitCriteria
from spotcore.stats.normalization import Normalization
from spotcore.stats.normalize import soft_log2
from spotcore.stats.units import BLOCKS
from spotcore.study.align import Alignment
from spotcore.study.engine import Engine
from spotcore.study.gels import gel_file
from spotcore.study.images import StudyImages
from spotcore.study.left_out import LeftOut
from spotcore.study.outputs.cautions import Caution
from spotcore.study.outputs.report import report_content
from spotcore.study.outputs.results import OPTIONAL_TABLES, TABLES, Study
from spotcore.study.revise import with_hits
from spotcore.study.stored import PROTEIN_MODEL_FILE, RUN_FORMAT, StoredStudy, stored_frame, warp_file, write_state
from spotcore.texture.model import load_protein_model, save_protein_model

ANALYSIS_FORMAT = Format("spotcore-analysis", 1)
ANALYSIS_FILE = "state/analysis.npz"  # what the tables leave out
TEXT_COLUMNS = {
    *("image", "file", "group", "sha256", "colours", "stain", *BLOCKS),
    *("name", "note", "protein", "tags", "cautions", "outline", "contrast", "status", "kind", "fit"),
}
NO_IMAGE = -1
LEFT_OUT_FORMAT = Format("spotcore-left-out-gel", 1)


def save_study(
    study: Study, out: Path, *, overwrite: bool = False, engine: Engine | None = None, progress: Progress = silent
) -> None:
    """Write the tables, the state and the report, whole or not at all. ``engine`` warps gels that are not stored."""
    with whole_folder(out, overwrite=overwrite, outdated=_optional_files(out)) as folder:
        write_study(study, folder, engine, progress)


def write_study(study: Study, folder: Path, engine: Engine | None = None, progress: Progress = silent) -> None:
    """As `save_study`, into an empty folder."""
    write_tables(
        folder,
        _tables(study),
        only_csv=("measurements",),
        meanings=column_meanings(study.comparison, study.value_name.lower()),
    )
    write_record(study, folder)
    write_state(folder, study.alignment.warps, study.fused, study.spot_map)
    _write_analysis(study, folder / ANALYSIS_FILE)
    for number, gel in enumerate(study.left_out, 1):
        picture = {**asdict(gel.frame), "signal": gel.signal.astype(np.float16), "sigma": gel.sigma}
        LEFT_OUT_FORMAT.write_arrays(folder / _left_out_file(number), picture)
    if study.protein_model:
        save_protein_model(folder / PROTEIN_MODEL_FILE, study.protein_model)

    def store_gel(index: int) -> None:
        if study.folder and (study.folder / gel_file(index)).exists():
            shutil.copyfile(study.folder / gel_file(index), folder / gel_file(index))
        else:
            study.aligned_gel(index, engine).write(folder / gel_file(index))

    if study.has_gels:
        list(each(progress, "Storing the gels", store_gel, range(len(study.images))))
    write_report(folder, "study.html", **report_content(replace(study, folder=folder), progress))


def write_record(study: Study, folder: Path) -> None:
    """Write ``run.json``."""
    warps = [warp_file(number) for number in range(1, len(study.images) + 1)]
    record = {
        "software": study.software,
        "settings": study.settings,
        "reference": study.alignment.reference,
        "images": study.images[["image", "file", "sha256", "group", "stain"]].assign(warp=warps).to_dict("records"),
        "left_out": [{"images": gel.names, "cause": gel.cause} for gel in study.left_out],
        "tables": list(_tables(study)),
        "findings": [asdict(finding) for finding in study.findings],
        "edits": [edit.fields for edit in study.edits.edits],
    }
    RUN_FORMAT.write_json(folder / "run.json", record)


def open_study(folder: Path) -> Study:
    """The study in a result folder of any release. Raises `FormatError` if it is none, or is damaged."""
    stored = StoredStudy.read(folder)
    record = RUN_FORMAT.read_json(folder / "run.json")
    settings = stored.settings
    with RUN_FORMAT.understood(folder):
        factor = (settings.get("factor") or "").lower()
        spots = read_written(folder / "spots.csv", TEXT_COLUMNS)
        images = read_written(folder / "images.csv", {*TEXT_COLUMNS, factor})
        measurements = read_written(folder / "measurements.csv", TEXT_COLUMNS)
        if len(measurements) != len(spots) * len(images):
            raise ValueError("its tables do not have the same spots and images")
        samples = images.reindex(columns=["image", "group", *BLOCKS], fill_value="").rename(columns={"image": "name"})
        samples["level"] = images[factor] if factor else ""
        question = Question(settings["baseline"], settings.get("factor"), tuple(settings.get("contrasts", ())))
        design = make_design(samples, folder, question)
        analysis = _read_analysis(folder, images, measurements)
        findings = [Finding(finding["text"], tuple(finding["images"])) for finding in record["findings"]]
        comparison = _comparison(folder, settings, design, spots["spot"], analysis, findings)
        warps = [stored.warps[sha256] for sha256 in images["sha256"]]
        left_out = [_read_left_out(folder, *listed) for listed in enumerate(record.get("left_out", ()), 1)]
        without_scans = StudyImages(samples, [], [], [], [])
        study = Study(
            spots=spots,
            measurements=measurements,
            images=images,
            findings=findings,
            cautions=_cautions(analysis),
            comparison=comparison,
            alignment=Alignment(without_scans, stored.reference, stored.fused.frame, warps, left_out),
            fused=stored.fused,
            spot_map=stored.spots,
            fits=analysis["fits"].reshape(len(spots), len(images), -1),
            scales=stored.scales,
            identifications=stored.identifications,
            edits=stored.edits,
            protein_model=load_protein_model(path) if (path := folder / PROTEIN_MODEL_FILE).exists() else None,
            settings=settings,
            software=record["software"],
            folder=folder.absolute(),
        )
        return study if "cautions" in spots else with_hits(study, comparison.criteria)


def _left_out_file(number: int) -> str:
    return f"state/left-out-{number}.npz"


def _read_left_out(folder: Path, number: int, listed: dict[str, Any]) -> LeftOut:
    stored = LEFT_OUT_FORMAT.read_arrays(folder / _left_out_file(number))
    frame = stored_frame(stored)
    signal = stored["signal"].reshape(frame.shape).astype(np.float32)
    return LeftOut(tuple(listed["images"]), str(listed["cause"]), frame, signal, float(stored["sigma"]))


def _tables(study: Study) -> dict[str, pd.DataFrame]:
    return {name: table for name in (*TABLES, *OPTIONAL_TABLES) if (table := getattr(study, name)) is not None}


def _optional_files(folder: Path) -> list[str]:
    """The optional tables that an earlier study wrote there. Left beside a new one, they would pass for its own."""
    try:
        listed = RUN_FORMAT.read_json(folder / "run.json").get("tables", ())
    except FormatError:
        return []
    return [f"{name}.csv" for name in OPTIONAL_TABLES if name in listed]


def _write_analysis(study: Study, path: Path) -> None:
    comparison = study.comparison
    cautions = study.cautions
    content = {
        "fits": study.fits.astype(np.float32),
        "log2_volumes": comparison.log2_volumes.to_numpy(float),
        "factors": comparison.factors,
        "basis": comparison.basis,
        "tests": comparison.differential[COLUMNS[2:-1]].to_numpy(float),
        "sample_findings": [finding.text for finding in comparison.findings],
        "caution_spots": [caution.spot for caution in cautions],
        "caution_texts": [caution.text for caution in cautions],
        "caution_gravities": [caution.gravity for caution in cautions],
        "caution_images": [NO_IMAGE if caution.image is None else caution.image for caution in cautions],
    }
    ANALYSIS_FORMAT.write_arrays(path, content)


def _read_analysis(folder: Path, images: pd.DataFrame, measurements: pd.DataFrame) -> dict[str, Any]:
    """A folder without that file gives what its tables hold."""
    if (folder / ANALYSIS_FILE).exists():
        return ANALYSIS_FORMAT.read_arrays(folder / ANALYSIS_FILE)
    factors = images["loading"].to_numpy(float)
    volumes, errors = (measurements[name].to_numpy(float).reshape(-1, len(images)) for name in ("volume", "volume_se"))
    return {
        "fits": np.zeros((*volumes.shape, 4)),
        "log2_volumes": soft_log2(volumes / factors, errors / factors),
        "factors": factors,
        "basis": np.zeros(len(volumes), bool),
    }


def _cautions(analysis: dict[str, Any]) -> list[Caution]:
    columns = [analysis.get(f"caution_{name}", ()) for name in ("spots", "texts", "gravities", "images")]
    return [
        Caution(int(spot), str(text), float(gravity), None if image == NO_IMAGE else int(image))
        for spot, text, gravity, image in zip(*columns, strict=True)
    ]


def _comparison(
    folder: Path,
    settings: dict[str, Any],
    design: Design,
    spots: pd.Series,
    analysis: dict[str, Any],
    findings: list[Finding],
) -> Comparison:
    differential = read_written(folder / "differential.csv", TEXT_COLUMNS)[COLUMNS]
    if "tests" in analysis:  # unrounded, so that a limit falls where it did in the run
        differential[COLUMNS[2:-1]] = analysis["tests"]
    return Comparison(
        design=design,
        factors=analysis["factors"],
        log2_volumes=pd.DataFrame(analysis["log2_volumes"], spots),
        normalization=Normalization.parse(settings.get("normalize"), settings.get("reference_spots")),
        findings=[finding for finding in findings if finding.text in list(analysis.get("sample_findings", ()))],
        basis=analysis["basis"],
        differential=differential.astype({"spot": int}),
        criteria=HitCriteria.from_settings(settings),
    )
