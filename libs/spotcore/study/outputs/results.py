"""A finished study."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from spotcore.core.arrays import Array
from spotcore.core.errors import InputError
from spotcore.core.findings import Finding
from spotcore.core.output import Location
from spotcore.stats.comparison import Comparison
from spotcore.stats.design import Design
from spotcore.stats.plane import Scale
from spotcore.stats.results import results_table
from spotcore.study.align import Alignment
from spotcore.study.engine import Engine, Fused
from spotcore.study.gels import AlignedGel, gel_file
from spotcore.study.inputs.edits import Edits
from spotcore.study.inputs.identifications import accessions
from spotcore.study.inputs.spot_lists import SpotList, chosen_spots
from spotcore.study.left_out import LeftOut
from spotcore.study.local_engine import LocalEngine
from spotcore.study.outputs.cautions import Caution
from spotcore.study.spot_map import SpotMap
from spotcore.texture.svm import Svm

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TABLES = ("results", "differential", "spots", "volumes", "images", "dropped", "measurements")
OPTIONAL_TABLES = ("ratios", "calibration_errors", "identifications")


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """A finished study, as `run_study` returns it.

    Its tables are those of the result folder, under the same names. An optional one is None where there is none.

    Attributes
    ----------
    spots : DataFrame
        A row for each spot: its place on the reference in pixels, its size, mean volume and cautions.
    measurements : DataFrame
        A row for each spot and image, with ``volume``, ``normalized`` and ``status``.
    images : DataFrame
        A row for each image, with its design and its quality figures.
    findings : list of Finding
        What the user should know about the scans and samples.
    cautions : list of Caution
        What speaks against single spots, the gravest first.
    comparison : Comparison
        The normalisation and the tests.
    alignment : Alignment
        The reference, and each image's warp.
    fused : Fused
        The mean of the aligned gels.
    spot_map : SpotMap
        The spots' shapes.
    fits : ndarray, shape (spots, images, 4)
        How each fitted shape differs from the map's: its shift in pixels, and the log of its stretch, along x and y.
    scales : list of Scale
        Of pI and MW.
    identifications : DataFrame or None
    edits : Edits
        All that were applied.
    protein_model : Svm or None
        None for the shipped one.
    settings, software : dict
        As ``run.json`` records them.
    folder : Path or None
        Where it was opened from.

    Examples
    --------
    >>> import tempfile, pathlib, spotcore
    >>> from spotcore.synth.study import StudyPlan, write_study
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = write_study(pathlib.Path(folder), StudyPlan(gels_per_group=2, shape=(200, 240), spots=60))
    ...     study = spotcore.run_study(f"{folder}/samples.csv")
    >>> list(study.volumes)
    ['spot', 'control-1', 'control-2', 'treated-1', 'treated-2']
    """

    spots: pd.DataFrame
    measurements: pd.DataFrame
    images: pd.DataFrame
    findings: list[Finding]
    cautions: list[Caution]
    comparison: Comparison
    alignment: Alignment
    fused: Fused
    spot_map: SpotMap
    fits: Array
    scales: list[Scale]
    identifications: pd.DataFrame | None
    edits: Edits
    protein_model: Svm | None
    settings: dict[str, Any]
    software: dict[str, Any]
    folder: Path | None = None

    @staticmethod
    def open(folder: Location) -> "Study":
        """The study in a result folder, whichever release wrote it. The scans are not needed."""
        from spotcore.study.outputs.folder import open_study

        return open_study(Path(folder))

    def save(self, folder: Location, *, overwrite: bool = False) -> None:
        """Write the result folder, with its tables and its report."""
        from spotcore.study.outputs.folder import save_study

        save_study(self, Path(folder), overwrite=overwrite, engine=LocalEngine())

    def with_hits(
        self, *, max_q: float | None = None, max_p: float | None = None, min_fold: float | None = None
    ) -> "Study":
        """A copy with other hit criteria, as `run_study` takes them. Nothing is measured again."""
        from spotcore.study.revise import with_hits

        return with_hits(self, self.comparison.criteria.changed(max_q, max_p, min_fold))

    def select(self, spots: SpotList) -> list[int]:
        """The numbers that a list stands for: of spot numbers, tags and ``"hits"``, or a table of spots."""
        return chosen_spots(spots, self.spots["spot"], self.edits.spot_tags, self.comparison.hit_spots)

    def plot(self, kind: str = "map", **options: Any) -> "Figure":
        """A matplotlib figure. `draw_figure` lists the kinds and their options."""
        from spotcore.study.outputs.figures import FigureOptions, study_figure

        return study_figure(self, kind, FigureOptions.of(kind, options))

    @property
    def results(self) -> pd.DataFrame:
        """A row for each spot and contrast, with all that is known of the spot."""
        spots = self.spots.set_index("spot")
        labels = spots.reindex(columns=["name", "protein"], fill_value="")
        places = spots.reindex(columns=["x", "y", "pi", "mw"])
        if self.identifications is not None:
            best = self.identifications[self.identifications["rank"] == 1]
            places["accession"] = accessions(best).set_axis(best["spot"]).reindex(spots.index, fill_value="")
        remarks = spots.filter(["pi_extrapolated", "mw_extrapolated", "kind", "tags", "note", "cautions"])
        table = results_table(self.comparison, self.comparison.differential, self.values)
        table = table.join(pd.concat([labels, places, remarks], axis=1), on="spot")
        return table[list(dict.fromkeys(["spot", *labels, *table]))]

    @property
    def values(self) -> Array:
        """Spots x images, as they are compared: normalised volumes, or ratios to a pooled standard."""
        return self.by_image("normalized" if self.ratios is None else "ratio_to_standard")

    @property
    def value_name(self) -> str:
        """What the `values` are."""
        return "Normalised volume" if self.ratios is None else "Ratio to the standard"

    @property
    def has_gels(self) -> bool:
        """Whether there are pictures of the single gels. A folder from before 0.3 holds only the fused one."""
        return bool(self.alignment.images.scans or (self.folder and (self.folder / gel_file(0)).exists()))

    def aligned_gel(self, index: int, engine: Engine | None = None) -> AlignedGel:
        """The image in that row of ``images``, on the reference: from the folder, or else warped from its scan."""
        if not self.has_gels:
            remedy = "Run 'spotcore study SHEET --from' this folder, which stores them."
            raise InputError(self.folder, "it holds no pictures of the single gels", remedy)
        if self.folder:
            return AlignedGel.read(self.folder / gel_file(index), self.fused.frame)
        scan = self.alignment.images.scans[index]
        return AlignedGel.of(engine or LocalEngine(), scan, self.alignment.warps[index], self.fused.frame)

    def normalized_gel(self, index: int) -> Array:
        """The signal of `aligned_gel`, on the scale that the normalised volumes of all images share."""
        gel = self.aligned_gel(index)
        return gel.signal * np.float32(gel.unit / self.comparison.factors[index])

    def __repr__(self) -> str:
        from spotcore.report.wording import headline

        return f"<Study of {len(self.images)} images: {headline(self.comparison)}>"

    def _repr_html_(self) -> str:
        from spotcore.study.outputs.report import notebook_summary

        return notebook_summary(self)

    @property
    def volumes(self) -> pd.DataFrame:
        """``spot``, then each image's normalised volume."""
        return self._wide("normalized")

    @property
    def ratios(self) -> pd.DataFrame | None:
        """``spot``, then each image's ratio to the pooled standard of its gel."""
        return self._wide("ratio_to_standard") if "ratio_to_standard" in self.measurements else None

    @property
    def calibration_errors(self) -> pd.DataFrame | None:
        """Each pI and MW marker beside what the others say of it."""
        return pd.concat([scale.markers for scale in self.scales]) if self.scales else None

    @property
    def left_out(self) -> list[LeftOut]:
        """The gels that did not align, and that the study went on without."""
        return self.alignment.left_out

    @property
    def dropped(self) -> pd.DataFrame:
        """``x``, ``y`` and ``reason`` of each shape that is not a spot."""
        return self.spot_map.dropped

    @property
    def design(self) -> Design:
        """The groups, their true sizes and the contrasts."""
        return self.comparison.design

    @property
    def differential(self) -> pd.DataFrame:
        """A row for each spot and contrast, with its change in log2, its interval, p and q."""
        return self._with_cautions(self.comparison.differential)

    @property
    def hits(self) -> pd.DataFrame:
        """The spots that differ between groups, by the hit criteria, the surest first."""
        return self._with_cautions(self.comparison.hits)

    def by_image(self, column: str) -> Array:
        """A column of the measurements, as spots x images."""
        return self.measurements[column].to_numpy().reshape(len(self.spots), len(self.images))

    def _with_cautions(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.join(self.spots.set_index("spot")["cautions"], on="spot")

    def _wide(self, column: str) -> pd.DataFrame:
        columns = dict(zip(self.images["image"], self.by_image(column).T, strict=True))
        return pd.DataFrame({"spot": self.spots["spot"], **columns})
