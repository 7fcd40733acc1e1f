"""How large the labelled cells are, and so the zoom at which they are taught and counted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pyracell.errors import InputError
from pyracell.metrics import pixels_at
from pyracell.scale import BEST_PX, GIVEN_PX, SWEET_SPOT_PX, suits, zoom_for
from pyracell.segmentation import Model
from pyracell.teaching.lessons import MAX_PIXELS, Lesson

_ZOOMS = (1.0, 2.0, 0.5, 0.25)
_SAMPLE = 3
_NEARLY_ALL, _FAIR = 0.9, 0.6
_RECOGNISED = 0.25  # Where the start model agrees less with the clicks, its outlines say nothing of their size.


@dataclass(frozen=True)
class Scale:
    diameter_px: float
    zoom: float
    largest_zoom: float
    """More would make an image too large."""

    def zoom_of(self, lesson: Lesson) -> float:
        """As counting will choose it: an image of much larger or smaller cells gets its own."""
        if lesson.truth.outlines is None or not lesson.truth.count:
            return self.zoom
        own_px = _diameter(_areas(lesson.truth.outlines))
        return self.zoom if suits(own_px * self.zoom) else min(self.largest_zoom, zoom_for(own_px, BEST_PX))


def find_scale(lessons: Sequence[Lesson], guide: Model) -> Scale:
    """From outlines, or else from what the `guide` finds at the zoom that best fits the clicks or the counts."""
    full = [lesson for lesson in lessons if lesson.truth.count]
    sizes = [_diameter(_areas(lesson.truth.outlines)) for lesson in full if lesson.truth.outlines is not None]
    if not sizes:
        best = [lesson for lesson in full if lesson.truth.kind == "clicks"] or full
        sample = best[:: math.ceil(len(best) / _SAMPLE)]
        sizes = [size for lesson in sample if (size := _guess_diameter(lesson, guide))]
    if not sizes:
        raise InputError("The start model sees no cells in these images, so counts cannot teach it: click some cells.")
    diameter_px, pixels = float(np.median(sizes)), max(math.prod(lesson.image.shape[:2]) for lesson in lessons)
    largest_zoom = max(zoom for zoom in (1.0, 2.0, 4.0) if pixels * zoom**2 <= MAX_PIXELS)
    return Scale(diameter_px, min(largest_zoom, zoom_for(diameter_px, BEST_PX)), largest_zoom)


def _guess_diameter(lesson: Lesson, guide: Model) -> float | None:
    truth, tries = lesson.truth, []
    for zoom in _ZOOMS:
        found = guide.segment(lesson.image, diameter_px=GIVEN_PX[zoom < 1] / zoom).labels
        areas = _areas(found)
        if truth.clicks is None:
            agreement = min(len(areas), truth.count) / max(len(areas), truth.count)
            # Overlapping cells share an outline, so the covered area is parted among the true number.
            areas = np.array([areas.sum() / truth.count])
        else:
            alone = np.bincount(found[pixels_at(truth.clicks, found.shape)], minlength=len(areas) + 1)[1:] == 1
            agreement, areas = 2 * alone.sum() / (len(areas) + truth.count), areas[alone]
            # Where only some kinds are clicked, a zoom that loses the others would agree better, by luck.
            all_found = len(areas) >= _NEARLY_ALL * truth.count and agreement >= _FAIR
            if zoom == 1 and all_found and BEST_PX[0] <= _diameter(areas) <= BEST_PX[1]:
                return _diameter(areas)
        tries.append((agreement, _diameter(areas) if areas.any() else None))
    agreement, diameter_px = max(tries, key=lambda each: each[0])
    if truth.clicks is None or truth.count < 2 or agreement >= _RECOGNISED:
        return diameter_px
    # The closest neighbours touch, unless all the cells are far apart.
    return float(np.percentile(KDTree(truth.clicks).query(truth.clicks, 2)[0][:, 1], 25).clip(4, SWEET_SPOT_PX[1]))


def _areas(labels: NDArray[np.int32]) -> NDArray[np.intp]:
    return np.bincount(labels.ravel())[1:]


def _diameter(areas: NDArray[np.generic]) -> float:
    return 2 * math.sqrt(np.median(areas.astype(float)) / math.pi)
