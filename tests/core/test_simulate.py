import csv

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from pyracell.cli import main
from pyracell.simulate import MODES, simulate
from pyracell.simulate.scene import make_scene
from pyracell.simulate.shapes import outline


@given(st.integers(0, 2**32), st.integers(32, 120), st.integers(32, 120), st.sampled_from([None, 0, 1, 7]))
def test_any_seed_gives_an_image_with_labels_from_1_to_n(seed, height, width, cells):
    image, labels = simulate(seed, shape=(height, width), cells=cells)
    assert image.dtype == np.uint8
    assert image.shape in [(height, width), (height, width, 3)]
    assert set(np.unique(labels)) - {0} == set(range(1, labels.max() + 1))
    assert cells is None or labels.max() <= cells


@pytest.mark.parametrize("mode", MODES)
def test_the_seed_fixes_the_field_and_the_cells_are_as_asked(mode):
    first, again, other = (simulate(seed, shape=(256, 256), mode=mode, cells=12, diameter_px=20) for seed in (1, 1, 2))
    np.testing.assert_array_equal(first[0], again[0])
    assert (first[1] != other[1]).any()
    areas = np.bincount(first[1].ravel())[1:]
    assert len(areas) == 12
    assert 2 * np.sqrt(np.median(areas) / np.pi) == pytest.approx(20, rel=0.25)


@given(st.integers(0, 2**32), st.sampled_from(["round", "star", "spindle", "rod", "branched"]), st.floats(0, 1))
def test_every_outline_has_the_area_of_a_unit_circle(seed, shape, wildness):
    points = outline(np.random.default_rng(seed), shape, wildness)
    assert cv2.contourArea(points.astype(np.float32)) == pytest.approx(np.pi, rel=1e-3)


def test_rods_often_lie_wall_to_wall():
    def walled(seed):
        scene = make_scene(np.random.default_rng(seed), (160, 160), 9, {"rod": 1}, 60, packed=False, nuclei=False)
        shore = scene.inside > cv2.erode(scene.inside, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
        return 1 - shore.sum() / scene.rim.sum()

    assert sum(walled(seed) > 0.5 for seed in range(12)) >= 3


def run(*args):
    with pytest.raises(SystemExit) as stop:
        main(["simulate", *map(str, args)])
    return stop.value.code


def test_the_command_writes_every_mode_with_its_truth(tmp_path):
    assert run("-o", tmp_path, "--images", len(MODES), "--size", 96, 128) == 0
    rows = list(csv.DictReader((tmp_path / "truth.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert [row["mode"] for row in rows] == list(MODES)
    for row in rows:
        labels = tifffile.imread(tmp_path / row["image"].replace(".tif", "_masks.tif"))
        assert (labels.max(), labels.shape) == (int(row["count"]), (96, 128))


def test_the_command_overwrites_nothing_and_names_a_wrong_mode(tmp_path, capsys):
    assert run("-o", tmp_path, "--mode", "x-ray") == 2
    assert "nuclei, cytoplasm" in capsys.readouterr().err
    (tmp_path / "nuclei_0001.tif").write_text("mine")
    assert run("-o", tmp_path) == 2
    assert (tmp_path / "nuclei_0001.tif").read_text() == "mine"
