"""From lessons to what training draws on: outlines at the scale that the model will count at."""

import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from pyracell.decode import decode
from pyracell.margins import picture_of
from pyracell.model.pyramid import PyramidModel
from pyracell.normalise import as_planes, intensity_range, normalise
from pyracell.resize import zoom_planes
from pyracell.simulate import simulate
from pyracell.teaching.guesses import outlines_from_clicks, outlines_from_count
from pyracell.teaching.lessons import Lesson
from pyracell.teaching.sizes import Scale
from pyracell.training.bank import Entry, Example
from pyracell.training.corpus import with_share

_BLANKS, _BLANK_SHARE = 40, 0.06
_SLIVER = 0.1  # What a cut leaves less of than this is no cell.
_WHOLE_PIXELS = 640**2  # Larger fields would make a step too slow.


def examples_of(
    lessons: Sequence[Lesson], scale: Scale, border_px: int, guide: PyramidModel, progress: Callable[[float], None]
) -> list[Example]:
    """Each lesson less its held-out strip and unlabelled border. The `guide` shapes cells that have no outlines."""
    examples = []
    for number, lesson in enumerate(lessons, 1):
        examples.append(_example(lesson, scale, border_px, guide))
        progress(number / len(lessons))
    return examples


def entries_for(lessons: Sequence[Lesson], examples: Sequence[Example], zoom: float) -> list[Entry]:
    """The examples, and empty fields, without which a model would learn that there are always cells."""
    own = []
    for lesson, example in zip(lessons, examples, strict=True):
        # A bare count is exact only for the whole field.
        whole = lesson.truth.kind == "counts" and example.labels.size <= _WHOLE_PIXELS
        own.append(Entry(example, (example.labels.size * (len(example.areas) + 5)) ** 0.4, float(whole)))
    blanks = []
    for seed in range(_BLANKS):
        side = round(192 / max(zoom, 0.5))
        planes = zoom_planes(_normalised(simulate(seed, shape=(side, side), cells=0)[0]), max(zoom, 0.5))
        blanks.append(Entry(Example.of_normalised(planes, np.zeros(planes.shape[1:], np.int32)), 1))
    return with_share(own, 1 - _BLANK_SHARE) + with_share(blanks, _BLANK_SHARE)


def _example(lesson: Lesson, scale: Scale, border_px: int, guide: PyramidModel) -> Example:
    truth, zoom = lesson.truth, scale.zoom_of(lesson)
    planes = zoom_planes(_normalised(lesson.image), zoom)
    height, width = planes.shape[1:]
    if not truth.count:
        labels = np.zeros((height, width), np.int32)
    elif truth.outlines is not None:
        labels = _zoom_labels(truth.outlines, zoom, (height, width))
    elif truth.clicks is not None:
        found = decode(guide.predict(planes, 1)).labels[:height, :width]
        labels = outlines_from_clicks(found, (truth.clicks + 0.5) * zoom - 0.5, scale.diameter_px * zoom)
    else:
        labels = outlines_from_count(guide.predict(planes, 1), truth.count)[:height, :width]
    ends = [height, width]
    if lesson.cut:
        ends[lesson.cut[0]] = math.ceil(lesson.cut[1] * zoom)
    # The cells in an unlabelled border reach out of it. A bare count holds for the whole image alone.
    trim = round((border_px + scale.diameter_px / 2) * zoom) if border_px and truth.kind != "counts" else 0
    trim = min(trim, min(ends) // 4)
    taught = [slice(trim, min(end, side - trim)) for end, side in zip(ends, (height, width), strict=True)]
    areas, labels = np.bincount(labels.ravel()), labels[*taught]
    seen = np.bincount(labels.ravel(), minlength=len(areas)) >= _SLIVER * areas
    return Example.of_normalised(planes[:, *taught], labels * seen[labels])


def _normalised(image: NDArray[np.generic]) -> NDArray[np.float32]:
    """As counting does it, but with the margins left in place, since the labels refer to the whole image."""
    planes = as_planes(image)
    picture, window = picture_of(planes)
    planes = np.full_like(planes, np.nan)
    planes[:, *window] = picture
    return normalise(planes, intensity_range(picture))


def _zoom_labels(labels: NDArray[np.int32], zoom: float, shape: tuple[int, int]) -> NDArray[np.int32]:
    extra = [(0, round(new / zoom) - old) for new, old in zip(shape, labels.shape, strict=True)]
    return np.asarray(cv2.resize(np.pad(labels, extra, "edge"), shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT))
