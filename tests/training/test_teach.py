from dataclasses import replace

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from typer.testing import CliRunner

import pyracell
from pyracell import teaching
from pyracell.cli import app
from pyracell.errors import InputError, ModelError, UsageError
from pyracell.labels.truth import Truth, centres
from pyracell.measure import keep_cells
from pyracell.metrics import score
from pyracell.model import load_model, run_model
from pyracell.model.file import BUNDLED, ModelFile
from pyracell.model.pyramid import PyramidModel
from pyracell.simulate import simulate
from pyracell.teaching import Lesson, teach
from pyracell.teaching.border import unlabelled_border_px
from pyracell.teaching.guesses import outlines_from_clicks
from pyracell.teaching.lessons import hold_out
from pyracell.teaching.levelling import levelled
from pyracell.teaching.material import examples_of
from pyracell.teaching.sizes import Scale, find_scale
from pyracell.training.bank import Example
from pyracell.training.export import export, restore
from pyracell.training.loop import Budget


def field(seed, radius=11, side=196):
    """Discs on a grid, and their labels. Odd ids are bright and even ones dim."""
    rng = np.random.default_rng(seed)
    y, x = np.indices((side, side))
    steps = np.arange(2 * radius, side - radius, 3.4 * radius)
    places = rng.permutation([(row, column) for row in steps for column in steps])[: 18 + seed % 4]
    labels = np.zeros((side, side), np.int32)
    for cell, (row, column) in enumerate(places + rng.uniform(-0.4, 0.4, places.shape) * radius, 1):
        labels[np.hypot(y - row, x - column) < radius] = cell
    return np.uint8(np.where(labels % 2, 200, 110) * (labels > 0) + rng.normal(25, 3, labels.shape)), labels


def save(folder, name, image, labels=None, clicks=None):
    folder.mkdir(exist_ok=True)
    Image.fromarray(image).save(folder / f"{name}.png")
    if labels is not None:
        Image.fromarray(np.uint8(labels)).save(folder / f"{name}_masks.png")
    if clicks is not None:
        np.savetxt(folder / f"{name}_points.csv", clicks, delimiter=",", header="x,y", comments="")


@pytest.fixture
def steps(monkeypatch):
    """Sets a budget of steps in place of minutes, so that a slow machine gets the same result."""
    return lambda number: monkeypatch.setattr(teaching, "Budget", lambda minutes: Budget(steps=number))


@pytest.fixture(scope="module")
def guide():
    return PyramidModel(ModelFile.read(BUNDLED), 1)


def test_clicks_teach_which_cells_count_and_blanks_stay_empty(tmp_path, steps):
    for seed in range(12):
        image, labels = field(seed)
        save(tmp_path / "data", seed, image, clicks=centres(labels)[::2])
    steps(200)
    outcome = teach(tmp_path / "data", tmp_path / "bright.pyracell")
    assert outcome.improved
    assert outcome.after.count_mae <= 1 < 5 < outcome.before.count_mae
    model, (image, labels) = load_model(outcome.model_path), field(99)
    assert score(labels * (labels % 2), model.segment(image).labels).matches[0] >= 10
    assert model.segment(image).count <= 12
    noise = np.random.default_rng(0).normal(100, 5, (256, 256))
    assert [model.segment(blank).count for blank in (noise, noise + np.arange(256) / 8, noise * 0)] == [0, 0, 0]


def test_the_command_takes_mixed_labels_and_names_the_faulty(tmp_path, steps):
    data, out, fields = tmp_path / "data", tmp_path / "new" / "my.pyracell", [field(seed) for seed in range(4)]
    save(data, "outlined", *fields[0])
    save(data, "clicked", fields[1][0], clicks=centres(fields[1][1]))
    save(data, "counted", fields[2][0])
    save(data, "misfit", fields[3][0], fields[3][1][:99])
    (data / "counts.csv").write_text("image,count\ncounted,20\nlost,4\n")
    steps(2)
    result = CliRunner().invoke(app, ["train", str(data), "-o", str(out)], catch_exceptions=False)
    for words in ("outlines of 18 cells", "clicks of 19", "counts of 20", "misfit_masks", "'lost'", "22 pixels wide"):
        assert words in result.stderr
    assert "a strip of 2 images" in result.stdout
    assert "2 labels could not be used" in result.stdout
    assert result.exit_code == 1
    assert sorted(path.name for path in out.parent.iterdir()) == ["my.pyracell", "my.pyracell.png"]
    with pytest.raises(UsageError, match="exists already"):
        teach(data, out)


