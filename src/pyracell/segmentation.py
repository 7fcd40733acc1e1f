"""What every kind of model is given, and what it gives back."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from pyracell.normalise import IntensityRange
from pyracell.tiling import Tile


@dataclass(frozen=True)
class Segmentation:
    """The cells that a model found in one image."""

    labels: NDArray[np.int32]
    """(Y, X) at the image's own size: 0 is background, and every id from 1 to `count` is present."""
    scores: NDArray[np.float32]
    """(count,): how sure the model is of each cell, from 0 to 1."""
    latent_count: float
    """The regressor's raw sum."""
    zoom: float
    """The scale at which the network saw the image: 0.5 is half size."""
    diameter_px: float | None
    """The cells' typical diameter in the image's own pixels; None where there are no cells."""
    contrast: float
    """The range of stored values that the network saw as 0 to 1."""
    flags: tuple[str, ...] = ()
    """Reasons to doubt the count."""
    picture: NDArray[np.bool_] | None = None
    """(Y, X): what was imaged, where black or missing margins make that less than the whole."""
    intensities: IntensityRange | None = None
    """What the network saw as 0 and 1, from a model that can show the tiles of a slide in the same way."""
    owned: NDArray[np.bool_] | None = None
    """(count,), for a tile: the cells that are its own. The others are its neighbours'."""
    stray_per_cell: float = 0.0
    """The latent count that lies away from every outline, over the count (or over 1, if that is 0)."""
    interval_factor: float | None = None
    """The model's calibration, for `intervals.interval`; None where it has none."""
    border_px: int = 0
    """The model was taught to leave out the cells whose centre lies this near the image's border."""

    @property
    def count(self) -> int:
        return len(self.scores)

    @property
    def interior(self) -> NDArray[np.bool_] | None:
        """(Y, X): all but that border. None where there is none, or where it would take most of a small crop."""
        if not 0 < 6 * self.border_px <= min(self.labels.shape):
            return None
        return np.pad(np.ones(np.subtract(self.labels.shape, 2 * self.border_px), bool), self.border_px)


class Model(Protocol):
    """A loaded model. `segment` may be called from several threads at once."""

    @property
    def sha256(self) -> str:
        """The hash of the model's file."""

    @property
    def channel(self) -> str | int | None:
        """The channel that it was taught on, where one was named."""

    def segment(
        self, image: NDArray[Any], *, diameter_px: float | None = None, min_contrast: float = 0.0
    ) -> Segmentation:
        """Find the cells in a (Y, X) grey or (Y, X, 3) RGB image of any real dtype, in stored units.

        `diameter_px` fixes the scale, which is otherwise found from the image. `min_contrast`, in stored units, is
        the smallest range that may be stretched to full contrast.
        """


@runtime_checkable
class TileModel(Model, Protocol):
    """A model that can count a slide."""

    def segment_tile(self, image: NDArray[Any], tile: Tile, intensities: IntensityRange) -> Segmentation:
        """Find the cells in the image of a tile's window, at the tile's zoom, and say which are its own."""
