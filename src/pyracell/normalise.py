"""Bringing stored values to the range that the network knows, without stretching noise into cells."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

CLIP = (-2.0, 3.0)
_TAIL = 0.001  # The share of pixels left outside the range at each end.
_BLOCK = 16  # In pixels of the half-size sample.
_STRUCTURE = 4.0  # A block whose range passes this many noise deviations holds something.
_NOISE_FLOOR = 12.0  # The range is never narrower than this many noise deviations.


@dataclass(frozen=True)
class IntensityRange:
    """The stored values that become 0 and 1."""

    low: NDArray[np.float32]
    """(C,): each channel has its own black, which removes a colour cast."""
    span: float
    """Shared by the channels, which keeps the colours."""


def as_planes(image: NDArray[Any]) -> NDArray[np.float32]:
    """A (Y, X) or (Y, X, 3) image of any real dtype as contiguous (C, Y, X) float32."""
    return np.ascontiguousarray(image[None] if image.ndim == 2 else np.moveaxis(image, 2, 0), np.float32)


def intensity_range(planes: NDArray[np.float32], min_contrast: float = 0.0) -> IntensityRange:
    """Measure (C, Y, X) planes, in which NaN marks what is not picture."""
    lows, spans = zip(*map(_plane_range, planes), strict=True)
    return IntensityRange(np.array(lows, np.float32), max(*spans, min_contrast) or 1.0)


def normalise(planes: NDArray[np.float32], intensities: IntensityRange) -> NDArray[np.float32]:
    """Scale (C, Y, X) planes. NaN becomes 0, which is also what the network sees beyond an image's border."""
    scaled = planes - intensities.low[:, None, None]
    scaled /= np.float32(intensities.span)
    cv2.patchNaNs(scaled.reshape(-1, scaled.shape[-1]), 0)
    return np.clip(scaled, *CLIP, out=scaled)


def _plane_range(plane: NDArray[np.float32]) -> tuple[float, float]:
    """The low end and the span of one plane.

    Percentiles of a sparse field fall within its background, so those of the blocks that hold something count too.
    """
    blocks = _blocks(cv2.medianBlur(plane, 3)[::2, ::2])  # The median removes hot pixels.
    steps = _blocks(plane[:-1:2, :-1:2] - plane[1::2, :-1:2] - plane[:-1:2, 1::2] + plane[1::2, 1::2])
    deviations = np.sqrt(np.square(steps, dtype=np.float64).mean(1)) / 2
    deviations = deviations[np.isfinite(deviations)]
    noise = float(np.sort(deviations)[len(deviations) // 4]) if len(deviations) else 0.0
    busy = np.ptp(blocks, axis=1) > _STRUCTURE * noise
    ends = [*_tails(blocks), *_tails(blocks[busy])]
    if not ends:
        return 0.0, 0.0
    span = max(max(ends) - min(ends), _NOISE_FLOOR * noise)
    # Compression smooths the noise of a dark field away, and leaves blotches of a few whole levels.
    if 0 < span < _NOISE_FLOOR and not (np.nan_to_num(blocks) % 1).any():
        span = _NOISE_FLOOR
    return min(ends), span


def _blocks(plane: NDArray[Any]) -> NDArray[np.float32]:
    """Square blocks that cover a plane, one to a row."""
    if not plane.size:
        return np.empty((0, _BLOCK**2), np.float32)
    padded = cv2.copyMakeBorder(plane, 0, -plane.shape[0] % _BLOCK, 0, -plane.shape[1] % _BLOCK, cv2.BORDER_REFLECT)
    blocks = padded.reshape(-1, _BLOCK, padded.shape[1] // _BLOCK, _BLOCK).swapaxes(1, 2)
    return np.asarray(blocks, np.float32).reshape(-1, _BLOCK**2)


def _tails(values: NDArray[np.float32]) -> list[float]:
    ordered = np.sort(values, axis=None)
    ordered = ordered[: np.searchsorted(ordered, np.inf)]  # NaN sorts last.
    skip = int(len(ordered) * _TAIL)
    return [float(ordered[skip]), float(ordered[-1 - skip])] if len(ordered) else []
