import contextlib

import openpyxl
import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from spotcore.core.errors import TableError
from spotcore.core.tables import read_table
from spotcore.core.writing import write_table

EXPECTED = [["gél 1", "NA", "1.5"], ["007", "1E3", "2"]]
CLEAN = "name,group,x\ngél 1,NA,1.5\n007,1E3,2\n"
SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows text": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r").encode(),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "title, blank rows and columns": "My study\n,,\n, Name , GROUP ,,x\n\n,gél 1,NA,,1.5\n,007,1E3,,2\n,,,,\n".encode(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_saved_forms_read_alike(tmp_path, content):
    (tmp_path / "t.csv").write_bytes(content)
    table = read_table(tmp_path / "t.csv", ["name", "group"])
    assert table.cells[["name", "group"]].to_numpy().tolist() == [row[:2] for row in EXPECTED]
    assert table.numbers("x").tolist() == [1.5, 2]


@given(st.text(st.characters(categories=["L", "N", "So"]), min_size=1, max_size=6))
@example("城辈磷惯")
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, name):
    (path := tmp_path_factory.getbasetemp() / "names.csv").write_text(f"row,name\n1,{name}\n2,IgG é\n", "utf-8")
    assert list(read_table(path, ["name"]).cells["name"]) == [name, "IgG é"]


def test_a_composed_and_a_decomposed_accent_are_one_group(tmp_path):
    (tmp_path / "t.csv").write_text("group\ntrait\u00e9\ntraite\u0301\n", "utf-8")
    assert read_table(tmp_path / "t.csv", ["group"]).labels("group").nunique() == 1


def test_workbook_finds_its_sheet_and_keeps_whole_numbers_whole(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["notes"])
    samples = book.create_sheet()
    for row in (["File", "Group"], ["a.tif", 1], ["b.tif", "007"]):
        samples.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", ["file", "group"]).cells["group"].tolist() == ["1", "007"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,y\na,1\n", "no column 'x'"),
        ("", "no column"),
        ("name,x,X\na,1,2\n", "appears twice"),
        ("name,x\na,1,5\n", "row 2: more cells"),
        ("name,x\na,1\nb,3 mm\n", "row 3: x is '3 mm'"),
        ("name;x\na;1,5\nb;1.234\n", "mixes decimal"),
        ("name\tx\na\t950\nb\t1,200\n", "decimals or thousands"),
        ('name,x\n"a,1\nb,2\n', "quote"),
    ],
)
def test_unclear_tables_name_the_cause(tmp_path, content, cause):
    (tmp_path / "t.csv").write_text(content)
    with pytest.raises(TableError, match=cause):
        read_table(tmp_path / "t.csv", ["name", "x"]).numbers("x")


def test_text_cannot_become_a_formula_and_reads_back(tmp_path):
    texts = ["=1+1", "+dox", "-Fe", "@home", "'=quoted", "plain", "β-actin"]
    write_table(tmp_path / "t.csv", pd.DataFrame({"name": texts, "=head": -1.5}))
    raw = pd.read_csv(tmp_path / "t.csv")
    assert not any(text[0] in "=+-@" for text in [*raw["name"], *raw.columns])
    assert (raw.iloc[:, 1] == -1.5).all()
    assert read_table(tmp_path / "t.csv", ["name", "=head"]).cells["name"].tolist() == texts


@given(
    st.binary(max_size=200) | st.text('ax,;\t"\n\r1.\0', max_size=60).map(str.encode), st.sampled_from(["csv", "xlsx"])
)
def test_any_bytes_give_numbers_or_our_error(tmp_path_factory, content, suffix):
    path = tmp_path_factory.getbasetemp() / f"any.{suffix}"
    path.write_bytes(b"a,x\n" + content)
    with contextlib.suppress(TableError):
        table = read_table(path, ["x"])
        assert len(table.numbers("x")) == len(table.cells)
