"""A slide, from Python and from the command."""

import csv
import json
import zipfile
from dataclasses import replace

import cv2
import dask.array
import numpy as np
import pandas as pd
import pytest
import tifffile

import pyracell
from pyracell import Dyes, Region, Selection
from pyracell.batch import slides
from pyracell.cli import main
from pyracell.field import Field
from pyracell.model import load_model, pyramid
from pyracell.pipeline import count_field
from pyracell.readers import open_array
from pyracell.readers.slide import as_slide
from pyracell.settings import Settings
from pyracell.slides.survey import sample_of
from pyracell.writers.masks import write_tiled_mask

pytestmark = pytest.mark.usefixtures("small_slides")


def command(*args):
    with pytest.raises(SystemExit) as stop:
        main(["count", *map(str, args)])
    return stop.value.code


def rows(path):
    with path.open(newline="") as stream:
        return list(csv.DictReader(stream))


@pytest.fixture
def discs(perfect_model):
    """Two channels of 40 x 25 discs, of two sizes. A third of them are bright in the second."""
    pixels = np.random.default_rng(0).integers(100, 104, (2, 1000, 1600), np.uint16)
    for n, (y, x) in enumerate(np.ndindex(25, 40)):
        for plane in pixels[: 1 + (n % 3 == 0)]:
            cv2.circle(plane, (40 * x + 8, 40 * y + 8), 12 if n % 2 else 7, 1000, -1)
    return pixels


@pytest.fixture
def file(tmp_path, discs):
    notes = {"axes": "CYX", "Channel": {"Name": ["DAPI", "GFP"]}, "PhysicalSizeX": 0.5, "PhysicalSizeY": 0.5}
    tifffile.imwrite(tmp_path / "slide.tif", discs, tile=(256, 256), ome=True, metadata=notes)
    return tmp_path / "slide.tif"


def test_the_network_finds_in_a_slide_what_it_finds_in_the_whole(nuclei, monkeypatch, unlike):
    result = pyracell.count(dask.array.from_array(nuclei, 500), diameter_px=22)
    monkeypatch.setattr(pyramid, "intensity_range", lambda *_: result.found.intensities)
    whole = load_model().segment(nuclei, diameter_px=22)
    assert result.count == whole.count == len(result.cells) > 100
    assert unlike(whole.labels, result.labels) == 0
    assert result.latent_count == pytest.approx(whole.latent_count, rel=1e-4)
    np.testing.assert_array_equal(np.bincount(result.labels.ravel())[1:], result.cells["area_px"])


REGIONS = (
    Region("wedge", (((100.0, 50.0), (1500.0, 300.0), (760.0, 990.0)),)),
    Region("corner", (((0.0, 0.0), (300.0, 0.0), (300.0, 300.0), (0.0, 300.0)),)),
)


@pytest.mark.parametrize(
    "settings",
    [
        Settings(pixel_size_um=0.5, selection=Selection(edge="drop"), chamber=pyracell.Chamber()),
        Settings("GFP", pixel_size_um=0.5, selection=Selection(min_diameter_um=9, regions=REGIONS)),
        Settings(viability=Dyes("DAPI", "GFP")),
    ],
)
def test_options_give_on_a_slide_what_they_give_on_a_field(discs, perfect_model, settings):
    field = Field(discs, ("DAPI", "GFP"))
    options = {name: value for name, value in vars(settings).items() if name != "shared"}
    result, whole = pyracell.count(field, **options), count_field(field, perfect_model, settings)
    assert len(result.tiles) == 6
    assert 0 < result.count == whole.count == result.labels.max()
    sampled = ("background_", "noise_", "diameter_px", "count_", *(("latent",) if settings.viability else ()))
    if not settings.viability:  # A slide's share of stray cells is that of its sample.
        found = replace(whole.found, stray_per_cell=result.found.stray_per_cell)
        assert result.interval == replace(whole, found=found).interval
    expected = {name: value for name, value in whole.summary.items() if not name.startswith(sampled)}
    assert {name: result.summary[name] for name in expected} == pytest.approx(expected)
    assert result.regions == whole.regions
    tables = [pd.DataFrame(one.cells).drop(columns="cell").round(6) for one in (result, whole)]
    pd.testing.assert_frame_equal(*(table.sort_values(["y_px", "x_px"], ignore_index=True) for table in tables))


def test_the_sample_is_taken_where_a_taught_model_s_channel_is_busy(discs):
    pixels = np.full((2, 2304, 3072), 100, np.uint16)
    pixels[0, :1000, :1600], pixels[1, -384:, -384:] = discs[0], discs[1, :384, :384]
    slide = as_slide(Field(pixels, ("DAPI", "GFP")))
    assert [sample_of(slide, Settings(), taught).pixels[1].max() for taught in (None, "GFP")] == [100, 1000]


def test_glass_dust_and_unscanned_parts_neither_skew_the_range_nor_reach_the_network(discs, perfect_model):
    rng = np.random.default_rng(1)
    image = rng.integers(100, 104, (2304, 3072), np.uint16)
    image[200:500, 200:500], image[1536:] = discs[0, 30:330, 30:330], 0
    image[rng.integers(0, 500, 12), rng.integers(0, 500, 12)] = 400
    result = pyracell.count(image, pixel_size_um=1)
    assert result.found.contrast == pytest.approx(900, abs=5)
    assert (result.count, result.summary["area_mm2"]) == (64, pytest.approx(1536 * 3072 / 1e6))
    assert len(perfect_model.shapes) == 2  # The sample, and one of twelve tiles.
    assert pyracell.count(image[:1500, 1000:]).flags == ("empty",)