def test_a_model_counts_the_channel_that_it_was_taught_on(tmp_path, steps):
    def write(path, names, *planes):
        tifffile.imwrite(path, np.stack(planes), ome=True, metadata={"axes": "CYX", "Channel": {"Name": names}})
        return path

    (cells, labels), nuclei, data = field(0), field(1)[0], tmp_path / "data"
    data.mkdir()
    both = write(data / "x.ome.tif", ["DAPI", "GFP"], nuclei, cells)
    Image.fromarray(np.uint8(labels)).save(data / "x_masks.png")
    steps(2)
    first = teach(data, tmp_path / "first.pyracell", channel="gfp").model_path
    said = []
    model = teach(data, tmp_path / "second.pyracell", start=first, say=said.append).model_path
    assert "Using the channel GFP in 1 image." in said
    assert pyracell.count(both, model=model).channel == "GFP"
    assert pyracell.count(both, model=model, channel="DAPI").channel == "DAPI"
    assert pyracell.count(cells, model=model).count == 18
    with pytest.raises(InputError, match=r"taught on channel gfp.*RFP"):
        pyracell.count(write(tmp_path / "other.ome.tif", ["DAPI", "RFP"], nuclei, cells), model=model)


def test_a_model_that_got_worse_is_not_kept(tmp_path, steps, monkeypatch):
    save(tmp_path / "data", "x", *field(0))
    steps(3)
    monkeypatch.setattr("pyracell.teaching.levelling.level", lambda *_: -9.0)
    outcome = teach(tmp_path / "data", tmp_path / "my.pyracell")
    assert "made things worse" in outcome.summary
    assert ModelFile.read(outcome.model_path).graph == ModelFile.read(BUNDLED).graph


def test_a_model_that_sees_cells_everywhere_is_refused_before_it_is_decoded():
    network = restore(ModelFile.read(BUNDLED))
    network.get_parameter("regressor.2.bias").data += 30
    with pytest.raises(ModelError, match="diverged"):
        levelled(export(network, [], np.zeros((1, 3, 32, 32), np.float32)), [Example.of(*field(0))], 1)


def test_a_cancelled_run_leaves_nothing(tmp_path, monkeypatch):
    def cancel(stage, done):
        if stage == "Training" and (tmp_path / "my.pyracell.checkpoint").exists():
            raise TimeoutError

    monkeypatch.setattr("pyracell.training.loop._SAVE_EVERY_S", 0)
    save(tmp_path / "data", "x", *field(0))
    with pytest.raises(TimeoutError):
        teach(tmp_path / "data", tmp_path / "my.pyracell", progress=cancel)
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@given(st.lists(st.integers(1, 300), min_size=2, max_size=80), st.integers(0, 9))
def test_held_out_images_are_never_taught(counts, seed):
    taught, held = hold_out([Lesson(str(n), np.zeros((1, 1)), Truth(count)) for n, count in enumerate(counts)], seed)
    assert sorted(int(lesson.name) for lesson in taught + held) == list(range(len(counts)))
    assert (9 if len(counts) >= 45 else 1) <= len(held) <= len(taught)


def test_a_held_out_strip_is_never_taught(guide):
    image, labels = field(0)
    (lesson,), _ = hold_out([Lesson("x", image, Truth(18, labels))], 0)
    (example,) = examples_of([lesson], Scale(18, 1, 4), 0, guide, lambda done: None)
    assert example.labels.shape[lesson.cut[0]] == example.pixels.shape[1 + lesson.cut[0]] == lesson.cut[1]
    assert 2 <= lesson.in_strip(centres(labels)).sum() <= 6
    with pytest.raises(InputError, match="One counted image is too little"):
        hold_out([Lesson("x", image, Truth(18))], 0)


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), min_size=1, max_size=30, unique=True), st.booleans())
def test_every_click_becomes_one_cell(places, seen):
    clicks = np.array(places, float) * 3
    found = field(0, side=60)[1] * seen
    labels = outlines_from_clicks(found, clicks, 12)
    assert labels[clicks[:, 1].astype(int), clicks[:, 0].astype(int)].tolist() == list(range(1, len(clicks) + 1))


