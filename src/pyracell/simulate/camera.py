"""What the lamp, the slide, the sensor and the saving software add to a picture."""

from typing import Any

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pyracell.simulate.chance import Picture, blur, log_uniform, sometimes, specks, texture
from pyracell.simulate.ruling import ruling
from pyracell.simulate.scene import Scene


def photograph(rng: Generator, light: Picture, scene: Scene, *, glowing: bool, ruled: bool) -> NDArray[Any]:
    """Turn ideal light into a uint8 image. `glowing` is true for fluorescence, and `ruled` for a counting chamber."""
    light = np.atleast_3d(light).astype(np.float32)
    ground = 0 if glowing else np.median(light[::4, ::4], axis=(0, 1))
    cells = np.abs(light - ground)[scene.labels > 0].max(1, initial=0)
    contrast = float(np.percentile(cells, 75)) + 1e-3 if len(cells) else log_uniform(rng, 0.1, 3)
    signal = (light - ground) / contrast
    if ruled:
        signal += ruling(rng, scene)[..., None]
    if not glowing and rng.random() < 0.25:
        signal -= _dust(rng, scene)[..., None]
    signal = _uneven_light(rng, signal, 0.3 if glowing else 1.6)
    if signal.shape[2] == 1 and rng.random() < 0.1:
        signal = signal * rng.uniform(0.3, 1, 3).astype(np.float32)
    signal += _noise(rng, signal, glowing)
    pixels = _digitise(rng, signal, empty=not len(cells) and not ruled)
    if rng.random() < 0.04:
        _burn_in_scale_bar(rng, pixels)
    if rng.random() < 0.15:
        _, saved = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 96))])
        return np.asarray(cv2.imdecode(saved, cv2.IMREAD_UNCHANGED))
    return pixels


def _dust(rng: Generator, scene: Scene) -> Picture:
    """The shadows of specks far from the focal plane."""
    sigma = scene.radius_px * rng.uniform(0.3, 1.5)
    dust = specks(rng, scene.shape, rng.uniform(1, 8), sigma)
    shadows: Picture = (dust - blur(dust, sigma) * sometimes(rng, 0.5, 0.5, 1.3)) * rng.uniform(0.1, 0.6)
    return shadows


def _uneven_light(rng: Generator, signal: Picture, strength: float) -> Picture:
    """A vignette and slow waves, which dim the cells and shift the ground."""
    height, width = signal.shape[:2]
    y, x = np.indices((height, width), np.float32)
    reach = np.hypot(y / height - rng.uniform(0.2, 0.8), x / width - rng.uniform(0.2, 0.8))
    vignette = np.exp(-(reach**2) * sometimes(rng, 0.4, 0, 2))[..., None]
    waves = texture(rng, signal.shape, max(height, width) / rng.uniform(1, 4))[..., None]
    lit: Picture = signal * vignette + (vignette * rng.uniform(0, 3) + waves * log_uniform(rng, 0.01, 0.4)) * strength
    return lit


def _noise(rng: Generator, signal: Picture, glowing: bool) -> Picture:
    noise = blur(rng.standard_normal(signal.shape, np.float32), sometimes(rng, 0.5, 0.3, 1.3)).reshape(signal.shape)
    noise /= noise.std() + 1e-6
    noise += rng.standard_normal((len(signal), 1, 1), np.float32) * sometimes(rng, 0.08, 0, 0.7)  # Banding.
    shot = np.sqrt(rng.uniform(0.1, 0.7) + np.abs(signal)) if glowing else 1
    scaled: Picture = noise * shot * log_uniform(rng, 0.008, 0.28)
    return scaled


def _digitise(rng: Generator, signal: Picture, *, empty: bool) -> NDArray[Any]:
    """Expose, at times too much or too little. An empty field may hold a few stray photons and no more."""
    low, high = np.percentile(signal[::2, ::2], (0.01, 99.99))
    signal = (signal - low) / max(high - low, 1e-6)
    if empty and rng.random() < 0.3:
        levels = rng.poisson((1 + signal.clip(0) * rng.random()) * log_uniform(rng, 0.005, 3))
    else:
        exposure = rng.uniform(255, 450) if rng.random() < 0.15 else log_uniform(rng, 3 if empty else 40, 255)
        levels = np.rint((signal - sometimes(rng, 0.08, 0, 0.06)) * exposure)
    pixels: NDArray[Any] = np.ascontiguousarray(levels.clip(0, 255), np.uint8)
    pixels.flat[rng.integers(pixels.size, size=int(pixels.size * sometimes(rng, 0.1, 0, 5e-4)))] = 255  # Hot pixels.
    return pixels[..., 0].copy() if pixels.shape[2] == 1 else pixels


def _burn_in_scale_bar(rng: Generator, pixels: NDArray[Any]) -> None:
    x, y = (int(rng.uniform(0.05, 0.9) * side) for side in pixels.shape[1::-1])
    size, ink = rng.uniform(0.4, 1.2), [int(pixels.max()) if rng.random() < 0.8 else 0] * 3
    cv2.rectangle(pixels, (x, y), (x + int(rng.uniform(50, 130) * size), y + int(rng.uniform(2, 10) * size)), ink, -1)
    text = f"{rng.choice([5, 10, 20, 25, 50, 100, 200, 500])} um"
    cv2.putText(pixels, text, (x, y - int(8 * size)), int(rng.integers(4)), size, ink, int(rng.integers(1, 3)))
