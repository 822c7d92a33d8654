import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spotcore import SpotcoreError, read_layout

GAL = (
    'ATF\t1.0\n4\t5\n"Type=GenePix ArrayList V1.0"\n"ArrayName=COVID, row=1"\n"BlockType=0"\n'
    '"Block1=500, 600.5, 100, 2, 180, 3, 190"\n"Block"\t"Column"\t"Row"\t"Name"\t"ID"\n'
    '1\t2\t1\t"µ #1, a"\t"1E3"\n1\t1\t3\t"b"\t"007"\n'
)
SAVED = {
    "clean": GAL.encode(),
    "Latin-1 with CRLF": GAL.replace("\n", "\r\n").encode("latin-1"),
    "CR": GAL.replace("\n", "\r").encode(),
    "commas": GAL.replace("\t", ", ").encode(),
    "a spreadsheet's": GAL.replace('"', "").replace("\n", "\t\t\t\t\n").encode(),
    "wrong counts and other case": GAL.replace("4\t5", "9\t2").replace("Block1", "BLOCK1").encode(),
    "a CR in a name": GAL.replace("#1, a", "#1,\ra").encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_saved_forms_read_alike(tmp_path, content):
    (tmp_path / "a.gal").write_bytes(content)
    layout = read_layout(tmp_path / "a.gal")
    assert layout.features.to_numpy().tolist() == [[1, 1, 2, "1E3", "µ #1, a"], [1, 3, 1, "007", "b"]]
    assert layout.blocks.loc[1].tolist() == [500, 600.5, 100, 2, 180, 3, 190]
    assert layout.positions["listed"].tolist() == [False, True, False, False, True, False]


@pytest.mark.parametrize(
    ("name", "features", "blocks", "first"),
    [
        ("gal-gpr/doelan_Demo.gal", 8064, (16, 21, 24), "GENOMIC 1X"),
        ("gal-gpr/nividic_10.gal", 4080, (48, 9, 10), "8406"),
        ("gal-gpr/swirl_fish.gal", 8448, (16, 22, 24), "control"),
        ("gal-gpr/doelan_Demo.gpr", 8064, (16, 21, 24), "GENOMIC 1X"),
        ("elisa/layout.csv", 48, (1, 6, 8), "xkappa-biotin"),
    ],
)
def test_real_layouts(real_data, name, features, blocks, first):
    layout = read_layout(real_data / "arrays" / name)
    assert (len(layout.features), layout.features["id"][0]) == (features, first)
    assert (len(layout.blocks), *layout.blocks[["rows", "columns"]].max()) == blocks
    assert layout.has_geometry == name.endswith(".gal")


def test_a_list_without_positions_is_refused(real_data):
    with pytest.raises(SpotcoreError, match="no positions"):
        read_layout(real_data / "arrays/gal-gpr/jpt_mac239.gal")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("BlockType=0", "BlockType=1", "orange packing #1"),
        ("1\t1\t3", "1\t2\t1", "listed twice"),
        ("1\t1\t3", "1\t1\t4", "no room"),
        ("1\t1\t3", "2\t1\t1", "no room"),
        ("1\t1\t3", "1\t0\t3", "from 0"),
        ("1\t1\t3", "1\t1.5\t3", "whole numbers"),
        (", 190", "", "seven numbers"),
        ("2, 180, 3", "9000, 180, 9000", "limit"),
    ],
)
def test_faults_are_named(tmp_path, old, new, cause):
    (tmp_path / "a.gal").write_text(GAL.replace(old, new), encoding="utf-8")
    with pytest.raises(SpotcoreError, match=cause):
        read_layout(tmp_path / "a.gal")


@given(
    st.lists(st.tuples(st.integers(0, len(GAL)), st.integers(0, 6), st.text('0129.-e,\t\n"=', max_size=4)), max_size=4)
)
def test_any_damage_gives_a_layout_or_our_error(tmp_path_factory, changes):
    text, path = GAL, tmp_path_factory.getbasetemp() / "any.gal"
    for place, length, new in changes:
        text = text[:place] + new + text[place + length :]
    path.write_text(text, encoding="utf-8")
    with contextlib.suppress(SpotcoreError):
        layout = read_layout(path)
        assert layout.positions["listed"].sum() == len(layout.features)
