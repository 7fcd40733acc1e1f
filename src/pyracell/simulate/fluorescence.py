"""Stained cells that glow on a dark ground. A typical cell has a brightness near 1."""

import cv2
import numpy as np
from numpy.random import Generator

from pyracell.simulate.chance import Picture, blur, log_uniform, sometimes, texture, warp
from pyracell.simulate.matter import debris, grain, granules, organelles, thickness
from pyracell.simulate.scene import Scene


def nuclei(rng: Generator, scene: Scene) -> Picture:
    radius = scene.radius_px
    glow = scene.inside * scene.dome ** rng.uniform(0, 1) * scene.vary(rng, rng.uniform(0.05, 0.6))
    glow *= grain(rng, scene, 0.28) * (1 + np.maximum(scene.cover - 1, 0) * sometimes(rng, 0.6, 0, 0.9))
    chromocentres = granules(rng, scene, rng.uniform(3, 30), rng.uniform(0.04, 0.09))
    nucleoli = (2 * granules(rng, scene, rng.uniform(1, 4), rng.uniform(0.09, 0.17))).clip(0, 1) * scene.depth**0.4
    glow *= (1 + chromocentres * sometimes(rng, 0.45, 0.2, 2)) * (1 - nucleoli * sometimes(rng, 0.5, 0.2, 0.8))
    glow *= 1 + (1 - scene.depth) ** 3 * sometimes(rng, 0.2, 0.2, 1.5)  # Chromatin along the envelope.
    if rng.random() < 0.35:  # A few have condensed, to divide or die.
        clumps = np.exp(texture(rng, scene.shape, radius / 3) * rng.uniform(0.1, 0.5)) * rng.uniform(1.5, 3)
        glow = np.where(scene.vary(rng, 1) > 5, glow * clumps, glow)
    haze = blur(scene.inside, radius * rng.uniform(0.4, 1.5)) * grain(rng, scene, 0.4) * sometimes(rng, 0.5, 0, 0.35)
    if rng.random() < 0.4:  # Some of the dye is in the cytoplasm.
        haze = 0.3 * haze + _bodies(rng, scene) * grain(rng, scene, 0.25) * rng.uniform(0.15, 0.5)
    light: Picture = _focus(rng, scene, glow) + haze + debris(rng, scene)
    return light


def cytoplasm(rng: Generator, scene: Scene) -> Picture:
    glow = thickness(rng, scene) * grain(rng, scene, 0.3) * (1 + organelles(rng, scene) * rng.uniform(0, 2)).clip(0.1)
    glow *= 1 + blur(scene.nucleus, scene.radius_px * rng.uniform(0, 0.15)) * _nuclear_gain(rng, scene)
    if rng.random() < 0.3:  # The cytoskeleton.
        fibres = texture(rng, scene.shape, 1.5 + scene.radius_px / 15, stretch=10)
        glow *= np.exp(_mirror_some(rng, scene, fibres) * rng.uniform(0.1, 0.4))
        glow += blur(scene.rim, 0.6 + scene.radius_px / 30) * grain(rng, scene, 0.7) * rng.uniform(0, 1.2)
    glow = _focus(rng, scene, glow * scene.vary(rng, rng.uniform(0.05, 0.55))) + debris(rng, scene)
    return _counterstain(rng, scene, glow)


def membrane(rng: Generator, scene: Scene) -> Picture:
    ring = scene.inside * np.exp(-scene.depth / rng.uniform(0.08, 0.4))
    if rng.random() < 0.4:
        ring = _frayed(rng, scene, np.maximum(ring, scene.inside * (1 - scene.nucleus) * rng.uniform(0.2, 0.9)))
    ring = blur(ring * scene.vary(rng, rng.uniform(0.05, 0.6)), rng.uniform(0.5, 0.7 + scene.radius_px / 14))
    glow = ring / (ring[scene.rim > 0].mean() if scene.rim.any() else 1) * grain(rng, scene, 0.55)
    glow += scene.inside * (1 - scene.nucleus) * scene.vary(rng, 0.5) * grain(rng, scene, 0.4) * rng.uniform(0, 0.35)
    glow = _focus(rng, scene, glow) + _stroma(rng, scene) * sometimes(rng, 0.4, 0.02, 0.15) + debris(rng, scene)
    return _counterstain(rng, scene, glow)


