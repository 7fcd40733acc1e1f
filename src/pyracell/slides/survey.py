"""What is settled once for a whole slide, from a sample of it: the channel, the intensity range and the scale."""

from dataclasses import dataclass, replace
from itertools import cycle, islice, product

import numpy as np

from pyracell.channels import choose_channel
from pyracell.errors import InputError
from pyracell.field import Field
from pyracell.glass import relief
from pyracell.margins import Window, picture_of
from pyracell.normalise import IntensityRange, as_planes
from pyracell.pool import threads_each
from pyracell.readers import Slide
from pyracell.result import Result
from pyracell.sampling import golden_steps
from pyracell.settings import Dyes, Settings
from pyracell.tiling import WHOLE_PIXELS

_PATCH_PX = 384
_ACROSS = 3
_LEAST_SEEN = 64
_ENOUGH = 0.5
"""Patches' worth of structure. Specks of dust do not add up to it, so the search goes on until it meets the sample."""
_PATIENCE = 1024
"""After this many patches, any structure will do. Only a slide that shows none is searched to its end."""
_LEAST_STEP = 3.0  # In an integer image. Compression smooths the noise away and leaves steps of a level or two.


@dataclass(frozen=True)
class Survey:
    """How every tile is shown to the model."""

    channel: str
    zoom: float
    intensities: tuple[IntensityRange, ...]
    """For each channel that is outlined."""


def sample_threads() -> int | None:
    """As many as a tile will get, so that the sample leaves no second copy of the network's memory behind."""
    return threads_each(WHOLE_PIXELS)


def sample_of(slide: Slide, settings: Settings, taught: str | int | None) -> Field:
    """A mosaic of the busiest patches among some from all over the slide, to be counted as an ordinary field.

    `taught` is the channel that the model was taught on.
    """
    best: list[tuple[float, float, Field]] = []
    for seen, window in enumerate(_patches(slide.shape), 1):
        patch = slide.read(window)
        best = sorted([*best, (*_activity(patch, settings, taught), patch)], key=lambda one: -one[0])[: _ACROSS**2]
        busy = sum(share for _, share, _ in best)
        if (seen >= _LEAST_SEEN and busy >= _ENOUGH) or (seen >= _PATIENCE and busy):
            break
    patches = [patch for _, share, patch in best if share] or [patch for *_, patch in best]
    pixels = list(islice(cycle(patch.pixels for patch in patches), _ACROSS**2))
    return replace(patches[0], pixels=np.block([pixels[row::_ACROSS] for row in range(_ACROSS)]))


def survey_of(sample: Result) -> Survey:
    intensities = tuple(found.intensities for found in sample.by_channel if found.intensities)
    if not intensities:
        raise InputError("this model cannot count in tiles, which an image of this size needs: use the bundled one")
    # Two dyes share one zoom, so that their cells share one grid of tiles.
    zoom = max(sample.by_channel, key=lambda found: found.count * found.contrast).zoom
    return Survey(sample.channel, zoom, intensities)


def _patches(shape: tuple[int, int]) -> list[Window]:
    """Patches of one size that cover the slide, in an order of which any start is spread all over it."""
    sides = [min(_PATCH_PX, size) for size in shape]
    starts = [[*range(0, size - side, side), size - side] for size, side in zip(shape, sides, strict=True)]
    windows = [np.s_[top : top + sides[0], left : left + sides[1]] for top, left in product(*starts)]
    return [windows[index] for index in np.argsort(golden_steps(len(windows)))]


def _activity(patch: Field, settings: Settings, taught: str | int | None) -> tuple[float, float]:
    """How much a patch holds in the channels to be counted, and the share of it that holds anything."""
    choice = None if isinstance(settings.viability, Dyes) else choose_channel(patch, settings.channel, taught=taught)
    planes = as_planes(choice.image) if choice and not choice.guessed else patch.pixels.astype(np.float32)
    picture = picture_of(planes)[0]
    if picture.shape != planes.shape or np.isnan(picture).any():  # The edge of the scan would pass for structure.
        return 0.0, 0.0
    ranges = relief(planes, 0 if patch.pixels.dtype.kind == "f" else _LEAST_STEP)
    return float(np.sqrt(ranges).mean()), float(np.mean(ranges > 0))
