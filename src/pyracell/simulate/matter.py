"""What cells and the dirt around them are made of, whichever way they are imaged."""

import cv2
import numpy as np
from numpy.random import Generator

from pyracell.simulate.chance import Picture, blur, log_uniform, sometimes, specks, texture, warp
from pyracell.simulate.scene import Scene


def grain(rng: Generator, scene: Scene, strength: float) -> Picture:
    """A factor near 1, mottled at a fine and at a coarse scale."""
    fine = texture(rng, scene.shape, log_uniform(rng, 1.3, 2 + scene.radius_px / 4)) * rng.uniform(0, strength)
    coarse = texture(rng, scene.shape, scene.radius_px * rng.uniform(0.3, 1.2)) * rng.uniform(0, strength * 0.8)
    factor: Picture = np.exp(fine + coarse)
    return factor


def granules(rng: Generator, scene: Scene, per_cell: float, size: float) -> Picture:
    """Dots all over the field, about `per_cell` on each cell's area, with a radius of `size` cell radii."""
    number = per_cell * scene.labels.size / (np.pi * scene.radius_px**2)
    return specks(rng, scene.shape, number, max(0.5, scene.radius_px * size)).clip(0, 1)


def thickness(rng: Generator, scene: Scene) -> Picture:
    """How much cell lies over each pixel, about 1 in a cell's middle."""
    radius = scene.radius_px
    if scene.shape_name in ("round", "rod") or rng.random() < 0.15:
        height = scene.dome ** rng.uniform(0.3, 1.2)
    else:  # Flat on the glass, and heaped around the nucleus.
        skirt = log_uniform(rng, 0.08, 0.6)
        heap = scene.depth ** rng.uniform(0.7, 2) + blur(scene.nucleus, radius * 0.25) * rng.uniform(0, 1.2)
        if rng.random() < 0.4:  # The body has a steep side, and a thin sheet reaches out from parts of it.
            sheet = (texture(rng, scene.shape, radius * 0.9) * 0.2 + rng.uniform(0, 0.45)).clip(0, 0.7)
            heap = 0.4 * heap + np.sqrt((scene.depth - sheet).clip(0))
        height = scene.inside * (skirt * scene.dome ** rng.uniform(0.1, 0.8) + (1 - skirt) * heap / 1.5)
    height = np.where(scene.rounded[scene.labels], scene.dome * rng.uniform(1.5, 3.5), height)
    height *= 1 + np.maximum(scene.cover - 1, 0) * sometimes(rng, 0.5, 0, 0.8)
    return height


def organelles(rng: Generator, scene: Scene) -> Picture:
    """The nucleus, nucleoli and granules, as a change of density near 0."""
    nucleus, detail = scene.nucleus, np.zeros(scene.shape, np.float32)
    if scene.shape_name != "rod" and rng.random() < (0.4 if scene.shape_name == "round" else 0.85):
        detail += nucleus * rng.uniform(-0.35, 0.25) + 4 * nucleus * (1 - nucleus) * sometimes(rng, 0.5, 0, 0.2)
        detail += nucleus * granules(rng, scene, rng.uniform(6, 20), 0.06) * sometimes(rng, 0.7, 0.2, 0.9)
    dots = granules(rng, scene, log_uniform(rng, 5, 120), log_uniform(rng, 0.015, 0.06))
    detail += dots * (1 - nucleus) * scene.depth**0.5 * sometimes(rng, 0.7, -0.4, 0.8)
    if scene.shape_name != "rod":  # A grainy cytoplasm, which is all that shows of a very flat cell.
        grains = texture(rng, scene.shape, log_uniform(rng, 1.2, 1.5 + scene.radius_px / 10))
        detail += grains * scene.depth**0.6 * (1 - nucleus * rng.random()) * sometimes(rng, 0.5, 0.03, 0.22)
    return detail * scene.inside


def debris(rng: Generator, scene: Scene) -> Picture:
    """Specks far smaller than a cell, and now and then a fibre. None of it is labelled."""
    dirt = np.zeros(scene.shape, np.float32)
    if scene.radius_px > 6 and rng.random() < 0.55:
        most = 1e-3 if scene.labels.any() else 1.5e-4  # A crowd of specks alone would be a field of tiny cells.
        for size in (0.03, 0.08):
            sigma = max(0.5, scene.radius_px * size * rng.uniform(0.5, 1.2))
            dots = specks(rng, scene.shape, dirt.size * log_uniform(rng, 1e-5, most) / sigma, sigma)
            dirt += warp(rng, dots, 3 * sigma, sigma * rng.random()) * rng.uniform(0.2, 1.3)
    if rng.random() < 0.06:
        fibre = np.zeros(scene.shape, np.float32)
        turns = rng.uniform(0, 7) + rng.normal(0, 0.12, 60).cumsum()
        path = np.stack([np.cos(turns), np.sin(turns)], 1).cumsum(0) * scene.radius_px * rng.uniform(0.3, 0.6)
        path += rng.uniform(0, scene.shape[::-1]) - path[30]
        cv2.polylines(fibre, [path.astype(np.int32)], False, [1], 1 + int(scene.radius_px * rng.uniform(0, 0.3)))
        dirt += blur(fibre, rng.uniform(0.7, 2.5)) * rng.uniform(0.2, 1.2)
    return dirt
