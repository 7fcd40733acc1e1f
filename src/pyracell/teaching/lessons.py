"""The labelled images that a model is taught from, and the part of them that is kept back to test it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyracell.channels import Choice
from pyracell.datasets import survey
from pyracell.errors import InputError
from pyracell.field import Field
from pyracell.labels.truth import Truth
from pyracell.words import some

MAX_PIXELS = 25_000_000
_FEW = 3  # Up to this many images each give a strip, since one whole image would be too much to spare.
_STRIP = 0.2
_HELD_SHARE = 0.15
_FOR_AN_INTERVAL = 9  # The fewest held-out images that support 90%; they are spared where that is a fifth or less.


@dataclass(frozen=True)
class Lesson:
    name: str
    image: NDArray[Any]
    """(Y, X) or (Y, X, 3), as counting gives it to the model."""
    truth: Truth
    cut: tuple[int, int] | None = None
    """An axis and a place on it: what lies before is taught, and the strip from there on is held out."""

    def in_strip(self, clicks: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Which of (n, 2) x, y points are held out."""
        return clicks[:, 1 - self.cut[0]] >= self.cut[1] - 0.5 if self.cut else np.ones(len(clicks), bool)


def read_lessons(
    data: Path, choose: Callable[[Field], Choice], progress: Callable[[float], None], say: Callable[[str], None]
) -> tuple[list[Lesson], list[str]]:
    """Every labelled image that can be used, and a sentence for each label that cannot. `say` hears of all."""
    found = survey(data)
    lessons, problems, channels = [], list(found.problems), Counter[str]()
    for number, pair in enumerate(found.labelled, 1):
        try:
            field = pair.field()
            if field.pixels[0].size > MAX_PIXELS:
                raise InputError(f"it has more than {MAX_PIXELS // 10**6} million pixels: label crops of it")
            choice = choose(field)
            truth = pair.truth(choice.image.shape[:2], field.pixel_size_um)
            lessons.append(Lesson(pair.image_path.relative_to(data).as_posix(), choice.image.copy(), truth))
            channels.update([choice.name] if len(field.pixels) > 1 and not field.rgb else [])
        except InputError as error:
            problems.append(f"{pair.image_path}: {error}")
        progress(number / len(found.labelled))
    for sentence in [*found.notes(), *(f"Not used: {problem}" for problem in problems)]:
        say(sentence)
    if not any(lesson.truth.count for lesson in lessons):
        raise InputError(f"{data} holds no labelled cells that can be used.")
    for kind in dict.fromkeys(lesson.truth.kind for lesson in lessons):
        counts = [lesson.truth.count for lesson in lessons if lesson.truth.kind == kind]
        say(f"Found {kind} of {some(sum(counts), 'cell')} in {some(len(counts), 'image')}.")
    for name, images in channels.items():
        say(f"Using the channel {name} in {some(images, 'image')}.")
    return lessons, problems


def hold_out(lessons: list[Lesson], seed: int) -> tuple[list[Lesson], list[Lesson]]:
    """What to teach and what to test on. A lesson that is cut is in both."""
    full = [lesson for lesson in lessons if lesson.truth.count]
    if len(full) <= _FEW and any(lesson.truth.kind != "counts" for lesson in full):
        taught = [_with_strip(each) if each.truth.count and each.truth.kind != "counts" else each for each in lessons]
        return taught, [lesson for lesson in taught if lesson.cut]
    if len(full) < 2:
        raise InputError("One counted image is too little, since one must be held out: count more, or click its cells.")
    number = max(1, round(_HELD_SHARE * len(full)), _FOR_AN_INTERVAL * (len(full) >= 5 * _FOR_AN_INTERVAL))
    # One from each band of counts, so that the test spans sparse and crowded fields.
    bands = np.array_split(np.argsort([lesson.truth.count for lesson in full], kind="stable"), number)
    rng = np.random.default_rng(seed)
    held = [full[rng.choice(band)] for band in bands]
    return [lesson for lesson in lessons if not any(lesson is other for other in held)], held


def _with_strip(lesson: Lesson) -> Lesson:
    """The strip holds a set share of the cells, wherever they lie, and is cut across the way that they spread most."""
    places = lesson.truth.places()[:, ::-1]
    axis = int(np.ptp(places, axis=0).argmax())
    size = lesson.image.shape[axis]
    cut = np.quantile(places[:, axis], 1 - _STRIP) if len(places) > 1 else size * (1 - _STRIP)
    return replace(lesson, cut=(axis, max(1, round(cut))))
