"""The bundled model, at default settings, on the inputs that trip cell counters."""

import cv2
import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st

import pyracell
from pyracell.metrics import score, summarise
from pyracell.simulate import MODES, simulate

Y, X = np.indices((512, 512))
VIGNETTE = np.exp(-((Y - 256) ** 2 + (X - 256) ** 2) / 150_000)
BLANKS = {
    "noise": lambda rng: rng.normal(100, 5, Y.shape),
    "gradient": lambda rng: rng.normal(100, 5, Y.shape) + X * 0.06,
    "vignette": lambda rng: rng.poisson(100 + 900 * VIGNETTE),
    "smooth vignette": lambda rng: 200 * VIGNETTE,
    "photons": lambda rng: rng.poisson(0.3, Y.shape).clip(0, 3),
    "rare photons": lambda rng: rng.poisson(0.01, Y.shape),
    "hot pixels": lambda rng: rng.normal(100, 5, Y.shape) + 4000 * (rng.random(Y.shape) < 3e-4),
    "hot pixels on black": lambda rng: 4000 * (rng.random(Y.shape) < 3e-4),
    "smoothed noise": lambda rng: cv2.GaussianBlur(rng.normal(1000, 50, Y.shape), (0, 0), 1),
    "colour noise": lambda rng: rng.normal((200, 180, 120), 3, (*Y.shape, 3)),
    "black": lambda rng: np.zeros(Y.shape),
    "white": lambda rng: np.full(Y.shape, 65535),
}


def discs(shape, centres, radius):
    image = np.random.default_rng(0).normal(100, 5, shape)
    for y, x in centres:
        cv2.circle(image, (x, y), radius, [2000], -1)
    return image.astype(np.uint16)


@pytest.fixture(scope="module")
def nuclei():
    """Forty textured nuclei, a few of them touching, with their labels."""
    labels = simulate(4, shape=(400, 480), mode="nuclei", diameter_px=28, cells=40)[1]
    rng = np.random.default_rng(0)
    glow = (labels > 0) * rng.uniform(600, 1500, 41)[labels] * rng.uniform(0.4, 1.6, labels.shape)
    return rng.poisson(120 + cv2.GaussianBlur(glow, (0, 0), 1.3)).astype(np.uint16), labels


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("name", BLANKS)
def test_an_empty_field_has_no_cells(name, seed):
    result = pyracell.count(BLANKS[name](np.random.default_rng(seed)).astype(np.uint16))
    assert result.count == 0
    assert not result.labels.any()
    assert result.flags == ("empty",)


def test_the_blotches_of_a_dark_jpeg_are_not_stretched_into_cells():
    photons = np.uint8(np.random.default_rng(0).poisson(2, (256, 256)))
    _, saved = cv2.imencode(".jpg", photons, [cv2.IMWRITE_JPEG_QUALITY, 75])
    assert pyracell.count(cv2.imdecode(saved, cv2.IMREAD_UNCHANGED)).count == 0


