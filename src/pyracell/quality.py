"""Reasons to look at a field before trusting its count."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyracell.field import Field
from pyracell.measure import Measurements
from pyracell.sampling import golden_steps

FLAGS = {
    "one_population": "A stain shows only one population of cells, so it needs a threshold or controls.",
    "unlike_training": "The image is unlike those that this model knows. Check its outlines, or train a model on it.",
    "low_confidence": "The model is unsure of these cells.",
    "underexposed": "The image spans only a few grey levels, where the blotches of noise and JPEG can pass for cells.",
    "blurred": "The cells are out of focus, so those that touch may be counted as one.",
    "saturated": "Much of the cells' area is at the brightest value: intensities are too low, and neighbours may fuse.",
    "cut_at_seam": "A cell is far longer than the others, and its outline may end at the edge of a tile.",
    "deep_stack": "The projected Z stack is deeper than a cell, so cells may hide each other.",
    "empty": "No cells were found.",
    "empty_region": "A region lies outside the image.",
    "missing_channel": "The file of one of this field's channels is missing.",
    "channel_guessed": "The channel was chosen by its look, since its name says nothing of the stain.",
    "overlapping_tile": "This tile overlaps others, so only the cells in its own share of the mosaic are counted.",
}
"""What each flag means, most serious first."""

_MIN_SCORE = 0.68
_FEW_LEVELS = 16
_MIN_SHARPNESS = 1.3
_MAX_CLIPPED = 0.2
_EDGE_SAMPLES = 1000
_TYPICAL_Z_STEP_UM = 1.0
_TYPICAL_DIAMETER_UM = 10.0


def quality_flags(
    field: Field, image: NDArray[Any], cells: Measurements, scores: NDArray[np.float32], contrast: float
) -> Iterator[str]:
    """The flags that the counted (Y, X) or (Y, X, 3) `image` of a field earns. `contrast` is its range."""
    if not len(scores):
        yield "empty"
        return
    diameter_px = float(np.median(cells.diameter_px))
    if scores.mean() < _MIN_SCORE:
        yield "low_confidence"
    if image.dtype.kind in "iu" and contrast <= _FEW_LEVELS:
        yield "underexposed"
    if sharpness(image, cells, diameter_px) < _MIN_SHARPNESS:
        yield "blurred"
    if clipped_share(image, cells) > _MAX_CLIPPED:
        yield "saturated"
    depth_um = (field.z_planes - 1) * (field.z_step_um or _TYPICAL_Z_STEP_UM)
    if depth_um > (diameter_px * field.pixel_size_um if field.pixel_size_um else _TYPICAL_DIAMETER_UM):
        yield "deep_stack"


def sharpness(image: NDArray[Any], cells: Measurements, diameter_px: float) -> float:
    """The squared slope around the cells' edges over a short span, against that over a quarter of a cell.

    It is 4 for a perfect step, more where there is texture, and falls to 1 as the focus is lost.
    """
    short = max(1, round(diameter_px / 16))
    height, width = cells.labels.shape
    runs = np.arange(len(cells.run_x))
    if len(runs) > _EDGE_SAMPLES:  # An even step would meet cells that lie on a grid at the same row each time.
        runs = (golden_steps(_EDGE_SAMPLES) * len(runs)).astype(np.intp)
    # A stretch across each edge is taken, so that it does not matter just where the outline was drawn.
    x = cells.run_x[runs, None] + short * np.arange(-8, 9)
    y = np.minimum(cells.run_y[runs, None], height - 2)
    here, below = (_grey(image, rows, x.clip(0, width - 1)) for rows in (y, y + 1))

    def energy(span: int) -> float:
        # The next row has the same edge and other noise, which so cancels and does not pass for detail.
        return float(np.nansum((here[:, span:] - here[:, :-span]) * (below[:, span:] - below[:, :-span]))) / span**2

    return energy(1) / energy(4) if energy(4) > 0 else np.inf


def clipped_share(image: NDArray[Any], cells: Measurements) -> float:
    """The share of the cells' area that has the brightest value in the cells, in any colour."""
    step = max(1, int((cells.area_px.sum() / 5000) ** 0.5))
    values = image[::step, ::step][cells.labels[::step, ::step] > 0]
    if not values.size:
        return 0.0
    return float(np.max(np.mean(values == np.fmax.reduce(values, axis=None), axis=0)))


def _grey(image: NDArray[Any], y: NDArray[Any], x: NDArray[Any]) -> NDArray[np.float64]:
    values = image[y, x].astype(np.float64)
    values[np.isinf(values)] = np.nan
    return np.asarray(values if image.ndim == 2 else values.mean(axis=-1))
