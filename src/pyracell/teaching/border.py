"""The band along an image's border that a lab leaves unlabelled, since its cells are cut or nearly so.

The network cannot learn this, because it sees crops, and would make up for those cells by missing others.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from pyracell.labels.truth import centres
from pyracell.segmentation import Model
from pyracell.teaching.lessons import Lesson

_SAMPLE = 12
_SAME, _WIDEST = 0.6, 2.5  # In typical diameters.
_ENOUGH = 8  # Unlabelled cells in the band,
_ODDS = 5  # and for each labelled one there.


def unlabelled_border_px(lessons: Sequence[Lesson], guide: Model, diameter_px: float) -> int:
    """Its width, or 0 unless the `guide` sees many cells there, hardly any with a label, and agrees elsewhere."""
    placed = [lesson for lesson in lessons if lesson.truth.count and lesson.truth.kind != "counts"]
    widths = np.arange(math.ceil(_WIDEST * diameter_px) + 1)
    labelled, unlabelled = np.zeros((2, len(widths) + 1), int)  # Within each width, and then in all.
    for lesson in placed[:: max(1, math.ceil(len(placed) / _SAMPLE))]:
        places, found = lesson.truth.places(), centres(guide.segment(lesson.image).labels)
        labelled += _within(lesson, places, widths)
        unlabelled += _within(lesson, found[KDTree(places).query(found)[0] > _SAME * diameter_px], widths)
    width = int(np.argmax(unlabelled[:-1] - labelled[:-1]))
    plain = unlabelled[width] >= max(_ENOUGH, _ODDS * labelled[width])
    return width if plain and 3 * (unlabelled[-1] - unlabelled[width]) < labelled[-1] else 0


def _within(lesson: Lesson, places: NDArray[np.float64], widths: NDArray[np.intp]) -> NDArray[np.intp]:
    """How many of the (n, 2) x, y places that are not held out lie in a band of each width, and how many in all."""
    places = places[~lesson.in_strip(places)] if lesson.cut else places
    depths = np.minimum(places + 0.5, np.subtract(lesson.image.shape[1::-1], places + 0.5)).min(1)
    return np.append(np.searchsorted(np.sort(depths), widths), len(depths))
