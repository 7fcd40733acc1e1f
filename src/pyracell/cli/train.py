"""`pyracell train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pyracell.cli.progress import progress_bars
from pyracell.extras import require_training


def train(
    data: Annotated[Path, typer.Argument(help="A folder of images with outlines, clicks or counts.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The model file to write, ending in .pyracell.")],
    minutes: Annotated[float, typer.Option(help="How long to train.")] = 10,
    channel: Annotated[str | None, typer.Option(help="The channel to count: its name, or its number from 1.")] = None,
    start: Annotated[Path | None, typer.Option(help="The model to go on from. By default the bundled one.")] = None,
    from_scratch: Annotated[bool, typer.Option("--from-scratch", help="Start from random weights.")] = False,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="For the held-out part and the crops.")] = 0,
) -> None:
    """Teach a model your own cells. After a kill, the same command goes on from where it stopped."""
    from pyracell.errors import UsageError
    from pyracell.model.file import BUNDLED

    if start and from_scratch:
        raise UsageError("Give either --start or --from-scratch.")
    require_training()
    from pyracell.teaching import teach

    with progress_bars() as report:
        outcome = teach(
            data,
            out,
            minutes=minutes,
            start=None if from_scratch else start or BUNDLED,
            channel=channel,
            seed=seed,
            progress=report,
            say=lambda sentence: print(sentence, file=sys.stderr),
        )
    print(f"{outcome.summary}\nModel: {outcome.model_path}\nPlot: {outcome.plot_path}")
    raise typer.Exit(1 if outcome.problems else 0)
