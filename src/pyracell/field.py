"""One field of view, with its axes and units settled."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Field:
    """What the pipeline counts."""

    pixels: NDArray[Any]
    """(C, Y, X), in stored units and the stored dtype."""
    channel_names: tuple[str, ...]
    """One distinct name for each channel: the file's own, `red`, `green` and `blue` for RGB, or its number from 1."""
    rgb: bool = False
    """Whether the three channels are the colours of one picture."""
    pixel_size_um: float | None = None
    """None unless it can be trusted."""
    z_planes: int = 1
    """How many planes were projected into `pixels`."""
    z_step_um: float | None = None
    flags: tuple[str, ...] = ()
    """Reasons for doubt that arose in reading: `missing_channel`, `overlapping_tile`."""
    default_channel: str | None = None
    """The channel that the other fields of its run are counted in, unless the user names one."""
    share: NDArray[np.bool_] | None = None
    """(Y, X), for a tile that overlaps others, or where a border is left out: only cells centred here are counted."""
