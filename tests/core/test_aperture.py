"""The dark surround of an eyepiece or a field stop is set aside, and nothing else is."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyracell
from pyracell.aperture import surround_of
from pyracell.normalise import as_planes
from pyracell.simulate import simulate

SHAPE = 640, 800
VIEWS = {"eyepiece": ((400, 320), 300), "corners": ((430, 320), 480), "one corner": ((520, 420), 600)}


def disc(centre, radius, blur_px=0.5):
    return cv2.GaussianBlur(cv2.circle(np.zeros(SHAPE), centre, radius, [1], -1), (0, 0), blur_px)


def photograph(light):
    return np.random.default_rng(0).normal(light * 10_000 + 150, 40).astype(np.float32)


@pytest.mark.parametrize("blur_px", [1, 12])
@pytest.mark.parametrize("view", VIEWS)
def test_faint_cells_count_the_same_within_a_dark_surround(view, blur_px):
    cells = np.zeros(SHAPE)
    for y in range(170, 500, 60):
        for x in range(250, 580, 60):
            cv2.circle(cells, (x, y), 14, [1], -1)
    light = 1 + 0.06 * (cv2.GaussianBlur(cells, (0, 0), 1) - cv2.GaussianBlur(cells, (0, 0), 3))
    assert pyracell.count(photograph(light)).count == 36
    assert pyracell.count(photograph(light * disc(*VIEWS[view], blur_px))).count == 36


@pytest.mark.parametrize("blur_px", [1, 12])
@pytest.mark.parametrize("view", VIEWS)
def test_the_surround_is_the_dark_and_little_more(view, blur_px):
    light = disc(*VIEWS[view], blur_px)
    outside = surround_of(as_planes(photograph(light)))
    assert outside[light < 0.5].all()
    assert outside[light > 0.999].mean() < 0.03
    assert pyracell.count(photograph(light)).count == 0


def test_a_view_need_not_be_in_the_middle():
    light = disc((290, 280), 250)
    assert surround_of(as_planes(photograph(light)))[light < 0.5].all()


def test_dim_cells_around_a_bright_spheroid_are_not_set_aside():
    light = disc((400, 320), 250, 2) + 0.15 * disc((60, 90), 12, 1)
    assert surround_of(as_planes(photograph(light))) is None


def test_a_vignette_is_not_set_aside():
    y, x = np.indices(SHAPE)
    assert surround_of(as_planes(photograph(np.exp(-((y - 320) ** 2 + (x - 400) ** 2) / 100_000)))) is None


@settings(max_examples=25)
@given(st.integers(0, 9999), st.sampled_from([30, 60, 150]))
def test_no_cell_of_an_open_field_is_set_aside(seed, diameter_px):
    assert surround_of(as_planes(simulate(seed, shape=(420, 440), diameter_px=diameter_px)[0])) is None
