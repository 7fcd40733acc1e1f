"""What `pyracell count` shows: messages and progress on stderr, and the table on stdout."""

import io
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import typer

from pyracell.batch.results import Results
from pyracell.words import some
from pyracell.writers.tables import print_table

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_LOG_EVERY_S = 10


class Terminal:
    """A run's listener. It draws a bar on a terminal, and writes a line now and then into a log."""

    def __init__(self, out: Path | None) -> None:
        self._out = out
        self._bar: Progress | None = None
        self._lines: dict[str, TaskID] = {}
        self._started = False
        self._logged = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, error: BaseException | None, traceback: Any) -> None:
        if self._bar:
            self._bar.stop()
        if self._out and self._started and error:
            self.say("Stopped. What was counted is saved: run again to finish.")

    def say(self, message: str) -> None:
        print(_printable(message), file=sys.stderr)

    def advance(self, done: int, total: int) -> None:
        self._started = True
        self._show("fields", done, total)

    def advance_slide(self, done: int, total: int) -> None:
        self._show("tiles", done, total)

    def _show(self, what: str, done: int, total: int) -> None:
        if not sys.stderr.isatty():
            if time.monotonic() - self._logged > _LOG_EVERY_S:
                self._logged = time.monotonic()
                self.say(f"{done:,} of {total:,} {what} done.")
            return
        if what not in self._lines and total - done > 1:
            self._bar = self._bar or _start_bar()
            self._lines[what] = self._bar.add_task(what, total=total, completed=done)
        if self._bar and what in self._lines:
            self._bar.update(self._lines[what], completed=done, total=total)
        if self._bar and done == total:
            if what == "fields":
                self._bar.stop()
            elif what in self._lines:
                self._bar.remove_task(self._lines.pop(what))


def show(results: Results, out: Path | None) -> None:
    """Print the table, then how the run went."""
    try:
        if sys.stdout.isatty():
            for line in _aligned(results):
                typer.echo(line)
        else:
            if isinstance(sys.stdout, io.TextIOWrapper):  # The same bytes as counts.csv, on Windows too.
                sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
            print_table(*results.counts_table(), sys.stdout)
        sys.stdout.flush()
    except BrokenPipeError:  # As from `| head`, which is no fault.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    for line in _closing_words(results, out):
        print(_printable(line), file=sys.stderr)


def _closing_words(results: Results, out: Path | None) -> Iterator[str]:
    yield from (threshold.note for threshold in results.thresholds)
    counted = results.fields - results.failed
    troubles = [f"{n:,} {what}" for n, what in ((results.flagged, "flagged"), (results.failed, "failed")) if n]
    yield "; ".join([f"{some(results.cells, 'cell')} in {some(counted, 'field')}", *troubles]) + "."
    if out:
        yield f"See the outlines in {out / 'report.html'}"


def _aligned(results: Results) -> Iterator[str]:
    """The main columns, with words to the left and numbers to the right."""
    names = results.main_columns
    widths, words = [len(name) for name in names], set()
    for row in results.rows():
        widths = [max(width, len(_short(row.get(name)))) for name, width in zip(names, widths, strict=True)]
        words |= {name for name in names if isinstance(row.get(name), str)}

    def line(texts: list[str]) -> str:
        columns = zip(names, texts, widths, strict=True)
        return "  ".join(text.ljust(width) if name in words else text.rjust(width) for name, text, width in columns)

    yield typer.style(line(names) + ("  note" if results.flagged or results.failed else ""), bold=True)
    for row in results.rows():
        note = _printable(row.get("error") or row["flags"].replace(";", ", "))
        note = note and "  " + typer.style(note, fg="yellow" if row["status"] == "ok" else "red")
        yield line([_short(row.get(name)) for name in names]) + note


def _short(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:,.0f}"
    return "" if value is None else _printable(str(value))


def _printable(text: str) -> str:
    """A file's name can hold characters that would steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _start_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = "Counting {task.description}", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False, refresh_per_second=4)
    bar.start()
    return bar
