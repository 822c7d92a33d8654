import contextlib
import struct

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from helpers import draw_gaussians, simulated_gel
from spotcore import SpotcoreError, detect_spots, read_scan
from spotcore.scans.stored import StoredImage
from spotcore.synth.score import pair_with_truth

GEL = simulated_gel(1).image
BYTES = (GEL >> 6).clip(0, 255).astype(np.uint8)
SHUFFLE = np.random.default_rng(0).permutation(256)


def tiff(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


def gel_file(path):
    stored = np.sqrt(GEL * 21025.0).round().astype(np.uint16)
    tifffile.imwrite(path, stored, photometric="miniswhite", extratags=[(33445, 4, 1, 2), (33446, 5, 1, (1, 21025))])


def palette_picture(kind):
    picture = Image.fromarray(np.argsort(SHUFFLE).astype(np.uint8)[BYTES])
    picture.putpalette(np.repeat(SHUFFLE, 3).tolist())
    return lambda path: picture.save(path, kind)


def with_preview(path):
    tifffile.imwrite(path, BYTES[::4, ::4])
    tifffile.imwrite(path, GEL, append=True)


LOSSLESS = {
    "16 bit": (tiff(GEL), GEL),
    "big-endian": (tiff(GEL, byteorder=">"), GEL),
    "LZW": (tiff(GEL, compression="lzw", predictor=True), GEL),
    "tiled BigTIFF": (tiff(GEL, tile=(64, 64), bigtiff=True, compression="zlib"), GEL),
    "packed 12 bit": (tiff(GEL >> 4, bitspersample=12), GEL >> 4),
    "float": (tiff(GEL / np.float32(8)), GEL / 8),
    "MinIsWhite": (tiff(GEL, photometric="miniswhite"), GEL),
    "8-bit MinIsWhite": (tiff(BYTES, photometric="miniswhite"), BYTES),
    "grey as RGB": (tiff(np.dstack([GEL] * 3), photometric="rgb"), GEL),
    "planar RGB": (tiff(np.stack([GEL] * 3), photometric="rgb", planarconfig="separate"), GEL),
    "green only": (tiff(np.dstack([0 * BYTES, BYTES, 0 * BYTES]), photometric="rgb"), BYTES),
    "with a preview": (with_preview, GEL),
    "other use of the gel tags": (tiff(GEL, extratags=[(33445, 2, 0, "note")]), GEL),
    "palette TIFF": (palette_picture("TIFF"), BYTES),
    "palette PNG": (palette_picture("PNG"), BYTES),
    "GIF": (palette_picture("GIF"), BYTES),
    "16-bit PNG": (lambda path: Image.fromarray(GEL).save(path, "PNG"), GEL),
    "16-bit RGB PNG": (lambda path: path.write_bytes(imagecodecs.png_encode(np.dstack([GEL] * 3))), GEL),
    "PNG with alpha": (lambda path: Image.fromarray(BYTES).convert("LA").save(path, "PNG"), BYTES),
}


@pytest.mark.parametrize(("write", "expected"), LOSSLESS.values(), ids=LOSSLESS)
def test_lossless_forms_give_the_stored_values(tmp_path, write, expected):
    write(tmp_path / "scan")
    scan = read_scan(tmp_path / "scan")
    assert scan.signal.dtype == np.float32
    np.testing.assert_array_equal(scan.signal, expected)


def test_one_gel_saved_five_ways_gives_the_same_volumes(tmp_path):
    forms = {
        "fluorescent": [tiff(GEL, photometric="miniswhite"), gel_file],
        "absorbing": [tiff((60000 * 10 ** (-(GEL / 50000))).round().astype(np.uint16))],
        "inverted": [tiff((65535 - (GEL - GEL.min()) // 2).astype(np.uint16))],
    }
    plain = detect_spots(GEL).assign(sigma=1.0)
    for stain, writers in forms.items():
        for write in writers:
            write(tmp_path / "scan")
            scan = read_scan(tmp_path / "scan")
            assert scan.stain == stain
            found = detect_spots(scan)
            first, second = pair_with_truth(plain, found)
            ratio = found["volume"].to_numpy()[second] / plain["volume"].to_numpy()[first]
            assert len(first) > 0.97 * len(plain)
            assert np.quantile(np.abs(ratio / np.median(ratio) - 1), 0.9) < 0.03


@pytest.mark.parametrize(("dpi", "expected"), [(254, 100), (72, None), (96, None)])
def test_pixel_size(tmp_path, dpi, expected):
    tifffile.imwrite(tmp_path / "a.tif", GEL, resolution=(dpi, dpi), resolutionunit="inch")
    Image.fromarray(BYTES).save(tmp_path / "a.png", dpi=(dpi, dpi))
    for name in ("a.tif", "a.png"):
        assert read_scan(tmp_path / name).pixel_size_um == pytest.approx(expected)


@pytest.mark.parametrize("clip", [4095, 9000])
def test_a_clip_below_full_scale_is_the_ceiling(tmp_path, clip):
    image = draw_gaussians((120, 120), [(60, 60, 14000, 4)]).clip(0, clip).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", image)
    np.testing.assert_array_equal(read_scan(tmp_path / "a.tif").saturated, image == clip)


def test_a_soft_plateau_is_a_ceiling_but_equal_spots_are_not(tmp_path):
    places = [(x, y) for x in range(25, 200, 50) for y in range(25, 200, 50)]
    equal = draw_gaussians((200, 200), [(x, y, 9000, 4) for x, y in places])
    varied = draw_gaussians((200, 200), [(x, y, 2000 * (n + 1), 4) for n, (x, y) in enumerate(places)], noise=0)
    flattened = 10000 * np.tanh(varied / 10000) + np.random.default_rng(0).normal(0, 30, varied.shape)
    tifffile.imwrite(tmp_path / "equal.tif", equal.astype(np.uint16))
    tifffile.imwrite(tmp_path / "flat.tif", flattened.astype(np.uint16))
    assert not read_scan(tmp_path / "equal.tif").saturated.any()
    assert 9000 < read_scan(tmp_path / "flat.tif").ceiling < 10000


def test_three_sharp_spots_of_nearly_one_height_are_no_plateau(tmp_path):
    rows = [(25 + 40 * (n % 5), 25 + 40 * (n // 5), 9000 * 0.93**n, 3) for n in range(20)]
    tifffile.imwrite(tmp_path / "a.tif", draw_gaussians((180, 220), rows).astype(np.uint16))
    assert not read_scan(tmp_path / "a.tif").saturated.any()


def test_both_sides_of_a_pixel_are_read(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", GEL, resolution=(100, 80), resolutionunit="centimeter")
    for name in ("a.png", "a.jpg"):
        Image.fromarray(BYTES).save(tmp_path / name, dpi=(254, 203.2))
    for name in ("a.tif", "a.png", "a.jpg"):
        scan = read_scan(tmp_path / name)
        assert (scan.pixel_size_um, scan.pixel_height_um) == pytest.approx((100, 125), rel=0.002)


def test_a_reader_that_gives_one_pixel_size_means_square_pixels():
    assert StoredImage(GEL, 16, None, 1, 1.0, 200.0).pixel_sides_um == (200, 200)


def test_calibration_undoes_a_film_response(tmp_path):
    def film(signal):
        return 60000 * np.exp(-signal / 9000.0)

    steps = np.linspace(0, 12000, 13)
    (tmp_path / "wedge.csv").write_text("Stored,Signal\n" + "".join(f"{film(step)},{step}\n" for step in steps))
    tifffile.imwrite(tmp_path / "a.tif", film(GEL.astype(float)).round().astype(np.uint16))
    scan = read_scan(tmp_path / "a.tif", calibration=tmp_path / "wedge.csv")
    np.testing.assert_allclose(scan.signal[GEL < 12000], GEL[GEL < 12000], rtol=0.005)
    assert scan.saturated[GEL > 12001].all()
    assert not scan.saturated[GEL < 11999].any()
    (tmp_path / "wedge.csv").write_text("stored,signal\n1,1\n2,3\n3,2\n")
    with pytest.raises(SpotcoreError, match="steadily"):
        read_scan(tmp_path / "a.tif", calibration=tmp_path / "wedge.csv")


@pytest.mark.parametrize("kind", ["TIFF", "PNG", "JPEG", "GIF"])
@pytest.mark.parametrize("kept", [0.001, 0.5, 0.95])
def test_truncated_files_are_refused(tmp_path, kind, kept):
    path = tmp_path / "cut"
    Image.fromarray(BYTES).save(path, kind)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(SpotcoreError, match="cut: truncated or damaged"):
        read_scan(path)


def huge_gif(path):
    Image.fromarray(BYTES).save(path, "GIF")
    path.write_bytes(path.read_bytes()[:6] + struct.pack("<HH", 60000, 60000) + path.read_bytes()[10:])


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda path: None, "no such file"),
        (lambda path: path.mkdir(), "cannot be opened"),
        (lambda path: path.touch(), "empty"),
        (lambda path: path.write_text("file,group"), "not a TIFF"),
        (huge_gif, "past the limit"),
        (tiff(GEL[:4]), "too small"),
        (tiff(np.stack([GEL, GEL])), "holds 2 images"),
        (tiff(np.dstack([GEL, GEL[::-1], 0 * GEL]), photometric="rgb"), "different patterns"),
        (tiff(np.full((32, 32), np.nan, np.float32)), "no pixel holds a number"),
    ],
)
def test_bad_files_name_the_cause(tmp_path, write, cause):
    write(tmp_path / "scan")
    with pytest.raises(SpotcoreError, match=cause):
        read_scan(tmp_path / "scan")


def test_a_format_that_cannot_be_read_is_named(tmp_path):
    (tmp_path / "gel.img").write_bytes(GEL.tobytes())
    with pytest.raises(SpotcoreError, match=r"Fuji.*16-bit greyscale TIFF"):
        read_scan(tmp_path / "gel.img")


def test_real_bio_rad_files(real_data):
    blot = read_scan(real_data / "formats/test1.1sc", "fluorescent")
    np.testing.assert_array_equal(blot.signal, tifffile.imread(real_data / "formats/test1_ref.tif"))
    membranes = read_scan(real_data / "formats/membranes.scn")
    assert (membranes.signal.shape, membranes.stain) == ((1100, 1375), "fluorescent")
    assert [blot.pixel_size_um, membranes.pixel_size_um] == pytest.approx([200, 180_000 / 1375])
    assert [blot.pixel_height_um, membranes.pixel_height_um] == pytest.approx([200, 180_000 / 1375], rel=0.01)


@pytest.mark.parametrize("name", ["test1.1sc", "membranes.scn"])
def test_damaged_bio_rad_files_give_a_scan_or_our_error(real_data, tmp_path, name):
    content, rng = (real_data / "formats" / name).read_bytes(), np.random.default_rng(0)
    for share in (0.001, 0.05, 0.9):
        (tmp_path / name).write_bytes(content[: int(share * len(content))])
        with pytest.raises(SpotcoreError, match="truncated or damaged"):
            read_scan(tmp_path / name)
    for place in rng.integers(-3000, 6000, 20):
        (tmp_path / name).write_bytes(content[:place] + bytes(8) + content[place + 8 :])
        with contextlib.suppress(SpotcoreError):
            assert read_scan(tmp_path / name).signal.ndim == 2


def test_real_square_root_file(real_data):
    path = real_data / "formats/example.gel"
    scan, stored = read_scan(path), tifffile.imread(path).astype(float)
    np.testing.assert_allclose(scan.signal, stored**2 / 21025, rtol=1e-6)
    np.testing.assert_array_equal(scan.saturated, stored == 45853)
    assert scan.pixel_size_um == pytest.approx(200)


def test_real_scans_that_flatten_below_full_scale(real_data):
    for path in (real_data / "gels/leukaemia").glob("*.png"):
        assert 200 < read_scan(path).ceiling < 228
    as_gif, as_tiff = (read_scan(real_data / f"gels/plasma/plasmaL.{suffix}") for suffix in ("gif", "tif"))
    np.testing.assert_array_equal(as_gif.signal, as_tiff.signal)
    assert 92 < 255 * 10**-as_tiff.ceiling < 105
