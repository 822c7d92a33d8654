"""Small files that declare much, under a cap on memory and processor time; and a disk that fills up."""

import resource
import struct
import zlib

import numpy as np
import pytest
import tifffile
import xlsxwriter

from helpers import assert_refused, spotcore_command, succeeds


def capped(**limits):
    def cap():
        for name, most in limits.items():
            resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (most, most))

    return {"preexec_fn": cap, "env": {"OPENBLAS_NUM_THREADS": "1"}}


def huge_tiff(path):
    tifffile.imwrite(path, np.zeros((16, 16), "u2"), compression="zlib")
    with tifffile.TiffFile(path, mode="r+b") as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages[0].tags[tag].overwrite(60_000)


def huge_png(path):
    chunks = (
        b"IHDR" + struct.pack(">IIBBBBB", 60_000, 60_000, 16, 0, 0, 0, 0),
        b"IDAT" + zlib.compress(bytes(99)),
        b"IEND",
    )
    framed = (struct.pack(">I", len(own) - 4) + own + struct.pack(">I", zlib.crc32(own)) for own in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


def huge_workbook(path, column=16_000):
    with xlsxwriter.Workbook(path) as book:
        (sheet := book.add_worksheet()).write_row(0, 0, ["file", "group"])
        sheet.write(1_000_000, column, "stray")


def text(content):
    return lambda path: path.write_text(content)


@pytest.mark.parametrize(
    ("command", "name", "write"),
    [
        ("detect", "scan.tif", huge_tiff),
        ("array", "scan.png", huge_png),
        ("study", "sheet.xlsx", huge_workbook),
        ("study", "tall.xlsx", lambda path: huge_workbook(path, 90)),
        ("study", "wide.csv", text("file,group" + "," * 100_000 + "\na,b" * 100_000)),
        ("study", "long.csv", text("file,group" + "\n" * 21_000_000)),
    ],
)
def test_past_a_limit_the_refusal_takes_little(tmp_path, command, name, write):
    write(tmp_path / name)
    done = spotcore_command(command, tmp_path / name, "--out", tmp_path / "out", **capped(DATA=2**30, CPU=30))
    assert_refused(done, name, "limit")


@pytest.mark.parametrize("room", [1_000, 50_000])
def test_a_full_disk_harms_no_earlier_result(analysed, tmp_path, room):
    succeeds("compare", analysed[1], "--out", tmp_path)
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    done = spotcore_command("classify", analysed[1], "--out", tmp_path, "--overwrite", **capped(FSIZE=room))
    assert_refused(done, "cannot be written")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before
