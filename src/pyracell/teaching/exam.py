"""Testing a model on the held-out part, and what the two tests, before and after, come to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyracell.labels.truth import Truth, centres
from pyracell.measure import keep_cells
from pyracell.metrics import Score, Summary, pixels_at, summarise
from pyracell.segmentation import Model, Segmentation
from pyracell.teaching.lessons import Lesson
from pyracell.words import some


class Answer(NamedTuple):
    """What a model found in one held-out image or strip."""

    score: Score
    found: Segmentation


def examine(model: Model, held: Sequence[Lesson], progress: Callable[[float], None]) -> list[Answer]:
    answers = []
    for number, lesson in enumerate(held, 1):
        # The whole image is counted, so that a strip's cells are not cut, and are seen as `count` would see them.
        truth, found = lesson.truth, model.segment(lesson.image)
        if (interior := found.interior) is not None:
            found = _only(found, interior[pixels_at(centres(found.labels), interior.shape)])
        if lesson.cut:
            truth, found = _in_strip(lesson), _only(found, lesson.in_strip(centres(found.labels)))
        answers.append(Answer(truth.compare(found.labels), found))
        progress(number / len(held))
    return answers


def _in_strip(lesson: Lesson) -> Truth:
    truth, held = lesson.truth, lesson.in_strip(lesson.truth.places())
    outlines = None if truth.outlines is None else keep_cells(truth.outlines, held)
    return Truth(int(held.sum()), outlines, None if truth.clicks is None else truth.clicks[held])


def _only(found: Segmentation, kept: NDArray[np.bool_]) -> Segmentation:
    latent_count = found.latent_count * float(kept.sum()) / max(1, found.count)
    return replace(found, labels=keep_cells(found.labels, kept), scores=found.scores[kept], latent_count=latent_count)


def mistakes(answers: Sequence[Answer]) -> float:
    """The counts' errors, and half of each missed or invented cell, since those can cancel in a count by luck."""
    total = 0.0
    for score, _ in answers:
        hits = score.matches[0] if score.matches else score.clicked
        total += abs(score.count - score.true_count)
        total += 0 if hits is None else (score.count + score.true_count) / 2 - hits
    return total


@dataclass(frozen=True)
class Outcome:
    """How teaching went."""

    model_path: Path
    held_out: list[str]
    """The names of the images that were tested on."""
    strips: bool
    """Whether only a strip of each was held out."""
    scores_before: list[Score]
    scores_after: list[Score]
    improved: bool
    """False where training made things worse, so that the file holds the start model."""
    interval_factor: float | None
    problems: list[str]
    """A sentence for each label that could not be used."""

    @property
    def plot_path(self) -> Path:
        return self.model_path.with_name(f"{self.model_path.name}.png")

    @property
    def before(self) -> Summary:
        return summarise(self.scores_before)

    @property
    def after(self) -> Summary:
        return summarise(self.scores_after)

    @property
    def tested_on(self) -> str:
        images = some(len(self.held_out), "image")
        return f"{some(self.before.true_count, 'cell')} in {'a strip of ' if self.strips else ''}{images}"

    @property
    def summary(self) -> str:
        before, after = self.before, self.after
        lines = [f"Held out: {self.tested_on}.", f"Count error: {error_of(before)} before, {error_of(after)} after."]
        for name, old, new in (("AP50", before.ap50, after.ap50), ("Click F1", before.click_f1, after.click_f1)):
            lines += [] if old is None else [f"{name}: {old:.2f} before, {new:.2f} after."]
        if not self.improved:
            lines.append(
                f"Training made things worse, so {self.model_path.name} holds the model that it started from. "
                "Check that every cell is labelled, label more images, or train for longer."
            )
        elif (after.count_mae or 0) > (before.count_mae or 0):
            lines.append("The count error rose, but the taught model is kept: it misses and invents fewer cells.")
        lines.append(self._interval())
        if self.problems:
            lines.append(f"{some(len(self.problems), 'label')} could not be used.")
        return "\n".join(lines)

    def _interval(self) -> str:
        images = some(len(self.held_out), "strip" if self.strips else "image")
        if len(self.held_out) >= 9:
            return f"Its 90% intervals are calibrated on those {images}."
        kept = (
            "its counts have none" if self.interval_factor is None else "the start model's are kept, or widened to fit"
        )
        return f"Calibrating 90% intervals takes 9 held-out images. With {images}, {kept}."


def error_of(summary: Summary) -> str:
    share = "" if summary.pooled_error is None else f" ({summary.pooled_error:.1%})"
    return f"{np.round(summary.count_mae or 0, 1):g} cells{share}"
