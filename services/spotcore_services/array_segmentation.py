"""Grids, segments and measures slides."""

from pathlib import Path

from spotcore.api.v1 import array_segmentation_pb2
from spotcore.arrays.gpr import write_gpr
from spotcore.arrays.layout import Layout, read_layout
from spotcore.arrays.records import DEFAULT_SEGMENTER, GridGuide, SlideFile
from spotcore.arrays.slide import measure_slide
from spotcore.rpc.service import Call, Reply, Service
from spotcore.scans.stain import Response
from spotcore.study.local_engine import LocalEngine
from spotcore.synth.slide import SlidePlan, make_slide


class ArraySegmentation(Service):
    """Measures spotted arrays. array_segmentation.proto documents each RPC and field."""

    descriptor = array_segmentation_pb2.DESCRIPTOR.services_by_name["ArraySegmentationService"]

    def warm(self) -> None:
        measure_slide(make_slide(SlidePlan(spots=(8, 8))).images[0])

    def check_slide(self, call: Call, files: list[SlideFile]) -> Reply:
        return {"stain": LocalEngine().slide_stain(files)}

    def measure_slide(
        self,
        call: Call,
        files: list[SlideFile],
        response: Response | None = None,
        layout: Layout | None = None,
        layout_file: Path | None = None,
        segmenter: str = DEFAULT_SEGMENTER,
        gpr: bool = False,
        guide: GridGuide | None = None,
    ) -> Reply:
        slide = LocalEngine().measure_slide(
            files, response, read_layout(layout_file) if layout_file else layout, segmenter, guide
        )
        call.items = len(slide.features)
        if gpr:
            names = [Path(call.names[str(file.path)]).name for file in files]
            write_gpr(call.folder / "slide.gpr", slide, names, Path(call.names.get(str(layout_file), "")).name)
        return {"slide": slide, "gpr": call.folder / "slide.gpr" if gpr else None}