def tissue(rng: Generator, scene: Scene) -> Picture:
    """A surface marker, bright or faint: rings where the section cuts a cell's middle, discs where it grazes one."""
    radius = scene.radius_px
    edge = rng.uniform(0.05, 0.25)
    ring = scene.inside * np.exp(-(((scene.depth - edge) / rng.uniform(0.15, 0.4)) ** 2))
    ring *= np.exp(texture(rng, scene.shape, radius * rng.uniform(0.6, 1.3)) * rng.uniform(0.15, 0.55))
    cap = scene.dome * (scene.vary(rng, rng.uniform(0.3, 0.8)) * rng.uniform(0.1, 0.55)).clip(0, 1.2)
    glow = _frayed(rng, scene, np.maximum(ring, cap) * scene.vary(rng, rng.uniform(0.4, 1)))
    glow = blur(glow, rng.uniform(0.5, 0.6 + radius / 10)) + blur(glow, radius * 0.4) * rng.uniform(0, 0.4)
    glow += _stroma(rng, scene) * sometimes(rng, 0.5, 0, 0.06) + debris(rng, scene) * rng.random()
    if rng.random() < 0.6:  # Saved as it was shown, with the brightest and the darkest cut off.
        glow = (glow - rng.uniform(0, 0.06)).clip(0, rng.uniform(1, 3))
    return _counterstain(rng, scene, glow)


def _frayed(rng: Generator, scene: Scene, ring: Picture) -> Picture:
    fray = scene.radius_px * rng.uniform(0.02, 0.12)
    return warp(rng, ring * grain(rng, scene, 0.4), 1 + 2.5 * fray, fray)


def _stroma(rng: Generator, scene: Scene) -> Picture:
    """The faint glow of what lies between the cells, about 1."""
    lumps: Picture = np.exp(0.6 * texture(rng, scene.shape, scene.radius_px * rng.uniform(0.3, 1)))
    return lumps * grain(rng, scene, 0.4)


def _bodies(rng: Generator, scene: Scene) -> Picture:
    """A soft, drawn-out cell around each nucleus, about 1 beside it."""
    bodies = np.zeros(scene.shape, np.float32)
    for edge in cv2.findContours((scene.depth > 0.2).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        centre, sides, turn = cv2.minAreaRect(edge)
        axes = [side * (rng.uniform(1.8, 4.5) if side == max(sides) else rng.uniform(1.4, 2.4)) for side in sides]
        cv2.ellipse(bodies, (centre, axes, turn + rng.normal(0, 15)), [rng.uniform(0.5, 1.2)], -1)
    bodies = warp(rng, bodies, scene.radius_px * 1.5, scene.radius_px * 0.25)
    fading = 0.4 + blur(scene.inside, scene.radius_px)
    return blur(bodies * fading, scene.radius_px * rng.uniform(0.05, 0.3))


def _nuclear_gain(rng: Generator, scene: Scene) -> float:
    """A dye may shun the nucleus or gather in it. Around a far brighter one, only a long cell's body still shows."""
    return sometimes(rng, 0.75, -0.85, 1.7 if scene.shape_name in ("branched", "spindle") else 1.1)


def _mirror_some(rng: Generator, scene: Scene, pattern: Picture) -> Picture:
    """Give about half of the cells the pattern's mirror image, so that neighbours' fibres run different ways."""
    return np.where(scene.vary(rng, 1) > 1, pattern, pattern[::-1])


def _focus(rng: Generator, scene: Scene, glow: Picture) -> Picture:
    """Blur the whole field a little, and now and then some of its cells a lot."""
    if rng.random() < 0.25:
        deep = scene.vary(rng, 1) > 2
        glow = glow * ~deep + blur(glow * deep, scene.radius_px * rng.uniform(0.08, 0.25))
    return blur(glow, log_uniform(rng, 0.4, 0.7 + scene.radius_px * (0.35 if rng.random() < 0.15 else 0.1)))


def _counterstain(rng: Generator, scene: Scene, glow: Picture) -> Picture:
    """Now and then, add the nuclei in another colour."""
    if rng.random() > 0.25 or scene.shape_name == "rod":
        return glow
    stain = blur(scene.nucleus * grain(rng, scene, 0.25) * scene.vary(rng, 0.25), 0.8) * rng.uniform(0.5, 1.6)
    third = glow * grain(rng, scene, 0.5) * sometimes(rng, 0.3, 0, 1)
    return np.dstack([glow, stain, third])[..., rng.permutation(3)]