def test_cells_in_an_image_of_a_few_grey_levels_are_flagged(nuclei):
    assert "underexposed" in pyracell.count(nuclei[0] // 200).flags
    assert "underexposed" not in pyracell.count(nuclei[0] / nuclei[0].max()).flags


def test_a_sparse_field_counts_as_its_tight_crop_does():
    image = discs((1024, 1024), [(480, 470), (520, 530), (470, 545)], 10)
    assert pyracell.count(image).count == pyracell.count(image[440:560, 440:580]).count == 3
    assert pyracell.count(discs((1024, 1024), [(100, 900), (600, 300), (950, 700)], 10)).count == 3


def test_the_bright_disc_of_an_eyepiece_is_not_a_cell():
    image = cv2.circle(np.zeros((1000, 800)), (400, 450), 380, [150], -1)
    result = pyracell.count(np.random.default_rng(0).poisson(cv2.GaussianBlur(image, (0, 0), 2) + 3))
    assert np.count_nonzero(result.labels) < 0.01 * image.size


def test_a_photo_of_a_counting_chamber_is_flagged_and_its_squares_are_no_cells(data):
    result = pyracell.count(data / "formats/photo/20190918_113157.jpg")
    assert result.count > 20
    assert np.mean(result.labels > 0) < 0.02
    assert {"unlike_training", "low_confidence"} & set(result.flags)
    assert result.found.picture.mean() == pytest.approx(0.64, abs=0.03)


def test_nuclei_are_outlined(nuclei):
    image, labels = nuclei
    assert summarise([score(labels, pyracell.count(image).labels)]).ap50 >= 0.9


@pytest.mark.parametrize("name", ["camera", "text", "grass"])
def test_a_picture_of_something_else_is_flagged(name, nuclei):
    assert "unlike_training" in pyracell.count(getattr(skimage.data, name)()).flags
    assert not pyracell.count(nuclei[0]).flags


def test_the_interval_holds_the_count_and_widens_with_blur(nuclei):
    sharp, blurred = (pyracell.count(cv2.GaussianBlur(nuclei[0], (0, 0), sigma)) for sigma in (0.1, 6))
    assert sharp.interval[0] <= 40 <= sharp.interval[1]
    assert np.ptp(sharp.interval) < np.ptp(blurred.interval)


@pytest.mark.parametrize("factor", [0.25, 0.5, 2, 3, 5])
def test_the_scale_is_found_without_a_diameter(nuclei, factor):
    image = cv2.resize(nuclei[0], None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA if factor < 1 else 1)
    result = pyracell.count(image)
    assert result.count == pytest.approx(40, abs=4)
    assert result.labels.shape == image.shape
    assert result.diameter_px == pytest.approx(28 * factor, rel=0.25)


@pytest.mark.parametrize("fill", [np.nan, np.inf, 0])
def test_margins_change_nothing(nuclei, fill):
    clean = pyracell.count(nuclei[0])
    framed = pyracell.count(np.pad(nuclei[0].astype(np.float32), ((37, 0), (150, 11)), constant_values=fill))
    assert framed.count == clean.count
    np.testing.assert_array_equal(framed.labels[37:, 150:-11], clean.labels)


def test_a_missing_tile_is_not_taken_for_the_darkest_ground(nuclei):
    image = np.pad(nuclei[0] + 30_000, ((0, 200), (0, 0)), mode="median", stat_length=400)
    image[400:, :240] = 0
    assert pyracell.count(image).count == pytest.approx(pyracell.count(nuclei[0]).count, abs=1)


@pytest.mark.parametrize("ink", [2500, 65535])
def test_a_scale_bar_is_not_counted(nuclei, ink):
    clean = np.vstack([nuclei[0], np.random.default_rng(1).poisson(120, (80, 480))]).astype(np.uint16)
    marks = np.zeros(clean.shape, np.uint8)
    cv2.rectangle(marks, (340, 455), (450, 463), [255], -1)
    cv2.putText(marks, "100 um", (345, 445), cv2.FONT_HERSHEY_SIMPLEX, 0.8, [255], 2)
    marked = (clean + marks / 255 * (ink - clean.astype(float))).round().astype(np.uint16)
    assert pyracell.count(marked).count == pyracell.count(clean).count


@pytest.mark.parametrize("dtype", ["int16", "uint32", "int64", "float32", "float64", ">u2"])
def test_the_dtype_changes_nothing(nuclei, dtype):
    np.testing.assert_array_equal(pyracell.count(nuclei[0].astype(dtype)).labels, pyracell.count(nuclei[0]).labels)


def test_a_packed_colony_of_rods_is_not_taken_for_a_few_cells():
    labels = np.zeros((256, 256), np.uint8)
    for number, (row, column) in enumerate(np.ndindex(14, 4), 1):
        x, y = 60 + 32 * column + row * 11 % 17, 70 + 9 * row
        cv2.line(labels, (x, y), (x + 23, y), [number], 6)
    dark = cv2.GaussianBlur(np.float32(labels > 0), (0, 0), 2)
    halo = cv2.GaussianBlur(dark, (0, 0), 9)
    image = np.random.default_rng(0).normal(120 - 90 * dark + 45 * halo, 2)
    assert pyracell.count(image).count == pytest.approx(56, rel=0.3)


@pytest.mark.parametrize("mode", MODES)
def test_every_imaging_mode_is_counted(mode):
    fields = [simulate(seed, shape=(256, 256), mode=mode, diameter_px=26, cells=20) for seed in range(900, 921)]
    errors = [abs(pyracell.count(image).count - labels.max()) for image, labels in fields]
    assert np.median(errors) <= (3 if mode == "dic" else 2)  # Flat cells barely show in DIC.


@given(st.integers(0, 9999), st.integers(5, 150), st.integers(5, 150), st.sampled_from([None, 3, 8, 30, 100, 900]))
def test_there_is_one_truth_at_any_size_and_scale(seed, height, width, diameter_px):
    image = simulate(seed, shape=(150, 150))[0][:height, :width]
    result = pyracell.count(image, diameter_px=diameter_px)
    assert result.labels.shape == (height, width)
    assert set(np.unique(result.labels)) - {0} == set(range(1, result.count + 1))
    assert len(result.cells) == result.count
