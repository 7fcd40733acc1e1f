"""Running a model that `pyracell paper` trained: a mask and a count for the whole field, made into outlines."""

import heapq
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from pyracell.familiar import UNLIKE_TRAINING
from pyracell.model.file import ModelFile
from pyracell.model.session import Session
from pyracell.segmentation import Segmentation
from pyracell.split import split_points

SIDE = 224
_SIGMA_PX = 6
_MOST_DROPPED = 0.01  # Of the mask, for lack of cells to give to its clumps.
_SPECK = 0.1  # A clump gets its first cell from this share of a cell's area: the border cuts many cells.


class PublishedModel:
    """It knows one field size and one kind of cell, so it ignores `diameter_px` and flags signs of another."""

    channel = None

    def __init__(self, file: ModelFile, threads: int | None = None) -> None:
        self._file = file
        self._session = Session(file.graph, threads)

    @property
    def sha256(self) -> str:
        return self._file.sha256

    def segment(
        self, image: NDArray[Any], *, diameter_px: float | None = None, min_contrast: float = 0.0
    ) -> Segmentation:
        shape, settings = image.shape[:2], self._file.settings
        levels, contrast = pyramid(image, min_contrast)
        if _is_blank(levels[0], shape):  # Stretched to full contrast, noise would pass for a crowded field.
            return Segmentation(np.zeros(shape, np.int32), np.zeros(0, np.float32), 0.0, 1.0, None, contrast)
        small, latent_count, novelty = (output[0] for output in self._session.run(levels[None]))
        probability = enlarge(small, shape)
        mask, count = probability > 0.5, round(float(latent_count))
        labels = divide_mask(mask, count)
        areas = np.bincount(labels.ravel())[1:]
        # Real nuclei can give latents that look familiar, but then the count seldom fits the mask.
        at_odds = len(areas) < count or areas.sum() < (1 - _MOST_DROPPED) * mask.sum()
        unlike = at_odds or list(shape) != settings["shape"] or novelty > settings["novelty_limit"]
        return Segmentation(
            labels=labels,
            scores=(np.bincount(labels.ravel(), probability.ravel())[1:] / areas).astype(np.float32),
            latent_count=float(latent_count),
            zoom=float(SIDE / np.sqrt(labels.size)),
            diameter_px=float(2 * np.sqrt(np.median(areas) / np.pi)) if len(areas) else None,
            contrast=contrast,
            flags=(UNLIKE_TRAINING,) if unlike else (),
        )


def pyramid(image: NDArray[Any], min_contrast: float = 0.0) -> tuple[NDArray[np.float32], float]:
    """Both levels as (2, 224, 224), from 0 to 1, and the range of stored values that this stands for.

    The 112 x 112 level has each pixel doubled, so that one array holds both and they shift together.
    """
    plane = grey(image)
    fine = shrink(plane)
    coarse = shrink(second_level(plane), SIDE // 2).repeat(2, 0).repeat(2, 1)
    contrast = max(float(np.ptp(fine)), min_contrast) or 1.0
    return (np.stack([fine, coarse]) - fine.min()) / np.float32(contrast), contrast


def grey(image: NDArray[Any]) -> NDArray[np.float32]:
    """A (Y, X) or (Y, X, 3) image as one plane, in which what is not finite is as dark as the darkest pixel."""
    plane = (image.mean(2) if image.ndim == 3 else image).astype(np.float32)
    finite = np.isfinite(plane)
    if not finite.all():
        plane[~finite] = plane[finite].min() if finite.any() else 0
    return plane


def second_level(plane: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(cv2.GaussianBlur(plane, (0, 0), _SIGMA_PX)[::2, ::2], np.float32)


def shrink(plane: NDArray[Any], side: int = SIDE) -> NDArray[np.float32]:
    return np.asarray(cv2.resize(plane.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA), np.float32)


def enlarge(plane: NDArray[np.float32], shape: tuple[int, ...]) -> NDArray[np.float32]:
    return np.asarray(cv2.resize(plane, (shape[1], shape[0])), np.float32)


def divide_mask(mask: NDArray[np.bool_], count: int) -> NDArray[np.int32]:
    """Labels for `count` cells in a (Y, X) mask, or for one to a pixel if that is fewer.

    Clumps share the count by area and are cut to match. The smallest are dropped where there are too many.
    """
    _, clumps, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    labels, used = np.zeros(mask.shape, np.int32), 0
    for clump, cells in enumerate(_apportion(boxes[1:, cv2.CC_STAT_AREA].tolist(), count), 1):
        if cells:
            left, top, width, height, _ = boxes[clump]
            points = np.argwhere(clumps[top : top + height, left : left + width] == clump) + np.array([top, left])
            labels[tuple(points.T)] = used + 1 + split_points(points.astype(np.float64), cells)
            used += cells
    return labels


def _apportion(areas: list[int], count: int) -> list[int]:
    """Hand out the cells one by one, each to the clump with the most area for its next."""
    cells = [0] * len(areas)
    claims = sorted((-area / _SPECK, clump) for clump, area in enumerate(areas))
    for _ in range(min(count, sum(areas))):
        clump = claims[0][1]
        cells[clump] += 1
        heapq.heapreplace(claims, (-areas[clump] / (cells[clump] + 0.5), clump))
    return cells


def _is_blank(fine: NDArray[np.float32], shape: tuple[int, ...]) -> bool:
    """Whether nothing but hot pixels and smooth shading stands out of the noise of an image of `shape`."""
    cleaned = cv2.medianBlur(fine, 3)
    detail = np.abs(cv2.GaussianBlur(cleaned, (0, 0), 1) - cv2.GaussianBlur(cleaned, (0, 0), 3))[6:-6, 6:-6]
    step = -(-SIDE // min(shape))  # In an enlarged image, nearer pixels share their noise.
    noise = np.abs(np.diff(np.diff(fine[::step, ::step], axis=0), axis=1))
    return not noise.size or bool(detail.max() < 0.02 + 2 * noise.mean())
