"""What the panel's buttons do, in calls to the library. No Qt."""

from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from pyracell.corrections import Tally
from pyracell.extras import require_training
from pyracell.model.file import BUNDLED
from pyracell.napari.saved import Saved
from pyracell.quality import FLAGS
from pyracell.result import Result
from pyracell.words import some

if TYPE_CHECKING:
    from pyracell.teaching import Outcome


def train(
    folder: Path, start: Path | None, minutes: float, progress: Callable[[str, float], None]
) -> tuple["Outcome", list[str]]:
    """Teach a new model in `folder`/models from the corrections in `folder`. Returns what was said on the way too."""
    require_training()
    from pyracell.teaching import teach

    models = folder / "models"
    name = next(name for name in (f"model-{n}" for n in count(1)) if not any(models.glob(f"{name}.*")))
    out, notes = models / f"{name}.pyracell", list[str]()
    return teach(folder, out, minutes=minutes, start=start or BUNDLED, progress=progress, say=notes.append), notes


def describe_result(result: Result) -> str:
    """The model's count and interval, and a line for each flag."""
    interval = (
        "It has no interval." if result.interval is None else "90% interval: {:,} to {:,}.".format(*result.interval)
    )
    warnings = (f"\u26a0 {FLAGS.get(flag, flag)}" for flag in result.flags)
    return "\n".join([f"The model found {result.count:,}. {interval}", *warnings])


def describe_tally(tally: Tally, edited: bool) -> str:
    cells = some(tally.cells, "cell") + ", corrected" * edited
    return f"{cells}\n{some(tally.specks, 'speck')} not counted" if tally.specks else cells


def describe_saved(saved: Saved) -> str:
    aside = f" Its earlier outlines are now {saved.earlier.relative_to(saved.image.parent)}." if saved.earlier else ""
    return f"Saved {saved.image.name} with its outlines and tables.{aside}"
