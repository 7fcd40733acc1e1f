"""The pyramid level at which the network looks at an image."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pyracell.maps import STRIDE, Maps, sigmoid

SWEET_SPOT_PX = (11.0, 64.0)
"""The diameters at which the network is trained to outline and count."""
GIVEN_PX = (16.0, 64.0)
"""Where a diameter that is known beforehand is brought."""
FILLS, CROP_PX = 0.6, 400
"""What spans this share of an image is a view and no cell, unless the image is a crop with a side this short."""
BEST_PX = (17.0, 44.0)
"""Smaller cells are hard to part, and larger ones are cut in two: outside this, the next level often does better."""
_TAUGHT_PX = (14.0, 58.0)
_BEARABLE_PX = (11.0, 70.0)
_MIDDLE_PX = 32.0
_LARGEST_ZOOM = 4.0
_SURE = 0.68  # With less trust than this, a neighbouring level is tried.
_FAIRLY_SURE, _SEVERAL = 0.6, 4
_EMPTY_MERIT = 0.35


def zoom_for(diameter_px: float, band: tuple[float, float] = SWEET_SPOT_PX) -> float:
    """The power of two nearest to 1 that brings cells of this diameter into the band."""
    smallest, largest = band
    if diameter_px > largest:
        return 0.5 ** math.ceil(math.log2(diameter_px / largest))
    return 2.0 ** max(0, math.ceil(math.log2(smallest / diameter_px)))


def suits(seen_px: float) -> bool:
    """Whether a taught model stays at the zoom that it was taught at, on seeing cells this wide there (NaN: none)."""
    return not (seen_px < _TAUGHT_PX[0] or seen_px > _TAUGHT_PX[1])


class CellSize(NamedTuple):
    diameter_px: float
    """At the level that was looked at; NaN where it shows no cells."""
    cover: float
    """The share of the level that cells cover."""
    trust: float
    """The network's mean trust in that area, from 0 to 1."""


_NOTHING = CellSize(math.nan, 0.0, 0.0)


def cell_size(maps: Maps) -> CellSize:
    inside = maps.mask[1::4, 1::4] > 0
    if not inside.any():
        return _NOTHING
    radius, trust = np.exp(maps.log_radius[inside]), sigmoid(maps.trust[::2, ::2][inside])
    # One bubble or glint can cover more than all the cells of a sparse field, which then outnumber it.
    small, cells = radius < np.median(radius) / 2, 4**2 / np.pi / np.maximum(radius, SWEET_SPOT_PX[0] / 2) ** 2
    if cells[small & (trust > _FAIRLY_SURE)].sum() > max(_SEVERAL, 1.5 * cells[~small].sum()):
        radius, trust = radius[small], trust[small]
    return CellSize(2 * float(np.median(radius)), float(inside.mean()), float(trust.mean()))


class Level(NamedTuple):
    zoom: float
    contradicted: bool = False
    """Whether a closer look saw something other than the cells at this level."""


def choose_level(
    look: Callable[[float], CellSize], glance: Callable[[float], CellSize], shape: tuple[int, ...]
) -> Level:
    """The best level for an image of `shape`. Most images are settled by the first `look`, at their own size.

    A `glance` sees only a part, and rules out most enlargements before the whole is looked at.
    """
    crop = min(shape) <= CROP_PX
    smallest = min(1, STRIDE / max(shape)) if crop else 2 * STRIDE / min(shape)
    sizes = {1.0: look(1.0)}
    wanted: set[float] = set()  # A doubt is followed up even after another level has taken the lead.
    while True:
        merits = {zoom: _merit(size, sizes.get(2 * zoom, _NOTHING)) for zoom, size in sizes.items()}
        best = max(merits, key=merits.__getitem__)
        wanted |= _worth_a_look(best, sizes[best])
        possible = [zoom for zoom in wanted - sizes.keys() if smallest <= zoom <= _LARGEST_ZOOM]
        if not possible:
            return Level(best, _falls_apart(sizes[best], sizes.get(2 * best, _NOTHING)))
        zoom = min(possible)  # The cheapest first.
        unlikely = zoom > 1 and sizes[1.0].diameter_px >= BEST_PX[0]
        if not unlikely or _merit(size := glance(zoom), _NOTHING) > merits[best]:
            size = look(zoom)
        # From afar, a vignette, a round well or an eyepiece's view is one cell as wide as the image. Only a small
        # crop that shows a cell at its own size too is believed to be one.
        fills = size.diameter_px > FILLS * zoom * min(shape)
        sizes[zoom] = _NOTHING if fills and not (crop and sizes[1.0].cover) else size


def _worth_a_look(zoom: float, size: CellSize) -> set[float]:
    if not size.cover:
        return {0.25}  # Very large cells can look like an empty field.
    levels = {min(zoom_for(size.diameter_px / zoom), _LARGEST_ZOOM)}
    if size.diameter_px < BEST_PX[0]:
        levels.add(zoom * 2)
    if size.diameter_px > BEST_PX[1]:
        levels.add(zoom / 2)
    if size.trust < _SURE:
        # At a wrong scale, cells seem nearer the sweet spot than they are, and the grain of large ones passes for
        # small ones. The network then doubts what it sees.
        levels |= {zoom / 4, zoom * 2 if size.diameter_px < _MIDDLE_PX else zoom / 2}
    return levels


def _merit(size: CellSize, closer: CellSize) -> float:
    """Trust decides, unless the size is far from any that the network counts at. `closer` is the next level up."""
    if not size.cover:
        return _EMPTY_MERIT
    smallest, largest = (math.log2(size.diameter_px / limit) for limit in _BEARABLE_PX)
    # Trust in hard cells goes on rising as they are enlarged past their best size, where long ones are cut in two.
    enlarged = max(0, math.log2(size.diameter_px / _MIDDLE_PX)) * (1 - size.trust) ** 2
    return size.trust - 0.5 * enlarged - 0.1 * _falls_apart(size, closer) - 0.3 * max(0, -smallest, largest)


def _falls_apart(size: CellSize, closer: CellSize) -> bool:
    """What looks no larger at twice the zoom was a clump, or the square of a counting chamber."""
    return closer.diameter_px < 1.2 * size.diameter_px
