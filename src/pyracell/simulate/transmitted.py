"""Cells that bend or absorb the light shone through them. The empty ground has a brightness near 1."""

import numpy as np
from numpy.random import Generator

from pyracell.simulate.chance import Picture, blur, log_uniform, sometimes, texture, warp
from pyracell.simulate.matter import debris, grain, granules, organelles, thickness
from pyracell.simulate.scene import Scene

# Optical densities in red, green and blue.
_HAEMATOXYLIN, _EOSIN, _DAB, _TRYPAN = (0.7, 0.85, 0.35), (0.1, 0.9, 0.35), (0.3, 0.57, 0.78), (1.0, 0.75, 0.25)


def phase(rng: Generator, scene: Scene) -> Picture:
    """Zernike's method: the undiffracted light is dimmed and shifted, which brings halos and bright thick cells."""
    delay = _optical_path(rng, scene) * log_uniform(rng, 0.2, 0.5 if scene.shape_name == "rod" else 2.5)
    wave = np.dstack([np.cos(delay), np.sin(delay)])
    halo_px = scene.radius_px * log_uniform(rng, 0.07, 0.9)
    direct = ((blur(wave, halo_px) + blur(wave, halo_px * 3)) / 2) @ np.array([1, 1j], np.complex64)
    ring = log_uniform(rng, 0.13, 0.6)
    light = np.abs(wave @ np.array([1, 1j], np.complex64) - direct * (1 + 1j * ring * _sign(rng, 0.9))) ** 2 / ring**2
    return blur(light, log_uniform(rng, 0.5, 0.8 + scene.radius_px / (6 if scene.shape_name == "rod" else 12)))


def brightfield(rng: Generator, scene: Scene) -> Picture:
    """Slightly out of focus, where the cells act as lenses. Some fields have trypan blue in their dead cells."""
    path = _optical_path(rng, scene)
    near = blur(path, log_uniform(rng, 0.5, 0.8 + scene.radius_px / 8))
    lens = near - blur(near, log_uniform(rng, 0.8, 1.2 + scene.radius_px / 5))
    lens -= blur(lens, 1 + scene.radius_px / 8) * rng.random()  # A second fringe.
    lens /= np.percentile(np.abs(lens[scene.labels > 0]), 95) + 1e-6 if scene.labels.any() else 0.2
    edge = blur(scene.rim * scene.vary(rng, 0.3), 0.6 + scene.radius_px * rng.uniform(0, 0.06))
    shade = lens * _sign(rng, 0.6) * rng.uniform(0.3, 1) - edge * sometimes(rng, 0.7, 0, 2.5) ** 2 / 2.5
    shade += near * sometimes(rng, 0.6, -0.8, 0.4) + _slope(rng, near) * sometimes(rng, 0.25, 0, 0.6)
    light: Picture = np.exp(0.3 * shade)
    return _with_trypan(rng, scene, light) if scene.shape_name in ("round", "oval") and rng.random() < 0.3 else light


def suspension(rng: Generator, scene: Scene) -> Picture:
    """Round cells that float. Where they focus the lamp, each has a bright heart, a dark rim and often a halo."""
    if rng.random() < 0.55:
        return (phase if rng.random() < 0.3 else brightfield)(rng, scene)
    radius = scene.radius_px
    heart = (scene.depth * rng.uniform(1, 3) - rng.uniform(0.1, 0.6)).clip(0, 1) * grain(rng, scene, 0.3)
    rim = scene.inside * (1 - scene.depth) ** rng.uniform(1.5, 4) * grain(rng, scene, 0.4)
    halo = blur(scene.inside, radius * rng.uniform(0.1, 0.4)) * (1 - scene.inside) * sometimes(rng, 0.7, 0, 2)
    shade = heart * scene.vary(rng, 0.3) - rim * rng.uniform(0.2, 1.3) + halo - 0.6 * debris(rng, scene)
    light = np.exp(0.4 * blur(shade, log_uniform(rng, 0.5, 0.8 + radius / 7)))
    return _with_trypan(rng, scene, light) if rng.random() < 0.4 else light


