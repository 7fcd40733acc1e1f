import numpy as np
import onnx
import pytest
import torch

from pyracell.decode import decode
from pyracell.errors import UsageError
from pyracell.maps import Maps
from pyracell.metrics import score, summarise
from pyracell.model.file import BUNDLED, ModelFile
from pyracell.model.session import Session
from pyracell.simulate import simulate
from pyracell.training import loop
from pyracell.training.bank import Entry, Example, build_bank
from pyracell.training.corpus import entries_of
from pyracell.training.export import export, restore, with_denser_cells
from pyracell.training.fit import Plan, fit
from pyracell.training.loop import Budget
from pyracell.training.targets import make_targets
from pyracell.training.views import whole_fields


@pytest.fixture(scope="module")
def entries():
    fields = [simulate(seed, shape=(160, 160), mode="nuclei", diameter_px=22, cells=15) for seed in range(4)]
    return [entry for field in fields for entry in entries_of(Example.of(*field))]


@pytest.fixture(scope="module")
def image():
    pixels = Example.of(*simulate(0, shape=(192, 288), mode="nuclei", diameter_px=24, cells=30)).pixels
    return np.broadcast_to(pixels, (1, 3, 192, 288)).astype(np.float32)


def test_the_exported_graph_computes_what_the_network_does(image, monkeypatch):
    monkeypatch.setattr("pyracell.training.export.quantise", lambda graph, _: graph.SerializeToString())
    network = restore(ModelFile.read(BUNDLED)).requires_grad_(False)
    outputs = Session(export(network, [], image).graph).run(image)
    for got, want in zip(outputs, network(torch.from_numpy(image)), strict=True):
        np.testing.assert_allclose(got, want, atol=2e-3, rtol=1e-3)


def test_the_integer_graph_finds_the_cells_that_the_stored_weights_do(image):
    file = ModelFile.read(BUNDLED)
    exact = [output.detach().numpy() for output in restore(file)(torch.from_numpy(image))]
    want, got = (decode(Maps(*(one[0] for one in outputs))) for outputs in (exact, Session(file.graph).run(image)))
    assert summarise([score(want.labels, got.labels)]).ap50_95 > 0.9
    assert got.latent_count == pytest.approx(want.latent_count, rel=0.02)


def test_shifting_the_density_changes_nothing_else(image):
    files = ModelFile.read(BUNDLED), with_denser_cells(ModelFile.read(BUNDLED), 0.1)
    for before, after in (
        [Maps(*Session(file.graph).run(image)) for file in files],
        [restore(file).requires_grad_(False)(torch.from_numpy(image)) for file in files],
    ):
        np.testing.assert_allclose(after.log_density - before.log_density, 0.1, atol=2e-3)
        np.testing.assert_array_equal(after.mask, before.mask)


def test_no_integer_weight_can_overflow_a_16_bit_sum():
    tensors = onnx.load_from_string(ModelFile.read(BUNDLED).graph).graph.initializer
    weights = [onnx.numpy_helper.to_array(one) for one in tensors if one.data_type == onnx.TensorProto.INT8]
    assert 2 * 255 * max(int(np.abs(weight).max()) for weight in weights) < 2**15


def test_training_from_scratch_learns(entries, tmp_path):
    losses = []
    fit(
        entries,
        Plan(Budget(steps=70), cpu_crops=4),
        tmp_path / "a.pyracell",
        lambda progress: losses.append(progress.loss),
    )
    assert np.mean(losses[-10:]) < 0.75 * np.mean(losses[1:6])


def test_a_killed_run_resumes_to_the_same_weights(entries, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_SAVE_EVERY_S", 0)
    plan, out, seen = Plan(Budget(steps=4), seed=3, cpu_crops=2), tmp_path / "killed.pyracell", []

    def kill(progress):
        if progress.steps == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(entries, plan, out, kill)
    with pytest.raises(UsageError, match="other data or settings"):
        fit(entries[1:], plan, out, kill)
    resumed = fit(entries, plan, out, lambda progress: seen.append(progress.steps))
    assert seen == [2, 3, 4]
    assert resumed.weights == fit(entries, plan, tmp_path / "whole.pyracell", lambda _: None).weights
    assert sorted(path.name for path in tmp_path.iterdir()) == ["killed.pyracell", "whole.pyracell"]


def test_large_and_sparse_ids_stay_distinct_cells():
    labels = np.zeros((96, 96), np.int64)
    for place, cell in enumerate([1, 4097, 65_537, 2**31 + 1]):
        labels[40:50, 12 * place + 24 : 12 * place + 36] = cell
    bank = build_bank([Entry(Example.of(labels > 0, labels), 1, 1)], torch.device("cpu"))
    views = whole_fields(bank, torch.tensor([0]), (96, 96))
    assert make_targets(views.labels, views.full_area, bank.id_limit).density.sum() == pytest.approx(4)


def test_a_sliver_at_the_edge_of_a_crop_is_not_taught_as_a_cell():
    labels = torch.zeros(2, 32, 32, dtype=torch.long)
    labels[0, :1, 4:14] = labels[1, :15, :20] = 1
    density = make_targets(labels, torch.full(labels.shape, 600.0), 2).density.sum((1, 2))
    assert density[0] < 0.15
    assert density[1] == pytest.approx(1)
