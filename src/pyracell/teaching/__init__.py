"""Teaching a model one lab's cells from a folder of labels: the one path that the command and napari share."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch

from pyracell.channels import choose_channel
from pyracell.errors import UsageError
from pyracell.intervals import calibrate
from pyracell.model.file import BUNDLED, ModelFile
from pyracell.model.pyramid import PyramidModel
from pyracell.teaching.border import unlabelled_border_px
from pyracell.teaching.exam import Answer, Outcome, examine, mistakes
from pyracell.teaching.lessons import Lesson, hold_out, read_lessons
from pyracell.teaching.levelling import levelled
from pyracell.teaching.material import entries_for, examples_of
from pyracell.teaching.plot import write_plot
from pyracell.teaching.sizes import find_scale
from pyracell.training.bank import Example
from pyracell.training.fit import Plan, checkpoint_of, train
from pyracell.training.loop import Budget

__all__ = ["Lesson", "Outcome", "teach"]

_RATE = 1e-3
_CPU_CROPS = 4
_PIXELS_A_MINUTE = 300_000  # Two cores show this many pixels some 200 times in a minute.


def teach(
    data: Path,
    out: Path,
    *,
    minutes: float = 10,
    start: Path | None = BUNDLED,
    channel: str | int | None = None,
    seed: int = 0,
    progress: Callable[[str, float], None] = lambda stage, done: None,
    say: Callable[[str], None] = lambda sentence: None,
) -> Outcome:
    """Train on the labels under `data`, and write the better of that model and `start` to `out`, with a plot.

    With no `start` the weights are random. `progress` is given each stage and the share of it that is done, and
    cancels the run by raising an exception. After a kill or Ctrl-C, the same call goes on from where it stopped.
    """
    _check(out, minutes)
    first, threads = ModelFile.read(start or BUNDLED), torch.get_num_threads()
    if first.kind != "pyramid":
        raise UsageError(f"A model of the kind {first.kind!r} cannot be trained further.")
    guide = PyramidModel(first, threads)
    choose = partial(choose_channel, channel=channel, taught=guide.channel)
    lessons, problems = read_lessons(data, choose, partial(progress, "Reading"), say)
    taught, held = hold_out(lessons, seed)
    before = examine(guide, held, partial(progress, "Testing the start model"))
    scale = find_scale(taught, guide)
    say(f"The cells are about {scale.diameter_px:.0f} pixels wide, and are taught at a zoom of {scale.zoom:g}.")
    if border_px := unlabelled_border_px(taught, guide, scale.diameter_px):
        say(f"Cells within {border_px} pixels of the border have no labels, so the taught model leaves them out too.")
    examples = examples_of(taught, scale, border_px, guide, partial(progress, "Preparing"))
    rate, variety = (_rate(examples), _variety(examples, minutes)) if start else (_RATE, 1.0)
    plan = Plan(Budget(minutes), first if start else None, rate, seed, variety=variety, cpu_crops=_CPU_CROPS)
    report = partial(_report, progress, checkpoint_of(out))
    out.parent.mkdir(parents=True, exist_ok=True)
    entries = entries_for(taught, examples, scale.zoom)
    trained = train(entries, plan, checkpoint_of(out), lambda now: report("Training", now.done))
    with _dropping(checkpoint_of(out)):
        trained = _with(levelled(trained, examples, threads), zoom=scale.zoom, border_px=border_px)
    after = examine(PyramidModel(trained, threads), held, partial(report, "Testing the taught model"))

    improved = not start or mistakes(after) <= mistakes(before)
    best = _calibrated(*((trained, after) if improved else (first, before)), first if start else None)
    best = _with(best, channel=guide.channel if channel is None else channel)
    scores = ([answer.score for answer in answers] for answers in (before, after))
    names, strips = [lesson.name for lesson in held], any(lesson.cut for lesson in held)
    outcome = Outcome(
        out, names, strips, next(scores), next(scores), improved, best.settings["interval_factor"], problems
    )
    write_plot(outcome)
    best.write(out)
    checkpoint_of(out).unlink(missing_ok=True)
    return outcome


def _check(out: Path, minutes: float) -> None:
    if out.suffix != ".pyracell":
        raise UsageError(f"A model file's name ends in .pyracell, and {out} does not.")
    if out.exists():
        raise UsageError(f"{out} exists already. Name a new file, or delete that one.")
    if not 0 < minutes < math.inf:
        raise UsageError(f"The minutes to train for must be a positive number, not {minutes}.")


def _rate(examples: list[Example]) -> float:
    """The fewer the images, the more of what the start model knows is worth keeping."""
    return _RATE * min(1, max(3, len(examples)) / 10)


def _variety(examples: list[Example], minutes: float) -> float:
    """Few images show little of what the next will look like, and a long run would learn their slips by heart."""
    pixels = sum(example.labels.size for example in examples)
    return min(0.8, max(0.1, 1.5 / max(2.5, len(examples)), minutes * _PIXELS_A_MINUTE / pixels))


def _report(progress: Callable[[str, float], None], checkpoint: Path, stage: str, done: float) -> None:
    with _dropping(checkpoint):
        progress(stage, done)


@contextmanager
def _dropping(checkpoint: Path) -> Iterator[None]:
    """A run that was cancelled or has failed is not one to resume: its labels may well change first."""
    try:
        yield
    except Exception:
        checkpoint.unlink(missing_ok=True)
        raise


def _calibrated(model: ModelFile, answers: list[Answer], start: ModelFile | None) -> ModelFile:
    """The model with intervals that fit what it found in the held-out part."""
    held_out = [(answer.score.true_count, answer.found) for answer in answers]
    return _with(model, interval_factor=calibrate(held_out, start.settings.get("interval_factor") if start else None))


def _with(model: ModelFile, **settings: float | str | None) -> ModelFile:
    return replace(model, settings=model.settings | settings)