def dic(rng: Generator, scene: Scene) -> Picture:
    path = blur(_optical_path(rng, scene), log_uniform(rng, 0.4, 0.7 + scene.radius_px / 15))
    shade = _slope(rng, path) - blur(scene.rim, 0.8) * sometimes(rng, 0.4, 0, 0.8) + path * rng.uniform(-0.15, 0.15)
    light: Picture = 1 + 0.6 * np.tanh(shade * rng.uniform(0.2, 0.7))
    return light


def stain(rng: Generator, scene: Scene) -> Picture:
    """Nuclei in a stained section, among cytoplasm, fibres and empty spaces."""
    radius = scene.radius_px
    chromatin = scene.inside * scene.dome ** rng.uniform(0, 0.6) * scene.vary(rng, rng.uniform(0.1, 0.45))
    chromatin *= grain(rng, scene, 0.35) * (1 + granules(rng, scene, rng.uniform(1, 12), 0.1) * rng.uniform(0, 1))
    open_centre = (scene.vary(rng, 1) > rng.uniform(0.3, 3)) * scene.dome**2 * rng.uniform(0, 0.7)
    chromatin = chromatin * (1 - open_centre) * rng.uniform(0.6, 1.8) + scene.rim * rng.uniform(0, 0.4)
    fibres = warp(rng, texture(rng, scene.shape, 1 + radius * rng.uniform(0.1, 0.5), 6), radius * 5, radius)
    around = blur(scene.inside, radius * 0.7)
    tissue = blur(texture(rng, scene.shape, radius * rng.uniform(2, 8)) + 5 * around > rng.uniform(-2, 0.8), 1)
    tissue *= np.exp(fibres * rng.uniform(0.05, 0.4)) * grain(rng, scene, 0.3) * (rng.random() < 0.85)
    light = _absorb(
        rng, tissue * rng.uniform(0.1, 0.8) * (1 - 0.5 * scene.inside), _EOSIN if rng.random() < 0.75 else _DAB
    )
    brown = scene.vary(rng, 1) > (1.3 if rng.random() < 0.2 else np.inf)
    wash = tissue * (0.3 + around) * rng.uniform(0, 0.35) + debris(rng, scene) * 0.5
    light *= _absorb(rng, chromatin * ~brown + wash, _HAEMATOXYLIN) * _absorb(rng, chromatin * brown * 1.4, _DAB)
    return blur(light, log_uniform(rng, 0.5, 0.8 + radius / 12))


def _with_trypan(rng: Generator, scene: Scene, light: Picture) -> Picture:
    dead = blur(scene.dome * (scene.vary(rng, 1) > rng.uniform(0.5, 3)), 1)
    dye = _absorb(rng, dead * rng.uniform(0.4, 1.2) + rng.uniform(0, 0.3), _TRYPAN)
    stained: Picture = (light ** (1 - 0.7 * dead))[..., None] * dye
    return stained


def _optical_path(rng: Generator, scene: Scene) -> Picture:
    cells = thickness(rng, scene) * scene.vary(rng, rng.uniform(0.05, 0.35)) * grain(rng, scene, 0.16)
    return blur(cells + organelles(rng, scene) * rng.uniform(0.2, 0.9) + debris(rng, scene), 0.5)


def _slope(rng: Generator, path: Picture) -> Picture:
    """The relief of `path` lit from one side, about 1 at the cells' edges."""
    turn, (down, right) = rng.uniform(0, 2 * np.pi), np.gradient(path)
    slope: Picture = down * float(np.sin(turn)) + right * float(np.cos(turn))
    return slope / max(float(np.percentile(np.abs(slope[::2, ::2]), 99.5)), 0.03)


def _absorb(rng: Generator, amount: Picture, dye: tuple[float, float, float]) -> Picture:
    light: Picture = np.exp(-amount[..., None] * (np.array(dye) * np.exp(rng.normal(0, 0.18, 3))).astype(np.float32))
    return light


def _sign(rng: Generator, odds: float) -> int:
    return 1 if rng.random() < odds else -1