def test_a_bare_count_becomes_as_many_outlines(guide):
    (example,) = examples_of([Lesson("x", field(0)[0], Truth(23))], Scale(18, 1, 4), 0, guide, lambda done: None)
    assert len(example.areas) - 1 == 23


@pytest.mark.parametrize(("radius", "zoom"), [(6, 2), (13, 1), (32, 0.5)])
def test_the_scale_is_found_from_each_kind_of_label(guide, radius, zoom):
    image, labels = field(0, radius, int(18 * radius))
    for truth in (Truth(18, labels), Truth(18, clicks=centres(labels)), Truth(18)):
        scale = find_scale([Lesson("x", image, truth)], guide)
        assert (scale.diameter_px, scale.zoom) == (pytest.approx(2 * radius, rel=0.3), zoom)


def test_the_size_is_right_where_only_some_kinds_of_cell_are_clicked(guide):
    for image, labels in map(field, range(5)):
        clicks = centres(labels)[::2]
        lesson = Lesson("x", image, Truth(len(clicks), clicks=clicks))
        assert find_scale([lesson], guide).diameter_px == pytest.approx(22, rel=0.15)


def test_a_model_counts_at_its_taught_zoom_unless_the_cells_are_far_from_it():
    file = ModelFile.read(BUNDLED)
    model = run_model(replace(file, settings=file.settings | {"zoom": 2.0}))
    assert [model.segment(field(0)[0], diameter_px=size).zoom for size in (None, 18, 50, 6)] == [2, 2, 1, 4]


def test_each_outlined_image_is_taught_at_a_zoom_that_suits_its_own_cells(guide):
    fields = [field(0, radius, 18 * radius) for radius in (10, 32, 32)]
    lessons = [Lesson("x", image, Truth(18, labels)) for image, labels in fields]
    assert list(map(find_scale(lessons, guide).zoom_of, lessons)) == [1, 0.5, 0.5]


def to_the_border(seed, left_out):
    """Nuclei of which some are cut, and the labels of those that `left_out` spares, given their depth in the image."""
    image, labels = simulate(seed, shape=(256, 320), mode="nuclei", diameter_px=22, cells=90)
    places = centres(labels)
    labels = keep_cells(labels, ~left_out(np.minimum(places, np.subtract((319, 255), places)).min(1)))
    return image, labels


@pytest.mark.parametrize(
    ("left_out", "border_px"),
    [(lambda depth: depth < 0, 0), (lambda depth: depth < 16, 16), (lambda depth: np.arange(len(depth)) % 2 == 0, 0)],
)
def test_only_a_border_that_is_plainly_unlabelled_is_found(guide, left_out, border_px):
    fields = [to_the_border(seed, left_out) for seed in range(2)]
    lessons = [Lesson("x", image, Truth(labels.max(), clicks=centres(labels))) for image, labels in fields]
    assert unlabelled_border_px(lessons, guide, 22) == pytest.approx(border_px, rel=0.15)


def test_a_model_leaves_out_the_border_that_its_labels_left_out(tmp_path, steps):
    for seed in range(3):
        save(tmp_path / "data", seed, *to_the_border(seed, lambda depth: depth < 16))
    steps(1)  # At a rate of 0, so that only the border is learnt.
    said = []
    model = teach(tmp_path / "data", tmp_path / "my.pyracell", say=said.append).model_path
    border = ModelFile.read(model).settings["border_px"]
    assert any(f"within {border} pixels of the border" in sentence for sentence in said)
    image, labels = to_the_border(3, lambda depth: depth < 16)
    result = pyracell.count(image, model=model, pixel_size_um=1000)
    assert result.count == len(result.cells) == result.labels.max() == pytest.approx(labels.max(), abs=4)
    assert result.count < 0.85 * pyracell.count(image).count
    assert result.summary["area_mm2"] == (256 - 2 * border) * (320 - 2 * border)
    assert pyracell.count(image[:64, :64], model=model, pixel_size_um=1000).summary["area_mm2"] == 64 * 64
