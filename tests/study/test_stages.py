"""Each stage runs alone, from the stored result of the one before."""

import numpy as np
import pandas as pd
import pytest

from spotcore import SpotcoreError
from spotcore.study.align import Alignment, align_images
from spotcore.study.check import check_scans
from spotcore.study.context import Context
from spotcore.study.detect import map_spots
from spotcore.study.differences import find_differences
from spotcore.study.fuse import fuse_gels
from spotcore.study.local_engine import LocalEngine
from spotcore.study.measure import measure_images
from spotcore.study.normalize import normalize_images
from spotcore.study.resolve import resolve_spots
from spotcore.study.snapshots import SNAPSHOT_FORMAT, load_snapshot, save_snapshot


def test_stages_through_their_snapshots_give_the_whole_study(simulated, analysed, tmp_path):
    def stored(result):
        save_snapshot(result, tmp_path / "stage.npz", overwrite=True)
        return load_snapshot(type(result), tmp_path / "stage.npz")

    sheet = simulated[0] / "samples.csv"
    context = Context(LocalEngine())
    images = stored(check_scans(context, sheet))
    alignment = stored(align_images(context, images, None))
    fused = stored(fuse_gels(context, images, dict(enumerate(alignment.warps)), alignment.frame).mean())
    spot_map = stored(map_spots(context, fused, None, search=True))
    spot_map = stored(resolve_spots(context, alignment, fused, spot_map))
    measurements = stored(measure_images(context, alignment, fused, spot_map, confirm=True))
    normalized = stored(normalize_images(context, sheet, alignment, measurements))
    comparison = stored(find_differences(context, normalized, measurements.leaks))
    pd.testing.assert_frame_equal(comparison.differential, analysed[0].comparison.differential, check_exact=True)


def test_a_snapshot_cannot_choose_what_is_called(analysed, tmp_path):
    save_snapshot(analysed[0].fused, tmp_path / "fused.npz")
    with pytest.raises(SpotcoreError, match="no Alignment"):
        load_snapshot(Alignment, tmp_path / "fused.npz")
    outline = '["record", ["pathlib:Path", ["dict", []]]]'
    with np.load(tmp_path / "fused.npz") as stored:
        SNAPSHOT_FORMAT.write_arrays(tmp_path / "odd.npz", {"release": stored["release"], "outline": outline})
    with pytest.raises(SpotcoreError, match="is no record"):
        load_snapshot(object, tmp_path / "odd.npz")
