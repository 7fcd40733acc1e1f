"""What the network says of one image."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STRIDE = 32
"""The network takes images whose sides are multiples of this."""


class Maps(NamedTuple):
    """Each covers the image as padded to (H, W)."""

    mask: NDArray[np.float32]
    """(H, W): the logit that a pixel belongs to a cell."""
    offset: NDArray[np.float32]
    """(2, H, W): the (y, x) step from a pixel to its cell's centre, in pixels."""
    centre: NDArray[np.float32]
    """(H/2, W/2): the logit of nearness to a cell's centre. It only helps training along."""
    trust: NDArray[np.float32]
    """(H/2, W/2): the logit that a pixel is in a real cell and points to the right centre."""
    log_radius: NDArray[np.float32]
    """(H/4, W/4): of a disc with the cell's area, in pixels."""
    log_density: NDArray[np.float32]
    """(H/4, W/4): the log of the number of cells at each place."""


def sigmoid(logits: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * logits), np.float32)
