import cv2
import numpy as np
import pytest

from pyracell import model, tiling
from pyracell.maps import STRIDE, Maps
from pyracell.model.file import BUNDLED, ModelFile
from pyracell.model.pyramid import PyramidModel
from pyracell.readers import slide
from pyracell.resize import zoom_planes
from pyracell.simulate import simulate
from pyracell.slides import survey


class Discs(PyramidModel):
    """Perfect maps of whatever is bright, at a fraction of the network's cost."""

    channel = None

    def __init__(self):
        self._file, self.shapes = ModelFile.read(BUNDLED), []

    def predict(self, planes, zoom):
        plane = zoom_planes(planes, zoom)[0]
        plane = np.pad(plane, [(0, -size % STRIDE) for size in plane.shape])
        self.shapes.append(plane.shape)
        _, labels, stats, centres = cv2.connectedComponentsWithStats((plane > 0.5).astype(np.uint8))
        stats[0, 4] = 10**9  # The background holds no cell.
        offset = (centres.T[::-1, labels] - np.indices(plane.shape)).astype(np.float32)
        area, half = stats[:, 4][labels[1::4, 1::4]].astype(np.float32), np.full_like(plane[::2, ::2], 5)
        return Maps(20 * (plane - 0.5), offset, half, half, np.log(area / np.pi) / 2, np.log(16 / area))


@pytest.fixture
def perfect_model(monkeypatch):
    """It also stands in for the bundled model."""
    discs = Discs()
    monkeypatch.setattr(model, "_load", lambda *_: discs)
    return discs


@pytest.fixture
def small_slides(monkeypatch):
    """Makes a slide of anything above a megapixel, with tiles of one square."""
    monkeypatch.setattr(slide, "SLIDE_PIXELS", 10**6)
    monkeypatch.setattr(tiling, "CORE_SQUARES", 1)
    monkeypatch.setattr(survey, "_PATCH_PX", 192)


@pytest.fixture(scope="session")
def nuclei():
    """(1000, 1700) uint16: a patchwork of one crowded field, which no seam of the tiles follows."""
    image, _ = simulate(3, shape=(340, 425), mode="nuclei", diameter_px=22, cells=90)
    image = image if image.ndim == 2 else image.max(axis=2)
    return np.pad(image, ((0, 660), (0, 1275)), "symmetric").astype(np.uint16) * 16 + 100


@pytest.fixture
def unlike():
    """Counts the cells of one label image that are not, to the pixel, a cell of the other."""

    def count(one, other):
        pairs, shared = np.unique((np.asarray(one, np.int64) << 32) + other, return_counts=True)
        first, second = np.divmod(pairs, 2**32)
        areas = [np.bincount(np.ravel(labels))[ids] for labels, ids in ((one, first), (other, second))]
        same = (first > 0) & (second > 0) & (areas[0] == shared) & (areas[1] == shared)
        return int(max(one.max(), other.max()) - same.sum())

    return count