def test_a_lone_colony_is_found_however_much_glass_surrounds_it(discs):
    image = np.full((4000, 4000), 100, np.uint16)
    image[3000:3100, 1000:1100] = discs[0, :100, :100]
    assert sample_of(open_array(image), Settings(), None).pixels.max() == 1000


def test_a_model_that_cannot_tile_says_so(discs, perfect_model):
    class Whole:
        channel = None

        def segment(self, image, **options):
            return replace(perfect_model.segment(image, **options), intensities=None)

    with pytest.raises(pyracell.InputError, match="cannot count in tiles"):
        pyracell.count(discs[0], model=Whole())


def test_every_output_of_a_slide_tells_one_truth(file, tmp_path):
    from ome_zarr.io import parse_url
    from ome_zarr.reader import Label, Reader

    out = tmp_path / "out"
    exports = [word for kind in ("rois", "geojson", "parquet", "zarr") for word in ("--export", kind)]
    assert command(file, "-o", out, "--marker", "GFP", *exports) == 0
    [row], cells = rows(out / "counts.csv"), pd.read_csv(out / "cells.csv")
    assert (row["count"], row["positive_GFP"], cells["positive_GFP"].sum()) == ("1000", "334", 334)
    assert cells["cell"].tolist() == list(range(1, 1001))
    labels = tifffile.imread(out / "masks/slide_masks.tif")
    assert np.bincount(labels.ravel())[1:].tolist() == cells["area_px"].tolist()
    assert labels[cells["y_px"].astype(int), cells["x_px"].astype(int)].tolist() == cells["cell"].tolist()
    pd.testing.assert_frame_equal(pd.read_parquet(out / "cells.parquet"), cells, check_dtype=False, atol=0.01)
    features = json.loads((out / "geojson/slide.geojson").read_text())["features"]
    rings = [np.array(feature["geometry"]["coordinates"][0], np.int32) for feature in features]
    assert [cv2.contourArea(ring) for ring in rings] == cells["area_px"].tolist()
    assert [labels[*ring.mean(0).astype(int)[::-1]] for ring in rings] == cells["cell"].tolist()
    with zipfile.ZipFile(out / "rois/slide_RoiSet.zip") as archive:
        assert len(archive.namelist()) == 1000
    [node] = Reader(parse_url(out / "zarr/slide_masks.ome.zarr"))()
    assert any(isinstance(spec, Label) for spec in node.specs)
    np.testing.assert_array_equal(node.data[0], labels)
    np.testing.assert_array_equal(node.data[1], labels[::4, ::4])
    report = (out / "report.html").read_text(encoding="utf-8")
    assert '"name":"Densest"' in report
    assert '"map":"data:image/png' in report


def test_ids_pass_65535(tmp_path):
    labels = np.arange(600 * 700, dtype=np.int32).reshape(600, 700)
    write_tiled_mask(tmp_path / "a.tif", labels, int(labels.max()))
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "a.tif"), labels)


def test_a_stopped_slide_is_taken_up_where_it_was(file, tmp_path, monkeypatch, capsys):
    counted, count_part = [], slides.count_part

    def stopping(slide, tile, *others):
        if tile.corner == (768, 768):
            raise KeyboardInterrupt
        return count_part(slide, tile, *others)

    monkeypatch.setattr(slides, "count_part", stopping)
    assert command(file, "-o", tmp_path / "out") == 130
    assert command(file, "-o", tmp_path / "out", "--edge", "drop") == 2
    monkeypatch.setattr(slides, "count_part", lambda *arguments: counted.append(1) or count_part(*arguments))
    assert command(file, "-o", tmp_path / "out") == 0
    assert len(counted) == 2
    assert "4 of the 6 tiles of slide.tif were already counted" in capsys.readouterr().err
    assert command(file, "-o", tmp_path / "straight") == 0
    for name in "counts.csv", "cells.csv", "masks/slide_masks.tif", "report.html":
        assert (tmp_path / "out" / name).read_bytes() == (tmp_path / "straight" / name).read_bytes()
    counted.clear()
    assert command(file, "-o", tmp_path / "out", "--export", "geojson") == 0
    assert (counted, (tmp_path / "out/geojson/slide.geojson").exists()) == ([], True)


def test_a_slide_that_cannot_be_counted_gets_its_cause_and_no_count(file, discs, tmp_path):
    assert command(file, "-o", tmp_path / "out", "--export", "overlays") == 1
    assert "too large for an overlay" in rows(tmp_path / "out/counts.csv")[0]["error"]
    tifffile.imwrite(file, discs[0], tile=(256, 256), compression="zlib")
    file.write_bytes(file.read_bytes()[:-500] + bytes(500))
    assert command(file, "-o", tmp_path / "cut") == 1
    [row] = rows(tmp_path / "cut/counts.csv")
    assert (row["count"], "damaged or cut short" in row["error"]) == ("", True)
    assert not rows(tmp_path / "cut/cells.csv")
