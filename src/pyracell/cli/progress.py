"""The progress of the commands that train."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_bars() -> Iterator[Callable[[str, float], None]]:
    """A bar for each stage on a terminal; in a log, a line at each quarter of it."""
    from rich.console import Console
    from rich.progress import Progress, TaskID

    console, began = Console(stderr=True), time.monotonic()
    tasks: dict[str, TaskID] = {}
    logged: set[tuple[str, int]] = set()

    def report(stage: str, done: float) -> None:
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage, total=1)
        bars.update(tasks[stage], completed=done)
        if bars.disable and (stage, int(4 * done)) not in logged:
            logged.add((stage, int(4 * done)))
            print(f"{time.monotonic() - began:5.0f} s  {stage}: {done:.0%}", file=sys.stderr)

    with Progress(console=console, disable=not console.is_terminal) as bars:
        yield report
