"""`pyracell paper`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pyracell.cli.progress import progress_bars
from pyracell.extras import require_training

_QUICK_IMAGES = 16


class Stage(StrEnum):
    measure = "measure"
    draw = "draw"


def paper(
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder for the page, the results and the model.")],
    data: Annotated[
        Path | None, typer.Argument(help="BBBC005 in its publisher's layout, or with --test the training images.")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="A separate folder of test images.")] = None,
    minutes: Annotated[float, typer.Option(help="Training time for the published method.")] = 45,
    baseline_minutes: Annotated[float, typer.Option(help="Training time for U-Net, and for the FPN's mask.")] = 10,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For the weights and the views.")] = 0,
    quick: Annotated[
        bool, typer.Option("--quick", help="Only show that it all runs, in seconds. Without DATA, on simulated images.")
    ] = False,
    only: Annotated[
        Stage | None, typer.Option(help="Train and test without drawing the page, or draw it from stored results.")
    ] = None,
) -> None:
    """Train the published method and its baselines, and set their results beside the paper's."""
    from pyracell.errors import UsageError
    from pyracell.paper.plan import Plan
    from pyracell.paper.split import split_data

    plan = Plan(minutes, baseline_minutes, seed, quick)
    require_training()
    if data is None:
        if not quick:
            raise UsageError("Give the folder of BBBC005, or --quick to try the run on simulated images.")
        from pyracell.paper.simulated import write_simulated

        write_simulated(data := out / "simulated")
    split = split_data(data, test)
    if quick:
        split = split.thinned(_QUICK_IMAGES)
    with progress_bars() as report:
        if only != Stage.draw:
            from pyracell.paper.measure import measure

            out.mkdir(parents=True, exist_ok=True)  # A folder that cannot be made should fail before the training.
            measure(split, plan, out, report)
        if only != Stage.measure:
            from pyracell.paper.bundled import add_bundled
            from pyracell.paper.page import write_page
            from pyracell.paper.results import Results

            results = Results.read(out)
            add_bundled(results, split.test, report)
            write_page(results, out)
    print(out / ("results.json" if only == Stage.measure else "index.html"))
