"""Everything that one `pyracell count` was asked to do."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Protocol, TypeVar

from pyracell.analysis import Analysis
from pyracell.errors import UsageError
from pyracell.extras import require
from pyracell.pool import Item
from pyracell.settings import Settings

T = TypeVar("T")

_EXPORT_EXTRAS = {"parquet": ("parquet", "pyarrow"), "zarr": ("formats", "zarr")}


@dataclass(frozen=True)
class Reading:
    """How files become fields: see `readers.find_sources`."""

    axes: str | None = None
    planes: bool = False
    join: bool = True


@dataclass(frozen=True)
class Machines:
    """Where the counting is done. By default that is on this process's threads."""

    workers: int | None = None
    scheduler: str | None = None
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.workers is not None and self.scheduler is not None:
            raise UsageError("--workers starts a cluster and --scheduler joins one: give only one of them.")
        if self.workers is not None and self.workers < 1:
            raise UsageError(f"--workers must be 1 or more, not {self.workers}.")
        if self.on_dask:
            require("--workers" if self.workers else "--scheduler", "distributed", "distributed")

    @property
    def on_dask(self) -> bool:
        return bool(self.workers or self.scheduler)


@dataclass(frozen=True)
class Job:
    paths: tuple[Path, ...]
    out: Path | None = None
    """Without it, no file is written."""
    overwrite: bool = False
    """Whether `out` may hold the results of another job, which are then deleted."""
    exports: tuple[str, ...] = ()
    model: Path | None = None
    reading: Reading = field(default_factory=Reading)
    settings: Settings = field(default_factory=Settings)
    analysis: Analysis = field(default_factory=Analysis)
    plate_map: Path | None = None
    machines: Machines = field(default_factory=Machines)

    def __post_init__(self) -> None:
        if self.exports and self.out is None:
            raise UsageError("--export needs a folder to write to: add -o DIR.")
        for kind in _EXPORT_EXTRAS.keys() & self.exports:
            require(f"--export {kind}", *_EXPORT_EXTRAS[kind])

    def counting(self) -> dict[str, Any]:
        """The settings that decide what is found in each field, as JSON values."""
        settings = asdict(self.settings)
        del settings["shared"]
        selection: dict[str, Any] = settings.pop("selection")
        return asdict(self.reading) | selection | settings | {"viability": self._stain()}

    def _stain(self) -> dict[str, Any] | None:
        stain = self.settings.viability
        return None if stain is None else {"stain": type(stain).__name__, **asdict(stain)}


class Listener(Protocol):
    """Whoever follows a run."""

    def say(self, message: str) -> None: ...

    def advance(self, done: int, total: int) -> None:
        """This many of the fields are finished."""

    def advance_slide(self, done: int, total: int) -> None:
        """This many tiles of the slide in hand are finished."""


class Mapper(Protocol):
    """Threads or a cluster: gives each item with `work(item, threads)`, or with None if that kills its workers."""

    def __call__(
        self, work: Callable[[Item, int | None], T], items: Sequence[Item], /
    ) -> Generator[tuple[Item, T | None], None, None]: ...
