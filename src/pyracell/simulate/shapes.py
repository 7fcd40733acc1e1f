"""The outline of one cell."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from pyracell.simulate.chance import log_uniform, sometimes

_ANGLES = np.linspace(0, 2 * np.pi, 96, endpoint=False)
# For each shape: the range of its length over its width, how uneven its edge is, and how much it bends.
_SHAPES = {
    "round": ((1.0, 1.15), 0.02, 0.0),
    "oval": ((1.05, 2.1), 0.06, 0.08),
    "lobed": ((1.1, 2.4), 0.11, 0.22),
    "ragged": ((1.0, 2.2), 0.22, 0.15),
    "star": ((1.0, 2.8), 0.2, 0.2),
    "spindle": ((2.0, 8.0), 0.14, 0.12),
    "rod": ((1.8, 7.0), 0.0, 0.04),
}
_PATCH, _BODY = 256, 9  # A branched cell is painted on a square this wide, around a body of this radius.


def outline(rng: Generator, shape: str, wildness: float) -> NDArray[np.float64]:
    """(n, 2) points around the origin that enclose the area of a unit circle, long side along the first axis.

    `wildness`, from 0 to 1, is shared by the cells of a field, so that they look related.
    """
    along, across = _branched(rng, wildness) if shape == "branched" else _compact(rng, shape, wildness)
    area = abs(np.dot(along, np.roll(across, 1)) - np.dot(across, np.roll(along, 1))) / 2
    points: NDArray[np.float64] = np.stack([along, across], 1) * np.sqrt(np.pi / area)
    return points


def closed(mask: NDArray[np.bool_], reach_px: float) -> NDArray[np.bool_]:
    """The mask with every gap filled that a disc of this radius cannot enter."""
    near = cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5) <= reach_px
    return mask | (cv2.distanceTransform(near.astype(np.uint8), cv2.DIST_L2, 5) > reach_px)


def _compact(rng: Generator, shape: str, wildness: float) -> NDArray[np.float64]:
    """(2, n): a circle, dented, stretched and bent."""
    (shortest, longest), unevenness, bend = _SHAPES[shape]
    aspect = shortest * (longest / shortest) ** (rng.uniform(0.1, 1) * (0.4 + 0.6 * wildness))
    waves = np.arange(2, 14 if shape in ("ragged", "star") else 7)[:, None]
    heights = rng.normal(0, unevenness * (0.3 + wildness) * 1.6 / waves**1.2)
    reach = np.exp((heights * np.cos(waves * _ANGLES + rng.uniform(0, 7, waves.shape))).sum(0))
    if shape == "star":
        for tip in rng.choice([0, np.pi], 5) + rng.normal(0, 0.4 + wildness, 5):
            gap = np.abs(np.angle(np.exp(1j * (_ANGLES - tip))))
            reach += rng.uniform(0, 1) ** 2 * (0.7 + 1.6 * wildness) * np.exp(-gap / rng.uniform(0.1, 0.3))
    along, across = reach * np.cos(_ANGLES), reach * np.sin(_ANGLES)
    if shape == "spindle":
        across *= 0.2 + 0.8 * np.abs(np.sin(_ANGLES)) ** rng.uniform(0.3, 3)
    along = along + np.sign(along) * (aspect - 1) if shape == "rod" else along * aspect
    across += rng.normal(0, bend) * along**2 / aspect + rng.normal(0, bend / 2) * np.sin(along / aspect * 3) * aspect
    return np.stack([along, across])


def _branched(rng: Generator, wildness: float) -> NDArray[np.float64]:
    """(2, n): a body with processes that end in a point or a fan, and webs between them, as a fibroblast has."""
    patch, middle = np.zeros((_PATCH, _PATCH), np.uint8), _PATCH // 2
    cv2.ellipse(patch, ((middle, middle), (2 * _BODY * rng.uniform(1.1, 2), 2 * _BODY), 0), [1], -1)
    way = np.linspace(0, 1, 12)
    for arm in range(2 + rng.poisson(1.1)):
        turns = np.pi * arm + rng.normal(0, 0.25 if arm < 2 else 0.9) + rng.normal(0, 0.08, len(way)).cumsum()
        length = _BODY * (1.5 + rng.uniform(0.15, 1) * (2.5 + 7 * wildness) * (1 if arm < 2 else 0.65))
        path = middle + np.stack([np.cos(turns), np.sin(turns)], 1).cumsum(0) * length / len(way)
        tip, fan = log_uniform(rng, 0.06, 0.35), sometimes(rng, 0.25, 0, 0.7)
        widths = 2 * _BODY * (tip + (1 - tip) * np.exp(-way / rng.uniform(0.15, 0.55)) + fan * way**3)
        for start, end, width in zip(path.astype(int), path[1:].astype(int), widths.round().astype(int), strict=False):
            cv2.line(patch, start, end, [1], width)
    webbed = closed(patch > 0, _BODY * log_uniform(rng, 0.8, 4)).astype(np.uint8)
    edge = max(cv2.findContours(webbed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len)[:, 0] - middle
    return np.asarray(np.mean([np.roll(edge, shift, 0) for shift in range(-2, 3)], 0)[::2].T)
