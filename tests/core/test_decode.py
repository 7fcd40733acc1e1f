import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pyracell.decode import decode
from pyracell.maps import Maps
from pyracell.metrics import score, summarise
from pyracell.reconcile import Pieces, reconcile
from pyracell.simulate import simulate
from pyracell.split import split_points
from pyracell.training.targets import make_targets


def perfect_maps(labels):
    areas = np.bincount(labels.ravel())[labels]
    want = make_targets(torch.tensor(labels[None]).long(), torch.tensor(areas[None]).float(), labels.max() + 1)
    height, width = labels.shape
    density = want.density[0].numpy().reshape(height // 4, 4, width // 4, 4).sum((1, 3))
    sure = np.full((height // 2, width // 2), 5, np.float32)
    mask = np.where(labels > 0, 5, -5).astype(np.float32)
    return Maps(
        mask, want.offset[0].numpy(), sure, sure, want.log_full_radius[0, ::4, ::4].numpy(), np.log(density + 1e-9)
    )


def two_touching_squares():
    labels = np.zeros((64, 96), np.int32)
    labels[16:40, 16:40], labels[16:40, 40:64] = 1, 2
    return labels


@given(st.integers(0, 9999))
def test_perfect_maps_decode_to_their_labels(seed):
    labels = simulate(seed, shape=(128, 160), mode="nuclei", diameter_px=26, cells=seed % 20)[1]
    cells = decode(perfect_maps(labels))
    assert len(cells.scores) == cells.labels.max() == labels.max()
    assert len(np.unique([labels.ravel(), cells.labels.ravel()], axis=1).T) == len(np.unique(labels))
    lost = min(0.15, 0.015 * labels.max())  # Thin fringes fall between the probes.
    assert cells.latent_count == pytest.approx(labels.max(), abs=lost)


def test_more_ids_than_16_bits_hold_stay_apart():
    labels = np.kron(np.arange(1, 67_601).reshape(260, 260), np.pad(np.ones((6, 6), int), 1))
    assert decode(perfect_maps(labels)).labels.max() == 67_600


def test_fused_outlines_are_cut_to_match_the_latent_count():
    labels = two_touching_squares()
    fused = perfect_maps(np.minimum(labels, 1))._replace(log_density=perfect_maps(labels).log_density)
    assert summarise([score(labels, decode(fused).labels)]).ap50 == 1


def test_a_cell_in_pieces_is_merged_to_match_the_latent_count():
    labels = two_touching_squares()
    whole = np.minimum(labels, 1)
    pieces = perfect_maps(labels)._replace(log_density=perfect_maps(whole).log_density)
    np.testing.assert_array_equal(decode(pieces).labels, whole)


def test_density_outside_the_mask_is_not_counted():
    maps = perfect_maps(np.pad(two_touching_squares(), 480))
    hazy = maps._replace(log_density=np.maximum(maps.log_density, np.log(1e-4)))
    assert np.exp(hazy.log_density).sum() > 8
    assert decode(hazy).latent_count == pytest.approx(2, abs=0.02)


def chain(*masses):
    pairs = np.array([(i, i + 1) for i in range(1, len(masses))]).reshape(-1, 2).astype(np.int64)
    return Pieces(np.array([0, *masses]), pairs, np.full(len(pairs), 10))


@pytest.mark.parametrize(
    ("masses", "cells"),
    [((1.3, 1.4, 1.3), 4), ((1.3, 0.9, 0.9), 3), ((0.7, 0.7, 0.7), 2), ((1.05,) * 40, 40), ((0.2,), 0), ((3.1,), 3)],
)
def test_a_clump_changes_only_where_a_piece_is_suspect(masses, cells):
    assert reconcile(chain(*masses))[1].sum() == cells


@given(st.lists(st.floats(0, 4), min_size=1, max_size=30))
def test_every_piece_ends_in_a_cell_or_in_the_background(masses):
    into, parts = reconcile(chain(*masses))
    assert ((parts[into] > 0) | (into == 0)).all()
    assert (into[parts > 0] == np.flatnonzero(parts)).all()


@given(st.integers(0, 999), st.integers(1, 60), st.integers(0, 200))
def test_splitting_uses_every_part_even_where_points_coincide(seed, parts, more):
    points = np.random.default_rng(seed).integers(0, 6, (parts + more, 2)).astype(float)
    assert set(split_points(points, parts)) == set(range(parts))
