"""Every place in a mosaic belongs to exactly one tile."""

import cv2
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st

from pyracell.pipeline import count_field
from pyracell.readers import find_sources
from pyracell.readers.mosaic import neighbours, share_of
from pyracell.segmentation import Segmentation
from pyracell.settings import Settings


def times_counted(corners, shares):
    """Over the whole mosaic, how many tiles answer for each pixel."""
    total = np.zeros((200, 200), int)
    for (y, x), share in zip(corners, shares, strict=True):
        total[y : y + share.shape[0], x : x + share.shape[1]] += share
    return total


@given(st.integers(15, 30), st.integers(20, 40), st.integers(0, 2**32 - 1))
def test_shares_cover_the_mosaic_once(pitch_y, pitch_x, seed):
    shape = (30, 40)
    corners = np.array(list(np.ndindex(3, 3))) * (pitch_y, pitch_x) + np.random.default_rng(seed).integers(0, 4, (9, 2))
    shares = [share_of(shape, list(around.values())) for around in neighbours(corners, shape)]
    covered = times_counted(corners, [np.ones(shape, bool)] * 9) > 0
    np.testing.assert_array_equal(times_counted(corners, shares), covered)


def write_tiles(path, scene, corners, stage):
    with tifffile.TiffWriter(path) as file:
        for (y, x), (stage_y, stage_x) in zip(corners, stage, strict=True):
            plane = {"PositionY": [stage_y], "PositionX": [stage_x], "PositionYUnit": ["µm"], "PositionXUnit": ["µm"]}
            file.write(scene[y : y + 40, x : x + 60], metadata={"PhysicalSizeX": 0.5, "Plane": plane})
    return path


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_overlaps_are_counted_once_whichever_way_the_stage_runs(tmp_path, noise, signs, order):
    corners = np.array(list(np.ndindex(2, 3))) * (32, 50)
    path = write_tiles(tmp_path / "x.ome.tif", noise(72, 160), corners, (corners * signs * 0.5)[:, order] + 1000)
    fields = [source.read() for source in find_sources([path]).sources]
    total = times_counted(corners, [field.share for field in fields])
    assert (total[:72, :160] == 1).all()
    assert fields[0].flags == ("overlapping_tile",)
    assert find_sources([path], join=False).sources[0].read().share is None


@pytest.mark.parametrize("step_um", [0, 1, 30, 500])
def test_one_place_taken_twice_and_separate_places_are_counted_whole(tmp_path, noise, step_um):
    path = write_tiles(tmp_path / "x.ome.tif", noise(40, 120), [(0, 0), (0, 60)], [(0, 0), (0, step_um)])
    assert [source.read().share for source in find_sources([path]).sources] == [None, None]


class Bright:
    """A model for which every bright patch is a cell."""

    sha256 = ""
    channel = None

    def segment(self, image, **_):
        patches, labels = cv2.connectedComponents((image > 100).astype("u1"))
        return Segmentation(labels, np.ones(patches - 1, "f4"), patches - 1.0, 1.0, 5.0, 255.0)


def test_the_rows_of_a_mosaic_add_up_to_its_cells(tmp_path):
    scene, rng = np.zeros((72, 160), "u1"), np.random.default_rng(0)
    for y, x in np.array(list(np.ndindex(7, 16))) * 10 + rng.integers(3, 7, (7 * 16, 2)):
        cv2.circle(scene, (int(x), int(y)), 2, 255, -1)
    corners = np.array(list(np.ndindex(2, 3))) * (32, 50)
    path = write_tiles(tmp_path / "x.ome.tif", scene, corners, corners * (-0.5, 0.5))

    def total(**options):
        return sum(count_field(s.read(), Bright(), Settings()).count for s in find_sources([path], **options).sources)

    assert total() == 7 * 16 < total(join=False)
