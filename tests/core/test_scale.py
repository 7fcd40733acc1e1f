"""The choice of level, given what the network says at each."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyracell.maps import Maps
from pyracell.scale import CellSize, cell_size, choose_level


def choose(seen):
    """The level, and all that were looked at whole. `seen` gives the diameter and the trust at a zoom."""
    looks = []

    def glance(zoom):
        return CellSize(seen(zoom)[0], 1, seen(zoom)[1])

    def look(zoom):
        looks.append(zoom)
        return glance(zoom)

    return choose_level(look, glance, (2000, 2000)), looks


@pytest.mark.parametrize("diameter_px", [18, 30, 43])
def test_clear_cells_of_a_good_size_take_one_look(diameter_px):
    assert choose(lambda zoom: (diameter_px * zoom, 0.9)) == ((1, False), [1])


@given(st.floats(4, 400), st.floats(0.4, 0.95))
def test_cells_are_brought_to_a_size_that_the_network_counts_at(diameter_px, trust):
    (zoom, contradicted), looks = choose(lambda zoom: (diameter_px * zoom, trust))
    assert 8 < diameter_px * zoom <= 64
    assert not contradicted
    assert len(looks) == len(set(looks))


def test_colonies_that_pass_for_cells_from_afar_do_not_win():
    seen = {0.25: (18, 0.54), 0.5: (25, 0.66), 1: (20, 0.44), 2: (31, 0.62), 4: (58, 0.62)}
    assert choose(lambda zoom: seen.get(zoom, (12, 0.3)))[0] == (2, False)


def test_a_level_that_a_closer_look_contradicts_says_so():
    seen = {0.125: (43, 0.73), 0.25: (50, 0.55), 1: (52, 0.3)}
    assert choose(lambda zoom: seen.get(zoom, (23, 0.4)))[0] == (0.125, True)


@pytest.mark.parametrize(("diameter_px", "trust", "largest"), [(24, 0.5, 1), (24, 0.8, 2), (12, 0.5, 2)])
def test_the_whole_image_is_enlarged_only_for_small_cells_or_after_a_good_glance(diameter_px, trust, largest):
    assert max(choose(lambda zoom: (diameter_px * zoom, 0.6 if zoom == 1 else trust))[1]) == largest


@pytest.mark.parametrize(("small_cells", "trust", "diameter_px"), [(12, 0.9, 20), (2, 0.9, 140), (12, 0.4, 140)])
def test_one_large_blob_sets_the_size_unless_sure_cells_outnumber_it(small_cells, trust, diameter_px):
    radius = np.repeat([70, 10], [960, 20 * small_cells])[None]  # One value for every 4 x 4 pixels that each covers.
    logit = np.full((2, 2 * radius.size), np.log(trust / (1 - trust)))
    maps = Maps(np.ones((4, 4 * radius.size)), None, None, logit, np.log(radius), None)
    assert cell_size(maps).diameter_px == pytest.approx(diameter_px)
