"""Whether an image is of a kind that the network knows."""

import cv2
import numpy as np

from pyracell.decode import Cells
from pyracell.maps import Maps

UNLIKE_TRAINING = "unlike_training"
_LEAST_TRUST = 0.55
_STRAY_SHARE, _STRAY_CELLS = 0.25, 1.5
_GROUND = 4e-6  # Cells to a pixel: several times what the density of an empty field adds up to.


def stray_cells(maps: Maps, cells: Cells) -> float:
    """The latent count away from every outline: cells that the network senses, but cannot make out."""
    near = cv2.dilate((cells.labels[1::4, 1::4] > 0).view(np.uint8), np.ones((3, 3), np.uint8))
    return float(np.exp(np.fmin(maps.log_density, 0))[near == 0].sum())


def is_unfamiliar(maps: Maps, trust: float, count: int, stray: float) -> bool:
    """The network then distrusts what it takes for cells, or senses many that it cannot make out."""
    stray -= _GROUND * maps.mask.size
    return stray > _STRAY_CELLS + _STRAY_SHARE * (count + stray) or (count > 0 and trust < _LEAST_TRUST)
