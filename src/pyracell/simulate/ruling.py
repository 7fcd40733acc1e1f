"""The lines of a counting chamber, whose squares must not pass for cells at any scale."""

import numpy as np
from numpy.random import Generator

from pyracell.simulate.chance import Picture, blur, log_uniform, sometimes, texture
from pyracell.simulate.scene import Scene


def ruling(rng: Generator, scene: Scene) -> Picture:
    """Bright or dark lines, in units of the cells' contrast. An empty chamber may be seen from far off."""
    square = scene.radius_px * log_uniform(rng, 5, 30) if scene.labels.any() else log_uniform(rng, 12, 160)
    width = max(0.8, min(square * log_uniform(rng, 0.012, 0.08), scene.radius_px * 0.9))
    y, x = np.indices(scene.shape, np.float32) + texture(rng, scene.shape, 250) * sometimes(rng, 0.4, 0, 2.5)
    turn = rng.normal(0, 0.05)
    places = [
        place - rng.uniform(0, 0.5) * side for place, side in zip((x + turn * y, y - turn * x), x.T.shape, strict=True)
    ]
    first = [0 if rng.random() < 0.4 else -np.inf for _ in places]  # The grid may end within the field.
    parts, triple = rng.choice([4, 5]), rng.random() < 0.6
    lines: Picture = np.zeros(scene.shape, np.float32)
    for across, along, start, other_start in zip(places, places[::-1], first, first[::-1], strict=True):
        gap = _gap(across, square)
        if triple:  # Around each group of squares.
            gap = np.minimum(gap, np.abs(_gap(across, 4 * square) - 1.8 * width))
        if square > 3 * parts * width and rng.random() < 0.6:  # A band of finer lines.
            band = (across / (4 * square) + rng.integers(2)) % 2 < 1
            gap = np.where(band, np.minimum(gap, _gap(across, square / parts)), gap)
        drawn = (across > start - 3 * width) & (along > other_start - 0.4 * square)
        line = (width / 2 + 0.5 - gap).clip(0, 1) * drawn
        lines = np.maximum(lines, line) + np.minimum(lines, line) * rng.uniform(0, 0.7)
    soft = rng.uniform(0.4, 0.7 + width / 3)
    lines = blur(lines, soft) - blur(lines, soft + width) * sometimes(rng, 0.7, 0, 1)
    marks: Picture = lines * log_uniform(rng, 0.5, 4.5) * (1 if rng.random() < 0.65 else -1)
    return marks


def _gap(place: Picture, step: float) -> Picture:
    """The distance to the nearest multiple of `step`."""
    gap: Picture = np.abs((place + step / 2) % step - step / 2)
    return gap
